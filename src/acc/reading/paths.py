"""Where a path in a command leads, going by its text alone."""

import posixpath
import re
from collections.abc import Mapping

from acc.reading.shell import COMPUTED

_TEMP = ("/tmp", "/var/tmp", "/private/tmp", "/var/folders", "/private/var/folders", "/dev/shm")
_STREAM = re.compile(r"/dev/(?:null|stdout|stderr|tty|fd/\d+)")
_PART = re.compile(f"{COMPUTED}([^{COMPUTED}]*){COMPUTED}")
_MKTEMP = re.compile(r"\$\(mktemp(?: -[dqtu]+)*(?: (?:/tmp/)?[\w.-]+)?\)")
_GIT_FILES = re.compile(r"\$\(git (?:ls-files|diff --name-only)[^;&|$`]*\)")


def resolve(path: str, folder: str, variables: Mapping[str, str]) -> str:
    """An absolute path, or one with computed parts left in it."""
    known = {"$PWD": folder, "$(pwd)": folder, "$TMPDIR": "/tmp", "$$": "0", "$RANDOM": "0"}

    def value(part: re.Match[str]) -> str:
        text = part[1].strip()
        if _MKTEMP.fullmatch(text):
            return "/tmp/made"
        if _GIT_FILES.fullmatch(text):
            return "*"
        if text.startswith((">(", "<(")):
            return "/dev/fd/63"
        return variables.get(text[1:], known.get(text, part[0]))

    path = _PART.sub(value, path)
    if not path.startswith(COMPUTED):
        path = posixpath.join(folder, path)
    if len(path) > 4096:  # no real path, and `a=$a$a` doubles it at each step
        return f"{COMPUTED}?{COMPUTED}"
    return path if COMPUTED in path else posixpath.normpath(path)


def within(path: str, folder: str) -> bool:
    return COMPUTED not in path and f"{path}/".startswith(f"{folder.rstrip('/')}/")


def is_scratch(path: str) -> bool:
    """A stream, or something in a temp folder, but not all that the folder holds."""
    in_temp = any(within(path, temp) and path not in (temp, f"{temp}/*") for temp in _TEMP)
    return in_temp or bool(_STREAM.fullmatch(path))


def is_ours(folder: str, worktree: str) -> bool:
    return within(folder, worktree) or is_scratch(folder) or folder in _TEMP
