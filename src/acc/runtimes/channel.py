"""A job's standard error: its test reports, the receipt for its exit, and the runtime's complaints.

Every runtime has this stream, so none needs a mount, or a container that outlasts its command.
"""

import re

MAX_REPORTS = 32 * 2**20
END = 64 * 1024

# XML cannot hold a NUL, so no report can pass for a frame.
SEND = f"""\
send() {{
  printf '\\000acc-report %s\\000%s\\000' "$1" "$2"
  head -c {MAX_REPORTS} "$2"
  printf '\\000'
}}"""
_FRAME = re.compile(rb"\0acc-report (\d{1,9})\0([^\0]*)\0([^\0]*)\0?")
LAST_STEP = "acc-last-step"
GO_OUTPUT = "go test -json"
"""Among a check's `reports`, this is no file: it stands for the command's own output."""


class Channel:
    def __init__(self) -> None:
        self._start = bytearray()
        self._end = b""

    def feed(self, chunk: bytes) -> None:
        if not self.overflowed:
            self._start += chunk
        self._end = (self._end + chunk)[-END:]

    @property
    def overflowed(self) -> bool:
        return len(self._start) > MAX_REPORTS

    def reports(self) -> list[tuple[int, str, bytes]]:
        """The index of the glob that matched each one, its path and its content."""
        return [
            (int(glob), path.decode(errors="replace").removeprefix("./"), content)
            for glob, path, content in _FRAME.findall(self._start)
        ]

    def messages(self) -> bytes:
        """What came after the reports, whose text must not be taken for a receipt."""
        if self.overflowed:
            return self._end.rpartition(b"\0")[2]
        return _FRAME.sub(b"", self._start)[-END:]

    def exit_code(self) -> int | None:
        receipts = re.findall(rb"acc-exit (\d{1,3})$", self.messages(), re.MULTILINE)
        return int(receipts[-1]) if receipts else None

    def reached_last_step(self) -> bool:
        return LAST_STEP.encode() in self.messages()
