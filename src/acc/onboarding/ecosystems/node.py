"""Node packages and workspaces, under npm, pnpm or Yarn."""

import re
import shlex
import shutil
from pathlib import Path
from posixpath import dirname, join
from typing import NamedTuple

from acc.onboarding import discovery, junit
from acc.onboarding.ecosystems.node_scripts import INSTALL_HOOKS, Scripts
from acc.onboarding.ecosystems.node_workspace import DEPENDENCIES, Workspace, manifest
from acc.onboarding.project import Project
from acc.onboarding.recipe import MAX_MEMBERS, Recipe, Suite, only_in_a_check, within

NAME = "node"
SOURCE = r".+\.([cm]?[jt]sx?|vue|svelte|astro|json)"

_LOCKS = {
    "pnpm": ("pnpm-lock.yaml",),
    "yarn": ("yarn.lock",),
    "npm": ("package-lock.json", "npm-shrinkwrap.json"),
}
_SETTINGS = (
    r"\.npmrc|\.yarnrc(\.yml)?|pnpm-workspace\.yaml|\.pnpmfile\.[cm]js"
    r"|\.yarn/(releases|plugins|patches)/.+|patches/.+\.patch"
)
_PNPM_FOR_LOCK = {"5": "7", "6": "8"}
# Left to itself, pnpm puts its store among the source, as the home folder is another mount.
_STORE = "~/.pnpm-store"


class Manager(NamedTuple):
    name: str
    version: str = ""

    @property
    def is_berry(self) -> bool:
        """Yarn from version 2 on is another program."""
        return self.name == "yarn" and self.version.partition(".")[0] != "1"

    @property
    def package(self) -> str:
        return f"{'@yarnpkg/cli-dist' if self.is_berry else self.name}@{self.version}"


def used_by(project: Project) -> bool:
    return bool(project.has("package.json", "pnpm-workspace.yaml"))


def members(project: Project) -> list[str]:
    return Workspace(project).members


def recipe(project: Project, in_image: bool) -> Recipe | None:
    manager, workspace, version = _manager(project), Workspace(project), _version(project)
    runners = _runners(project, manager, version if in_image else _installed(project))
    suites, caveats = _suites(project, manager, workspace, runners)
    if not suites:
        return None
    env = junit.variables(project, [step for suite in suites for step in suite.command])
    if manager.name == "pnpm" and int(manager.version.partition(".")[0]) > 9:
        # It would take the commit's fresh files for a reason to install, which needs a network.
        env["pnpm_config_verify_deps_before_run"] = "false"
    install = _prepare(project, manager, workspace)
    prepare = [_install_tool(junit.JEST_REPORTER)] * ("JEST_JUNIT" in env) + install
    executable = project.ask("node", "-p", "process.execPath")
    return Recipe(
        suites=suites,
        image=f"node:{version}",
        toolchain=Path(executable).parent.parent if executable else None,
        prepare=prepare,
        inputs=_inputs(project, manager, workspace) if install else [],
        env=env,
        setup=_setup(project, manager) if install else [],
        caveats=caveats,
    )


def _manager(project: Project) -> Manager:
    package = project.json("package.json")
    engine = [package.get(f"devEngines.packageManager.{key}", "") for key in ("name", "version")]
    declared = package.get("packageManager", "") or "@".join(engine)
    if pin := re.match(r"(npm|pnpm|yarn)@[~^]?(\d[\w.-]*)", declared):
        return Manager(pin[1], pin[2])
    if project.has("pnpm-lock.yaml", "pnpm-workspace.yaml"):
        lock = re.search(r"lockfileVersion: '?(\d+)", project.text("pnpm-lock.yaml"))
        # From version 9 on they share a lock file's format, but not their settings.
        mine = re.fullmatch(r"(9|\d\d)\.[\d.]+", project.ask("pnpm", "--version"))
        return Manager(
            "pnpm", _PNPM_FOR_LOCK.get(lock[1] if lock else "", mine[0] if mine else "10")
        )
    if project.has("yarn.lock"):
        return Manager("yarn", "4" if "__metadata:" in project.text("yarn.lock") else "1")
    return Manager("npm")


