"""Offers: some issues alone, checked on top of another branch, to be pushed or landed."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

from msgspec.structs import replace

from acc.core import changes, checks, names, proof
from acc.core.base import Command, Context, Event, Events, Record, Stamp
from acc.core.changes import Change
from acc.errors import Refusal

if TYPE_CHECKING:
    from acc.core.state import State


class Offer(Record, frozen=True, kw_only=True):
    table = "offers"
    issues: tuple[str, ...]
    changes: tuple[str, ...]
    base: str
    target: str
    """The name of the branch that `base` is the tip of."""
    branch: str | None
    """What the owner would push. None for their own branch."""
    whole: bool
    """No issue was named, so history may be kept as it is."""
    stage: Literal["building", "ready", "failed"] = "building"
    head: str = ""
    checks: tuple[str, ...] = ()
    problem: str = ""
    remedy: str = ""
    pushed: bool = False
    url: str = ""

    @property
    def live(self) -> bool:
        return self.stage == "building"


class OfferMade(Event, frozen=True):
    offer: Offer

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield self.offer


class OfferBuilt(Event, frozen=True):
    offer: str
    head: str

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield replace(state.offers[self.offer], head=self.head)


class OfferJudged(Event, frozen=True):
    offer: str
    checks: tuple[str, ...] = ()
    problem: str = ""
    remedy: str = ""

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield replace(
            state.offers[self.offer],
            stage="failed" if self.problem else "ready",
            checks=self.checks,
            problem=self.problem,
            remedy=self.remedy,
        )


class OfferPushed(Event, frozen=True):
    offer: str
    url: str

    def apply(self, state: State, stamp: Stamp) -> Iterable[Record]:
        yield replace(state.offers[self.offer], pushed=True, url=self.url)


class RequestOffer(Command, frozen=True):
    issues: tuple[str, ...]
    base: str
    target: str
    to_push: bool
    there_already: tuple[str, ...]

    def decide(self, ctx: Context) -> Events:
        state = ctx.state
        if state.project.kill_switch:
            cause = "The kill switch is engaged, so nothing can be checked."
            raise Refusal("kill_switch", cause, "Run `acc kill-all --release`.")
        chosen = self._chosen(state)
        keys = tuple(dict.fromkeys(change.issue for change in chosen))
        offer = Offer(
            id=state.offers.next_id(),
            issues=keys,
            changes=tuple(change.id for change in chosen),
            base=self.base,
            target=self.target,
            branch=_branch(ctx, chosen) if self.to_push else None,
            whole=not self.issues,
        )
        for earlier in state.offers:
            # The same commit again, so that a repeat pushes nothing and reuses the checks.
            if _recipe(earlier) == _recipe(offer) and earlier.stage != "failed":
                offer = replace(earlier, stage="building")
        yield OfferMade(offer)

    def _chosen(self, state: State) -> list[Change]:
        missing = (each for each in changes.unsettled(state) if each.id not in self.there_already)
        ready = changes.unshipped(missing)
        keys = [state.issues[key].id for key in self.issues]
        for issue in map(state.issues.__getitem__, keys):
            if not any(change.issue == issue.id for change in ready):
                how = (
                    f"has nothing that {self.target} lacks" if issue.landed else f"is {issue.state}"
                )
                raise Refusal(
                    "nothing_to_offer", f"{issue.id} {how}.", "Name merged issues, or none."
                )
        if not ready:
            cause = f"No merged issue is missing from {self.target}."
            raise Refusal("nothing_to_offer", cause, "See `acc issue list`.")
        return [change for change in ready if change.issue in keys or not keys]


class RecordOffer(Command, frozen=True):
    event: OfferBuilt | OfferJudged

    def decide(self, ctx: Context) -> Events:
        if ctx.state.offers[self.event.offer].live:
            yield self.event


class ConcludeOffer(Command, frozen=True):
    offer: str
    changed: list[str]

    def decide(self, ctx: Context) -> Events:
        offer = ctx.state.offers[self.offer]
        specs = checks.required(ctx.state, self.changed, {})
        results = checks.results(ctx.state, offer.id, offer.head, specs)
        if results is None or not offer.live:
            return
        ids = tuple(check.id for check in results)
        if failed := [check for check in results if check.status == "failed"]:
            problem = f"On top of {offer.target}, {proof.failed_checks(failed)}."
            remedy = (
                f"Read `acc logs {failed[0].id}`. Name the issues that it builds on too, or run "
                "`acc sync` and have an agent mend it."
            )
            yield OfferJudged(offer.id, ids, problem, remedy)
        else:
            yield OfferJudged(offer.id, ids)


class RecordPush(Command, frozen=True):
    offer: str
    url: str = ""

    def decide(self, ctx: Context) -> Events:
        offer = ctx.state.offers[self.offer]
        if not offer.pushed or self.url not in ("", offer.url):
            yield OfferPushed(offer.id, self.url)


def _recipe(offer: Offer) -> tuple[object, ...]:
    return offer.base, offer.changes, offer.branch, offer.whole


def _branch(ctx: Context, chosen: list[Change]) -> str:
    """That of an earlier push of its first change, which is then brought up to date."""
    first = chosen[0]
    for earlier in ctx.state.offers.newest_first():
        if earlier.pushed and earlier.branch and earlier.changes[0] == first.id:
            return earlier.branch
    issue = ctx.state.issues[first.issue]
    again = len(issue.reversals)
    key = f"revert-{issue.id}" if first.kind == "revert" else issue.id
    key += f"-{again}" if again > (first.kind == "revert") else ""
    name = names.branch_name("acc-pr", key, issue.title)
    return names.branch_name("acc-pr", key, "") if ctx.looks_secret(name) else name
