"""What each ecosystem's module answers with."""

from pathlib import Path
from typing import Protocol

from msgspec import Struct

from acc.onboarding.project import Project


class Recipe(Struct, kw_only=True):
    """How to test one language of a project. Each list of steps is joined by `&&`."""

    command: list[str]
    image: str
    toolchain: Path | None  # where the language is installed on this machine
    prepare: list[str] = []
    inputs: list[str] = []
    env: dict[str, str] = {}
    setup: list[str] = []  # installs the dependencies inside a worktree
    note: str = ""  # a comment for the command
    caveats: list[str] = []


class Ecosystem(Protocol):
    NAME: str

    def used_by(self, project: Project) -> bool: ...

    def recipe(self, project: Project, in_image: bool) -> Recipe | None:
        """None when the project has no tests."""

    def registries(self, project: Project) -> list[str]:
        """The URLs that the user's own package manager fetches from."""
