"""Joins streamed chunks into whole lines of text, so that no secret hides in the seams."""

import re

LONGEST = 8 << 10

_KIND = re.compile(rb'"(?:sessionUpdate|method|type)": ?"[\w/]*(?:_chunk|[dD]elta)"')
_TEXT = re.compile(rb'"(?:text|delta)": ?"([^"\\]*+(?:\\.[^"\\]*+)*+)"')
_NEEDS_AN_ANSWER = re.compile(rb'"(?:request_)?id": ?')


class Chunks:
    """Chunks belong together when their JSON lines differ only in their text.

    Text waits for the end of its line, or for any other line, which is never held back.
    """

    def __init__(self) -> None:
        self._around: tuple[bytes, bytes] | None = None
        self._text = b""

    def join(self, lines: bytes) -> bytes:
        if b'_chunk"' in lines or b'elta"' in lines:
            return b"".join(self._take(line + b"\n") for line in lines.split(b"\n")[:-1])
        return self.flush() + lines if lines else b""

    def flush(self) -> bytes:
        return self._release(len(self._text))

    def _take(self, line: bytes) -> bytes:
        is_chunk = len(line) < 8 * LONGEST and _KIND.search(line)
        found = is_chunk and not _NEEDS_AN_ANSWER.search(line) and _TEXT.search(line)
        if not found:
            return self.flush() + line
        around = line[: found.start(1)], line[found.end(1) :]
        earlier = b"" if around == self._around else self.flush()
        self._around, self._text = around, self._text + found[1]
        if b"\\n" in found[1]:
            return earlier + self._release(self._text.rindex(b"\\n") + 2)
        if len(self._text) > LONGEST:
            return earlier + self._release(self._text.rfind(b" ") + 1 or len(self._text))
        return earlier

    def _release(self, size: int) -> bytes:
        text, self._text = self._text[:size], self._text[size:]
        return text.join(self._around) if text and self._around else b""
