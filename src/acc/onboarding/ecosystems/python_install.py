"""The steps that install a Python project's dependencies without its source."""

import ast
import re
import shlex
import shutil
from collections.abc import Sequence
from contextlib import suppress
from posixpath import dirname, join, normpath
from typing import Any

from acc.onboarding.ecosystems import python_local
from acc.onboarding.project import Document, Project

_TEST = ("test", "tests", "testing")
_DEVELOPMENT = ("dev", "develop", "development")
_INCLUDE = re.compile(r"^(?:-[rc]|--requirement|--constraint)[ =]*(\S+)", re.MULTILINE)
# A line such as `-e .[test]` or `../lib`, for both Python and sed.
_OWN_SOURCE = r"^(-e|--editable)?[ =]*(file:)?[./]*\.(\/[-_/a-zA-Z0-9]*)?(\[.*\])?\s*(#.*)?$"
_UV = "pip install uv"


class Install:
    def __init__(self, project: Project, local: list[str]) -> None:
        """`local` are the repository's other packages that it needs, which are left out too."""
        self._project = project
        self._local = local
        self._members = python_local.members(project)
        self._pyproject = project.toml("pyproject.toml")
        self._setup = _setup_arguments(project)
        self.steps: list[str] = []
        self.inputs: list[str] = []
        self.caveats: list[str] = []
        self._covers_tests = False
        self._own_tool: tuple[str, str] | None = None  # a program, and its command
        self._for_pip: list[str] = []
        if project.has("uv.lock") and project.has("pyproject.toml"):
            self._uv()
        elif project.has("poetry.lock") or self._pyproject.at("tool.poetry") is not None:
            self._poetry()
        else:
            self._requirement_files()
            if self._pyproject.at("project") is None:
                self._setup_script()
            self._metadata()
            self._for_pip += [word for folder in self._buildable() for word in ("-e", folder)]
        if not self._covers_tests:
            self._copy(self._task_runner_needs(), "the test runner's settings")

    @property
    def name(self) -> str:
        names = [self._pyproject.get(f"{table}.name", "") for table in ("project", "tool.poetry")]
        return next(filter(None, names), self._setup.get("name", ""))

    def in_worktree(self, python: str | None) -> list[str]:
        """The steps that fill `.venv` where the source is at hand, with this machine's tools."""
        if self._own_tool:
            return [self._own_tool[1]] if shutil.which(self._own_tool[0]) else []
        if not (python and self._for_pip):
            return []
        # A version manager's shim may know only the plain name.
        python = python if shutil.which(python) else "python3"
        return [f"{python} -m venv .venv", f".venv/bin/pip install {shlex.join(self._for_pip)}"]

    def _pick(self, *tables: dict[str, Any]) -> list[list[str]]:
        """From each table the names meant for tests, or failing any, for development."""
        for wanted in () if self._covers_tests else (_TEST, _DEVELOPMENT):
            picked = [[name for name in table if name in wanted] for table in tables]
            if any(picked):
                self._covers_tests = True
                return picked
        return [[] for _ in tables]

    def _extras_and_groups(self, members: Sequence[str] = ()) -> list[list[str]]:
        manifests = [self._project.toml(f"{folder}/pyproject.toml") for folder in [".", *members]]
        return self._pick(
            *(
                {name: None for manifest in manifests for name in manifest.table(key)}
                for key in ("project.optional-dependencies", "dependency-groups")
            )
        )

    def _manifests(self) -> list[str]:
        return self._project.has(*(f"{folder}/pyproject.toml" for folder in self._local))

    def _buildable(self) -> list[str]:
        return [f"./{f}" for f in self._local if python_local.is_package(self._project.at(f))]

    def _uv(self) -> None:
        extras, groups = self._extras_and_groups(self._members)
        options = _options("--extra", extras) + _options("--group", groups)
        if self._pyproject.at("tool.uv.workspace"):
            options += " --all-packages"
        skipped = "workspace" if self._local == self._members else "local"
        sync = f"uv sync --frozen --inexact --no-install-{skipped}{options}"
        self.inputs += ["pyproject.toml", "uv.lock", *self._project.has("uv.toml")]
        self.inputs += self._manifests()
        self._own_tool = "uv", f"uv sync --frozen{options}"
        self.steps += [_UV, f"UV_PROJECT_ENVIRONMENT=~/.local {sync}"]

    def _poetry(self) -> None:
        table = self._pyproject.table
        extras, groups = self._pick(
            table("tool.poetry.extras") | table("project.optional-dependencies"),
            table("tool.poetry.group") | table("dependency-groups"),
        )
        options = _options("--extras", extras) + _options("--with", groups)
        self.inputs += self._project.has("pyproject.toml", "poetry.lock")
        self._own_tool = "poetry", f"POETRY_VIRTUALENVS_IN_PROJECT=true poetry install{options}"
        if self._local:
            self.inputs += self._manifests()
            options += " --no-directory"
        self.steps += [
            # Apart, since Poetry's own dependencies would clash with the project's.
            "python3 -m venv /tmp/poetry",
            "/tmp/poetry/bin/python -m pip install poetry",
            f"VIRTUAL_ENV=~/.local /tmp/poetry/bin/python -m poetry install --no-root{options}",
        ]

    def _requirement_files(self) -> None:
        found = self._project.find(
            r"(tests?/)?([\w-]+[-_.])?requirements([-_.][\w-]+)?\.txt|requirements/[\w-]+\.txt"
        )
        purposes = {
            path: re.sub(r"[-_./]?requirements[-_/]?|\.txt$", "", path).lstrip(".")
            for path in found
        }
        (for_tests,) = self._pick(dict.fromkeys(purposes.values()))
        chosen = [path for path in found if purposes[path] in ("", "base", "common", "main")]
        chosen += [path for path in found if purposes[path] in for_tests]
        files = list(chosen)
        for path in files:  # grows as includes are found
            names = _INCLUDE.findall(self._project.text(path))
            included = self._project.has(*(normpath(join(dirname(path), name)) for name in names))
            files += [name for name in included if name not in files]
        if own := [path for path in files if self._project.mentions([path], _OWN_SOURCE)]:
            self.steps.append(shlex.join(["sed", "-E", "-i", f"/{_OWN_SOURCE}/d", *own]))
        self.steps += [f"pip install -r {shlex.quote(path)}" for path in chosen]
        self.inputs += files
        self._for_pip += [word for path in chosen for word in ("-r", path)]

    def _setup_script(self) -> None:
        setup = self._setup
        (extras,) = self._pick(setup.table("extras_require"))
        keys = ["install_requires", "tests_require", *(f"extras_require.{e}" for e in extras)]
        self._copy(
            [line for key in keys for line in _lines(setup.at(key))], "setup.py or setup.cfg"
        )
        if not self.steps and setup.at("install_requires") is ...:
            self.caveats.append("setup.py computes its dependencies. Add them to `prepare`.")

    def _metadata(self) -> None:
        pyproject = self._pyproject
        extras, groups = self._extras_and_groups()
        keys = ["dependencies", *(f"optional-dependencies.{extra}" for extra in extras)]
        needs = [line for key in keys for line in pyproject.texts(f"project.{key}")]
        options = _options("--group", groups)
        if needs and pyproject.at("build-system"):
            self._for_pip += ["-e", f".[{','.join(extras)}]" if extras else "."]
        if {"dependencies", "optional-dependencies"} & set(pyproject.texts("project.dynamic")):
            # uv would have to build the project to read them.
            self._copy(needs, "pyproject.toml")
        elif needs:
            options = f" -r pyproject.toml{_options('--extra', extras)}{options}"
        if options:
            self.inputs.append("pyproject.toml")
        if manifests := self._manifests():
            # Their dependencies, and no release that an index has under their names.
            names = [python_local.name(self._project.at(f)) for f in [".", *self._local]]
            self.inputs += manifests
            self.steps.append(f"printf '%s\\n' {shlex.join(filter(None, names))} > /tmp/ours")
            options += _options("-r", [*map(shlex.quote, manifests)]) + " --excludes /tmp/ours"
        if options:
            # pip cannot install a project's dependencies without the project.
            self.steps += [_UV, f"uv pip install -p ~/.local{options}"]

    def _task_runner_needs(self) -> list[str]:
        pyproject = self._pyproject
        listed = [
            *(pyproject.texts(f"tool.hatch.envs.{n}.dependencies") for n in (*_TEST, "default")),
            pyproject.texts("tool.hatch.envs.hatch-test.extra-dependencies"),
            *(pyproject.texts(f"tool.pdm.dev-dependencies.{n}") for n in _TEST + _DEVELOPMENT),
            [] if self._project.has("uv.lock") else pyproject.texts("tool.uv.dev-dependencies"),
            pyproject.texts("tool.tox.env_run_base.deps"),
            _lines(self._project.ini("tox.ini").at("testenv.deps")),
        ]
        # Not options, substitutions or lines that hold for only some environments.
        return [line for line in next(filter(None, listed), []) if not re.search(r"^-|[{:]", line)]

    def _copy(self, requirements: list[str], source: str) -> None:
        plain = [line for line in requirements if not re.search(r"://[^/]*@|^file:", line)]
        if len(plain) < len(requirements):
            self.caveats.append(
                f"A dependency in {source} is a local file or has credentials in its URL, "
                "and was left out. Add another way to get it to `prepare`."
            )
        if plain:
            self.steps.append(shlex.join(["pip", "install", *dict.fromkeys(plain)]))
            self.caveats.append(
                f"`prepare` has a copy of the dependencies in {source}. Update it when they change."
            )


