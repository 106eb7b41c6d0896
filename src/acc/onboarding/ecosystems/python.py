"""Python projects: which interpreter, which test runner, and how it finds the commit's source."""

import re
import shlex
from pathlib import Path
from posixpath import dirname, join, normpath, relpath
from typing import NamedTuple

from acc.onboarding import discovery, junit
from acc.onboarding.ecosystems import python_local
from acc.onboarding.ecosystems.python_install import Install
from acc.onboarding.ecosystems.python_local import MANIFESTS
from acc.onboarding.project import Project
from acc.onboarding.recipe import MAX_MEMBERS, Recipe, Suite, only_in_a_check, within

NAME = "python"
SOURCE = r".+\.py|(.+/)?(pyproject\.toml|setup\.cfg|[^/]*requirements[^/]*\.txt)"

_PYTEST = "python3 -m pytest"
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
    if project.folder != ".":  # Further in, these names may be a module or a linter's settings.
        declares = r"^\[(project|tool\.poetry|tool\.uv\.workspace|metadata)\]|setuptools|distutils"
        is_one = project.has("requirements.txt") or project.mentions([*MANIFESTS], declares)
        return bool(is_one and project.find(r".+\.py") and not project.has("__init__.py"))
    top_tests = project.find(r"(tests?/(.+/)?)?(tests?|test_[^/]*|[^/]*_test)\.py")
    return bool(project.has(*MANIFESTS, "requirements.txt", "manage.py") or top_tests)


def members(project: Project) -> list[str]:
    return python_local.members(project)


def recipe(project: Project, in_image: bool) -> Recipe | None:
    inner = members(project)
    tested = [f for f in inner if not discovery.is_aside(dirname(f)) and _runner(project.at(f))]
    packages = {folder: project.at(folder) for folder in tested if len(tested) <= MAX_MEMBERS}
    root = project.without(map(project.path, packages))
    suites, built = [], []
    for folder, package in ({".": root} | packages).items():
        if runner := _runner(package):
            uses = python_local.needs(project, [folder])
            if folder == ".":
                uses += [
                    f for f in inner if f not in uses and python_local.is_package(project.at(f))
                ]
            installed = [folder] * _must_be_installed(package) + uses
            suites.append(_suite(project, package, runner, installed))
            built += installed
    if not suites:
        return None
    install = Install(project, inner + python_local.needs(project, [".", *inner]))
    steps, caveats = list(install.steps), list(install.caveats)
    commands = [step for suite in suites for step in suite.command]
    if any(_PYTEST in command for command in commands) and not any(
        re.search(r" '?pytest['<>=~ ]", f"{s} ") for s in steps
    ):
        steps.append("pip install pytest")  # changes nothing if the project has pinned it
    if steps and install.name:
        # A dependency may have brought in a release of this very package.
        steps.append(f"pip uninstall --yes --quiet {shlex.quote(install.name)}")
    if built:
        steps += _offline_builds(project, built)
    mine = _interpreter(project)
    if steps:
        program = mine.program if mine and not in_image else "python3"
        steps = ["export XDG_CACHE_HOME=/tmp/cache", f"{program} -m venv ~/.local", *steps]
        if mine and not in_image and not mine.makes_venvs:
            caveats.append(f"{program} cannot make environments. Install {program}-venv.")
    return Recipe(
        suites=suites,
        image=f"python:3.{_image_minor(project, mine)}",
        toolchain=mine.prefix if mine else None,
        prepare=steps,
        inputs=install.inputs,
        setup=install.in_worktree(mine.program if mine and mine.makes_venvs else None),
        env=junit.variables(project, commands),
        caveats=caveats,
    )


def _suite(project: Project, package: Project, runner: str, installed: list[str]) -> Suite:
    reports = []
    if runner == _PYTEST:
        # Other projects have their own checks, and their own dependencies.
        for folder in package.hidden:
            runner += f" --ignore {shlex.quote(relpath(folder, package.folder))}"
        settings = package.nearest("pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini")
        # Too little coverage fails the run, and no report says so.
        has_floor = package.mentions(settings, "--cov") and package.mentions(
            [*settings, ".coveragerc"], "fail.under"
        )
        if junit.is_possible(project) and not has_floor:
            runner, reports = f"{runner} $PYTEST_JUNIT", [junit.REPORT]
    if package.find(r"src/.+\.py") and not package.has("src/__init__.py"):
        runner = f'PYTHONPATH="$PWD/src" {runner}'
    folder = relpath(package.folder, project.folder)
    suite = Suite(package=folder, command=within(folder, [runner]), uses=installed, reports=reports)
    if installed:
        # In an agent's worktree, installing would repoint the owner's own environment.
        suite.command.insert(0, only_in_a_check(_editable_install(project, installed)))
        suite.note = "The repository's own packages are installed only inside a check."
    return suite


def _runner(project: Project) -> str | None:
    tests = project.find(_TEST_FILES)
    settings = project.find(r"pyproject\.toml|setup\.(py|cfg)|tox\.ini|[^/]*requirements.*\.txt")
    configured = project.has("pytest.ini", "pytest.toml", "conftest.py", "tests/conftest.py")
    if not tests and not configured and not project.mentions(settings, r"python_files"):
        return None
    if configured or project.mentions(settings + tests, r"\bpytest\b|^(async )?def test"):
        return _PYTEST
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
    return _PYTEST


def _is_importable(project: Project, folder: str) -> bool:
    if not folder:
        return True
    return bool(project.has(f"{folder}/__init__.py")) and _is_importable(project, dirname(folder))


def _must_be_installed(project: Project) -> bool:
    """Whether being importable is not enough."""
    is_plain = project.find(r"(src/)?(?!tests?/|setup\.py|conftest\.py)[^/]+(/__init__)?\.py")
    builders = project.toml("pyproject.toml").texts("build-system.requires")
    return python_local.is_package(project) and bool(
        not is_plain
        or project.mentions([*MANIFESTS], _NEEDS_BUILDING)
        or re.search(_BUILDERS, " ".join(builders))
        or project.mentions(project.find(r"(?!docs?/).+\.py"), _READS_METADATA)
    )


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
    manifests = [normpath(join(folder, name)) for folder in packages for name in MANIFESTS]
    # A check has no git folder to take a version from.
    words = [
        f"{name}=0" for tool, name in _VERSION_FROM_GIT.items() if project.mentions(manifests, tool)
    ]
    paths = [folder if folder.startswith(".") else f"./{folder}" for folder in packages]
    words += ["pip install -q --no-deps", *(f"-e {shlex.quote(path)}" for path in paths)]
    return " ".join(words)


def _minors(project: Project) -> range:
    """The versions of Python 3 that the project allows."""
    pins = "\n".join(map(project.text, project.nearest(".python-version", ".tool-versions")))
    if pin := re.search(r"^(?:python\s+)?3\.(\d+)", pins, re.MULTILINE):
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
