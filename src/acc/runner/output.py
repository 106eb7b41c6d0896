"""One of the CLI's output pipes, on its way to a file."""

import os

from acc.redaction import LineStream
from acc.runner import files

_CHUNK = 1 << 16
_LARGEST_PIPE = 1 << 20


class _Ends:
    """Lets whole lines through until half the room is used, and then keeps only the latest."""

    def __init__(self, room: int) -> None:
        self._half = self._left = room // 2
        self._latest = b""
        self._cut = False

    def feed(self, lines: bytes) -> bytes:
        first = lines[: lines.rfind(b"\n", 0, self._left) + 1]
        self._left = self._left - len(first) if first == lines else 0
        self._latest += lines[len(first) :]
        if len(self._latest) > self._half:
            self._latest, self._cut = self._latest[-self._half :], True
        return first

    def finish(self) -> bytes:
        if not self._cut:
            return self._latest
        return b"[output was left out here]\n" + self._latest.decode(errors="ignore").encode()


class Output:
    def __init__(
        self, pipe: int, path: str, lines: LineStream, bell: int, most: int | None = None
    ) -> None:
        self.pipe = pipe
        self.open = True
        # What a full disk refused. The pipe is not read meanwhile, so the CLI waits for us.
        self.unwritten = bytearray()
        self._file = files.private(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self._lines = lines
        self._bell = bell
        self._ends = _Ends(most) if most else None
        os.set_blocking(pipe, False)

    def read(self) -> int:
        try:
            chunk = os.read(self.pipe, _CHUNK)
        except BlockingIOError:
            return 0
        self.open = bool(chunk)
        self._add(self._lines.feed(chunk) if chunk else self._lines.finish())
        self.flush()
        return len(chunk)

    def flush(self) -> bool:
        return files.has_room(self._write)

    def close(self) -> None:
        """Takes what is in the pipe, without waiting for a stranger who may hold its other end."""
        left = _LARGEST_PIPE
        while left > 0 and (size := self.read()):
            left -= size
        self._add(self._lines.finish())
        self.unwritten += self._ends.finish() if self._ends else b""
        files.when_there_is_room(self._write)
        files.when_there_is_room(lambda: os.fsync(self._file))

    def _add(self, lines: bytes) -> None:
        self.unwritten += self._ends.feed(lines) if self._ends else lines

    def _write(self) -> None:
        while self.unwritten:
            del self.unwritten[: os.write(self._file, self.unwritten)]
            files.ring(self._bell)