def _runners(project: Project, manager: Manager, node: str) -> list[str]:
    """Those that can write a report here."""
    able = {
        "vitest": True,
        "jest": not manager.is_berry,  # which loads nothing from outside the project
        "node": not node.isdigit() or int(node) >= 20,
    }
    return [name for name in able if able[name] and junit.is_possible(project)]


def _suites(
    project: Project, manager: Manager, workspace: Workspace, runners: list[str]
) -> tuple[list[Suite], list[str]]:
    scripts = {folder: Scripts(project.at(folder), manager.name) for folder in workspace.packages}
    # A member that is itself named `docs` or `tests` is no example.
    ours = [folder for folder in workspace.members if not discovery.is_aside(dirname(folder))]
    tested = [folder for folder in ours if scripts[folder].has_test()]
    is_split = 0 < len(tested) <= MAX_MEMBERS
    packages = tested if is_split else []
    root = scripts["."]
    if root.has_test() and not (is_split and root.only_delegates()):
        packages = [".", *packages]
    suites, caveats = [], []
    for folder in packages:
        tests = scripts[folder].tests(runners)
        uses = _uses(workspace, ours if folder == "." and ours else [], folder)
        own = within(folder, scripts[folder].builds(for_tests=True) + tests.steps)
        command = _builds(manager, workspace, scripts, uses, folder) + own
        reports = [junit.REPORT] * tests.is_reported
        uses += workspace.aliased
        suites.append(Suite(package=folder, command=command, uses=uses, reports=reports))
        caveats += [f"{folder}: " * (folder != ".") + caveat for caveat in tests.caveats]
    if tested and not is_split and not (root.has_test() and root.only_delegates()):
        uses = _uses(workspace, ours, ".")
        builds = _builds(manager, workspace, scripts, uses, ".") + root.hooks()
        first = suites.pop().command if suites else builds
        suites.append(Suite(command=[*first, _test_members(manager)], uses=uses))
    return suites, caveats


def _uses(workspace: Workspace, others: list[str], folder: str) -> list[str]:
    """What the folder needs, and these others with what they need, in the order of building."""
    needed = [each for start in [*others, folder] for each in [*workspace.needs(start), start]]
    return [each for each in dict.fromkeys(needed) if each != folder]


def _builds(
    manager: Manager,
    workspace: Workspace,
    scripts: dict[str, Scripts],
    uses: list[str],
    folder: str,
) -> list[str]:
    """Builds what a package uses. `prepare` saw no source, so the check has to."""
    relink = _relink(manager, workspace, uses)
    steps = list(relink)
    if folder != "." and "." not in uses:
        steps += scripts["."].hooks()
    for used in uses:
        if build := within(used, scripts[used].builds(for_tests=False)):
            steps += build + relink
    return steps


def _relink(manager: Manager, workspace: Workspace, uses: list[str]) -> list[str]:
    """Renews the copies of local packages, and the links to their programs."""
    has_programs = any(workspace.packages[folder].at("bin") for folder in uses)
    if manager.name == "pnpm" and uses and (has_programs or workspace.has_copies):
        options = "--offline --ignore-scripts --config.optimistic-repeat-install=false"
        return [only_in_a_check(f"pnpm install {options} --store-dir {_STORE}")]
    return ["npm rebuild --ignore-scripts"] if has_programs and not manager.is_berry else []


def _inputs(project: Project, manager: Manager, workspace: Workspace) -> list[str]:
    # By the workspace's own globs, so that a package that is added later is installed too.
    globs = [glob for glob in workspace.globs if not glob.startswith("!")]
    linked = [path for folder in workspace.packages for path in workspace.linked(folder)]
    return [
        *(join(glob, "package.json") for glob in [".", *globs]),
        *project.has(*(manifest(path) for path in linked if path not in workspace.members)),
        *project.has(*linked, *_LOCKS[manager.name]),
        *project.find(_SETTINGS),
    ]


