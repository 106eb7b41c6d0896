"""Checks: what we ran ourselves, bound to a SHA and to the check's definition."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Literal

import msgspec
from msgspec.structs import replace

from acc.core import scope
from acc.core.base import Command, Context, Event, Events, Record, Stamp
from acc.core.config import CheckSpec

if TYPE_CHECKING:
    from acc.core.state import State


class Check(Record, frozen=True, kw_only=True):
    table = "checks"
    issue: str | None
    subject: str
    """The submission that it is for, or the project."""
    name: str
    command: str
    sha: str
    definition: str
    runtime: str
    status: Literal["running", "passed", "failed", "error"] = "running"
    detail: str = ""
    seconds: float = 0.0
    environment: str = ""
    prepared: str = ""
    known: tuple[str, ...] = ()
    """The known failures that failed again. If the check passed, they were excused."""
    purpose: str = ""
    """Of a probe: a run that only informs, such as one on the base. It never counts as a pass."""
    log_digest: str = ""

    @property
    def live(self) -> bool:
        return self.status == "running"

    @property
    def conclusive(self) -> bool:
        return self.status in ("passed", "failed")


class CheckStarted(Event, frozen=True):
    check: Check

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield self.check
        submission = state.submissions.get(self.check.subject)
        if submission and not self.check.purpose and self.check.id not in submission.checks:
            yield replace(submission, checks=(*submission.checks, self.check.id))


class CheckEnded(Event, frozen=True):
    check: str
    status: Literal["passed", "failed", "error"]
    detail: str
    seconds: float = 0.0
    environment: str = ""
    prepared: str = ""
    known: tuple[str, ...] = ()
    log_digest: str = ""

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield replace(
            state.checks[self.check],
            status=self.status,
            detail=self.detail,
            seconds=self.seconds,
            environment=self.environment,
            prepared=self.prepared,
            known=self.known,
            log_digest=self.log_digest,
        )


class StartCheck(Command, frozen=True):
    subject: str
    sha: str
    spec: CheckSpec
    purpose: str = ""

    def decide(self, ctx: Context) -> Events:
        unfinished = find(ctx.state, self.subject, self.sha, self.spec, self.purpose)
        submission = ctx.state.submissions.get(self.subject)
        again = unfinished and not unfinished.conclusive
        yield CheckStarted(
            Check(
                id=unfinished.id if unfinished and again else ctx.state.checks.next_id(),
                issue=submission.issue if submission else None,
                subject=self.subject,
                name=self.spec.name,
                command=self.spec.command,
                sha=self.sha,
                definition=digest(self.spec),
                runtime=self.spec.runtime,
                purpose=self.purpose,
            )
        )


class EndCheck(Command, frozen=True):
    result: CheckEnded

    def decide(self, ctx: Context) -> Events:
        if ctx.state.checks[self.result.check].live:
            yield self.result


def digest(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()


def defined(state: State, extra: dict[str, str]) -> list[CheckSpec]:
    """Always from the owner's settings, never from an agent's commit."""
    config = state.config.checks
    return [*config.specs(), *(config.spec(name, command) for name, command in extra.items())]


def required(state: State, changed: Sequence[str], extra: dict[str, str]) -> list[CheckSpec]:
    return [
        spec
        for spec in defined(state, extra)
        if not spec.paths
        or scope.matching(spec.paths, changed)
        or scope.matching(spec.prepare_inputs, changed)
    ]


def find(state: State, subject: str, sha: str, spec: CheckSpec, purpose: str = "") -> Check | None:
    """The newest run of that very check."""
    submission = None if purpose else state.submissions.get(subject)
    checks = [state.checks[id] for id in submission.checks] if submission else list(state.checks)
    wanted = (subject, sha, digest(spec), purpose)
    found = (c for c in reversed(checks) if (c.subject, c.sha, c.definition, c.purpose) == wanted)
    return next(found, None)


def probes(state: State, subject: str) -> list[Check]:
    return [check for check in state.checks if check.purpose and check.subject == subject]


def results(state: State, subject: str, sha: str, specs: Sequence[CheckSpec]) -> list[Check] | None:
    """Each check's result, or None while any is missing."""
    found = [find(state, subject, sha, spec) for spec in specs]
    conclusive = [check for check in found if check and check.conclusive]
    return conclusive if len(conclusive) == len(specs) else None


def abandon(ctx: Context, subject: str, reason: str) -> Events:
    for check in ctx.state.checks.live():
        if check.subject == subject:
            yield CheckEnded(check.id, "error", f"not finished: {reason}")
