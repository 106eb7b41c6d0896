"""Which paths an assignment may change. Globs are read as in `.gitignore`."""

import re
from collections.abc import Iterable, Sequence

from pathspec import GitIgnoreSpec

from acc.core.config import CONFIG_FILE
from acc.core.names import printable
from acc.errors import Refusal

EVERYTHING = ("**",)


def matching(globs: Sequence[str], paths: Iterable[str]) -> list[str]:
    spec = GitIgnoreSpec.from_lines(map(_anchored, globs))
    return [path for path in paths if spec.match_file(printable(path))]


def outside(scope: Sequence[str], paths: Sequence[str]) -> list[str]:
    """The paths that the scope does not admit. Only its very name admits our settings file."""
    admitted = set(matching(scope, paths))
    return [
        path
        for path in paths
        if path not in admitted or (path.lower() == CONFIG_FILE and CONFIG_FILE not in scope)
    ]


def validate(scope: Sequence[str]) -> None:
    remedy = "Give globs from the top of the repository, such as 'src/**'."
    if all(glob.startswith("!") for glob in scope):
        raise Refusal("bad_scope", "The scope admits nothing.", remedy)
    for glob in scope:
        if re.search(r"\*,|,\s*\S*/|\{.*,.*\}", glob):
            raise Refusal("bad_scope", f"{glob!r} holds several globs.", "Repeat --scope for each.")
        try:
            matching([glob], [])
            usable = glob.strip()[:1] not in ("", "#", "~") and ".." not in glob.split("/")
        except ValueError:
            usable = False
        if not usable:
            raise Refusal("bad_scope", f"{glob!r} is not a usable scope.", remedy)


def literal(path: str) -> str:
    """A glob for that one path."""
    return "/" + re.sub(r"[][*?\\ !#]", r"\\\g<0>", path)


def _anchored(glob: str) -> str:
    """People write `.` and `./src` for the top of the repository; git would match nothing."""
    if glob in (".", "./"):
        return "**"
    return glob[1:] if glob.startswith("./") else glob
