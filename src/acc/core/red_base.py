"""Failures that are not the author's. They use up no round, and wait for the owner or a fix."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from acc.core import checks, decisions, issues, rework
from acc.core.base import Command, Context, Events
from acc.core.checks import Check, CheckSetAside
from acc.core.config import CheckSpec
from acc.core.decisions import Decision
from acc.core.quoting import fenced, listed, one_line
from acc.core.submissions import Flag, Flagged, StageReached, Submission

if TYPE_CHECKING:
    from acc.core.state import State

KINDS = ("red_tests", "red_check")
BEHIND = "behind_mended_base"
LOG_SHOWN = 2000


class Hold(NamedTuple):
    submission: Submission
    decision: Decision
    checks: list[Check]


def hold(ctx: Context, submission: Submission, red: list[Check], logs: dict[str, str]) -> Events:
    if _can_catch_up(ctx.state, submission, red):
        yield from _catch_up(ctx, submission, red)
        return
    key, summary = submission.issue, _summary(red)
    can_list = all(check.itemised and to_record(check) != (check.name,) for check in red)
    yes = "list them as known failures" if can_list else "run it again"
    # Out of the merge queue, where it would hold up the very fix that it waits for.
    yield StageReached(submission.id, "stuck")
    yield from issues.block_on_owner(key, summary)
    ways = (
        f"Nothing has merged, and no round is used up. `acc retry {key}` runs it again. It goes on "
        "by itself once a fix is merged, or the check is changed in acc.toml."
    )
    yield from decisions.ask(
        ctx,
        "red_tests" if can_list else "red_check",
        issue=key,
        subject=submission.id,
        bound_to=" ".join(check.id for check in red),
        title=f"{summary}. Approve to {yes}, or reject to have the author fix it",
        detail="\n\n".join([ways, *(_account(check, logs.get(check.id, "")) for check in red)]),
    )


def held(state: State, submission: Submission) -> Hold | None:
    if submission.stage != "stuck":
        return None
    for decision in state.decisions.newest_first():
        if decision.subject == submission.id and decision.kind in KINDS:
            red = _checks(state, decision)
            return None if red[0].set_aside else Hold(submission, decision, red)
    return None


def to_record(check: Check) -> tuple[str, ...]:
    """A flaky test is listed only if nothing else keeps the check from passing."""
    return check.already_red or check.flaky


def given_to(state: State, submission: Submission, spec: CheckSpec) -> set[str]:
    """What the owner has told the author to fix, which is its own from then on."""
    return {
        id
        for decision in state.decisions
        if decision.kind in KINDS
        and (decision.issue, decision.status) == (submission.issue, "rejected")
        for check in _checks(state, decision)
        if check.name == spec.name
        for id in to_record(check)
    }


def is_over(state: State, hold: Hold) -> bool:
    return _is_redefined(state, hold) or _is_mended_since(state, hold)


class ReviewHold(Command, frozen=True):
    submission: str

    def decide(self, ctx: Context) -> Events:
        hold = held(ctx.state, ctx.state.submissions[self.submission])
        if hold is None or not is_over(ctx.state, hold):
            return
        if _is_redefined(ctx.state, hold):
            yield from try_again(ctx, hold, "the check was changed")
        elif _can_catch_up(ctx.state, hold.submission, hold.checks):
            yield from _catch_up(ctx, hold.submission, hold.checks)
        else:
            yield from try_again(ctx, hold, "the base is mended")


def try_again(ctx: Context, hold: Hold, why: str) -> Events:
    submission, is_merging = hold.submission, bool(hold.submission.merge)
    yield from decisions.void(ctx, submission.id, why)
    yield from (CheckSetAside(check.id) for check in hold.checks)
    yield StageReached(submission.id, "merging" if is_merging else "checking")
    yield from issues.move(ctx, submission.issue, "approved" if is_merging else "handoff_received")


@decisions.executor("red_tests", on_expiry="never")
@decisions.executor("red_check", on_expiry="never")
def _answer(ctx: Context, decision: Decision) -> Events:
    """A yes to `red_tests` is a job: it changes the check, and that ends the hold."""
    submission, red = ctx.state.submissions[decision.subject], _checks(ctx.state, decision)
    if decision.status == "rejected":
        lead = (
            "You did not cause these failures, but the owner asks you to fix them on your branch:"
        )
        names = "\n".join(f"check {c.name}: {listed(list(to_record(c)), 50)}" for c in red)
        first = f"Run `git merge {ctx.state.project.tip}` first. Then commit, and hand off again."
        news = rework.from_owner(f"{lead}\n{fenced(names)}\n{first}", decision.reason)
        reason = "the owner wants the failures fixed here"
        yield from rework.send_back(ctx, submission.issue, reason, news, counts=False)
    elif decision.kind == "red_check":
        yield from try_again(ctx, Hold(submission, decision, red), "it is run again")
    else:
        yield from issues.block_on_owner(submission.issue, "Its known failures are being listed")


def _checks(state: State, decision: Decision) -> list[Check]:
    return [state.checks[id] for id in decision.bound_to.split()]


def _is_redefined(state: State, hold: Hold) -> bool:
    extra = state.assignments[hold.submission.assignment].terms.extra_checks
    defined = set(map(checks.digest, checks.defined(state, extra)))
    return any(check.definition not in defined for check in hold.checks)


def _is_mended_since(state: State, hold: Hold) -> bool:
    """A branch that was told to take the fix in, and did not, would only fail again."""
    submission = hold.submission
    can_help = bool(submission.merge) or not _was_told(state, submission)
    return can_help and _passes_at_tip(state, hold.checks)


def _passes_at_tip(state: State, red: Sequence[Check]) -> bool:
    tip = state.project.tip
    newest = (next(checks.on_record(state, tip, check.definition), None) for check in red)
    return all(c.already_red for c in red) and all(c and c.status == "passed" for c in newest)


def _can_catch_up(state: State, submission: Submission, red: Sequence[Check]) -> bool:
    is_behind = not submission.merge and submission.base != state.project.tip
    return is_behind and _passes_at_tip(state, red) and not _was_told(state, submission)


def _was_told(state: State, submission: Submission) -> bool:
    return any(
        flag.kind == BEHIND
        for each in state.submissions
        if (each.issue, each.base) == (submission.issue, submission.base)
        for flag in each.flags
    )


def _catch_up(ctx: Context, submission: Submission, red: Sequence[Check]) -> Events:
    """Only the author moves its branch, and what is reviewed must have passed."""
    names, tip = listed([check.name for check in red]), ctx.state.project.tip
    yield Flagged(submission.id, Flag(BEHIND, f"{names} fails on its base, but not at {tip[:8]}"))
    feedback = (
        f"The check {names} fails where your branch began, through no fault of yours. That has "
        f"been mended since. Run `git merge {tip}`, and hand off again."
    )
    reason = "its base was red, and is mended"
    yield from rework.send_back(ctx, submission.issue, reason, feedback, free=True)


def _summary(red: Sequence[Check]) -> str:
    how = "fails on the base too" if any(c.already_red for c in red) else "is too flaky to pass"
    tests = [id for check in red for id in to_record(check) if id != check.name]
    named = f": {one_line(listed(tests, 3))}" if tests else ""
    return f"Check {listed([check.name for check in red])} {how}{named}"


def _account(check: Check, log: str) -> str:
    lines = [f"{check.name} at {check.sha[:8]} (`acc logs {check.id}`):"]
    lines += [f"{label}: {listed(list(ids), 200)}" for label, ids in check.not_own]
    if not check.itemised:
        lines.append("No report lists all that is wrong, so the change may have broken more.")
        lines.append(log[-LOG_SHOWN:])
    return "\n".join(lines)
