"""Gathers what scorecards are made from, away from the event loop."""

import asyncio
from collections.abc import Iterator
from pathlib import Path

from acc.core import red_base
from acc.core.proof import ChecksConcluded
from acc.core.scorecards import Handed, Scorecards, score
from acc.core.state import State
from acc.core.submissions import Submission, Submitted
from acc.store import lookup


async def gather(state: State, database: Path, since: float = 0.0) -> Scorecards:
    # Records never change, so copies of the tables are one moment's state.
    issues, assignments, runs = list(state.issues), list(state.assignments), list(state.runs)
    reverts = {
        update.source: state.changes[update.id].landed_at
        for update in state.updates
        if (update.kind, update.stage) == ("revert", "merged")
    }
    held = {
        d.subject for d in state.decisions if d.kind in red_base.KINDS and d.status == "rejected"
    }
    handed = _handed(database, list(state.submissions), reverts, held)  # read in the thread
    return await asyncio.to_thread(score, issues, assignments, runs, handed, since)


def _handed(
    database: Path, submissions: list[Submission], reverts: dict[str, int], held: set[str]
) -> Iterator[Handed]:
    seqs = {seq for each in submissions for seq in (each.handoff_at, each.claims_at)}
    events = lookup.events_at(database, [*seqs, *reverts.values()])
    for each in submissions:
        submitted, judged = events[each.handoff_at][1], events[each.claims_at][1]
        assert isinstance(submitted, Submitted)
        assert isinstance(judged, Submitted | ChecksConcluded)
        reverted_at = events[reverts[each.id]][0] if each.id in reverts else None
        yield Handed(each, submitted.source, judged.claims, reverted_at, each.id in held)
