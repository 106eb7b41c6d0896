"""The projection of the log: tables of summary records."""

from collections.abc import Iterator
from typing import Any

from acc.core.alerts import Alert
from acc.core.allowances import Allowance
from acc.core.assignments import Assignment
from acc.core.base import Record
from acc.core.changes import Change
from acc.core.checks import Check
from acc.core.config import Config
from acc.core.decisions import Decision
from acc.core.issues import Issue
from acc.core.logins import Login
from acc.core.messages import TeamMessage
from acc.core.offers import Offer
from acc.core.project import Project
from acc.core.proposals import Proposal
from acc.core.reports import WorkReport
from acc.core.runs import Run
from acc.core.spending import Budget
from acc.core.stacks import Stack
from acc.core.submissions import Submission
from acc.core.team import Agent
from acc.core.trials import Trial
from acc.core.updates import Update
from acc.errors import Refusal


class Table[R: Record]:
    """Records by id, with the live ones indexed so that history costs nothing to step over."""

    def __init__(self, record: type[R], prefix: str = "", listed_by: str = "acc status") -> None:
        self.record = record
        self._prefix = prefix
        self._listed_by = listed_by
        self._all: dict[str, R] = {}
        self._live: dict[str, R] = {}
        self._in_order: list[R] | None = None

    def __getitem__(self, id: str) -> R:
        if record := self.get(id):
            return record
        noun = self.record.__name__.lower()
        raise Refusal("not_found", f"There is no {noun} {id[:60]!r}.", f"See `{self._listed_by}`.")

    def __iter__(self) -> Iterator[R]:
        return iter(self._all.values())

    def get(self, id: str) -> R | None:
        return self._all.get(id) or self._all.get(id.strip().upper())

    def exactly(self, id: str) -> R | None:
        """For names, where letter case counts."""
        return self._all.get(id)

    def live(self) -> list[R]:
        """Oldest first, whatever order they came alive in."""
        if self._in_order is None:
            self._in_order = sorted(self._live.values(), key=lambda each: (len(each.id), each.id))
        return self._in_order.copy()

    def newest_first(self) -> Iterator[R]:
        return reversed(self._all.values())

    def next_id(self) -> str:
        return f"{self._prefix}{len(self._all) + 1}"

    def put(self, record: R) -> None:
        self._all[record.id], self._in_order = record, None
        if record.live:
            self._live[record.id] = record
        else:
            self._live.pop(record.id, None)

    def drop(self, id: str) -> None:
        del self._all[id]
        self._in_order = None
        self._live.pop(id, None)


class State:
    def __init__(self) -> None:
        self.seq = 0
        self.projects = Table(Project)
        self.issues = Table(Issue, listed_by="acc issue list")
        self.assignments = Table(Assignment, "A")
        self.runs = Table(Run, "R")
        self.submissions = Table(Submission, "S")
        self.reports = Table(WorkReport, "W")
        self.checks = Table(Check, "C", "acc issue show KEY")
        self.trials = Table(Trial, "T")
        self.decisions = Table(Decision, "D", "acc inbox")
        self.alerts = Table(Alert, "N", "acc inbox")
        self.allowances = Table(Allowance, "P", "acc allowed")
        self.proposals = Table(Proposal, "X", "acc inbox")
        self.messages = Table(TeamMessage, "M")
        self.agents = Table(Agent)
        self.logins = Table(Login)
        self.budgets = Table(Budget)
        self.changes = Table(Change)
        self.updates = Table(Update, "U")
        self.offers = Table(Offer, "O")
        self.stacks = Table(Stack, listed_by="acc stack list")
        self.tables: dict[str, Table[Any]] = {
            table.record.table: table for table in vars(self).values() if isinstance(table, Table)
        }
        self.projects.put(Project())

    @property
    def project(self) -> Project:
        return self.projects["project"]

    @property
    def config(self) -> Config:
        return self.project.config

    def records(self) -> dict[str, list[Record]]:
        return {name: list(table) for name, table in self.tables.items()}
