"""Receipts, and the log's hash chain."""

from typing import Annotated, Any

from litestar import get, post
from litestar.params import Parameter
from litestar.response import Stream
from msgspec import Struct

from acc.core.verification import Verification
from acc.daemon import Daemon
from acc.services.attesting import ReceiptFile
from acc.store import chain
from acc.store.chain import ChainReport

# The largest receipt, and room for JSON's escapes.
MAX_BODY = 24_000_000


class VerifyRequest(Struct, forbid_unknown_fields=True):
    text: str
    rerun: bool = False
    allow: bool = False
    """As `--yes`: give its checks what acc.toml does not grant."""


def routes(daemon: Daemon) -> list[Any]:
    @get("/issues/{key:str}/receipt")
    async def receipt(key: str, statement: bool = False) -> ReceiptFile:
        return await daemon.attesting.receipt(key, bare=statement)

    @post("/verify", status_code=200, request_max_body_size=MAX_BODY)
    async def verify(data: VerifyRequest) -> Verification:
        return await daemon.attesting.verify(data.text, rerun=data.rerun, allow=data.allow)

    @post("/audit/verify", status_code=200)
    async def verify_chain(
        head: Annotated[str, Parameter(pattern="^([0-9a-fA-F]{64})?$")] = "",
    ) -> ChainReport:
        return await daemon.attesting.audit(head)

    @get("/audit/export")
    async def export() -> Stream:
        # Litestar draws from a plain iterator in a thread.
        headers = {"Content-Disposition": 'attachment; filename="events.jsonl"'}
        chunks = chain.export(daemon.data.database)
        return Stream(chunks, media_type="application/x-ndjson", headers=headers)

    return [receipt, verify, verify_chain, export]
