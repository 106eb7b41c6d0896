"""A Linear issue as a Ticket."""

from acc.core.issues import Draft, Priority
from acc.trackers.linear.scope import Scope
from acc.trackers.linear.shapes import Issue
from acc.trackers.linear.states import CLOSED, States
from acc.trackers.protocol import Ticket

PRIORITIES: dict[float, Priority] = {0: "none", 1: "urgent", 2: "high", 3: "medium", 4: "low"}


def ticket(issue: Issue, scope: Scope, states: States) -> Ticket:
    blockers = [relation.issue for relation in issue.blocks]
    status = states.category(issue.state)
    author, member = _author(issue)
    return Ticket(
        id=issue.id,
        key=issue.identifier,
        draft=Draft(
            issue.title,
            issue.description or "",
            tuple(sorted({label.name for label in issue.labels.nodes})),
            PRIORITIES.get(issue.priority, "none"),
            tuple(sorted({blocker.id for blocker in blockers})),
        ),
        status=status,
        url=issue.url,
        open_blockers={
            blocker.id: blocker.identifier
            for blocker in blockers
            if not blocker.archived_at and states.category(blocker.state) not in CLOSED
        },
        wanted=scope.wants(issue) and (not issue.archived_at or status in CLOSED),
        claimed=_claimed(issue),
        author=author,
        member=member,
    )


def _claimed(issue: Issue) -> str:
    if issue.assignee and not issue.assignee.is_me:
        return f"assigned to {issue.assignee.display_name}"
    return "in triage" if issue.state.type == "triage" else ""


def _author(issue: Issue) -> tuple[str, bool]:
    # Outsiders choose their names and senders' addresses, so neither may pass for a trusted one.
    if outsider := issue.external_user_creator or issue.asks_external_user_requester:
        return f"{outsider.display_name} (external)", False
    user = issue.asks_requester or issue.creator
    if not user:
        return (issue.bot_actor and issue.bot_actor.name) or "", False
    if issue.integration_source_type == "email":
        return f"{user.display_name} (by e-mail)", False
    return user.display_name, not user.guest and (user.is_me or not user.app)
