"""What each ecosystem's module answers with."""

import shlex
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from acc.onboarding.project import Project
from acc.runtimes.protocol import HOME

MAX_MEMBERS = 20  # A workspace with more tested packages than this gets one check for all.


class Suite(Struct, kw_only=True):
    """The tests of one package, which become one check."""

    command: list[str]
    package: str = "."
    uses: list[str] = []  # the other packages that it needs, at any remove
    reports: list[str] = []
    note: str = ""  # a comment for the command


class Recipe(Struct, kw_only=True):
    """How to test a project. Paths start at its folder, and steps are joined by `&&`."""

    suites: list[Suite]
    image: str
    toolchain: Path | None  # where the language is installed on this machine
    prepare: list[str] = []
    inputs: list[str] = []
    env: dict[str, str] = {}
    setup: list[str] = []  # installs the dependencies inside a worktree
    caveats: list[str] = []


class Ecosystem(Protocol):
    NAME: str
    SOURCE: str  # matches the files that its tools read

    def used_by(self, project: Project) -> bool: ...

    def members(self, project: Project) -> list[str]:
        """The folders of the packages that are installed with it."""

    def recipe(self, project: Project, in_image: bool) -> Recipe | None:
        """None when the project has no tests."""

    def registries(self, project: Project) -> list[str]:
        """The URLs that the user's own package manager fetches from."""


def within(folder: str, steps: list[str]) -> list[str]:
    if folder == "." or not steps:
        return steps
    return [f"(cd {shlex.quote(folder)} && {' && '.join(steps)})"]


def only_in_a_check(step: str) -> str:
    """Agents run a check's command in their worktrees too."""
    return f"if [ ~ = {HOME} ]; then {step}; fi"
