"""Checks: what we ran ourselves, bound to a SHA and to the check's definition."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import TYPE_CHECKING, Literal

import msgspec
from msgspec.structs import replace

from acc.core import scope
from acc.core.base import Command, Context, Event, Events, Record, Stamp
from acc.core.config import CheckSpec
from acc.errors import Refusal

if TYPE_CHECKING:
    from acc.core.state import State

TRIAL = "trial"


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
    itemised: bool = False
    """It failed, and its report names all that is wrong."""
    timed_out: bool = False
    own: tuple[str, ...] = ()
    """What the author must fix: tests' ids, else new lines of its log, else its own name."""
    flaky: tuple[str, ...] = ()
    """What both failed and passed on this commit: tests' ids, else its own name."""
    already_red: tuple[str, ...] = ()
    """What fails on the base too. The check has still failed."""
    unsteady: bool = False
    """Something in `own` fails only at times."""
    passed_in: str = ""
    """The run in which it passed, after failing in its own."""
    set_aside: bool = False
    """It is to be run afresh, so this result no longer stands."""

    @property
    def live(self) -> bool:
        return self.status == "running"

    @property
    def conclusive(self) -> bool:
        return self.status in ("passed", "failed")

    @property
    def blamed(self) -> bool:
        return bool(self.own or self.flaky or self.already_red)

    @property
    def blameless(self) -> bool:
        """All that failed is known not to be the author's doing."""
        return self.blamed and not self.own

    @property
    def not_own(self) -> list[tuple[str, tuple[str, ...]]]:
        kinds = (("already red on the base", self.already_red), ("flaky", self.flaky))
        return [(label, ids) for label, ids in kinds if ids]

    @property
    def outcome(self) -> str:
        """Its status, as people are to be told of it."""
        return "flaky" if self.status == "passed" and self.flaky else self.status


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
    itemised: bool = False
    timed_out: bool = False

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
            itemised=self.itemised,
            timed_out=self.timed_out,
        )


class CheckBlamed(Event, frozen=True):
    check: str
    own: tuple[str, ...] = ()
    flaky: tuple[str, ...] = ()
    already_red: tuple[str, ...] = ()
    unsteady: bool = False
    passed_in: str = ""

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        check = replace(
            state.checks[self.check],
            own=self.own,
            flaky=self.flaky,
            already_red=self.already_red,
            unsteady=self.unsteady,
            passed_in=self.passed_in,
        )
        if self.passed_in:
            detail = f"failed ({check.detail}), then passed in {self.passed_in}"
            known = state.checks[self.passed_in].known
            check = replace(check, status="passed", detail=detail, known=known)
        yield check


class CheckSetAside(Event, frozen=True):
    check: str

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield replace(state.checks[self.check], set_aside=True)


class StartCheck(Command, frozen=True):
    subject: str
    sha: str
    spec: CheckSpec
    purpose: str = ""

    def decide(self, ctx: Context) -> Events:
        tried = ((t.run, t.sha) for t in ctx.state.trials.live())
        if self.purpose == TRIAL and (self.subject, self.sha) not in tried:
            raise Refusal("trial_over", "The trial is over.")
        unfinished = find(ctx.state, self.subject, self.sha, self.spec, self.purpose)
        owner = ctx.state.submissions.get(self.subject) or ctx.state.runs.get(self.subject)
        again = unfinished and not unfinished.conclusive
        yield CheckStarted(
            Check(
                id=unfinished.id if unfinished and again else ctx.state.checks.next_id(),
                issue=owner.issue if owner else None,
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


class BlameCheck(Command, frozen=True):
    result: CheckBlamed

    def decide(self, ctx: Context) -> Events:
        result, check = self.result, ctx.state.checks[self.result.check]
        if result.passed_in:
            again = ctx.state.checks[result.passed_in]
            is_same = (again.sha, again.definition) == (check.sha, check.definition)
            if not (is_same and again.status == "passed" and result.flaky) or result.own:
                raise Refusal("no_evidence", f"{again.id} does not show that {check.id} is flaky.")
        if check.status == "failed" and not check.blamed:
            yield result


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
    return next((check for check in found if not check.set_aside), None)


def first_since(state: State, earlier: Check, sha: str, purpose: str) -> Check | None:
    """The oldest probe of that same check that began after `earlier` did."""
    later = takewhile(lambda check: check.id != earlier.id, state.checks.newest_first())
    wanted = (earlier.subject, sha, earlier.definition, purpose)
    found = [c for c in later if (c.subject, c.sha, c.definition, c.purpose) == wanted]
    return found[-1] if found else None


def on_record(state: State, sha: str, definition: str) -> Iterator[Check]:
    """Its results at that commit, whatever they were run for, newest first."""
    checks = state.checks.newest_first()
    return (c for c in checks if c.conclusive and (c.sha, c.definition) == (sha, definition))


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
