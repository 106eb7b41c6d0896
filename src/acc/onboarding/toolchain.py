"""Which of this machine's folders bubblewrap may show to a check, which runs agents' code."""

import re
from pathlib import Path

SYSTEM = {Path("/"), Path("/usr"), Path("/usr/local")}

_PRIVATE = (".ssh", ".netrc", ".git-credentials", "credentials", "credentials.toml")
# Often harmless: every conda has a .condarc.
_SETTINGS = (".condarc", "condarc", ".npmrc", "etc/npmrc", "pip.conf", "go.env")
_CREDENTIAL = re.compile(rb"_auth|password|token|://[^/\s]+@|/t/[\w-]+/", re.IGNORECASE)


def objection(folder: Path, root: Path) -> str | None:
    home = Path.home().resolve()
    if (home / ".local").is_relative_to(folder):
        return "it holds your own files"
    if root.resolve().is_relative_to(folder):
        return "it holds this repository"
    private = [name for name in _PRIVATE if (folder / name).exists()]
    private += [name for name in _SETTINGS if _has_credential(folder / name)]
    return f"{private[0]} there holds credentials" if private else None


def _has_credential(file: Path) -> bool:
    try:
        return bool(_CREDENTIAL.search(file.read_bytes()))
    except OSError:  # absent, or as closed to a check as it is to us
        return False
