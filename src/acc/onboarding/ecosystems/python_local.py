"""The packages of the same repository that a Python project depends on."""

import re
from posixpath import relpath

from acc.onboarding import discovery
from acc.onboarding.project import Project

MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")

_BY_PATH = re.compile(
    r"""\bpath\s*=\s*["']([^"']+)|^(?:-e|--editable)?[ =]*(?:file:)?(\.[\w./-]+)""", re.MULTILINE
)


def members(project: Project) -> list[str]:
    pyproject = project.toml("pyproject.toml")
    globs = pyproject.texts("tool.uv.workspace.members")
    globs += [f"!{glob}" for glob in pyproject.texts("tool.uv.workspace.exclude")]
    return list(project.members(globs, "pyproject.toml"))


def is_package(project: Project) -> bool:
    return bool(project.has("setup.py") or project.toml("pyproject.toml").at("build-system"))


def name(project: Project) -> str:
    """Read without a parser: another project's broken manifest must not cost this one its check."""
    text = project.text("pyproject.toml")
    found = re.search(r"""(?ms)^\[(?:project|tool\.poetry)\].*?^name\s*=\s*["']([^"']+)""", text)
    return _normal(found[1]) if found else ""


def needs(project: Project, packages: list[str]) -> list[str]:
    """The folders of all that these packages use, at any remove."""
    repository = project.repository
    known = [*map(project.path, [".", *members(project)])]
    if not project.has("uv.lock", "poetry.lock"):  # A lock file says where each name comes from.
        known += discovery.folders(repository)
    named = {folder: name(repository.at(folder)) for folder in known}
    own = [project.path(package) for package in packages]
    folders = list(own)
    for folder in folders:  # grows as they are found
        package = repository.at(folder)
        texts = map(package.text, package.find(r"pyproject\.toml|[^/]*requirements.*\.txt"))
        paths = [package.path(a or b) for text in texts for a, b in _BY_PATH.findall(text)]
        wanted = _requirements(package)
        found = [path for path in paths if repository.has(*(f"{path}/{m}" for m in MANIFESTS))]
        found += [other for other in named if named[other] in wanted]
        folders += [other for other in dict.fromkeys(found) if other not in folders]
    return [relpath(folder, project.folder) for folder in folders[len(own) :]]


def _requirements(project: Project) -> set[str]:
    pyproject = project.toml("pyproject.toml")
    lines = [*pyproject.texts("project.dependencies"), *pyproject.table("tool.uv.sources")]
    for table in ("project.optional-dependencies", "dependency-groups"):
        lines += [
            line for key in pyproject.table(table) for line in pyproject.texts(f"{table}.{key}")
        ]
    return {_normal(found[0]) for line in lines if (found := re.match(r"[\w.-]+", line))}


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
