"""Node packages and workspaces, under npm, pnpm or Yarn."""

import re
import shlex
import shutil
from pathlib import Path
from posixpath import join, normpath
from typing import NamedTuple

from acc.onboarding.ecosystems.node_scripts import INSTALL_HOOKS, Scripts
from acc.onboarding.project import Project
from acc.onboarding.recipe import Recipe

NAME = "node"

_LOCKS = {
    "pnpm": ("pnpm-lock.yaml",),
    "yarn": ("yarn.lock",),
    "npm": ("package-lock.json", "npm-shrinkwrap.json"),
}
_SETTINGS = (
    r"\.npmrc|\.yarnrc(\.yml)?|pnpm-workspace\.yaml|\.pnpmfile\.[cm]js"
    r"|\.yarn/(releases|plugins|patches)/.+|patches/.+\.patch"
)
_DEPENDENCIES = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
_PNPM_FOR_LOCK = {"5": "7", "6": "8"}


class Manager(NamedTuple):
    name: str
    version: str = ""

    @property
    def is_berry(self) -> bool:
        """Yarn from version 2 on is another program."""
        return self.name == "yarn" and self.version.partition(".")[0] != "1"


def used_by(project: Project) -> bool:
    return bool(project.has("package.json"))


def recipe(project: Project, in_image: bool) -> Recipe | None:
    manager = _manager(project)
    folders = _folders(project)
    manifests = [normpath(join(folder, "package.json")) for folder in folders]
    scripts = Scripts(project, manager.name)
    if scripts.has_test():
        tests, caveats = scripts.tests()
    elif any(Scripts(project, manager.name, path).has_test() for path in manifests):
        tests, caveats = [_test_members(manager)], []
    else:
        return None
    inputs = manifests + project.has(*_LOCKS[manager.name]) + project.find(_SETTINGS)
    inputs += project.has(*_local_dependencies(project))
    executable = project.ask("node", "-p", "process.execPath")
    prepare = _prepare(project, manager, folders)
    return Recipe(
        command=[*scripts.builds(), *tests],
        image=f"node:{_version(project)}",
        toolchain=Path(executable).parent.parent if executable else None,
        prepare=prepare,
        inputs=inputs if prepare else [],
        setup=[_setup(project, manager)] if prepare and shutil.which(manager.name) else [],
        caveats=caveats,
    )


def _manager(project: Project) -> Manager:
    declared = project.json("package.json").get("packageManager", "")
    if pin := re.match(r"(npm|pnpm|yarn)@(\d[\w.-]*)", declared):
        return Manager(pin[1], pin[2])
    if project.has("pnpm-lock.yaml", "pnpm-workspace.yaml"):
        lock = re.search(r"lockfileVersion: '?(\d+)", project.text("pnpm-lock.yaml"))
        return Manager("pnpm", _PNPM_FOR_LOCK.get(lock[1] if lock else "", "10"))
    if project.has("yarn.lock"):
        return Manager("yarn", "4" if "__metadata:" in project.text("yarn.lock") else "1")
    return Manager("npm")


def _folders(project: Project) -> list[str]:
    """The root, then every package in the repository that an install reads."""
    package = project.json("package.json")
    listed = re.search(
        r"^packages:(.*\n(?:[-\s#].*\n?)*)", project.text("pnpm-workspace.yaml"), re.M
    )
    globs = re.findall(r"(?:^\s*-|[\[,])\s*['\"]?([^'\"\s,\]]+)", listed[1], re.M) if listed else []
    globs += package.texts("workspaces") + package.texts("workspaces.packages")
    return [".", *project.members(globs + _local_dependencies(project), "package.json")]


def _local_dependencies(project: Project) -> list[str]:
    package = project.json("package.json")
    sources = [str(source) for kind in _DEPENDENCIES for source in package.table(kind).values()]
    paths = (re.fullmatch(r"(?:file:|link:|\./)(.+)", source) for source in sources)
    return [normpath(path[1]) for path in paths if path]


def _prepare(project: Project, manager: Manager, folders: list[str]) -> list[str]:
    packages = {f: project.json(normpath(join(f, "package.json"))) for f in folders}
    needs = any(package.table(kind) for package in packages.values() for kind in _DEPENDENCIES)
    if manager.name == "npm" and not needs and len(folders) == 1:
        return []
    steps = []
    if manager.name != "npm":
        program = "@yarnpkg/cli-dist" if manager.is_berry else manager.name
        steps.append(f"npm install --global --prefix ~/.local {program}@{manager.version}")
    # The project's own install scripts need its source. Those of its dependencies must still run.
    for folder, package in packages.items():
        if hooks := [
            f"scripts.{name}" for name in INSTALL_HOOKS if name in package.table("scripts")
        ]:
            place = [] if folder == "." else ["--prefix", folder]
            steps.append(shlex.join(["npm", "pkg", "delete", *hooks, *place]))
    return [*steps, _install(manager, locked=bool(project.has(*_LOCKS[manager.name])))]


def _install(manager: Manager, locked: bool) -> str:
    if manager.name == "npm":
        return f"npm {'ci' if locked else 'install'} --no-audit --no-fund --cache /tmp/npm"
    if manager.is_berry:
        return f"yarn install --{'' if locked else 'no-'}immutable"
    return f"{manager.name} install{' --frozen-lockfile' if locked else ''}"


def _setup(project: Project, manager: Manager) -> str:
    locked = bool(project.has(*_LOCKS[manager.name]))
    if manager.name == "npm":
        return f"npm {'ci' if locked else 'install --no-package-lock'} --no-audit --no-fund"
    return _install(manager, locked)


def _test_members(manager: Manager) -> str:
    if manager.is_berry:
        return "yarn workspaces foreach --all run test"
    if manager.name == "pnpm":
        return "pnpm --recursive test"
    return "npm test --workspaces --if-present"


def _version(project: Project) -> str:
    package = project.json("package.json")
    pins = [project.text(".nvmrc"), project.text(".node-version"), package.get("volta.node", "")]
    pins += re.findall(r"^node(?:js)?\s+(.+)", project.text(".tool-versions"), re.M)
    for pin in pins:
        if major := re.match(r"\s*v?(\d+)", pin):
            return major[1]
    engines = package.get("engines.node", "")
    named = [int(major) for major in re.findall(r"(?<![<.\d])(\d+)", engines.replace("< ", "<"))]
    is_open = not named or (">" in engines and "<" not in engines)
    mine = re.match(r"v(\d+)", project.ask("node", "--version"))
    if mine and (int(mine[1]) in named or (is_open and int(mine[1]) >= max(named, default=0))):
        return mine[1]
    # An open range's lower bound is often far too old for the development tools.
    return "lts" if is_open else str(max(named))


def registries(project: Project) -> list[str]:
    # The listing leaves tokens out, and has the registries of scoped packages.
    urls = [project.ask("npm", "config", "get", "registry")]
    urls += re.findall(r'^@\S+:registry = "(.+)"', project.ask("npm", "config", "list"), re.M)
    manager = _manager(project)
    if manager.name != "npm":
        setting = "npmRegistryServer" if manager.is_berry else "registry"
        urls.append(project.ask(manager.name, "config", "get", setting))
    return urls
