"""A check's log: redacted, written as it comes, and cut in the middle when it outgrows its cap."""

import asyncio
import os
import re
from pathlib import Path

from acc.redaction import Redactor
from acc.runtimes.process import uninterrupted

LIMIT = 8 * 2**20
KEPT = 2**20  # At each end, at least.


def uncoloured(text: str) -> str:
    return re.sub(r"\x1b\[[\d;]*m", "", text)


class Log:
    def __init__(self, path: Path, redactor: Redactor) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._file = open(os.open(path, os.O_RDWR | os.O_CREAT | os.O_TRUNC, 0o600), "r+b")  # noqa: SIM115
        self._path = path
        self._stream = redactor.stream()
        self._total = 0
        self._mid_line = False

    async def write(self, chunk: bytes) -> None:
        # A chunk that is full of secrets takes a tenth of a second or more to redact.
        await uninterrupted(asyncio.to_thread(self._write, chunk))

    def note(self, text: str) -> None:
        self._write(b"\n" * self._mid_line + f"[acc] {text}\n".encode())

    def text(self) -> str:
        return uncoloured(self._path.read_text(errors="replace"))

    def close(self) -> None:
        with self._file:
            self._append(self._stream.finish())

    def _write(self, chunk: bytes) -> None:
        self._mid_line = not chunk.endswith(b"\n")
        self._append(self._stream.feed(chunk))

    def _append(self, data: bytes) -> None:
        self._total += len(data)
        if self._file.tell() + len(data) > LIMIT:
            data = self._cut(data)
        self._file.write(data)
        self._file.flush()

    def _cut(self, data: bytes) -> bytes:
        """Shrink the file to its start, and return what should follow that."""
        self._file.write(data)
        self._file.seek(-KEPT, os.SEEK_END)
        end = self._file.read()
        self._file.truncate(self._file.seek(KEPT))
        return f"\n[acc] {self._total - 2 * KEPT} bytes left out\n".encode() + end
