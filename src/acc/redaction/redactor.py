"""Applies the patterns to text, to JSON and to a stream of lines."""

import codecs
import functools
import re
from collections.abc import Iterable

import re2

from acc.redaction.chunks import Chunks
from acc.redaction.cutting import MAX_LINE, LongLine, is_json, quote, unquote
from acc.redaction.patterns import MARK, RULES, Span, literal_rules
from acc.redaction.private_keys import BEGIN, KeyFinder

_STRING = re.compile(rb'"([^"\\]*+(?:\\.[^"\\]*+)*+)"(\s*:)?')


class _Pattern:
    """An RE2 pattern over bytes, compiled on first use: most runs never need most of them."""

    def __init__(self, source: str) -> None:
        self._source = source

    @functools.cached_property
    def _compiled(self) -> re2._Regexp:
        options = re2.Options()
        options.encoding = re2.Options.Encoding.LATIN1
        options.log_errors = False  # it would print the pattern, literal secrets included
        options.max_mem = (2 << 20) + 256 * len(self._source)
        return re2.compile(self._source.encode(), options)

    def find(self, data: bytes, start: int = 0) -> int | None:
        found = self._compiled.search(data, start)
        return found.start() if found else None

    def matches(self, data: bytes) -> Iterable[tuple[Span, dict[str, str]]]:
        for found in self._compiled.finditer(data):
            groups = {k.decode(): v.decode("latin-1") for k, v in found.groupdict(b"").items()}
            yield found.span(self._compiled.groupindex[b"secret"]), groups


class Redactor:
    """Hides the given secrets, and anything shaped like one."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self._secrets: set[str] = set()
        self.learn(secrets)

    @property
    def secrets(self) -> set[str]:
        return set(self._secrets)

    def learn(self, more: Iterable[str]) -> None:
        """Hide these too, from now on."""
        secrets = self._secrets = self._secrets.union(more)
        rules = RULES + literal_rules(secrets)
        self._rules = [(_Pattern(source), judge) for source, judge in rules]
        anything = "|".join([BEGIN, *(source for source, _ in rules)])
        # Without groups, RE2 stays on its fast path.
        self._anything = _Pattern(re.sub(r"\(\?P<\w+>", "(?:", anything))
        self._margin = (16 << 10) + 12 * max(map(len, secrets), default=0)

    def text(self, s: str) -> str:
        data = self._text(s.encode(errors="surrogatepass"), KeyFinder())
        return data.decode(errors="surrogatepass")

    def json(self, data: bytes) -> bytes:
        """Changes only the strings of a JSON document. Returns `data` itself if it is clean."""
        if self._anything.find(data) is None:
            return data
        redacted = self._json(data, KeyFinder())
        return data if redacted == data else redacted

    def stream(self) -> LineStream:
        return LineStream(self)

    def _json(self, data: bytes, keys: KeyFinder) -> bytes:
        field = b""

        def redact(string: re.Match[bytes]) -> bytes:
            nonlocal field
            text, colon = unquote(string[1]), string[2] or b""
            if colon:
                field, redacted = text, self._text(text, KeyFinder())
            else:
                redacted = self._text(text, keys, field)
            return string[0] if redacted == text else quote(redacted) + colon

        return _STRING.sub(redact, data)

    def _text(self, text: bytes, keys: KeyFinder, field: bytes = b"") -> bytes:
        spans = keys.spans(text, field) + self._spans(text, field)
        # Hiding one secret can lay bare the start of another that was joined to it.
        while spans and (hidden := _hide(text, spans)) != text:
            text, spans = hidden, self._spans(hidden, field)
        return text

    def _spans(self, text: bytes, field: bytes = b"") -> list[Span]:
        # A JSON value is judged with its field's name in front, as in `"password":"..."`.
        label = field[-64:] + b'":"' if field else b""
        text, shift = label + text, len(label)
        if self._anything.find(text) is None:
            return []
        return [
            (max(start - shift, 0), end - shift)
            for pattern, judge in self._rules
            for (start, end), groups in pattern.matches(text)
            if end > shift and judge(groups)
        ]


class LineStream:
    """Turns chunks of output into whole, redacted lines of valid UTF-8 and bounded length."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._keys = KeyFinder()
        self._chunks = Chunks()
        self._partial = bytearray()
        self._long: LongLine | None = None

    def feed(self, chunk: bytes) -> bytes:
        # In pieces this small, only a line that spans pieces can be too long.
        step = MAX_LINE // 4
        pieces = (self._decoder.decode(chunk[at : at + step]) for at in range(0, len(chunk), step))
        return b"".join(self._take(piece.encode()) for piece in pieces)

    def finish(self) -> bytes:
        """The last line, if the stream did not end it."""
        self._extend(self._decoder.decode(b"", final=True).encode())
        last = self._end_line() if self._partial or self._long else b""
        return last + self._redact(self._chunks.flush())

    def _take(self, data: bytes) -> bytes:
        first, last = data.find(b"\n"), data.rfind(b"\n")
        if first < 0:
            self._extend(data)
            return b""
        self._extend(data[:first])
        lines = self._end_line() + self._lines(data[first + 1 : last + 1])
        self._extend(data[last + 1 :])
        return lines

    def _extend(self, data: bytes) -> None:
        if self._long:
            self._long.feed(data)
            return
        self._partial += data
        if len(self._partial) > MAX_LINE:
            self._long = LongLine(self._head, self._redactor._margin)
            self._long.feed(bytes(self._partial))
            self._partial.clear()

    def _end_line(self) -> bytes:
        long, self._long = self._long, None
        line = self._lines((long.finish() if long else bytes(self._partial)) + b"\n")
        self._partial.clear()
        if long:
            self._keys.spans(long.tail)  # a key may have begun in the part that was cut
        return line

    def _lines(self, data: bytes) -> bytes:
        return self._redact(self._chunks.join(data))

    def _redact(self, data: bytes) -> bytes:
        parts = []
        done = 0
        while done < len(data):
            hit = done if self._keys.inside else self._redactor._anything.find(data, done)
            if hit is None:
                break
            start, end = data.rfind(b"\n", 0, hit) + 1, data.index(b"\n", hit)
            parts += [data[done:start], self._line(data[start:end]), b"\n"]
            done = end + 1
        return b"".join([*parts, data[done:]])

    def _line(self, line: bytes) -> bytes:
        if not is_json(line):
            return self._redactor._text(line, self._keys)
        self._keys.pass_line()
        return self._redactor._json(line, self._keys)

    def _head(self, text: bytes, size: int) -> bytes:
        import copy  # seldom needed, and the runner counts its memory

        keys = copy.copy(self._keys)  # a trial run: the cut line is read again in full
        spans = keys.spans(text) + self._redactor._spans(text)
        return _hide(text[:size], [span for span in spans if span[0] < size])


def _hide(text: bytes, spans: list[Span]) -> bytes:
    parts = []
    done = 0
    for start, end in sorted(spans):
        if start >= done:
            parts += [text[done:start], MARK.encode()]
        done = max(done, end)
    return b"".join([*parts, text[done:]])
