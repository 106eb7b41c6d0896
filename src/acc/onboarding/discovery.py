"""Where the projects of a repository lie."""

import re
from collections.abc import Iterator
from posixpath import dirname

from acc.errors import Refusal
from acc.onboarding.project import Project
from acc.onboarding.recipe import Ecosystem

_MANIFEST = (
    r".+/(package\.json|pnpm-workspace\.yaml|pyproject\.toml|setup\.(py|cfg)|requirements\.txt"
    r"|go\.(mod|work)|Cargo\.toml)"
)
_ASIDE = re.compile(
    r"(^|/)(\.[^/]+|_*(fixtures?|tests?|mocks)_*|test[-_]?(data|fixtures)|e2e|fuzz|docs?"
    r"|examples?|samples?|demos?|templates?|playgrounds?|bench(es|marks?)?"
    r"|_?vendor(ed)?|third[-_]?party|external|node_modules|site-packages|venv|[^/]*\{\{[^/]*)(/|$)",
    re.IGNORECASE,
)


def folders(repository: Project) -> list[str]:
    """Those that may hold a project, the outer before the inner."""
    found = {dirname(path) for path in repository.find(_MANIFEST)}
    kept = (folder for folder in found if not is_aside(folder))
    return [".", *sorted(kept, key=lambda folder: (folder.count("/"), folder))]


def is_aside(folder: str) -> bool:
    """Whether it holds fixtures, examples or other people's code."""
    return bool(_ASIDE.search(folder))


def projects(repository: Project, ecosystem: Ecosystem, problems: list[str]) -> Iterator[Project]:
    """A workspace is one project. Each is blind to the others that lie inside it."""
    found: list[str] = []
    members: set[str] = set()
    for folder in folders(repository):
        project = repository.at(folder)
        try:
            if folder not in members and ecosystem.used_by(project):
                found.append(folder)
                members.update(map(project.path, ecosystem.members(project)))
        except Refusal as refusal:
            problems.append(str(refusal))
    for folder in found:
        yield repository.at(folder).without(found)
