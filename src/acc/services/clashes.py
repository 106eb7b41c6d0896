"""Warns of live branches that would conflict."""

import asyncio
import time
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

from acc.core.alerts import ClearAlert, RaiseAlert
from acc.core.assignments import Assigned
from acc.core.project import TipSet
from acc.core.quoting import listed
from acc.core.runs import RunEnded, RunObserved
from acc.core.state import State
from acc.core.submissions import Submitted
from acc.core.transaction import Transaction
from acc.core.transcript import CommandRan
from acc.git.trials import Trials
from acc.git.worktrees import Worktrees
from acc.kernel import Job, Log

TOPIC = "conflict"
REMEDY = "You need do nothing: the later one to merge will go back to its author by itself."
# A burst of commands costs one look, and the dispatch that follows a run's end goes first.
PAUSE = 0.5


class Clashes:
    def __init__(self, log: Log, worktrees: Worktrees, scratch: Path) -> None:
        self._log = log
        self._repository = worktrees.repository
        self._trials = Trials(worktrees, scratch)
        self._due = True
        self._looking = False
        self._rested_at = 0.0
        self._reported: dict[str, list[str]] = {}

    def notice(self, transaction: Transaction) -> None:
        for _, event, _, _ in transaction.applied:
            ran = isinstance(event, RunObserved) and isinstance(event.fact, CommandRan)
            moved = isinstance(event, RunEnded | TipSet | Submitted | Assigned)
            self._due = self._due or ran or moved

    def owed(self, state: State) -> Iterator[Job]:
        branches = _live_branches(state)
        if _outdated(state, branches):
            yield Job("clear", "clashes", None, self._clear)
        if (self._due or self._looking) and len(branches) > 1 and not state.project.kill_switch:
            yield Job("compare", "branches", None, self._look)

    async def _clear(self) -> None:
        for subject in _outdated(self._log.state, _live_branches(self._log.state)):
            self._log.execute(ClearAlert(TOPIC, subject))
            self._reported.pop(subject, None)

    async def _look(self) -> None:
        await asyncio.sleep(max(PAUSE, self._rested_at - time.monotonic()))
        self._due, self._looking, began = False, True, time.monotonic()
        await self._compare()
        self._looking, ended = False, time.monotonic()
        # A rest as long as the look, so that a crowd in one file never takes a whole core.
        self._rested_at = ended + (ended - began)

    async def _compare(self) -> None:
        tip, names = self._log.state.project.tip, _live_branches(self._log.state)
        heads = await self._repository.branches()
        branches = {
            key: await self._trials.branch(heads[name], tip) if name in heads else None
            for key, name in sorted(names.items(), key=lambda item: (len(item[0]), item[0]))
        }
        self._reported = {s: files for s, files in self._reported.items() if _is_live(s, names)}
        for (first, one), (second, other) in combinations(branches.items(), 2):
            files = await self._trials.clash(one, other) if one and other else []
            self._report(first, second, files)
        self._trials.end_round()

    def _report(self, first: str, second: str, files: list[str]) -> None:
        state, subject = self._log.state, f"{first} {second}"
        # One of them may have been closed while we looked.
        if files == self._reported.get(subject) or not _is_live(subject, _live_branches(state)):
            return
        title = self._log.redactor.text(f"{first} and {second} would conflict in {listed(files)}")
        if files and not _was_dismissed(state, title):
            self._log.execute(RaiseAlert(TOPIC, subject, second, title, REMEDY))
        else:
            self._log.execute(ClearAlert(TOPIC, subject))
        self._reported[subject] = files


def _live_branches(state: State) -> dict[str, str]:
    """By issue. Until its worktree exists, a branch of that name is somebody else's."""
    return {
        each.issue: each.branch
        for each in state.assignments.live()
        if each.kind == "implement" and each.branch and each.base
    }


def _outdated(state: State, branches: dict[str, str]) -> list[str]:
    subjects = (alert.subject for alert in state.alerts.live() if alert.topic == TOPIC)
    return [subject for subject in subjects if not _is_live(subject, branches)]


def _is_live(subject: str, branches: dict[str, str]) -> bool:
    return all(key in branches for key in subject.split())


def _was_dismissed(state: State, title: str) -> bool:
    return any(alert.dismissed and alert.title == title for alert in state.alerts)
