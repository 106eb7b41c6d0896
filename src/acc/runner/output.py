"""One of the CLI's output pipes, on its way to a file."""

import os

from acc.redaction import LineStream
from acc.runner import files

_CHUNK = 1 << 16
_LARGEST_PIPE = 1 << 20


class Output:
    def __init__(self, pipe: int, path: str, lines: LineStream, bell: int) -> None:
        self.pipe = pipe
        self.open = True
        # What a full disk refused. The pipe is not read meanwhile, so the CLI waits for us.
        self.unwritten = bytearray()
        self._file = files.private(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self._lines = lines
        self._bell = bell
        os.set_blocking(pipe, False)

    def read(self) -> int:
        try:
            chunk = os.read(self.pipe, _CHUNK)
        except BlockingIOError:
            return 0
        self.open = bool(chunk)
        self.unwritten += self._lines.feed(chunk) if chunk else self._lines.finish()
        self.flush()
        return len(chunk)

    def flush(self) -> bool:
        return files.has_room(self._write)

    def close(self) -> None:
        """Takes what is in the pipe, without waiting for a stranger who may hold its other end."""
        left = _LARGEST_PIPE
        while left > 0 and (size := self.read()):
            left -= size
        self.unwritten += self._lines.finish()
        files.when_there_is_room(self._write)
        files.when_there_is_room(lambda: os.fsync(self._file))

    def _write(self) -> None:
        while self.unwritten:
            del self.unwritten[: os.write(self._file, self.unwritten)]
            files.ring(self._bell)
