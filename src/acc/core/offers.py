"""Offers: some issues alone, checked on top of another branch, to be pushed or landed."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

from msgspec.structs import replace

from acc.core import changes, checks, names, proof
from acc.core.base import Command, Context, Event, Events, Record, Stamp
from acc.core.changes import Change, Step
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
    def step(self) -> Step:
        return self.base, self.head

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
        missing = [each for each in changes.unsettled(state) if each.id not in self.there_already]
        if not self.to_push:
            missing = [replace(each, arrived="") for each in missing]
        ready = [state.changes[each.id] for each in changes.unshipped(missing)]
        keys = [state.issues[key].id for key in self.issues]
        remedy = "See `acc status`." if self.to_push else "What is upstream comes with `git pull`."
        for issue in map(state.issues.__getitem__, keys):
            if not any(change.issue == issue.id for change in ready):
                how = "has been delivered" if issue.landed else f"is {issue.state}"
                raise Refusal("nothing_to_offer", f"{issue.id} {how}.", remedy)
        if not ready:
            raise Refusal("nothing_to_offer", f"No merged issue is left for {self.target}.", remedy)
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


def pushed_with(state: State, change: Change) -> list[str]:
    """The branches that still offer a change."""
    latest = {offer.branch: offer for offer in state.offers if offer.pushed}
    offering = (offer for offer in latest.values() if change.id in offer.changes)
    return [] if change.arrived else [offer.url or offer.branch or "" for offer in offering]


def _recipe(offer: Offer) -> tuple[object, ...]:
    return offer.base, offer.changes, offer.branch, offer.whole


def _branch(ctx: Context, chosen: list[Change]) -> str:
    """That of an earlier push which this one replaces: it begins with the same standing change."""
    first, left = chosen[0], {c.id for c in changes.unshipped(changes.unsettled(ctx.state))}
    for earlier in ctx.state.offers.newest_first():
        if (
            earlier.pushed
            and earlier.branch
            and [id for id in earlier.changes if id in left][:1] == [first.id]
        ):
            return earlier.branch
    issue = ctx.state.issues[first.issue]
    again = len(issue.reversals)
    key = f"revert-{issue.id}" if first.kind == "revert" else issue.id
    key += f"-{again}" if again > (first.kind == "revert") else ""
    name = names.branch_name("acc-pr", key, issue.title)
    return names.branch_name("acc-pr", key, "") if ctx.looks_secret(name) else name
