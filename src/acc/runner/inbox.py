"""What the daemon has asked for, and the CLI's stdin."""

import json
import os
import time

from acc.runner import files

NEVER = float("inf")


class Inbox:
    def __init__(self, path: str, stdin: int) -> None:
        self.stdin: int | None = stdin
        self.unsent = bytearray()
        self.deadline = NEVER  # for the CLI to exit; set once its stdin is to be closed
        self.stop = False
        self._file = os.fdopen(files.private(path, os.O_RDONLY | os.O_CREAT), "rb")
        self._torn = b""
        self._seen: set[str] = set()
        os.set_blocking(stdin, False)

    def read(self) -> None:
        *lines, self._torn = (self._torn + self._file.read()).split(b"\n")
        for line in lines:
            try:
                entry = json.loads(line)
            except ValueError:
                continue  # the daemon died while writing it, and will write it again
            match entry:
                case {"stop": True}:
                    self.stop = True
                case _ if self.deadline != NEVER:
                    pass
                case {"grace": grace}:
                    self.deadline = time.monotonic() + grace
                case {"id": id, "line": text} if id not in self._seen:
                    self._seen.add(id)
                    self.unsent += text.removesuffix("\n").encode(errors="replace") + b"\n"
        self.forward()

    def forward(self) -> None:
        """Writes what the pipe has room for. The CLI may be busy writing to us."""
        try:
            while self.unsent and self.stdin is not None:
                del self.unsent[: os.write(self.stdin, self.unsent)]
        except BlockingIOError:
            return
        except BrokenPipeError:
            pass
        self.unsent.clear()
        if self.deadline != NEVER and self.stdin is not None:
            os.close(self.stdin)
            self.stdin = None
