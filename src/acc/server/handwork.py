"""An issue's diff, and the owner's own edits."""

from typing import Any, Literal

from litestar import get, post
from msgspec import Struct

from acc.core.decisions import Reason
from acc.daemon import Daemon
from acc.services.handwork import Diff


class SubmitRequest(Struct, forbid_unknown_fields=True):
    message: Reason = ""


class OwnCommit(Struct):
    sha: str
    paths: list[str]


def routes(daemon: Daemon) -> list[Any]:
    @get("/issues/{key:str}/diff")
    async def diff(key: str, form: Literal["patch", "stat"] = "patch") -> Diff:
        return await daemon.handwork.diff(key, stat=form == "stat")

    @post("/issues/{key:str}/submit", status_code=200)
    async def submit(key: str, data: SubmitRequest) -> OwnCommit:
        return OwnCommit(*await daemon.handwork.submit(key, data.message))

    @post("/issues/{key:str}/worktree", status_code=200)
    async def worktree(key: str) -> dict[str, str]:
        return {"path": str(await daemon.handwork.open(key))}

    return [diff, submit, worktree]
