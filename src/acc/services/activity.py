"""What each live run is doing now, in one line. Kept in memory only."""

from collections.abc import AsyncIterator, Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct

from acc.core.quoting import one_line
from acc.core.transcript import Entry, Message, Question, ToolCalled
from acc.kernel import Clock
from acc.signals import Signal

LONGEST = 140
PAUSE = 0.25
_LOOKED_AT = 2000
_OURS = "mcp__acc__"

Kind = Literal["message", "command", "edit", "tool"]


class Activity(Struct, frozen=True):
    text: str
    kind: Kind
    at: float


class Activities:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._by_run: dict[str, Activity] = {}
        self._signal = Signal()

    def hear(self, run: str, entries: Sequence[Entry], worktree: Path) -> None:
        """Only the last that says anything is looked at, however long the batch."""
        for entry in reversed(entries):
            if doing := _doing(entry):
                text, kind = doing
                line = one_line(text[:_LOOKED_AT].replace(f"{worktree}/", ""), LONGEST)
                self._by_run[run] = Activity(line, kind, self._clock.now())
                self._signal.ring()
                return

    def forget(self, run: str) -> None:
        if self._by_run.pop(run, None):
            self._signal.ring()

    async def follow(self) -> AsyncIterator[dict[str, Activity]]:
        """Nothing is queued for a client: when it is ready again, it gets the latest."""
        sent = None
        while True:
            changed = self._signal.next()
            if sent != self._by_run:
                sent = dict(self._by_run)
                yield sent
                await self._clock.sleep(PAUSE)
            await changed.wait()


def _doing(entry: Entry) -> tuple[str, Kind] | None:
    if isinstance(entry, ToolCalled):
        return _call(entry)
    if isinstance(entry, Question) or (isinstance(entry, Message) and entry.speaker == "agent"):
        first = entry.text.lstrip().partition("\n")[0]
        return (first, "message") if first else None
    return None


def _call(call: ToolCalled) -> tuple[str, Kind]:
    if call.action == "command":
        return call.subject, "command"
    if call.action == "edit":
        return call.subject.replace("\n", ", "), "edit"
    if call.tool.startswith(_OURS):
        return call.tool.removeprefix(_OURS), "tool"
    first = call.subject.partition("\n")[0]
    # ACP has no name for most tools, and its subject then begins with the call's title.
    return first if call.tool == "other" and first else f"{call.tool} {first}", "tool"
