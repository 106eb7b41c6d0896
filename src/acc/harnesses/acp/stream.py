"""The Agent Client Protocol's JSON-RPC, in both directions."""

from collections.abc import Mapping

import msgspec
from msgspec.json import Decoder
from msgspec.structs import replace

from acc.core.runs import Answer, Say
from acc.core.transcript import Finished, Output
from acc.harnesses.acp import session, updates
from acc.harnesses.acp.state import Conversation
from acc.harnesses.acp.wire import Envelope, Id, Notice, Permission, items, refuse, reply, text
from acc.harnesses.protocol import Brief, Request, Step

ODD = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
# With a login that no longer works, Gemini CLI leaves the protocol and waits for a person.
SIGN_IN = "Please visit the following URL to authorize"

_envelope = Decoder(Envelope).decode
_notice = Decoder(Notice).decode
_permission = Decoder(Permission).decode


class AcpStream:
    state_type = Conversation
    standing_replies: Mapping[str, object] = {}
    """To a vendor's own requests, by method."""

    def begin(self, brief: Brief) -> Step[Conversation]:
        state = Conversation(
            folder=str(brief.folder),
            worktree=str(brief.worktree),
            model=brief.agent.model,
            session=brief.session or "",
            used=brief.used,
        )
        return Step(state, send=[session.INITIALIZE])

    def request(self, state: Conversation, request: Request) -> Step[Conversation]:
        if isinstance(request, Say):
            # A second prompt would cancel the turn, so this one waits for its end.
            return Step(replace(state, unsent=(*state.unsent, request)))
        if isinstance(request, Answer):
            return updates.answer(state, request)
        return Step(state)

    def read(self, state: Conversation, raw: bytes) -> Step[Conversation]:
        try:
            return self._read(state, _envelope(raw))
        except ODD:
            words = raw.decode(errors="replace").rstrip()
            if SIGN_IN in words and not state.open:
                return Step(state, [Finished("It asks to sign in.", "not_logged_in")], abort=True)
            return Step(state, [Output(words)] if words else ())

    def prompt_in(self, sent: str) -> str | None:
        blocks = items(msgspec.json.decode(sent), "params", "prompt")
        return "\n".join(text(block, "text") for block in blocks) if blocks else None

    def prompts_due(self, state: Conversation) -> int:
        return state.turns + 1 if state.open else 0

    def _read(self, state: Conversation, line: Envelope) -> Step[Conversation]:
        if line.id is None:
            if line.method == "session/update" and state.open:
                return updates.updated(state, _notice(line.params).update)
            return Step(state)
        if line.method:
            return self._requested(replace(state, requests=state.requests + 1), line.id, line)
        if line.error:
            return session.refused(state, str(line.id), line.error)
        return session.answered(state, str(line.id), msgspec.json.decode(line.result))

    def _requested(self, state: Conversation, id: Id, line: Envelope) -> Step[Conversation]:
        number = str(state.requests)
        if line.method in self.standing_replies:
            return Step(state, send=[reply(number, id, self.standing_replies[line.method])])
        if line.method != "session/request_permission":
            return Step(state, send=[refuse(number, id)])
        try:
            request = _permission(line.params)
        except ODD as error:
            return Step(state, [Output(f"An unreadable request: {error}")], [refuse(number, id)])
        return updates.asks(state, number, id, request)
