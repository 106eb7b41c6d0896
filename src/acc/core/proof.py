"""What the checks and the claims say of a submission, before anyone reviews it."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from acc.core import acceptance, checks, decisions, red_base, reviews, rework, scope
from acc.core.base import Command, Context, Event, Events, Record, Stamp
from acc.core.checks import Check
from acc.core.config import CheckSpec
from acc.core.decisions import Decision
from acc.core.handoff import Claim
from acc.core.quoting import fenced, listed, one_line
from acc.core.submissions import Flag, Flagged, Submission

if TYPE_CHECKING:
    from acc.core.state import State


class PrepareAllowed(Event, frozen=True):
    submission: str

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield replace(state.submissions[self.submission], prepare_allowed=True)


class ChecksConcluded(Event, frozen=True):
    submission: str
    checks: tuple[str, ...]
    claims: tuple[Claim, ...]

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield replace(state.submissions[self.submission], claims_at=stamp.seq)


class AskToPrepare(Command, frozen=True):
    """Preparing runs with network, so inputs that an agent changed need the owner's word."""

    submission: str
    inputs: dict[str, str]
    """Each changed input's object id; empty for one that was deleted."""

    def decide(self, ctx: Context) -> Events:
        submission, digest = ctx.state.submissions[self.submission], checks.digest(self.inputs)
        if may_prepare(ctx.state, submission.issue, self.inputs):
            yield PrepareAllowed(submission.id)
            return
        paths = listed(sorted(self.inputs))
        yield from decisions.ask(
            ctx,
            "prepare",
            issue=submission.issue,
            subject=submission.id,
            bound_to=digest,
            title=f"Install dependencies, with network, from files that an agent changed: {paths}",
            detail=f"See them with: git diff {submission.base[:12]} {submission.sha[:12]}",
        )


def may_prepare(state: State, key: str, inputs: dict[str, str]) -> bool:
    wanted = ("prepare", key, checks.digest(inputs), "approved")
    return any((d.kind, d.issue, d.bound_to, d.status) == wanted for d in state.decisions)


@decisions.executor("prepare", on_expiry="reissue")
def _answer(ctx: Context, decision: Decision) -> Events:
    submission = ctx.state.submissions[decision.subject]
    if decision.status == "approved":
        yield PrepareAllowed(submission.id)
    else:
        reason = "the owner refused its changes to the dependencies"
        lead = "The owner refused your changes to the dependency files. Do without them."
        news = rework.from_owner(lead, decision.reason)
        yield from rework.send_back(ctx, submission.issue, reason, news, counts=False)


class ConcludeChecks(Command, frozen=True):
    submission: str
    changed: list[str]
    claims: tuple[Claim, ...]
    log_ends: dict[str, str]
    secrets: tuple[str, ...] = ()
    """Files to which it adds what looks like one."""

    def decide(self, ctx: Context) -> Events:
        submission = ctx.state.submissions[self.submission]
        specs = required(ctx.state, submission, self.changed)
        results = checks.results(ctx.state, submission.id, submission.sha, specs)
        if submission.stage != "checking" or results is None:
            return
        yield ChecksConcluded(submission.id, tuple(check.id for check in results), self.claims)
        yield from checks.abandon(ctx, submission.id, "its definition changed")
        failed = [check for check in results if check.status == "failed"]
        untrue = [claim for claim in self.claims if claim.status == "contradicted"]
        for claim in untrue:
            detail = one_line(f"`{claim.command}` → {claim.result}: {claim.reason}", 400)
            yield Flagged(submission.id, Flag("contradicted_claim", detail))
        yield from flag_flakes(ctx.state, submission, results)
        own = [check for check in failed if not check.blameless]
        if own or untrue:
            reason = failed_checks(own) if own else "a claim was contradicted"
            feedback = [*reports(failed, self.log_ends), *map(_contradiction, untrue)]
            feedback.append("Put this right, commit, and hand off again with what you really saw.")
            yield from rework.send_back(ctx, submission.issue, reason, "\n\n".join(feedback))
            return
        if failed:
            yield from red_base.hold(ctx, submission, failed, self.log_ends)
            return
        if self.secrets:
            detail = f"It adds what looks like a secret to {listed(list(self.secrets))}"
            yield Flagged(submission.id, Flag("possible_secret", detail))
        if excused := acceptance.excused(ctx.state, submission):
            detail = f"A criterion names {listed(excused)}, which passes only with known failures"
            yield Flagged(submission.id, Flag("excused_failures", detail))
        if not specs:
            yield Flagged(submission.id, Flag("unproved", "No check applies, so nothing is proved"))
        yield from reviews.request(ctx, submission)


