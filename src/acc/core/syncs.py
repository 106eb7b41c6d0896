"""Bringing the upstream branch in. Where the two sides clash, an agent gets an issue for it."""

from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec.structs import replace

from acc.core import picking, updates
from acc.core.alerts import RaiseAlert
from acc.core.base import Command, Context, Event, Events, Record, Stamp
from acc.core.dispatch import Assign
from acc.core.issues import Draft, Issue
from acc.core.queues import Reorder
from acc.core.quoting import fenced
from acc.core.updates import Update
from acc.errors import Refusal

if TYPE_CHECKING:
    from acc.core.state import State


class SyncHandedOver(Event, frozen=True):
    update: str
    issue: str

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        update = state.updates[self.update]
        # A plain merge of the upstream branch would bring back what was squashed and then reverted.
        is_strict = any(change.kind == "revert" for change in state.changes.live())
        brings = update.to_merge[-1] if is_strict else update.source
        yield replace(state.issues[self.issue], brings=brings)
        yield replace(update, stage="handed_over", issue=self.issue, detail="")


class RequestSync(Command, frozen=True):
    commit: str
    name: str

    def decide(self, ctx: Context) -> Events:
        state = ctx.state
        if issue := resolving(state):
            cause = f"{issue.id} is to resolve the last sync, and is {issue.state}."
            raise Refusal("sync_in_hand", cause, f"Merge it first, or `acc cancel {issue.id}`.")
        if not any((u.kind, u.source) == ("sync", self.commit) for u in state.updates.live()):
            id = state.updates.next_id()
            update = Update(id=id, kind="sync", issue=None, source=self.commit, words=self.name)
            yield from updates.queue(ctx, update)


class HandOverSync(Command, frozen=True):
    update: str
    issue: str

    def decide(self, ctx: Context) -> Events:
        state, key = ctx.state, self.issue
        if state.updates[self.update].stage != "clashed":
            return
        yield SyncHandedOver(self.update, key)
        if state.issues[key].state != "backlog":
            return
        with suppress(Refusal):
            picking.pick(state, key, "implement")
            yield from Assign(key).decide(ctx)
        if state.issues[key].state == "next":
            yield from Reorder(key).decide(ctx)
        elif state.issues[key].state == "backlog":
            title, remedy = "No agent can resolve the sync", f"See `acc preflight {key}`."
            yield from RaiseAlert("merge", key, key, title, remedy).decide(ctx)


def resolving(state: State) -> Issue | None:
    for update in state.updates:
        if update.stage == "handed_over" and update.issue:
            issue = state.issues[update.issue]
            if not issue.landed and issue.state != "canceled":
                return issue
    return None


def was_tried(state: State, commit: str) -> bool:
    return any((update.kind, update.source) == ("sync", commit) for update in state.updates)


def draft(update: Update) -> Draft:
    commands = " && ".join(f"git merge {sha}" for sha in update.to_merge)
    parts = [
        f"{update.words} does not go together with the integration branch as it is:",
        fenced(update.problem),
        f"Run `{commands}`, put right what conflicts or fails, and commit. "
        "Keep it a merge: do not rebase or squash. `git show --cc` shows the resolution alone.",
        update.detail,
        "## Acceptance criteria",
        "- [ ] The changes of both sides are kept, and work together",
    ]
    title = f"Merge {update.words} at {update.source[:8]}"
    return Draft(title, "\n\n".join(filter(None, parts)), labels=("sync",), priority="high")
