"""Feeds a run's output, and our mail for it, through its harness."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

import msgspec

from acc import preflight
from acc.core.approvals import Concern, Observe
from acc.core.runs import Run
from acc.core.transcript import Entry, Fact, Finished, Message, PermissionAsked
from acc.harnesses.protocol import Request, Step
from acc.kernel import Cursor, Log
from acc.runner.handle import Runner, read_lines
from acc.services import permissions

FACTS = frozenset(get_args(Fact))


class Tail:
    """Lines are sent first and the cursor commits after.

    A crash in between replays the same input to the same state, which gives the same ids, and the
    runner drops those. Output that holds no fact is not committed at all, only read again.
    """

    def __init__(
        self,
        log: Log,
        run: Run,
        runner: Runner,
        worktree: Path,
        caches: Path,
        hear: Callable[[list[Entry]], None],
    ) -> None:
        self._log = log
        self._run = run
        self._runner = runner
        self._worktree = worktree
        self._hear = hear
        toolchain = log.state.config.checks.toolchain
        self._libraries = [caches, *(Path(each).expanduser() for each in ("/usr", *toolchain))]
        self._harness = preflight.harness(run.harness)
        cursor = log.cursor(run.id)
        assert cursor, "the launch commits one before there is a runner"
        self._offset = cursor.offset
        self._state = msgspec.json.decode(cursor.state, type=self._harness.state_type)
        self._facts: list[Any] = []

    def tell(self, request: Request) -> None:
        self._take(self._harness.request(self._state, request))

    def advance(self) -> bool:
        """One batch. False when there was nothing to do."""
        # Mail goes first, so that a message is never behind the end of the turn that it was for.
        run = self._log.state.runs[self._run.id]
        mail, spoke = run.mail, False
        for request in mail:
            self.tell(request)
        lines, self._offset = read_lines(self._runner.stdout, self._offset, 1 << 17)
        entries: list[Entry] = []
        for line in lines:
            step = self._harness.read(self._state, line)
            self._take(step)
            entries += step.entries
            if run.silence and not all(map(_is_echo, step.entries)):
                spoke = True
        self._hear(entries)
        if self._facts or mail or spoke:
            facts, self._facts = self._facts, []
            sent = tuple(each.id for each in mail)
            command = Observe(self._run.id, facts, self._concerns(facts), sent, spoke)
            cursor = Cursor(self._run.id, self._offset, msgspec.json.encode(self._state))
            self._log.execute(command, cursor=cursor)
        return bool(lines or mail)

    def _take(self, step: Step[Any]) -> None:
        self._state, entries, sends, abort = step
        for send in sends:
            self._runner.send(*send)
        if abort:
            self._runner.stop()
        for entry in entries:
            if type(entry) in FACTS:
                self._facts.append(entry)
                if isinstance(entry, Finished):
                    self._runner.close_stdin(self._log.state.config.policies.exit_grace)

    def _concerns(self, facts: list[Fact]) -> dict[str, Concern]:
        assignment = self._log.state.assignments[self._run.assignment]
        return {
            fact.request: concern
            for fact in facts
            if isinstance(fact, PermissionAsked)
            and (concern := permissions.concern(fact, assignment, self._worktree, self._libraries))
        }


def _is_echo(entry: Entry) -> bool:
    return isinstance(entry, Message) and entry.speaker == "user"
