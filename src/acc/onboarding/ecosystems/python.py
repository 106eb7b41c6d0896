"""Python projects: which interpreter, which test runner, and how it finds the commit's source."""

import re
import shlex
from pathlib import Path
from posixpath import dirname, join, normpath
from typing import NamedTuple

from acc.onboarding.ecosystems.python_install import Install
from acc.onboarding.project import Project
from acc.onboarding.recipe import Recipe
from acc.runtimes.protocol import HOME

NAME = "python"

_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")
_NOT_OURS = r"(?!(.+/)?(node_modules|site-packages|vendor)/)"
_TEST_FILES = _NOT_OURS + r"(.+/)?(tests?|test_[^/]*|[^/]*_test)\.py"
_READS_METADATA = r"importlib[._]metadata|from importlib import .*metadata|pkg_resources"
_NEEDS_BUILDING = r"(?i)entry.points|\.scripts\b|^scripts\.|ext.modules|version.file|write.to"
_BUILDERS = r"(?i)cython|maturin|scikit.build|meson|pybind11"
_VERSION_FROM_GIT = {
    r"setuptools.scm|hatch.vcs|flit.scm": "SETUPTOOLS_SCM_PRETEND_VERSION",
    r"source\s*=\s*.scm": "PDM_BUILD_SCM_VERSION",
    r"poetry.dynamic.versioning": "POETRY_DYNAMIC_VERSIONING_BYPASS",
    r"uv.dynamic.versioning": "UV_DYNAMIC_VERSIONING_BYPASS",
}
_USUAL_MINOR = 13
_ABOUT = """import importlib.util, sys
print(sys.version_info[1], bool(importlib.util.find_spec("ensurepip")), sys.base_prefix)"""
_PIP_DEFAULTS = """from pip._internal.models.index import PyPI
print(PyPI.simple_url, "https://" + PyPI.file_storage_domain)"""


class Interpreter(NamedTuple):
    minor: int
    makes_venvs: bool
    prefix: Path

    @property
    def program(self) -> str:
        return f"python3.{self.minor}"


def used_by(project: Project) -> bool:
    top_tests = project.find(r"(tests?/(.+/)?)?(tests?|test_[^/]*|[^/]*_test)\.py")
    return bool(project.has(*_MANIFESTS, "requirements.txt", "manage.py") or top_tests)


def recipe(project: Project, in_image: bool) -> Recipe | None:
    runner = _runner(project)
    if runner is None:
        return None
    install = Install(project)
    steps, caveats = list(install.steps), list(install.caveats)
    if runner.endswith("pytest") and not any(
        re.search(r" '?pytest['<>=~ ]", f"{s} ") for s in steps
    ):
        steps.append("pip install pytest")  # changes nothing if the project has pinned it
    if steps and install.name:
        # A dependency may have brought in a release of this very package.
        steps.append(f"pip uninstall --yes --quiet {shlex.quote(install.name)}")
    in_src = project.find(r"src/.+\.py") and not project.has("src/__init__.py")
    command = [f'PYTHONPATH="$PWD/src" {runner}' if in_src else runner]
    if packages := _to_install(project):
        steps += _offline_builds(project, packages)
        # In an agent's worktree, installing would repoint the owner's own environment.
        command.insert(0, f"[ ~ != {HOME} ] || {_editable_install(project, packages)}")
    mine = _interpreter(project)
    if steps:
        program = mine.program if mine and not in_image else "python3"
        steps = ["export XDG_CACHE_HOME=/tmp/cache", f"{program} -m venv ~/.local", *steps]
        if mine and not in_image and not mine.makes_venvs:
            caveats.append(f"{program} cannot make environments. Install {program}-venv.")
    return Recipe(
        command=command,
        image=f"python:3.{_image_minor(project, mine)}",
        toolchain=mine.prefix if mine else None,
        prepare=steps,
        inputs=install.inputs,
        setup=install.in_worktree(mine.program if mine and mine.makes_venvs else None),
        note="The project itself is installed only inside a check." if packages else "",
        caveats=caveats,
    )


def _runner(project: Project) -> str | None:
    tests = project.find(_TEST_FILES)
    settings = project.find(r"pyproject\.toml|setup\.(py|cfg)|tox\.ini|[^/]*requirements.*\.txt")
    configured = project.has("pytest.ini", "pytest.toml", "conftest.py", "tests/conftest.py")
    if not tests and not configured and not project.mentions(settings, r"python_files"):
        return None
    if configured or project.mentions(settings + tests, r"\bpytest\b|^(async )?def test"):
        return "python3 -m pytest"
    if project.has("manage.py"):
        return "python3 manage.py test"
    # unittest passes over what it cannot discover, and before 3.12 it passes with no test at all.
    folders = {dirname(path) for path in tests}
    well_named = all(re.search(r"(^|/)test[^/]*$", path) for path in tests)
    if well_named and project.mentions(tests, r"\bunittest\b"):
        if all(_is_importable(project, folder) for folder in folders):
            return "python3 -m unittest"
        if len(folders) == 1 and not project.has(f"{min(folders)}/__init__.py"):
            return shlex.join(["python3", "-m", "unittest", "discover", "-s", *folders])
    return "python3 -m pytest"


