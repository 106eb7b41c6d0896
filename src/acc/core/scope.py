"""Which paths an assignment may change. Globs are read as in `.gitignore`."""

from collections.abc import Iterable, Sequence

from pathspec import GitIgnoreSpec

from acc.core.config import CONFIG_FILE

EVERYTHING = ("**",)


def matching(globs: Sequence[str], paths: Iterable[str]) -> list[str]:
    spec = GitIgnoreSpec.from_lines(
        glob.removeprefix(".") if glob.startswith("./") else glob for glob in globs
    )
    return [path for path in paths if spec.match_file(path)]


def outside(scope: Sequence[str], paths: Sequence[str]) -> list[str]:
    """The paths that the scope does not admit. No glob admits our settings; only their name does."""
    admitted = set(matching(scope, paths))
    return [
        path
        for path in paths
        if path not in admitted or (path.lower() == CONFIG_FILE and CONFIG_FILE not in scope)
    ]
