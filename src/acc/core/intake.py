"""What follows here from what people do in an outside tracker."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from acc.core import assignments, drift, labels, links, runs, submissions
from acc.core.alerts import RaiseAlert
from acc.core.base import OWNER, Command, Context, Event, Events, Record, Stamp
from acc.core.consent import AutoMergeSet
from acc.core.dispatch import Assign
from acc.core.issues import FOLLOW_UP, ImportIssue, Issue, IssueMoved
from acc.core.lifecycle import UNASSIGNED, Category
from acc.core.links import Link
from acc.core.submissions import TAMPERED, Flagged

if TYPE_CHECKING:
    from acc.core.state import State

REWORDED = "The issue has been edited. Call `get_assignment` for its text as it is now."


class LinkChanged(Event, frozen=True):
    issue: str
    link: Link

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield replace(state.issues[self.issue], link=self.link)


class OutsiderEdited(Event, frozen=True):
    assignment: str

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        assignment = state.assignments[self.assignment]
        yield replace(assignment, tampered=True, terms=replace(assignment.terms, held=True))


class Sighting(Struct, frozen=True):
    key: str
    link: Link | None
    """None for the local tracker's."""
    content: ImportIssue | None = None
    """None if it asks for the same as before."""


class TakeIn(Command, frozen=True):
    sightings: list[Sighting]

    def decide(self, ctx: Context) -> Events:
        finished = []
        for each in self.sightings:
            before = ctx.state.issues.exactly(each.key)
            if each.content:
                yield from replace(each.content, link=each.link).decide(ctx)
            elif before and each.link and each.link != before.link:
                yield LinkChanged(each.key, each.link)
            if before and before.link and each.link:
                yield from _follow(ctx, ctx.state.issues[each.key], before.link, each.link)
                if before.state in UNASSIGNED and each.link.closed and each.link.status == "done":
                    finished.append(each.key)
            if each.content and each.content.reworded:
                yield from _tell_of_edit(ctx, ctx.state.issues[each.key])
        if finished:
            yield from drift.note_finished(ctx, finished)


class RecordStatus(Command, frozen=True):
    """The tracker has the status that we asked for."""

    issue: str
    category: Category

    def decide(self, ctx: Context) -> Events:
        link = ctx.state.issues[self.issue].link
        if link and (told := replace(link, status=self.category, ours=True)) != link:
            yield LinkChanged(self.issue, told)


class AssignByRule(Command, frozen=True):
    issue: str

    def decide(self, ctx: Context) -> Events:
        if is_for_the_rule(ctx.state, ctx.state.issues[self.issue]):
            yield from Assign(self.issue).decide(ctx)


def is_for_the_rule(state: State, issue: Issue) -> bool:
    """Only once, and only what a member has asked for: never what an agent has filed."""
    link, rule = issue.link, labels.covering(state.config.tracker.auto_assign, issue.labels)
    return bool(
        link
        and issue.state in UNASSIGNED
        and not any(plan.stage == "filing" for plan in state.reports.live())  # It may be one's.
        and rule
        and not (rule == "*" and link.claimed)
        and links.alike(link.status, "backlog")
        and not (issue.outsider or issue.assignment or issue.reversals or issue.follows)
        and FOLLOW_UP not in map(str.casefold, issue.labels)
    )


def _follow(ctx: Context, issue: Issue, before: Link, link: Link) -> Events:
    """Work in hand is never dropped on the tracker's word. It is flagged as drift."""
    if issue.state in UNASSIGNED and not link.offered and (before.offered or link.closed):
        how = "Gone from" if link.gone else "Closed in" if link.closed else "Filtered out of"
        yield IssueMoved(issue.id, "canceled", f"{how} the tracker", echo=True)
    # Our own earlier write, come back, is no news.
    is_back = (
        link.offered and not before.offered and not (link.ours and before.status in links.CLOSED)
    )
    if issue.state == "canceled" and is_back:
        yield IssueMoved(issue.id, "backlog", "Back in the tracker", echo=True)


def _tell_of_edit(ctx: Context, issue: Issue) -> Events:
    assignment = assignments.latest(ctx.state, issue.id)
    is_unread = issue.outsider and ctx.actor != OWNER
    if is_unread and issue.auto_merge:
        yield AutoMergeSet(issue.id, False)
    if not (assignment and assignment.live):
        return
    for run in ctx.state.runs.live():
        if run.assignment == assignment.id and run.listening:
            yield runs.say(ctx, run, REWORDED)
    if is_unread:
        # The owner chose the text that they read, and its author can change it at will.
        yield OutsiderEdited(assignment.id)
        if submission := submissions.open_for(ctx.state, issue.id):
            yield Flagged(submission.id, TAMPERED)
        remedy = (
            f"No new run starts on it. Read `acc issue show {issue.id}`, then "
            f"`acc start {issue.id}` or `acc cancel {issue.id}`."
        )
        title = f"It was edited after you assigned it, and {issue.outsider} is not on the team"
        yield from RaiseAlert("edited", issue.id, issue.id, title, remedy).decide(ctx)
