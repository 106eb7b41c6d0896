"""Claude Code's stream-json protocol, in both directions."""

import re
import uuid
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from acc.core import transcript
from acc.core.runs import Answer, Say
from acc.core.transcript import Entry, Finished, Message, Output, PermissionAsked, Window
from acc.harnesses import metering
from acc.harnesses.claude import edits, quota, usage
from acc.harnesses.protocol import Brief, Request, Send, Step, called, http_failure
from acc.redaction import CUT, MARK

OPENING = "opening"
OUTPUT_KEPT = 1000
CHANGE_KEPT = 4000
ACTIONS: dict[str, tuple[transcript.Action, str]] = {
    "Bash": ("command", "command"),
    "Edit": ("edit", "file_path"),
    "Write": ("edit", "file_path"),
    "MultiEdit": ("edit", "file_path"),
    "NotebookEdit": ("edit", "notebook_path"),
    "Read": ("read", "file_path"),
    "SandboxNetworkAccess": ("network", "host"),
}
API_FAILURES = {
    "authentication_failed": "not_logged_in",
    "usage_limit_reached": "usage_limit",
    "rate_limit": "rate_limited",
    "model_not_found": "model_not_found",
    "billing_error": "out_of_credit",
    "invalid_request": "agent_error",
    "max_output_tokens": "agent_error",
}


class Conversation(Struct, frozen=True):
    nonce: str = ""
    """Empty in a console."""
    on_subscription: bool = False
    session: str = ""
    unread: tuple[str, ...] = ()
    """Our messages that the tool has not taken up yet."""
    calls: dict[str, tuple[str, str]] = {}
    """Each unanswered tool call's name and subject."""
    editing: dict[str, dict[str, Any]] = {}
    """The input of those that edit. Only a console keeps it, so it is never stored."""
    served: str = ""
    api_failure: str = ""
    finished: bool = False
    meter: usage.Meter = usage.Meter()
    windows: dict[str, Window] = {}
    resets_at: float | None = None


class Block(Struct, gc=False):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    input: dict[str, Any] | None = None
    tool_use_id: str = ""
    content: Any = None
    is_error: bool | None = None


class Body(Struct, gc=False):
    content: list[Block] | str = ""
    model: str = ""
    id: Any = None
    usage: Any = None


class Line(Struct, gc=False):
    """The fields that we read, of every type of line. Loose, since the format is not ours."""

    type: str = ""
    subtype: str = ""
    message: Body | str | None = None
    uuid: str = ""
    session_id: str = ""
    model: str = ""
    apiKeySource: str = "none"
    error: Any = None
    api_error: Any = None
    api_error_status: Any = None
    rate_limit_info: Any = None
    attempt: Any = None
    max_retries: Any = None
    tool_use_result: Any = None
    tool_result_meta: Any = None
    request_id: str = ""
    request: dict[str, Any] | None = None
    response: Any = None
    result: str | None = None
    errors: Any = None
    is_error: bool = False
    terminal_reason: Any = None
    startup_failure_reason: Any = None
    model_usage_since_last_result: Any = None
    modelUsage: Any = None


_decode_strictly = msgspec.json.Decoder(Line).decode


def _decode(raw: bytes) -> Line:
    """One odd field must not cost us a result or a request, or the run would hang."""
    try:
        return _decode_strictly(raw)
    except msgspec.DecodeError:
        if not raw.startswith(b"{"):
            raise
        line = Line()
        for name, value in msgspec.json.decode(metering.finite(raw), type=dict[str, Any]).items():
            with suppress(msgspec.ValidationError, AttributeError):
                setattr(line, name, getattr(msgspec.convert({name: value}, Line), name))
        return line


