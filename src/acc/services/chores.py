"""Delivering, `doctor`, `init` and `baseline`, as the dashboard asks for them."""

import asyncio
from pathlib import Path
from typing import Literal

from msgspec import Struct

from acc import settings
from acc.core.offers import Offer
from acc.core.quoting import listed
from acc.errors import Refusal
from acc.git.process import Git
from acc.kernel import Log
from acc.services.errands import Errands
from acc.services.settings_editor import SettingsEditor
from acc.services.upstream import Upstreams

LOOKING_LIMIT = 300
# The owner's pre-push hook may run their tests.
DELIVERY_LIMIT = 1800
AFRESH = "Put the work together again, and look at that."


class OfferStanding(Struct):
    delivered: bool = False
    stale: str = ""
    """Why it can no longer be delivered as it is."""


class OwnCheckout(Struct):
    branch: str
    """Empty if HEAD is detached."""


class Delivered(Struct):
    text: str
    url: str
    """The pull request's, if there is one."""


class DoctorFinding(Struct):
    status: Literal["ok", "note", "missing"]
    topic: str
    text: str


class Initialised(Struct):
    found: list[str]
    missing: list[str]


class BaselineResult(Struct):
    name: str
    status: Literal["passed", "failed", "error"]
    detail: str
    log_end: str
    remedy: str
    add: list[str]
    drop: list[str]
    sha: str


class _Baseline(Struct):
    checks: list[BaselineResult]


class Chores:
    def __init__(
        self, log: Log, root: Path, errands: Errands, editor: SettingsEditor, upstreams: Upstreams
    ) -> None:
        self._log = log
        self._root = root
        self._errands = errands
        self._editor = editor
        self._upstreams = upstreams
        self._delivering = asyncio.Lock()

    async def checkout(self) -> OwnCheckout:
        return OwnCheckout(await Git(self._root).line("branch", "--show-current"))

    async def standing(self, id: str) -> OfferStanding:
        offer, git = self._log.state.offers[id], Git(self._root)
        if offer.stage != "ready":
            return OfferStanding()
        if not offer.branch:
            tip = await git.line(
                "rev-parse", "-q", "--verify", f"refs/heads/{offer.target}", ok=(0, 1)
            )
            if await git.line("merge-base", "--", tip, offer.head, ok=(0, 1, 128)) == offer.head:
                return OfferStanding(delivered=True)
            if tip != offer.base:
                return OfferStanding(stale=f"{offer.target} has moved since.")
        try:
            self._require_fit(offer)
        except Refusal as refusal:
            return OfferStanding(offer.pushed, refusal.cause)
        return OfferStanding(offer.pushed)

    async def deliver(self, id: str) -> Delivered:
        async with self._delivering:
            offer = self._log.state.offers[id]
            if offer.branch and (upstream := await self._upstreams.locate()).name != offer.target:
                cause = f"The work was checked on {offer.target}, not on {upstream.name}."
                raise Refusal("stale", cause, AFRESH)
            self._errands.require_released()
            self._require_fit(offer)
            # `acc land` itself refuses a checkout that has moved.
            command = ("pr", "--yes") if offer.branch else ("land",)
            return await self._errands.run(
                Delivered, *command, "--offer", offer.id, limit=DELIVERY_LIMIT
            )

    async def doctor(self) -> list[DoctorFinding]:
        return await self._errands.run(list[DoctorFinding], "doctor", limit=LOOKING_LIMIT)

    async def init(self) -> Initialised:
        async with self._editor.creating():
            return await self._errands.run(Initialised, "init", "--no-checks", limit=LOOKING_LIMIT)

    async def baseline(self) -> list[BaselineResult]:
        self._errands.require_released()
        specs = settings.load(self._root).checks.specs()
        limit = LOOKING_LIMIT + sum(spec.prepare_timeout + spec.timeout for spec in specs)
        return (await self._errands.run(_Baseline, "baseline", limit=limit)).checks

    def _require_fit(self, offer: Offer) -> None:
        state = self._log.state
        if offer.stage == "failed":
            raise Refusal("not_proved", offer.problem, offer.remedy)
        if offer.stage != "ready":
            raise Refusal("not_ready", f"{offer.id} is still being checked.", "Wait for that.")
        reverted = [
            state.changes[update.source].issue
            for update in state.updates
            if update.kind == "revert"
            and update.stage != "failed"
            and update.source in offer.changes
            and update.id not in offer.changes
        ]
        if reverted:
            cause = f"{offer.id} holds {listed(reverted)}, which you have reverted."
            raise Refusal("stale", cause, AFRESH)
        changes = [state.changes[id] for id in offer.changes]
        if offer.branch and (arrived := [each.issue for each in changes if each.arrived]):
            raise Refusal("stale", f"{offer.target} has {listed(arrived)} by now.", AFRESH)
