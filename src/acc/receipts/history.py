"""The log replayed by a reader, noting for one issue what the state would forget."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from acc.core import checks
from acc.core.base import Event, Stamp
from acc.core.checks import CheckStarted
from acc.core.config import CheckSpec
from acc.core.issues import Issue, ReleaseRecord
from acc.core.project import Configured
from acc.core.proof import ChecksConcluded
from acc.core.releases import Released
from acc.core.reviews import Reviewed
from acc.core.state import State
from acc.core.submissions import StageReached, Submission, Submitted
from acc.core.transaction import decode_event, replay
from acc.core.updates import Update, UpdateAdvanced
from acc.errors import Refusal
from acc.redaction import Redactor
from acc.store import chain
from acc.store.events import EventLog, Row


class History:
    """The reading half of `kernel.Log`, at any point of the past."""

    def __init__(self, database: Path, key: str) -> None:
        self.state = State()
        self.redactor = Redactor()
        self.key = key.strip()
        self.first = ""
        self.last: Row | None = None
        self.specs: dict[str, CheckSpec] = {}
        """Every definition that there has been, by digest."""
        self.in_force: dict[tuple[str, str], list[str]] = {}
        """By submission or update, and the role of the commit that was judged."""
        self.branches: dict[str, str] = {}
        self.reviewed: dict[str, Issue] = {}
        """The issue as each submission's reviewer saw it."""
        self.releases: dict[str, list[ReleaseRecord]] = {}
        self._database = database
        self._rows: Iterator[Row] = chain.verified(chain.stored(database))

    def advance(self, until: int | None = None) -> None:
        for row in self._rows:
            try:
                event = decode_event(row.data)
            except msgspec.DecodeError:
                cause = f"Event {row.seq} of the log is of a kind that this version does not know."
                raise Refusal("newer_data", cause, "Upgrade One Connect.") from None
            replay(self.state, Stamp(row.seq, row.time, row.actor), event)
            self.first, self.last = self.first or row.hash, row
            if isinstance(event, Configured | UpdateAdvanced) or self._is_ours(row.issue):
                self._notice(event)
            if row.seq == until:
                return

    def submission(self) -> Submission:
        issue = self.state.issues[self.key]
        for submission in self.state.submissions.newest_first():
            if submission.issue == issue.id:
                return submission
        cause = f"{issue.id} is {issue.state}, and no work on it has been handed off."
        remedy = (
            "A plan or a report has no receipt." if issue.report else "Ask again after the handoff."
        )
        raise Refusal("no_evidence", cause, remedy)

    def revert_of(self, submission: Submission) -> Update | None:
        wanted = ("revert", submission.id, "merged")
        return next((u for u in self.state.updates if (u.kind, u.source, u.stage) == wanted), None)

    def defined(self, subject: str) -> list[str]:
        """The digests of the checks that hold for it now."""
        submission = self.state.submissions.get(subject)
        terms = submission and self.state.assignments[submission.assignment].terms
        specs = checks.defined(self.state, terms.extra_checks if terms else {})
        found = {checks.digest(spec): spec for spec in specs}
        self.specs |= found
        return list(found)

    def event[E: Event](self, seq: int, kind: type[E]) -> E:
        with chain.reading(self._database) as reader:
            event = EventLog(reader).event(seq)
        assert isinstance(event, kind)
        return event

    def events_of_issue(self, key: str) -> list[Event]:
        return self._so_far("issue", key)

    def events_of_run(self, run: str) -> list[Event]:
        return self._so_far("run", run)

    def _so_far(self, column: str, value: str) -> list[Event]:
        query = f"SELECT data FROM events WHERE {column} = ? AND seq <= ? ORDER BY seq"
        with chain.reading(self._database) as reader:
            return [decode_event(d) for (d,) in reader.execute(query, (value, self.state.seq))]

    def _is_ours(self, key: str | None) -> bool:
        return key in (self.key, self.key.upper())

    def _notice(self, event: Event) -> None:
        match event:
            case Configured():
                self.defined("")
            case Submitted():
                self.defined(event.submission.id)
            case CheckStarted():
                self.defined(event.check.subject)
            case ChecksConcluded():
                self.in_force[event.submission, "head"] = self.defined(event.submission)
            case Reviewed():
                self.reviewed[event.submission] = self.state.issues[self.key]
            case Released():
                issue = self.state.issues[self.key]
                self.releases[issue.submission or ""] = list(issue.releases)
            case StageReached(stage="landing"):
                self.in_force[event.submission, "merge"] = self.defined(event.submission)
                self.branches[event.submission] = self.state.config.project.integration_branch
            case UpdateAdvanced(stage="landing"):
                self.in_force[event.update, "revert"] = self.defined(event.update)
