"""Sending work back to its author, up to a cap."""

from acc.core import alerts, assignments, decisions, issues, submissions
from acc.core.assignments import Assignment, FeedbackGiven, Requeued
from acc.core.base import Context, Events
from acc.core.decisions import Decision
from acc.core.dispatch import withdraw
from acc.core.quoting import fenced


def send_back(
    ctx: Context, key: str, reason: str, feedback: str, *, counts: bool = True, free: bool = False
) -> Events:
    """`counts` is false for the owner's own word, which no cap holds back.

    A `free` return is nobody's fault, and leaves the count of rounds as it is.
    """
    assignment = assignments.current(ctx.state, key)
    yield from submissions.close_open(ctx, key, "returned", reason)
    yield from issues.move(ctx, key, "changes_requested", reason)
    rounds = assignment.rounds + (not free) if counts else 0
    # After the owner's own handoff, the author may not have heard what came before it.
    yield FeedbackGiven(assignment.id, after_unheard(assignment, feedback), rounds)
    if rounds <= ctx.state.config.policies.max_rounds:
        yield Requeued(assignment.id)
        yield from issues.move(ctx, key, "next", reason)
    else:
        yield from ask_for_more_rounds(ctx, assignment, reason, feedback)


def reject(ctx: Context, key: str, lead: str, words: str) -> Events:
    if words.strip():
        news = from_owner(lead, words)
        yield from send_back(ctx, key, "the owner asked for changes", news, counts=False)
    else:
        yield from shelve(ctx, key)


def shelve(ctx: Context, key: str) -> Events:
    """The owner said no and gave no reason, so the author could only guess, at their expense."""
    yield from submissions.close_open(ctx, key, "returned", "the owner rejected it")
    yield from issues.block_on_owner(
        key, f"Rejected; `acc retry {key} --message TEXT` sends it back"
    )


def ask_for_more_rounds(ctx: Context, assignment: Assignment, reason: str, detail: str) -> Events:
    summary = f"{assignment.agent} is out of tries: {reason}"
    yield from issues.block_on_owner(assignment.issue, summary)
    yield from decisions.ask(
        ctx,
        "rework",
        issue=assignment.issue,
        subject=assignment.id,
        title=f"{summary}. Approve to let it try again, or reject to cancel the issue",
        detail=detail,
    )


def resume(ctx: Context, assignment: Assignment, news: str, *, rounds: int = 0) -> Events:
    """Put a resting assignment back at the front of its queue, with what it has not yet heard."""
    yield from decisions.void(ctx, assignment.id, "the work was resumed")
    yield from alerts.clear_for_issue(ctx, assignment.issue)
    yield FeedbackGiven(assignment.id, after_unheard(assignment, news), rounds)
    yield Requeued(assignment.id)
    yield from issues.move(ctx, assignment.issue, "next")


def after_unheard(assignment: Assignment, news: str) -> str:
    return f"{assignment.feedback}\n\n{news}".strip()


def from_owner(lead: str, words: str) -> str:
    return f"{lead.strip()}\nThey say:\n{fenced(words)}" if words.strip() else lead


@decisions.executor("rework", on_expiry="never")
def _answer(ctx: Context, decision: Decision) -> Events:
    assignment = ctx.state.assignments[decision.subject]
    if decision.status == "approved":
        news = from_owner("The owner asks you to try again.", decision.reason)
        yield from resume(ctx, assignment, news)
    else:
        yield from withdraw(ctx, assignment.issue, "the owner gave up on it")
        yield from issues.move(ctx, assignment.issue, "canceled", decision.reason)