def _install_tool(package: str) -> str:
    return f"npm install --global --prefix ~/.local {package}"


def _prepare(project: Project, manager: Manager, workspace: Workspace) -> list[str]:
    packages = workspace.packages
    needs = any(package.table(kind) for package in packages.values() for kind in DEPENDENCIES)
    if manager.name == "npm" and not needs and len(packages) == 1:
        return []
    steps = [] if manager.name == "npm" else [_install_tool(manager.package)]
    # The project's own install scripts need its source. Those of its dependencies must still run.
    for folder, package in packages.items():
        if hooks := [
            f"scripts.{name}" for name in INSTALL_HOOKS if name in package.table("scripts")
        ]:
            place = [] if folder == "." else ["--prefix", folder]
            steps.append(shlex.join(["npm", "pkg", "delete", *hooks, *place]))
    install = _install(manager, locked=bool(project.has(*_LOCKS[manager.name])))
    if manager.name != "pnpm":
        return [*steps, install]
    # The store links back to the project, and Docker copies no link that leaves the home folder.
    return [*steps, f"{install} --store-dir {_STORE}", f"rm -rf {_STORE}/*/projects"]


def _install(manager: Manager, locked: bool) -> str:
    if manager.name == "npm":
        return f"npm {'ci' if locked else 'install'} --no-audit --no-fund --cache /tmp/npm"
    if manager.is_berry:
        return f"yarn install --{'' if locked else 'no-'}immutable"
    return f"{manager.name} install{' --frozen-lockfile' if locked else ''}"


def _setup(project: Project, manager: Manager) -> list[str]:
    locked = bool(project.has(*_LOCKS[manager.name]))
    if manager.name == "npm":
        install = f"npm {'ci' if locked else 'install --no-package-lock'} --no-audit --no-fund"
        return [install] if shutil.which("npm") else []
    install = _install(manager, locked)
    if shutil.which(manager.name):
        return [install]
    return [f"npx --yes --package {manager.package} {install}"] if shutil.which("npx") else []


def _test_members(manager: Manager) -> str:
    if manager.is_berry:
        return "yarn workspaces foreach --all run test"
    if manager.name == "pnpm":
        return "pnpm --recursive test"
    return "npm test --workspaces --if-present"


def _version(project: Project) -> str:
    package = project.json("package.json")
    pins = [*map(project.text, project.nearest(".nvmrc", ".node-version"))]
    pins.append(package.get("volta.node", ""))
    for path in project.nearest(".tool-versions"):
        pins += re.findall(r"^node(?:js)?\s+(.+)", project.text(path), re.M)
    for pin in pins:
        if major := re.match(r"\s*v?(\d+)", pin):
            return major[1]
    engines = package.get("engines.node", "")
    named = [int(major) for major in re.findall(r"(?<![<.\d])(\d+)", engines.replace("< ", "<"))]
    is_open = not named or (">" in engines and "<" not in engines)
    mine = _installed(project)
    if mine and (int(mine) in named or (is_open and int(mine) >= max(named, default=0))):
        return mine
    # An open range's lower bound is often far too old for the development tools.
    return "lts" if is_open else str(max(named))


def _installed(project: Project) -> str:
    major = re.match(r"v(\d+)", project.ask("node", "--version"))
    return major[1] if major else ""


def registries(project: Project) -> list[str]:
    # The listing leaves tokens out, and has the registries of scoped packages.
    urls = [project.ask("npm", "config", "get", "registry")]
    urls += re.findall(r'^@\S+:registry = "(.+)"', project.ask("npm", "config", "list"), re.M)
    manager = _manager(project)
    if manager.name != "npm":
        setting = "npmRegistryServer" if manager.is_berry else "registry"
        urls.append(project.ask(manager.name, "config", "get", setting))
    return urls
