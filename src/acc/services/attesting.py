"""Receipts and the audit, as the dashboard asks for them. Each reads the whole log, so it runs
as the owner's command would, in a process of its own."""

import asyncio
from pathlib import Path

from msgspec import Struct

from acc.core.verification import Verification
from acc.kernel import Log
from acc.runtimes import folders
from acc.services.errands import Errands
from acc.store.chain import ChainReport

READING_LIMIT = 900
RERUN_LIMIT = 4 * 3600


class ReceiptFile(Struct):
    name: str
    text: str


class _Written(Struct):
    name: str


class Attesting:
    def __init__(self, log: Log, errands: Errands, scratch: Path) -> None:
        self._log = log
        self._errands = errands
        self._scratch = scratch

    async def receipt(self, key: str, *, bare: bool) -> ReceiptFile:
        key = self._log.state.issues[key].id
        # Through a file, since redacting an errand's output could part the text from its digests.
        async with folders.temporary(self._scratch) as folder:
            arguments = ("receipt", key, f"--output={folder}", *["--statement"] * bare)
            name = (await self._errands.run(_Written, *arguments, limit=READING_LIMIT)).name
            return ReceiptFile(name, await asyncio.to_thread((folder / name).read_text, "utf-8"))

    async def verify(self, text: str, *, rerun: bool, allow: bool) -> Verification:
        if rerun:
            self._errands.require_released()
        async with folders.temporary(self._scratch) as folder:
            await asyncio.to_thread((folder / "receipt").write_text, text, "utf-8")
            arguments = (str(folder / "receipt"), *["--rerun"] * rerun, *["--yes"] * allow)
            limit = RERUN_LIMIT if rerun else READING_LIMIT
            return await self._errands.run(Verification, "verify", *arguments, limit=limit)

    async def audit(self, head: str) -> ChainReport:
        noted = [f"--head={head}"] * bool(head)
        return await self._errands.run(ChainReport, "audit", *noted, limit=READING_LIMIT)
