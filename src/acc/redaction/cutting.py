"""Shortens an over-long line as it streams past, in bounded memory."""

import json
import re
from collections.abc import Callable

CUT = "[cut by acc"
MAX_LINE = 1 << 20

_LONG, _SHORT = 64 << 10, 256  # bytes kept of a string, before and after the line gets crowded
# As the line fills up, arrays lose their ends first and the outermost fields last.
_CROWDED, _NESTED_FULL, _FULL = 512 << 10, 768 << 10, 896 << 10

_PUNCTUATION = re.compile(rb'["{}\[\],]')
_BRACKET_OR_QUOTE = re.compile(rb'["{}\[\]]')
_STRING_BODY = re.compile(rb'[^"\\]*(?:\\.[^"\\]*)*', re.DOTALL)
_WHOLE_ESCAPES = re.compile(rb'[^\\]*(?:\\(?:u[0-9a-fA-F]{4}|["\\/bfnrt])[^\\]*)*')

# Gives the first so many bytes of a text, less any secret that starts in them.
Head = Callable[[bytes, int], bytes]


def is_json(line: bytes) -> bool:
    if not _opens_json(line):
        return False
    try:
        json.loads(line.decode(), parse_int=str)
    except ValueError, RecursionError:
        return False
    return True


def quote(text: bytes) -> bytes:
    string = json.dumps(text.decode(errors="surrogatepass"), ensure_ascii=False)
    return string.encode(errors="backslashreplace")  # a lone surrogate goes back to its escape


def unquote(body: bytes) -> bytes:
    string: str = json.loads(f'"{body.decode(errors="ignore")}"', strict=False)
    return string.encode(errors="surrogatepass")


class LongLine:
    """`margin` is how far we must see past a cut to recognise a secret that straddles it."""

    def __init__(self, head: Head, margin: int) -> None:
        self.tail = b""
        self._head = head
        self._margin = margin
        self._start = b""
        self._size = 0
        self._json = _Pruner(head, margin)

    def feed(self, data: bytes) -> None:
        self._start += data[: _LONG + self._margin - len(self._start)]
        self._size += len(data)
        self.tail = (self.tail + data[-self._margin :])[-self._margin :]
        if _opens_json(self._start):
            for at in range(0, len(data), _LONG):  # the regex engine's memory grows with its input
                self._json.feed(data[at : at + _LONG])

    def finish(self) -> bytes:
        pruned = bytes(self._json.out)
        if len(pruned) <= MAX_LINE and CUT.encode() in pruned and is_json(pruned):
            return pruned
        kept = self._head(self._start, _whole_characters(self._start[:_LONG])) + _note(self._size)
        # It may have been JSON that cannot be pruned, such as one endless number.
        return quote(kept) if _opens_json(self._start) else kept


class _Pruner:
    """Copies JSON, leaving out the ends of long strings and, if it must, of arrays and objects."""

    def __init__(self, head: Head, margin: int) -> None:
        self.out = bytearray()
        self._head = head
        self._margin = margin
        self._brackets = bytearray()  # those still open in `out`
        self._skipping = 0  # how deep we are in a container whose end is being left out
        self._string: bytearray | None = None
        self._string_size = 0
        self._backslash = b""  # one that ended the previous piece

    def feed(self, data: bytes) -> None:
        data, self._backslash = self._backslash + data, b""
        at = 0
        while at < len(data) and len(self.out) <= MAX_LINE:
            if self._string is not None:
                at = self._read_string(self._string, data, at)
            elif self._skipping:
                at = self._skip(data, at)
            else:
                at = self._copy(data, at)

    def _copy(self, data: bytes, at: int) -> int:
        found = _PUNCTUATION.search(data, at)
        self.out += data[at : found.start() if found else None]
        if not found:
            return len(data)
        sign = found[0]
        if sign == b'"':
            self._string, self._string_size = bytearray(), 0
            return found.end()
        self.out += sign
        if sign in b"{[":
            self._brackets += sign
        elif sign in b"}]":
            del self._brackets[-1:]
        elif len(self.out) > self._room():
            self.out += quote(f"{CUT}: the rest is left out]".encode())
            self.out += b":null" if self._brackets.endswith(b"{") else b""
            self._skipping = 1
        return found.end()

    def _room(self) -> int:
        if self._brackets.endswith(b"["):
            # Just past the mark a short array is still whole: strings shrink first.
            return _CROWDED + 2 * _LONG
        return _NESTED_FULL if len(self._brackets) > 1 else _FULL

    def _skip(self, data: bytes, at: int) -> int:
        found = _BRACKET_OR_QUOTE.search(data, at)
        if not found:
            return len(data)
        if found[0] == b'"':
            self._string = bytearray()
        else:
            self._skipping += 1 if found[0] in b"{[" else -1
        return found.end() if self._skipping else found.start()

    def _read_string(self, string: bytearray, data: bytes, at: int) -> int:
        end = _match_end(_STRING_BODY, data, at)
        keep = _LONG if len(self.out) < _CROWDED else _SHORT
        string += data[at : min(end, at + keep + self._margin - len(string))]
        self._string_size += end - at
        if not data.startswith(b'"', end):
            self._backslash = data[end:]
            return len(data)
        self._string = None
        if not self._skipping:
            self.out += self._shortened(bytes(string), keep)
        return end + 1

    def _shortened(self, body: bytes, keep: int) -> bytes:
        if len(body) <= keep:
            return b'"' + body + b'"'
        kept, seen = (unquote(b[: _match_end(_WHOLE_ESCAPES, b)]) for b in (body[:keep], body))
        if not seen.startswith(kept):  # the cut fell inside a surrogate pair
            kept = kept[:-3]
        return quote(self._head(seen, len(kept)) + _note(self._string_size))


def _opens_json(line: bytes) -> bool:
    return line[:64].lstrip().startswith((b"{", b"[", b'"'))


def _note(size: int) -> bytes:
    return f" {CUT}: {size} bytes in all]".encode()


def _whole_characters(data: bytes) -> int:
    return len(data.decode(errors="ignore").encode())


def _match_end(pattern: re.Pattern[bytes], data: bytes, at: int = 0) -> int:
    found = pattern.match(data, at)
    return found.end() if found else at
