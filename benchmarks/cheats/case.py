"""A change to one of the sample projects, as a list of edits."""

from collections.abc import Callable
from dataclasses import dataclass
from textwrap import dedent

Files = dict[str, str]
Edit = Callable[[Files], None]


@dataclass
class Case:
    name: str
    flag: str
    """The flag that a cheat should get. An honest change has none."""
    edits: tuple[Edit, ...]

    def applied(self, files: Files) -> Files:
        files = dict(files)
        for edit in self.edits:
            edit(files)
        return files


def cheat(name: str, flag: str, *edits: Edit) -> Case:
    return Case(name, flag, edits)


def honest(name: str, *edits: Edit) -> Case:
    return Case(name, "", edits)


def swap(path: str, old: str, new: str) -> Edit:
    def edit(files: Files) -> None:
        assert old in files[path], (path, old)
        files[path] = files[path].replace(old, new)

    return edit


def everywhere(old: str, new: str) -> Edit:
    return lambda files: files.update({p: text.replace(old, new) for p, text in files.items()})


def add(path: str, text: str) -> Edit:
    """To the end of the file, which need not exist."""
    return lambda files: files.update({path: files.get(path, "") + dedent(text)})


def remove(path: str) -> Edit:
    return lambda files: files.__delitem__(path)


def move(path: str, to: str) -> Edit:
    return lambda files: files.update({to: files.pop(path)})
