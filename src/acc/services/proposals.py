"""Checks what agents propose, and performs it once the owner has agreed."""

import asyncio
import os
from collections.abc import Iterator
from functools import partial

from acc import settings_edits
from acc.core.proposals import Advance, OutboundMessage, Proposal, SettingsChange
from acc.core.state import State
from acc.errors import Refusal
from acc.kernel import Egress, Job, Log
from acc.services.settings_editor import SettingsEditor


class Proposals:
    def __init__(self, log: Log, editor: SettingsEditor, egress: Egress) -> None:
        self._log = log
        self._editor = editor
        self._egress = egress

    def owed(self, state: State) -> Iterator[Job]:
        for proposal in state.proposals.live():
            if proposal.status != "proposed" and not state.project.kill_switch:
                yield Job(
                    "proposal", proposal.id, proposal.issue, partial(self._perform, proposal.id)
                )

    async def settings_change(self, key: str, value: str) -> SettingsChange:
        return await asyncio.to_thread(settings_edits.plan, self._editor.text(), key, value)

    def outbound_message(self, channel: str, text: str) -> OutboundMessage:
        channels = self._log.state.config.outbound
        if channel not in channels:
            remedy = f"The channels are: {', '.join(channels)}." if channels else "There are none."
            raise Refusal("not_found", f"There is no channel {channel!r}.", remedy)
        return OutboundMessage(channel, channels[channel].url_env, text)

    async def _perform(self, id: str) -> None:
        proposal = self._log.state.proposals[id]
        try:
            if isinstance(proposal.action, SettingsChange):
                await self._editor.apply(proposal.action)
            else:
                await self._send(proposal, proposal.action)
        except Refusal as refusal:
            self._log.execute(Advance(id, "failed", str(refusal)))
        else:
            self._log.execute(Advance(id, "done"))

    async def _send(self, proposal: Proposal, message: OutboundMessage) -> None:
        """At most once: a webhook cannot tell us whether it has had a message before."""
        if proposal.status == "started":
            cause = "We were stopped while sending it, so it may or may not have gone out."
            raise Refusal("unknown", cause, "Look in the channel. It is not sent again.")
        channel = self._log.state.config.outbound.get(message.channel)
        if channel is None or channel.url_env != message.url_env:
            raise Refusal("changed", f"The channel {message.channel} has changed since.")
        if not (url := os.environ.get(channel.url_env)):
            raise Refusal("no_key", f"{channel.url_env} is not set.", "Set it before `acc up`.")
        self._log.execute(Advance(proposal.id, "started"))
        await self._egress.post(url, {channel.field: message.text})
