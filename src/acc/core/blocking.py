"""A handoff's `Blocked:` line: wait on the owner, an issue or an agent, then carry on."""

from typing import TYPE_CHECKING

from msgspec.structs import replace

from acc.core import assignments, issues, messages, questions, rework
from acc.core.assignments import Assignment, FeedbackGiven
from acc.core.base import Command, Context, Events
from acc.core.handoff import Blocker
from acc.core.issues import Issue

if TYPE_CHECKING:
    from acc.core.state import State


def block(ctx: Context, assignment: Assignment, blocker: Blocker) -> Events:
    if blocker.on == "agent":
        names = {name.lower(): name for name in ctx.state.config.agents}
        blocker = replace(blocker, whom=names.get(blocker.whom.lower(), blocker.whom))
    if blocker.on == "human":
        yield from questions.ask(ctx, assignment, blocker.reason)
    elif _has_replied(ctx.state, assignment, blocker):
        news = f"You were waiting on {blocker.whom}, who has written. Call `read_messages`."
        yield from rework.resume(ctx, assignment, news, rounds=assignment.rounds + 1)
    elif why := _never_clears(ctx.state, assignment.issue, blocker) or _cleared(ctx.state, blocker):
        yield from questions.ask(ctx, assignment, f"{blocker.reason} ({why})")
    else:
        yield from issues.block(assignment.issue, blocker)


class ReviewBlocks(Command, frozen=True):
    """Resume the issues whose blockers have cleared."""

    def decide(self, ctx: Context) -> Events:
        state = ctx.state
        while issue := next((i for i in state.issues.live() if is_due(state, i)), None):
            assert issue.blocker
            assignment = assignments.current(state, issue.id)
            if why := _never_clears(state, issue.id, issue.blocker):
                yield from questions.ask(ctx, assignment, f"{issue.blocker.reason} ({why})")
                continue
            news = (
                f"You were waiting on {issue.blocker.whom}, and that has cleared. To bring in what "
                f"has been merged since, run `git merge {state.project.tip}`. Then carry on."
            )
            # Counted, or two agents could wait on each other in turns for ever.
            if assignment.rounds >= state.config.policies.max_rounds:
                yield FeedbackGiven(assignment.id, news, assignment.rounds)
                yield from rework.ask_for_more_rounds(ctx, assignment, "it keeps waiting", news)
            else:
                yield from rework.resume(ctx, assignment, news, rounds=assignment.rounds + 1)


def is_due(state: State, issue: Issue) -> bool:
    blocker = issue.blocker
    if blocker is None or blocker.on == "human":
        return False
    return bool(_cleared(state, blocker) or _never_clears(state, issue.id, blocker))


def _has_replied(state: State, assignment: Assignment, blocker: Blocker) -> bool:
    """A reply can come after the run has stopped listening, and before it is seen to wait."""
    senders = {("agent", message.sender) for message in messages.unread(state, assignment.agent)}
    has_rounds = assignment.rounds < state.config.policies.max_rounds
    return has_rounds and (blocker.on, blocker.whom) in senders


def _cleared(state: State, blocker: Blocker) -> str | None:
    """Why there is nothing left to wait for, if that is so."""
    if blocker.on == "issue":
        other = state.issues[blocker.whom]
        return None if other.blocks else f"{other.id} is {'merged' if other.landed else 'closed'}"
    return None if _waited_for(state, blocker) else f"{blocker.whom} has no work in hand"


def _never_clears(state: State, key: str, blocker: Blocker) -> str | None:
    if blocker.on == "agent" and blocker.whom not in state.config.agents:
        return f"there is no agent {blocker.whom}"
    if blocker.on == "issue":
        other = state.issues.get(blocker.whom)
        if other is None or (other.state == "canceled" and other.blocks):
            return f"{blocker.whom} is canceled" if other else f"there is no issue {blocker.whom}"
    seen: set[str] = set()
    frontier = _waited_for(state, blocker)
    while frontier:
        issue = state.issues[frontier.pop()]
        if issue.id == key:
            return f"{blocker.whom} in turn waits for {key}"
        if issue.id not in seen and not issue.landed:
            seen.add(issue.id)
            frontier += issues.waits_on(state, issue)
            frontier += _waited_for(state, issue.blocker) if issue.blocker else []
    return None


def _waited_for(state: State, blocker: Blocker) -> list[str]:
    """The issues that stand in the way. An agent's are those that it is still getting on with."""
    if blocker.on == "issue":
        return [blocker.whom]
    return [
        assignment.issue
        for assignment in state.assignments.live()
        if assignment.agent == blocker.whom
        and state.issues[assignment.issue].state not in ("blocked", "failed")
    ]
