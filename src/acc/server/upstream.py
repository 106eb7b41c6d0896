"""Syncs, reverts, and the commits that the owner pushes or lands."""

from typing import Annotated, Any

from litestar import get, post
from msgspec import Meta, Struct

from acc.core.base import OWNER
from acc.core.config import UpstreamConfig
from acc.core.decisions import Reason
from acc.core.offers import Offer, pushed_with
from acc.core.updates import Update
from acc.daemon import Daemon
from acc.services import pull_requests


class SyncRequest(Struct, forbid_unknown_fields=True):
    fetch: bool = True


class Syncing(Struct):
    upstream: str
    update: Update | None
    """None if there is nothing to bring in."""


class RevertRequest(Struct, forbid_unknown_fields=True):
    reason: Reason
    confirmed: bool = False


class Reverting(Struct):
    update: Update
    dependents: list[str]
    offered_in: list[str]
    """Pull requests, or pushed branches, that still hold the work."""


class OfferRequest(Struct, forbid_unknown_fields=True):
    issues: Annotated[tuple[str, ...], Meta(max_length=1000)] = ()
    branch: str | None = None
    """One of the owner's own to land on, in place of the upstream branch."""
    fetch: bool = True


class PullRequest(Struct):
    title: str
    body: str
    remote: str
    base: str
    pushed: list[str]
    """The commits that we have had pushed to its branch, and so may replace."""
    settings: UpstreamConfig


def routes(daemon: Daemon) -> list[Any]:
    log, state = daemon.engine, daemon.engine.state

    @post("/sync", status_code=200)
    async def sync(data: SyncRequest) -> Syncing:
        return Syncing(*await daemon.upstreams.sync(OWNER, fetch=data.fetch))

    @post("/issues/{key:str}/revert", status_code=200)
    async def revert(key: str, data: RevertRequest) -> Reverting:
        update, dependents = await daemon.updater.revert(key, data.reason, data.confirmed)
        return Reverting(update, dependents, pushed_with(state, state.changes[update.source]))

    @get("/updates/{id:str}")
    async def show_update(id: str) -> Update:
        return state.updates[id]

    @post("/offers")
    async def offer(data: OfferRequest) -> Offer:
        if data.branch:
            return await daemon.offering.for_branch(data.issues, data.branch)
        return await daemon.offering.for_upstream(data.issues, fetch=data.fetch)

    @get("/offers/{id:str}")
    async def show_offer(id: str) -> Offer:
        return state.offers[id]

    @get("/offers/{id:str}/pull-request")
    async def pull_request(id: str) -> PullRequest:
        found, upstream = state.offers[id], await daemon.upstreams.locate()
        return PullRequest(
            title=pull_requests.title(log, found),
            body=pull_requests.body(log, found),
            remote=upstream.remote,
            base=upstream.branch,
            pushed=[
                each.head for each in state.offers if each.branch == found.branch and each.head
            ],
            settings=state.config.upstream,
        )

    return [sync, revert, show_update, offer, show_offer, pull_request]