def _options(option: str, values: list[str]) -> str:
    return "".join(f" {option} {value}" for value in values)


def _lines(value: object) -> list[str]:
    items = value.splitlines() if isinstance(value, str) else value
    if not isinstance(items, list | tuple):
        return []
    return [item.strip() for item in items if isinstance(item, str) and item.strip()]


def _setup_arguments(project: Project) -> Document:
    """From setup.cfg and setup.py, which is read and never run. What it computes is `...`."""
    config = project.ini("setup.cfg")
    arguments = config.table("metadata") | config.table("options")
    arguments["extras_require"] = config.table("options:extras_require")
    with suppress(SyntaxError, ValueError):
        nodes = list(ast.walk(ast.parse(project.text("setup.py"))))
        names = {ast.unparse(n.targets[0]): n.value for n in nodes if isinstance(n, ast.Assign)}
        for node in nodes:
            if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("setup"):
                arguments |= {k.arg: _literal(k.value, names) for k in node.keywords if k.arg}
    return Document(arguments)


def _literal(node: ast.expr | None, names: dict[str, ast.expr]) -> Any:
    match node:
        case ast.Constant(value=value):
            return value
        case ast.Name(id=name) if name in names:
            return _literal(names[name], {key: names[key] for key in names if key != name})
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [_literal(item, names) for item in items]
        case ast.BinOp(left=left, op=ast.Add(), right=right):
            return _lines(_literal(left, names)) + _lines(_literal(right, names)) or ...
        case ast.Dict(keys=keys, values=values):
            pairs = zip(keys, values, strict=True)
            return {str(_literal(key, names)): _literal(value, names) for key, value in pairs}
    return ...