class ClaudeStream:
    state_type = Conversation

    def begin(self, brief: Brief) -> Step[Conversation]:
        state = Conversation(brief.nonce, brief.provider is None, meter=usage.Meter(brief.used))
        return self.request(state, Say(OPENING, brief.prompt))

    def request(self, state: Conversation, request: Request) -> Step[Conversation]:
        if isinstance(request, Say):
            id = _message_id(state, request.id)
            message = {"role": "user", "content": request.text}
            # Without `client_composed`, "/clear" would run, and "@~/file" would attach that file.
            line = {"type": "user", "uuid": id, "message": message, "client_composed": True}
            return Step(replace(state, unread=(*state.unread, id)), send=[_send(request.id, line)])
        if isinstance(request, Answer):
            # No `updatedInput`: ours is redacted, and the tool would run that instead.
            deny = {"behavior": "deny", "message": request.reason}
            response = {"behavior": "allow"} if request.allow else deny
            return Step(state, send=[_respond(request.request, "success", response=response)])
        reconnect = {"subtype": "mcp_reconnect", "serverName": "acc"}
        return Step(state, send=[] if state.finished else [_ask(request.id, reconnect)])

    def read(self, state: Conversation, raw: bytes) -> Step[Conversation]:
        try:
            line = _decode(raw)
        except msgspec.DecodeError, UnicodeDecodeError, RecursionError:
            return Step(
                state, [Output(raw.decode(errors="replace").rstrip())] if raw.strip() else ()
            )
        match line.type:
            case "assistant":
                return _assistant(state, line)
            case "user":
                return _user(state, line)
            case "system" if line.subtype == "init":
                return _init(state, line)
            case "system" if line.subtype == "api_retry":
                tries = f"try {line.attempt} of {line.max_retries}"
                return Step(state, [Output(f"The provider gives no usable answer ({tries}).")])
            case "control_request":
                return _control(state, line)
            case "control_response":
                return Step(replace(state, meter=usage.of_answer(state.meter, line.response)))
            case "control_cancel_request":
                return Step(state, [transcript.PermissionWithdrawn(line.request_id)])
            case "rate_limit_event":
                return _quota(state, line.rate_limit_info)
            case "result":
                return _result(state, line)
        return Step(state)


def _init(state: Conversation, line: Line) -> Step[Conversation]:
    if state.on_subscription and line.apiKeySource != "none" and not state.finished:
        finished = Finished(f"It took a key from {line.apiKeySource}.", "billing_mismatch")
        return Step(replace(state, finished=True), [finished], abort=True)
    if line.session_id == state.session:
        return Step(state)
    opened = transcript.SessionOpened(line.session_id, line.model)
    return Step(replace(state, session=line.session_id), [opened])


def _quota(state: Conversation, info: object) -> Step[Conversation]:
    windows, reports = metering.news(state.windows, quota.windows(info))
    state = replace(state, windows=windows, resets_at=quota.resets_at(info))
    if quota.is_billed(info) and not state.finished:
        finished = Finished("It went over to paid extra usage.", "usage_limit", state.resets_at)
        return Step(replace(state, finished=True), [*reports, finished], abort=True)
    return Step(state, reports)


def _assistant(state: Conversation, line: Line) -> Step[Conversation]:
    entries: list[Entry] = []
    if line.error:
        failure = API_FAILURES.get(str(line.api_error)) or API_FAILURES.get(str(line.error))
        state = replace(state, api_failure=failure or http_failure(line.api_error_status))
    # The tool's own messages have the model "<synthetic>".
    elif isinstance(line.message, Body) and line.message.model not in (
        state.served,
        "<synthetic>",
        "",
    ):
        state = replace(state, served=line.message.model)
        entries.append(transcript.ModelServed(state.served))
    if isinstance(line.message, Body) and line.message.usage:
        meter, used = usage.of_reply(state.meter, str(line.message.id), line.message.usage)
        state = replace(state, meter=meter)
        entries += used
    for block in _blocks(line):
        if block.type == "text":
            entries.append(Message(block.text))
        elif block.type == "tool_use":
            call = (block.name, _subject(block.name, block.input))
            state = replace(state, calls=state.calls | {block.id: call})
            action, _ = ACTIONS.get(block.name, ("other", ""))
            if action == "edit" and not state.nonce:
                state = replace(state, editing=state.editing | {block.id: block.input or {}})
            entries.append(called(*call, action, block.input))
    return Step(state, entries)


def _user(state: Conversation, line: Line) -> Step[Conversation]:
    entries: list[Entry] = []
    if line.uuid in state.unread:
        state = replace(state, unread=tuple(id for id in state.unread if id != line.uuid))
    for block in _blocks(line):
        if block.type == "text":
            entries.append(Message(block.text, "user"))
        elif call := state.calls.get(block.tool_use_id):
            calls = {id: each for id, each in state.calls.items() if id != block.tool_use_id}
            entries += _tool_result(*call, block, line, state.editing.get(block.tool_use_id))
            editing = {id: each for id, each in state.editing.items() if id in calls}
            state = replace(state, calls=calls, editing=editing)
    # A budget needs the cost before the result. On a subscription, asking could call the vendor.
    if state.meter.replies and not (state.calls or state.on_subscription or state.finished):
        return Step(state, entries, [_ask(f"usage-{state.meter.replies[-1]}", usage.ASK)])
    return Step(state, entries)