def _is_importable(project: Project, folder: str) -> bool:
    if not folder:
        return True
    return bool(project.has(f"{folder}/__init__.py")) and _is_importable(project, dirname(folder))


def _to_install(project: Project) -> list[str]:
    """The packages for which being importable is not enough."""
    pyproject = project.toml("pyproject.toml")
    globs = pyproject.texts("tool.uv.workspace.members")
    globs += [f"!{glob}" for glob in pyproject.texts("tool.uv.workspace.exclude")]
    members = [f"./{folder}" for folder in project.members(globs, "pyproject.toml")]
    if not pyproject.at("build-system") and not project.has("setup.py"):
        return members
    is_plain = project.find(r"(src/)?(?!tests?/|setup\.py|conftest\.py)[^/]+(/__init__)?\.py")
    manifests = project.has(*_MANIFESTS)
    if (
        not is_plain
        or project.mentions(manifests, _NEEDS_BUILDING)
        or re.search(_BUILDERS, " ".join(pyproject.texts("build-system.requires")))
        or project.mentions(project.find(r"(?!docs?/).+\.py"), _READS_METADATA)
    ):
        return [".", *members]
    return members


def _offline_builds(project: Project, packages: list[str]) -> list[str]:
    """Fetch now what pip will need to build the packages during the check."""
    needs = ["editables"]  # some back ends ask for it only once they run
    for folder in packages:
        pyproject = project.toml(normpath(join(folder, "pyproject.toml")))
        needs += pyproject.texts("build-system.requires") or ["setuptools", "wheel"]
    return [
        f"pip wheel --wheel-dir ~/wheels {shlex.join(dict.fromkeys(needs))}",
        "pip config --site set install.find-links ~/wheels",
        "pip config --site set install.no-index true",
    ]


def _editable_install(project: Project, packages: list[str]) -> str:
    manifests = [normpath(join(folder, name)) for folder in packages for name in _MANIFESTS]
    # A check has no git folder to take a version from.
    words = [
        f"{name}=0" for tool, name in _VERSION_FROM_GIT.items() if project.mentions(manifests, tool)
    ]
    words += ["pip install -q --no-deps", *(f"-e {shlex.quote(folder)}" for folder in packages)]
    return " ".join(words)


def _minors(project: Project) -> range:
    """The versions of Python 3 that the project allows."""
    pins = project.text(".python-version") + " ".join(
        re.findall(r"^python\s+(.+)", project.text(".tool-versions"), re.MULTILINE)
    )
    if pin := re.search(r"^3\.(\d+)", pins, re.MULTILINE):
        return range(int(pin[1]), int(pin[1]) + 1)
    pyproject = project.toml("pyproject.toml")
    wanted = pyproject.get("project.requires-python", "")
    wanted = wanted or pyproject.get("tool.poetry.dependencies.python", "")
    low, high = 0, 100
    for sign, digits, patch in re.findall(r"([<>=~^!]*)\s*\b3\.(\d+)(\.[\d*]+)?", wanted):
        minor = int(digits)
        if sign.startswith("<"):
            high = minor + (sign == "<=" or patch not in ("", ".0"))
        elif sign != "!=":
            low = minor
            if sign in ("", "==", "~") or (sign == "~=" and patch):
                high = minor + 1
    return range(low, max(high, low + 1))


def _interpreter(project: Project) -> Interpreter | None:
    """The one behind the project's environment, or behind the shim on PATH."""
    allowed = _minors(project)
    own = [] if project.find(r"\.venv(/.+)?") else [".venv/bin/python"]
    for program in [*own, "python3", *(f"python3.{minor}" for minor in allowed[:8])]:
        answer = re.fullmatch(r"(\d+) (\w+) (/.*)", project.ask(program, "-I", "-c", _ABOUT))
        if answer and int(answer[1]) in allowed:
            return Interpreter(int(answer[1]), answer[2] == "True", Path(answer[3]))
    return None


def _image_minor(project: Project, mine: Interpreter | None) -> int:
    allowed = _minors(project)
    return mine.minor if mine else min(max(_USUAL_MINOR, allowed[0]), allowed[-1])


def registries(project: Project) -> list[str]:
    mine = _interpreter(project)
    program = str(mine.prefix / "bin" / mine.program) if mine else "python3"
    listing = project.ask(program, "-I", "-m", "pip", "config", "list")
    settings = re.findall(r"\.(index-url|extra-index-url|find-links)='(.*)'", listing)
    urls = [url for _, value in settings for url in value.replace("\\n", " ").split()]
    if "index-url" not in dict(settings):
        urls += project.ask(program, "-I", "-c", _PIP_DEFAULTS).split()
    return urls
