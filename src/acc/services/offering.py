"""Builds and checks what `acc pr` and `acc land` deliver. Delivering it is the owner's doing."""

from collections.abc import Iterator
from functools import partial

from acc.core import changes, checks, proof
from acc.core.base import OWNER
from acc.core.offers import ConcludeOffer, Offer, OfferBuilt, OfferJudged, RecordOffer, RequestOffer
from acc.core.quoting import listed
from acc.core.state import State
from acc.errors import Refusal
from acc.git import carrying, merge
from acc.git.arrivals import TRAILER
from acc.git.carrying import Stage
from acc.git.trees import Trees
from acc.kernel import Job, Log
from acc.services.checker import Checker
from acc.services.upstream import Upstreams


class Offering:
    def __init__(self, log: Log, trees: Trees, checker: Checker, upstreams: Upstreams) -> None:
        self._log = log
        self._trees = trees
        self._repository = trees.repository
        self._checker = checker
        self._upstreams = upstreams

    def owed(self, state: State) -> Iterator[Job]:
        for offer in state.offers.live():
            work = self._give_up if state.project.kill_switch else self._prove
            yield Job(work.__name__, offer.id, None, partial(work, offer))

    async def for_upstream(self, keys: tuple[str, ...], *, fetch: bool) -> Offer:
        upstream, base = await self._upstreams.look(fetch=fetch)
        if not upstream.remote:
            cause = "This repository has no remote to push to."
            raise Refusal("no_remote", cause, "`acc land` puts the work on your own branch.")
        command = RequestOffer(keys, base, upstream.name, to_push=True, there_already=())
        return self._log.execute(command, OWNER).changed(Offer)

    async def for_branch(self, keys: tuple[str, ...], branch: str) -> Offer:
        base = await self._repository.branch_tip(branch)
        if base is None or branch == self._log.state.config.project.integration_branch:
            cause = f"{branch} is not a branch of your own."
            raise Refusal("bad_branch", cause, "Switch to the one that should get the work.")
        there = tuple(await self._upstreams.arrivals(base))
        command = RequestOffer(keys, base, branch, to_push=False, there_already=there)
        return self._log.execute(command, OWNER).changed(Offer)

    async def _prove(self, offer: Offer) -> None:
        """The owner is waiting, so a failure is told at once, and not tried again."""
        try:
            head = offer.head or await self._build(offer)
            await self._repository.keep(f"offers/{offer.id}", head)
            self._log.execute(RecordOffer(OfferBuilt(offer.id, head)))
            changed = await self._repository.changed_paths(offer.base, head)
            specs = checks.required(self._log.state, changed, {})
            new_inputs = bool(proof.changed_inputs(specs, changed))
            await self._checker.run(offer.id, head, specs, new_inputs=new_inputs)
            self._log.execute(ConcludeOffer(offer.id, changed))
        except merge.Conflict as conflict:
            cause = f"On top of {offer.target}, the work conflicts in {listed(conflict.paths)}."
            remedy = "Name the issues that it builds on too, or run `acc sync` first."
            self._fail(offer, cause, remedy)
        except Refusal as refusal:
            self._fail(offer, refusal.cause, refusal.remedy)

    async def _give_up(self, offer: Offer) -> None:
        self._fail(offer, "The kill switch was engaged.", "Run `acc kill-all --release`.")

    def _fail(self, offer: Offer, cause: str, remedy: str) -> None:
        self._log.execute(RecordOffer(OfferJudged(offer.id, (), cause, remedy)))

    async def _build(self, offer: Offer) -> str:
        state, head = self._log.state, offer.base
        tip = state.project.tip
        if offer.whole and not offer.branch and await self._repository.reaches(tip, head):
            return tip
        chosen = [state.changes[id] for id in offer.changes]
        for stage in await carrying.carry(self._trees, chosen, changes.unsettled(state), tip, head):
            if stage.tree != await self._trees.of(head):
                message = self._message(offer, stage)
                head = await merge.commit(self._repository, stage.tree, [head], message)
        if head == offer.base:
            raise Refusal(
                "nothing_to_offer", f"{offer.target} has all of that already.", "Run `acc sync`."
            )
        return head

    def _message(self, offer: Offer, stage: Stage) -> str:
        """Titles only: an agent's words could close a stranger's issue on the forge."""
        issues = self._log.state.issues
        titles = [
            "Revert " * (each.kind == "revert") + f"{each.issue}: {issues[each.issue].title}"
            for each in stage.changes
        ] or [f"Fit {listed(list(offer.issues))} to {offer.target}"]
        trailers = (f"{TRAILER}: {each.issue} {each.commit}" for each in stage.changes)
        return "\n\n".join([*titles, "\n".join(trailers)])
