"""Names that are safe to hand to git, and to show."""

import re
import unicodedata

_SLUG_LENGTH = 40


def branch_name(agent: str, key: str, title: str) -> str:
    """Valid for any title. The key makes it unique."""
    letters = unicodedata.normalize("NFKD", title.casefold())
    unaccented = "".join(letter for letter in letters if not unicodedata.combining(letter))
    slug = "-".join(re.findall("[a-z0-9]+", unaccented.lower()))[:_SLUG_LENGTH].rstrip("-")
    return f"{agent}/{key}-{slug or 'work'}"


def detached_worktree(agent: str, key: str, kind: str) -> str:
    return f"{agent}-{key}-{kind}"


def committer(agent: str, key: str) -> str:
    """Marks a run's commits, wherever it makes them. Their author is still the owner."""
    return f"{agent} on {key} via One Connect"


def agent_and_issue(committer: str) -> tuple[str, str] | None:
    found = re.fullmatch(r"(\S+) on (\S+) via One Connect", committer)
    return (found[1], found[2]) if found else None


def printable(path: str) -> str:
    """A file name that JSON can hold: bytes that are not UTF-8 are spelled out, as in `\\xff`."""
    return path.encode(errors="surrogateescape").decode(errors="backslashreplace")
