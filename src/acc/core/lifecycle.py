"""The states of an issue, and the walk between them."""

from collections import deque
from collections.abc import Set
from typing import Literal

from acc.errors import Refusal

IssueState = Literal[
    "backlog", "selected", "next", "now", "running", "handoff_received", "in_review",
    "changes_requested", "approved", "merged", "release_candidate", "deployed", "verified",
    "blocked", "stalled", "failed", "canceled",
]  # fmt: skip
Category = Literal["backlog", "todo", "in_progress", "in_review", "done", "canceled"]

UNASSIGNED: tuple[IssueState, ...] = ("backlog", "selected")
SIDE: tuple[IssueState, ...] = ("blocked", "stalled", "failed", "canceled")
LANDED: tuple[IssueState, ...] = ("merged", "release_candidate", "deployed", "verified")

EDGES: dict[IssueState, tuple[IssueState, ...]] = {
    "backlog": ("selected", *SIDE),
    "selected": ("next", "backlog", *SIDE),
    "next": ("now", "selected", *SIDE),
    "now": ("running", "next", *SIDE),
    "running": ("handoff_received", "next", *SIDE),
    "handoff_received": ("in_review", "changes_requested", *SIDE),
    "in_review": ("approved", "changes_requested", "handoff_received", *SIDE),
    "changes_requested": ("next", *SIDE),
    "approved": ("merged", "changes_requested", "handoff_received", *SIDE),
    "merged": ("verified", "release_candidate"),
    "release_candidate": ("deployed", "verified"),
    "deployed": ("verified",),
    "verified": (),
    "blocked": ("next", "running", "selected", "handoff_received", "approved", *SIDE),
    "stalled": ("running", "next", "selected", *SIDE),
    "failed": ("next", "selected", *SIDE),
    "canceled": ("backlog",),
}

GATES: dict[IssueState, str] = {
    "approved": "an approving review of its current commit",
    "merged": "a checked merge into the integration branch",
    "deployed": "the owner's record of a deployment",
    "verified": "a checked merge, every criterion met, and any evidence that its labels ask for",
}

CATEGORIES: dict[IssueState, Category] = {
    "backlog": "backlog",
    "selected": "todo",
    "next": "todo",
    "now": "in_progress",
    "running": "in_progress",
    "handoff_received": "in_review",
    "in_review": "in_review",
    "changes_requested": "in_progress",
    "approved": "in_review",
    "merged": "in_review",
    "release_candidate": "in_review",
    "deployed": "in_review",
    "verified": "done",
    "blocked": "in_progress",
    "stalled": "in_progress",
    "failed": "todo",
    "canceled": "canceled",
}


def walk(start: IssueState, goal: IssueState, proved: Set[IssueState]) -> list[IssueState]:
    """The states to record on the shortest way to the goal. `proved` are the open gates."""
    path = _shortest(start, goal)
    if path is None:
        remedy = "`acc revert` undoes a merge." if start in LANDED else "See `acc issue show`."
        raise Refusal("no_transition", f"An issue cannot go from {start} to {goal}.", remedy)
    for state in path:
        if state in GATES and state not in proved:
            cause = f"An issue is {state} only with {GATES[state]}."
            raise Refusal("no_evidence", cause, "See `acc issue show`.")
    return path


def _shortest(start: IssueState, goal: IssueState) -> list[IssueState] | None:
    paths: dict[IssueState, list[IssueState]] = {start: []}
    queue = deque([start])
    while queue:
        state = queue.popleft()
        for following in EDGES[state]:
            # A side state is somewhere to go, never a short cut.
            if following not in paths and (following == goal or following not in SIDE):
                paths[following] = [*paths[state], following]
                queue.append(following)
    return paths.get(goal)
