"""Finds private keys, whose lines may arrive one at a time, dressed in line numbers or JSON."""

import re

from acc.redaction.patterns import MARK, Span

BEGIN = r"---- ?BEGIN [A-Z0-9 ]{0,24}PRIVATE KEY"
PATIENCE = 20  # lines without key material, after which a BEGIN line is forgotten
LONGEST = 400  # lines; several times the largest key in use

_ARMOUR = re.compile(rb"-{4,5} ?(BEGIN|END) [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)? ?-{0,5}")
_BREAK = re.compile(rb"\n|\\[rn]|\Z")
_RUN = re.compile(rb"(?:\\t)?([\w+/]+=*|" + re.escape(MARK.encode()) + rb")")
_WORD = re.compile(rb"[A-Z]?[a-z]{1,15}|[A-Z]{1,15}|[0-9]+")
_HEX = re.compile(rb"[0-9a-f]+")


class KeyFinder:
    """Between BEGIN and END only base64 is hidden, so a lone BEGIN costs next to nothing."""

    def __init__(self) -> None:
        self._patience = 0
        self._lines = 0
        self._field = b""  # the JSON field that the key began in
        self._expecting = False  # the line before was part of the key
        self._quoted = False

    @property
    def inside(self) -> bool:
        return self._patience > 0 and self._lines < LONGEST

    def pass_line(self) -> None:
        self._patience -= 1

    def spans(self, text: bytes, field: bytes = b"") -> list[Span]:
        spans: list[Span] = []
        start = 0
        for armour in _ARMOUR.finditer(text):
            spans += self._body(text, start, armour.start(), field)
            start = armour.end()
            begins = armour[1] == b"BEGIN"
            if begins:
                # Code that handles keys quotes these lines, and they are no secret themselves.
                self._quoted = text.startswith((b'"', b"'", b"`", b'\\"'), start)
                self._patience, self._lines, self._field, self._expecting = PATIENCE, 0, field, True
            if self.inside and not self._quoted:
                spans.append(armour.span())
            if not begins:
                self._patience = 0
        return spans + self._body(text, start, len(text), field)

    def _body(self, text: bytes, start: int, end: int, field: bytes) -> list[Span]:
        spans: list[Span] = []
        for line_end in _BREAK.finditer(text, start, end):
            if not self.inside:
                break
            runs = [run for run in _RUN.finditer(text, start, line_end.start()) if run[1] != b"+"]
            spans += self._line(runs, own_field=field == self._field)
            start = line_end.end()
        return spans

    def _line(self, runs: list[re.Match[bytes]], own_field: bool) -> list[Span]:
        found = [run for run in runs if _is_full_line(run[1])]
        # A key's last line is short, and is known only by its place.
        if runs and own_field and (found or self._expecting) and _is_base64(runs[-1][1]):
            found.append(runs[-1])
        if found:
            self._patience = PATIENCE
            self._lines += 1
            self._expecting = True
        elif runs and own_field:
            self.pass_line()
            self._expecting = False
        return [run.span(1) for run in found]


def _is_full_line(run: bytes) -> bool:
    return run == MARK.encode() or (len(run) >= 40 and _is_base64(run) and not _HEX.fullmatch(run))


def _is_base64(run: bytes) -> bool:
    whole = len(run) >= 16 or len(run.lstrip(b"+")) % 4 == 0 or len(run) % 4 == 0
    return whole and len(run) >= 4 and b"_" not in run and not _WORD.fullmatch(run)
