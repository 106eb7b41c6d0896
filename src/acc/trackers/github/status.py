"""Write a status. Wherever it is cut off, the issue reads as the old one or as the new."""

from acc.core.lifecycle import Category
from acc.errors import Refusal
from acc.trackers.github.issues import NEEDS_ACCESS, Issues
from acc.trackers.github.labels import CLOSING, Statuses, among
from acc.trackers.github.shapes import Issue

REASONS = {"done": "completed", "canceled": "not_planned"}


async def set_status(issues: Issues, statuses: Statuses, issue: Issue, goal: Category) -> None:
    closes, label = goal in REASONS, statuses.label_for(issue, goal)
    if not closes and statuses.of(issue) == goal and not statuses.ours(issue):
        return  # A person's own label says it already.
    await issues.add_labels(issue, [label] if label else [])
    if closes:
        issue = await _close(issues, statuses, issue, goal)
    stale = [name for name in statuses.ours(issue) if not among(name, [label])]
    await issues.remove_labels(issue, stale)
    if not closes and not issue.is_open:
        issue = await issues.patch(issue, state="open")
    if issue.is_open == closes or (closes and _has_other_reason(statuses, issue, goal)):
        cause = f"GitHub ignored the request to {'close' if closes else 'reopen'} the issue."
        raise Refusal("state_ignored", cause, NEEDS_ACCESS)


async def _close(issues: Issues, statuses: Statuses, issue: Issue, goal: Category) -> Issue:
    closed = {"state": "closed", "state_reason": REASONS[goal]}
    if issue.is_open or _has_other_reason(statuses, issue, goal):
        issue = await issues.patch(issue, **closed)
    if not issue.is_open and _has_other_reason(statuses, issue, goal):
        # GitHub promises to take a reason only with a change of state.
        await issues.add_labels(issue, [CLOSING[goal]])
        await issues.patch(issue, state="open")
        issue = await issues.patch(issue, **closed)
    return issue


def _has_other_reason(statuses: Statuses, issue: Issue, goal: Category) -> bool:
    return issue.keeps_reason and statuses.of(issue) != goal
