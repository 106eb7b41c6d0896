"""The secrets in copied files, also those that only an older copy in a worktree still holds."""

import hashlib
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec

from acc.core.transaction import EVENT_TYPES
from acc.layout import DataFolder, write_private
from acc.redaction.values import secrets_in

LARGEST = 1 << 20


class _Seen(msgspec.Struct):
    names: set[str] = set()
    digests: set[str] = set()


def of_owner(data: DataFolder, files: dict[str, Path]) -> set[str]:
    secrets, seen = _read(files.values()), _seen(data)
    more = _Seen(seen.names.union(files), seen.digests.union(map(_digest, secrets)))
    if more != seen:
        write_private(data.copied, msgspec.json.encode(more).decode())
    return secrets


def in_worktrees(data: DataFolder, folder: Path) -> set[str]:
    """Only values that were once the owner's: an agent may not choose what our log hides."""
    seen = _seen(data)
    copies = (worktree / name for name in seen.names for worktree in folder.glob("*"))
    return {secret for secret in _read(copies) if _digest(secret) in seen.digests}


def is_our_word(secret: str) -> bool:
    """To hide the name of an event, a field or a state would break the log."""
    return bool(re.fullmatch(r"[a-z_]+", secret)) and secret in _vocabulary()


@cache
def _vocabulary() -> str:
    return json.dumps(msgspec.json.schema_components(EVENT_TYPES))


def _read(paths: Iterable[Path]) -> set[str]:
    secrets: set[str] = set()
    for path in paths:
        with suppress(OSError):
            if path.is_file() and path.stat().st_size <= LARGEST:
                text = path.read_text("utf-8-sig", errors="replace")
                secrets.update(() if "\0" in text else secrets_in(text))
    return secrets


def _seen(data: DataFolder) -> _Seen:
    with suppress(FileNotFoundError, msgspec.DecodeError):
        return msgspec.json.decode(data.copied.read_bytes(), type=_Seen)
    return _Seen()


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
