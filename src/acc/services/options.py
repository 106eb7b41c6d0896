"""What the owner can do with an issue now, found by trying each command and undoing it."""

from typing import Literal

from acc.core import assignments, dispatch, releases
from acc.core.base import OWNER, Command
from acc.core.context import RenewContext
from acc.core.dispatch import EditTerms
from acc.core.handwork import Take
from acc.core.queues import Hold, Reassign, Start
from acc.core.reverts import Revert
from acc.core.reviews import OwnerReview
from acc.core.statuses import PushStatus
from acc.core.steering import MoveIssue, Retry
from acc.kernel import Log

Option = Literal[
    "assign", "reassign", "edit_terms", "hold", "start", "retry", "review", "take", "submit",
    "backlog", "selected", "cancel", "revert", "release_candidate", "deployed", "verified",
    "push_status", "renew_context",
]  # fmt: skip


def of_issue(log: Log, key: str) -> list[Option]:
    state = log.state
    assignment = assignments.latest(state, key)
    is_held = bool(assignment and assignment.terms.held)
    trials: dict[Option, list[Command]] = {
        "reassign": [Reassign(key, name) for name in state.config.agents],
        "edit_terms": [EditTerms(key)],
        "renew_context": [RenewContext(key)],
        "hold": [] if is_held else [Hold(key)],
        "start": [Start(key)],
        "retry": [Retry(key)],
        "review": [OwnerReview(key, approve=True)],
        "take": [Take(key)],
        "backlog": [MoveIssue(key, "backlog")],
        "selected": [MoveIssue(key, "selected")],
        "cancel": [MoveIssue(key, "canceled")],
        "push_status": [PushStatus(key)],
        "revert": [Revert(key, "Any reason", confirmed=True)],
    }
    found = [name for name, each in trials.items() if any(log.would_act(c, OWNER) for c in each)]
    # Whether an agent will take it is for pre-flight to say, with its reasons.
    if not ("reassign" in found or any(dispatch.objections(state, key, "", "plan", {}))):
        found.append("assign")
    if assignment and assignment.live and assignment.taken:
        found.append("submit")
    return [*found, *releases.steps_left(state, state.issues[key])]
