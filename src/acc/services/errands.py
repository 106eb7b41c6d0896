"""Runs one of the owner's commands for the dashboard, so that the engine loads none of them."""

import asyncio
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from acc.core.kill_switch import KillSwitchSet
from acc.core.transaction import Transaction
from acc.errors import Refusal
from acc.git.threads import in_thread
from acc.kernel import Clock, Log
from acc.layout import DataFolder
from acc.signals import Signal

RELEASE = "Release it (`acc kill-all --release`), and try again."


class _Refused(Struct):
    error: dict[str, str]


class Errands:
    def __init__(
        self, log: Log, clock: Clock, root: Path, data: DataFolder, stopping: asyncio.Event
    ) -> None:
        self._log = log
        self._clock = clock
        self._root = root
        self._data = data
        self._stopping = stopping
        self._engaged = Signal()

    def notice(self, transaction: Transaction) -> None:
        if any(each.event == KillSwitchSet(True) for each in transaction.applied):
            self._engaged.ring()

    def require_released(self) -> None:
        if self._log.state.project.kill_switch or self._data.kill_switch.exists():
            raise Refusal("kill_switch", "The kill switch is engaged.", RELEASE)

    async def run[T](self, reply: type[T], *arguments: str, limit: float) -> T:
        """What `acc ARGUMENT... --json` answers, or its refusal."""
        name = f"`acc {arguments[0]}`"
        look = "Look at how far it got, and try again."
        ends = {
            asyncio.ensure_future(waiting): Refusal(code, f"{name} was ended: {why}.", remedy)
            for waiting, code, why, remedy in (
                (self._engaged.next().wait(), "kill_switch", "the kill switch is engaged", RELEASE),
                (self._stopping.wait(), "stopping", "the engine is stopping", look),
                (self._clock.sleep(limit), "timeout", f"it took over {limit:.0f} s", look),
            )
        }
        theirs, lifeline = os.pipe()
        work = asyncio.ensure_future(in_thread(self._run, arguments, theirs))
        try:
            done, _ = await asyncio.wait([work, *ends], return_when=asyncio.FIRST_COMPLETED)
        finally:
            os.close(lifeline)
            for each in ends:
                each.cancel()
        output, errors = await work
        with suppress(msgspec.DecodeError):
            raise Refusal(**msgspec.json.decode(output, type=_Refused).error)
        # Not by its exit status: `acc doctor` fails when it finds something.
        with suppress(msgspec.DecodeError):
            return msgspec.json.decode(output, type=reply)
        failed = Refusal("failed", f"{name} failed: {errors[-1000:]}", "Try it in a terminal.")
        raise next((refusal for end, refusal in ends.items() if end in done), failed)

    def _run(self, arguments: tuple[str, ...], lifeline: int) -> tuple[bytes, str]:
        # In a session of its own it has no terminal on which to ask for a password.
        with open(lifeline, "rb") as stdin:
            ran = subprocess.run(
                [sys.executable, "-P", "-m", "acc.server.errand", *arguments, "--json"],
                cwd=self._root,
                env=os.environ | {"ACC_DATA_DIR": str(self._data.path)},
                stdin=stdin,
                capture_output=True,
                start_new_session=True,
            )
        output, errors = ran.stdout, ran.stderr.decode(errors="replace").strip()
        return self._log.redactor.json(output), self._log.redactor.text(errors)
