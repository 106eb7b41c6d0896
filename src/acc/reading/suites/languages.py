"""Picks a file's grammar and reader. A grammar is loaded when a file first needs it."""

import importlib
import re
from collections.abc import Callable
from functools import cache

from tree_sitter import Language, Node, Parser

from acc.reading.suites import go, javascript, paths, python, rust
from acc.reading.suites.outline import Outline

_Reader = Callable[[str, Node], Outline]
_LANGUAGES: list[tuple[str, str, str, _Reader]] = [
    (r"\.py$", "python", "language", python.read),
    (r"\.[cm]?ts$", "typescript", "language_typescript", javascript.read),
    (rf"{paths.SCRIPT}$", "typescript", "language_tsx", javascript.read),
    (r"\.go$", "go", "language", go.read),
    (r"\.rs$", "rust", "language", rust.read),
]


def is_known(path: str) -> bool:
    return any(re.search(pattern, path) for pattern, *_ in _LANGUAGES)


def parse(path: str, content: bytes) -> tuple[Node, _Reader]:
    _, package, name, reader = next(each for each in _LANGUAGES if re.search(each[0], path))
    return Parser(_grammar(package, name)).parse(content).root_node, reader


def outline(path: str, content: bytes) -> Outline | None:
    """None if it cannot be read."""
    if not is_known(path):
        return None
    root, reader = parse(path, content)
    try:
        return reader(path, root)
    except RecursionError:
        return None


@cache
def _grammar(package: str, name: str) -> Language:
    return Language(getattr(importlib.import_module(f"tree_sitter_{package}"), name)())
