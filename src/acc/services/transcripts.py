"""Consoles read a run's redacted file at their own pace, so a slow one holds up nobody."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from weakref import WeakValueDictionary

from acc import preflight
from acc.core.runs import Run
from acc.core.transaction import Transaction
from acc.core.transcript import CommandRan, Entry
from acc.harnesses.protocol import Unechoed
from acc.kernel import Log
from acc.reading.tallies import tally
from acc.runner import files
from acc.runner.handle import Runner, read_lines
from acc.services.prompt_echo import PromptEcho
from acc.signals import Signal


class Transcripts:
    def __init__(self, log: Log, runs_folder: Path) -> None:
        self._log = log
        self._runs_folder = runs_folder
        self._signals: WeakValueDictionary[str, Signal] = WeakValueDictionary()

    def grew(self, run: str) -> None:
        if signal := self._signals.get(run):
            signal.ring()

    def notice(self, transaction: Transaction) -> None:
        for record in transaction.records.values():
            if isinstance(record, Run) and not record.live:
                self.grew(record.id)

    async def read(self, run: Run, *, follow: bool) -> AsyncIterator[list[Entry]]:
        """Batches of entries from the start; with `follow`, until the run has ended."""
        harness = preflight.harness(run.harness)
        state, offset = harness.state_type(), 0
        runner, echo = Runner(self._runs_folder / run.id), None
        if isinstance(harness, Unechoed):
            echo = PromptEcho(harness, runner.folder / files.INBOX, self._log.redactor)
        signal = self._signals.setdefault(run.id, Signal())
        while True:
            more, live = signal.next(), self._log.state.runs[run.id].live
            lines, offset = read_lines(runner.stdout, offset, 1 << 17)
            batch: list[Entry] = []
            if echo:
                echo.catch_up()
                batch += echo.due(state)
            for line in lines:
                state, entries, _, _ = harness.read(state, line)
                batch += entries
                if echo:
                    batch += echo.due(state)
            if batch:
                yield list(_with_tests(batch)) if CommandRan in map(type, batch) else batch
            if lines:
                await asyncio.sleep(0)
            elif follow and live:
                await more.wait()
            else:
                return


def _with_tests(entries: list[Entry]) -> Iterator[Entry]:
    for entry in entries:
        yield entry
        if isinstance(entry, CommandRan) and (tests := tally(entry.output)):
            yield tests
