"""Shows a console our messages to a tool that does not repeat them, from the runner's inbox."""

from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from acc.core.transcript import Message
from acc.harnesses.protocol import Unechoed
from acc.redaction import Redactor
from acc.runner.handle import read_lines


class _Posted(Struct):
    id: str = ""
    line: str = ""
    grace: float | None = None


class PromptEcho:
    def __init__(self, harness: Unechoed[Any], inbox: Path, redactor: Redactor) -> None:
        self._harness = harness
        self._inbox = inbox
        self._redactor = redactor
        self._offset = 0
        self._closed = False
        self._ids: set[str] = set()
        self._waiting: deque[str] = deque()
        self._shown = 0

    def catch_up(self) -> None:
        """Call this after reading the output: what that answers is then sure to be here."""
        lines = [b""]
        while lines:
            lines, self._offset = read_lines(self._inbox, self._offset)
            for line in lines:
                self._take(line)

    def due(self, state: Any) -> Iterator[Message]:
        while self._waiting and self._shown < self._harness.prompts_due(state):
            self._shown += 1
            # Unlike the tool's output, these have not been through the runner's redaction.
            yield Message(self._redactor.text(self._waiting.popleft()), "user")

    def _take(self, line: bytes) -> None:
        """As the runner does: each id once, and nothing after stdin is closed."""
        try:
            posted = msgspec.json.decode(line, type=_Posted)
        except msgspec.DecodeError, UnicodeDecodeError:
            return  # torn by a crash, and written again
        self._closed |= posted.grace is not None
        text = self._harness.prompt_in(posted.line) if posted.line else None
        if text is not None and not self._closed and posted.id not in self._ids:
            self._ids.add(posted.id)
            self._waiting.append(text)