def _tool_result(
    tool: str, subject: str, block: Block, line: Line, edit: dict[str, Any] | None
) -> list[Entry]:
    notes = line.tool_result_meta if isinstance(line.tool_result_meta, list) else []
    if any(isinstance(note, dict) and note.get("non_execution_kind") for note in notes):
        return [transcript.ToolDenied(tool, subject)]
    text = re.sub(r"</?(?:tool_use_error|persisted-output)>", "", _text(block.content))
    action, _ = ACTIONS.get(tool, ("other", ""))
    if action == "command":
        code = _exit_code(text, bool(block.is_error), line.tool_use_result)
        return [transcript.CommandRan(subject, code, text[-OUTPUT_KEPT:])]
    if block.is_error:
        return [Output(f"    failed: {text[:OUTPUT_KEPT]}")]
    patch = edits.patch(subject, edit, line.tool_use_result) if edit else []
    return [transcript.FileEdited(subject), *patch] if action == "edit" else []


def _exit_code(text: str, is_error: bool, details: object) -> int | None:
    if is_error:
        code = text[:20].partition("\n")[0].removeprefix("Exit code ")
        return int(code) if text.startswith("Exit code ") and code.isdecimal() else None
    # The tool reports these as no error, though the command did not exit 0.
    unclear = ("returnCodeInterpretation", "backgroundTaskId", "interrupted")
    return None if isinstance(details, dict) and any(map(details.get, unclear)) else 0


def _control(state: Conversation, line: Line) -> Step[Conversation]:
    request = line.request or {}
    if request.get("subtype") != "can_use_tool":
        return Step(state, send=[_respond(line.request_id, "error", error="Not supported.")])
    tool, arguments = str(request.get("tool_name")), request.get("input")
    subject = _subject(tool, arguments)
    action, field = ACTIONS.get(tool, ("other", ""))
    asked = PermissionAsked(
        request=line.request_id,
        action=action
        if isinstance(arguments, dict) and arguments.get(field) == subject
        else "other",
        tool=tool,
        subject=subject,
        detail=_change(arguments) if action == "edit" else "",
        leaves_sandbox=isinstance(arguments, dict)
        and bool(arguments.get("dangerouslyDisableSandbox")),
        altered=MARK in subject or CUT in subject,
    )
    return Step(state, [asked])


def _change(arguments: object) -> str:
    given = arguments if isinstance(arguments, dict) else {}
    sides = (("-", given.get("old_string")), ("+", given.get("new_string") or given.get("content")))
    text = "\n".join(f"{sign} {line}" for sign, side in sides for line in _text(side).splitlines())
    return text if len(text) <= CHANGE_KEPT else f"{text[:CHANGE_KEPT]} {CUT}]"


def _result(state: Conversation, line: Line) -> Step[Conversation]:
    meter, used = usage.of_result(state.meter, line.model_usage_since_last_result, line.modelUsage)
    state = replace(state, meter=meter)
    # A message that came during the last reply starts another turn. A tool that did not even echo
    # the opening one will not tell us, so we do not wait for it.
    more_to_come = state.unread and _message_id(state, OPENING) not in state.unread
    if state.finished or (more_to_come and not line.is_error):
        return Step(state, used)
    errors = line.errors if isinstance(line.errors, list) else []
    message = line.result or "\n".join(map(str, errors))
    failure = _failure(state, line)
    finished = Finished(message, failure, state.resets_at if failure == "usage_limit" else None)
    return Step(replace(state, finished=True), [*used, finished])


def _failure(state: Conversation, line: Line) -> str | None:
    if not line.is_error:
        return None
    if line.startup_failure_reason == "resume_target_not_found":
        return "conversation_lost"
    if line.terminal_reason == "api_error":
        return state.api_failure or http_failure(line.api_error_status)
    return "agent_error"


def _blocks(line: Line) -> list[Block]:
    content = line.message.content if isinstance(line.message, Body) else []
    return [Block("text", content)] if isinstance(content, str) else content


def _text(content: object) -> str:
    if isinstance(content, list):
        return "\n".join(str(part.get("text", "")) for part in content if isinstance(part, dict))
    return content if isinstance(content, str) else ""


def _subject(tool: str, arguments: object) -> str:
    _, field = ACTIONS.get(tool, ("other", ""))
    value = arguments.get(field) if isinstance(arguments, dict) else None
    return value if isinstance(value, str) else msgspec.json.encode(arguments).decode()


def _message_id(state: Conversation, id: str) -> str:
    # The tool drops a message whose id it has seen, in an earlier run of the conversation too.
    return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{state.nonce}/{id}"))


def _ask(id: str, request: object) -> Send:
    return _send(id, {"type": "control_request", "request_id": id, "request": request})


def _respond(request: str, subtype: str, **fields: object) -> Send:
    response = {"subtype": subtype, "request_id": request, **fields}
    return _send(f"answer-{request}", {"type": "control_response", "response": response})


def _send(id: str, line: object) -> Send:
    return Send(id, msgspec.json.encode(line).decode())