def flag_flakes(state: State, submission: Submission, results: Sequence[Check]) -> Events:
    """Each only once, so that the owner is not asked twice about the same one."""
    for check in results:
        # It may have failed before a retry, or when the same commit was last handed off.
        earlier = checks.on_record(state, check.sha, check.definition)
        if check.status == "passed" and (check.flaky or any(c.status == "failed" for c in earlier)):
            tests = "" if check.flaky in ((), (check.name,)) else f": {listed(list(check.flaky))}"
            flag = Flag("flaky", f"{check.name} failed, then passed on the same commit{tests}")
            if flag not in submission.flags:
                yield Flagged(submission.id, flag)


def required(state: State, submission: Submission, changed: Sequence[str]) -> list[CheckSpec]:
    extra = state.assignments[submission.assignment].terms.extra_checks
    return called_for(state, submission.issue, changed, extra)


def called_for(
    state: State, key: str, changed: Sequence[str], extra: dict[str, str]
) -> list[CheckSpec]:
    """By the paths that changed, or by the issue's criteria."""
    specs = checks.required(state, changed, extra)
    return specs + [spec for spec in acceptance.named(state, key, extra) if spec not in specs]


def changed_inputs(specs: Sequence[CheckSpec], changed: Sequence[str]) -> list[str]:
    prepared = (spec for spec in specs if spec.prepare)
    return sorted({p for spec in prepared for p in scope.matching(spec.prepare_inputs, changed)})


def failed_checks(failed: Sequence[Check]) -> str:
    return f"check {listed([check.name for check in failed])} failed"


def reports(failed: Sequence[Check], log_ends: dict[str, str]) -> list[str]:
    return [_report(check, log_ends.get(check.id, "")) for check in failed]


def _report(check: Check, log: str) -> str:
    """With the log even if it failed before, since mending that may be the very task."""
    lead = f"We ran the check {check.name} on {check.sha[:12]}, and it failed ({check.detail}):"
    if check.blameless:
        lead = f"The check {check.name} failed, but not through you:"
    return f"{lead}\n" + fenced(f"$ {check.command}\n{log}") + _whose(check) + leave_alone(check)


def _whose(check: Check) -> str:
    parts = []
    if check.own and check.own != (check.name,):
        parts.append(f"These are yours to fix:\n{fenced(listed(list(check.own), 50))}")
    if check.unsteady:
        parts.append("Some passed when run again. They must pass every time.")
    for label, ids in check.not_own:
        if ids != (check.name,):
            lead = f"These are {label}, and not yours. Leave them, unless the issue is about them:"
            parts.append(f"{lead}\n{fenced(listed(list(ids), 50))}")
        elif check.own:
            parts.append("The base fails this check too. Fix what is yours, and leave the rest.")
        else:
            parts.append(f"It is {label}. Leave that alone, unless the issue is about it.")
    return "".join(f"\n{part}" for part in parts)


def leave_alone(check: Check) -> str:
    lead = "These are known failures. Leave them alone, unless the issue is about them:"
    return f"\n{lead}\n{fenced(listed(list(check.known), 50))}" if check.known else ""


def _contradiction(claim: Claim) -> str:
    words = fenced(f"{claim.command} → {claim.result}")
    return f"This claim in your handoff is contradicted ({claim.reason}):\n{words}"
