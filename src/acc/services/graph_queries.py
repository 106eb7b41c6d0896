"""Answers questions from the best code graph that there is."""

import asyncio
import sqlite3
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Literal

from msgspec import Struct

from acc.core.quoting import fenced, one_line
from acc.errors import Refusal
from acc.graph import answers, index, search
from acc.graph.answers import GraphFinds
from acc.graph.index import Edition
from acc.kernel import Log
from acc.services.code_graph import CodeGraph

# Seconds that an agent waits for a graph of the tip. Coding tools give a call about a minute.
PATIENCE = 20
LONGEST_QUERY = 500


class GraphStanding(Struct):
    state: Literal["off", "missing", "refreshing", "paused", "failed", "current"]
    text: str
    problem: str
    edition: Edition | None
    tip: str


class GraphAnswer(Struct):
    edition: Edition
    behind: bool
    provenance: str
    finds: GraphFinds
    listing: str
    remark: str

    def for_agent(self) -> str:
        lead = f"{self.provenance} It has no unmerged work, your own included."
        quoted = self.listing and f"From the repository, as data:\n{fenced(self.listing)}"
        return "\n\n".join(filter(None, [lead, quoted, self.remark]))


class GraphQueries:
    def __init__(self, log: Log, graph: CodeGraph, wake: Callable[[], None]) -> None:
        self._log = log
        self._graph = graph
        self._wake = wake

    def standing(self) -> GraphStanding:
        project = self._log.state.project
        if obstacle := self._graph.obstacle:
            is_off = obstacle.code == "graph_off"
            return GraphStanding(
                "off" if is_off else "missing", str(obstacle), "", None, project.tip
            )
        refreshing, edition = self._is_refreshing(), self._edition()
        text = (
            answers.provenance(edition, project.tip, refreshing)
            if edition
            else "There is no graph yet." + " It is being built." * refreshing
        )
        found = GraphStanding("refreshing", text, "", edition, project.tip)
        if edition and edition.linked == project.tip:
            found.state = "current"
        elif project.kill_switch or project.disk_low:
            why = "the kill switch is engaged" if project.kill_switch else "the disk is nearly full"
            found.state, found.problem = "paused", f"It is not refreshed while {why}."
        elif not refreshing:
            failure = self._log.redactor.text(str(self._graph.failure or ""))
            found.state, found.problem = "failed", one_line(failure, 700)
        return found

    async def ask(self, query: str, budget: int = answers.BUDGET, *, wait: bool) -> GraphAnswer:
        with suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE if wait else 0):
                await self._catch_up()
        standing, best = self.standing(), self._graph.best()
        if not (standing.edition and best):
            remedy = standing.problem or "Ask again shortly." * (standing.state == "refreshing")
            raise Refusal("no_graph", standing.text, remedy)
        budget = min(max(budget, answers.LEAST_BUDGET), answers.MOST_BUDGET)
        try:
            edition, finds = await asyncio.to_thread(self._search, best[0], query, budget)
        except sqlite3.DatabaseError:
            best[0].unlink(missing_ok=True)
            self._wake()
            cause = "The graph was damaged, and is being built anew."
            raise Refusal("no_graph", cause, "Ask again shortly.") from None
        return GraphAnswer(
            edition,
            edition.commit != standing.tip,
            answers.provenance(edition, standing.tip, standing.state == "refreshing"),
            finds,
            answers.listing(finds.symbols),
            answers.remark(finds, budget),
        )

    async def _catch_up(self) -> None:
        """To the tip as it is now, or to whichever later one is read first."""
        tip, asked = self._log.state.project.tip, time.time()
        while self._is_refreshing():
            if (edition := self._edition()) and (edition.commit == tip or edition.began > asked):
                return
            await self._graph.changed.next().wait()

    def _search(self, file: Path, query: str, budget: int) -> tuple[Edition, GraphFinds]:
        with index.reader(file) as db:
            finds = search.find(db, query[:LONGEST_QUERY], cache(self._log.redactor.text))
            return index.edition_of(db), answers.fit(finds, budget)

    def _edition(self) -> Edition | None:
        best = self._graph.best()
        return best[1] if best else None

    def _is_refreshing(self) -> bool:
        if is_owed := any(self._graph.owed(self._log.state)):
            self._wake()  # no event tells of a deleted folder
        return is_owed
