"""A conversation with `codex app-server`, in both directions.

It opens in this order: the login is checked, the model chosen, the thread opened, the prompt sent.
"""

import posixpath
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from acc.core import transcript
from acc.core.runs import Answer, Say
from acc.core.transcript import CommandRan, Entry, Message, Output, PermissionAsked, Usage
from acc.harnesses import patches
from acc.harnesses.codex import quota, wire
from acc.harnesses.metering import beyond
from acc.harnesses.protocol import Brief, Request, Send, Step, called
from acc.redaction import CUT, MARK

PROVIDER = "acc"
OPENING = "say-opening"
REFUSAL = "refusal-"
REMINDER = "reminder-"
OUTPUT_KEPT = 1000
INVALID_REQUEST, UNKNOWN_METHOD = -32600, -32601
TOOLS = (
    "One Connect's tools, those named above among them, are in the namespace `mcp__acc`. If you"
    " do not see them, search your tools for their names. Do not ask for escalated permissions."
)
# A secret that is split between two of these would get past redaction.
UNWANTED = (
    "item/agentMessage/delta", "item/plan/delta", "item/reasoning/summaryTextDelta",
    "item/reasoning/textDelta", "item/commandExecution/outputDelta", "item/fileChange/outputDelta",
    "item/commandExecution/terminalInteraction", "item/fileChange/patchUpdated",
    "command/exec/outputDelta", "process/outputDelta", "thread/sample/textDelta",
    "turn/diff/updated",
)  # fmt: skip


class Conversation(Struct, frozen=True):
    settings: dict[str, Any] = {}
    """For the thread, until it is asked for."""
    waiting: tuple[Say, ...] = ()
    """Our messages, until there is a thread."""
    answering: bool = False
    """False in a console, which does not see what we send."""
    may_edit: bool = True
    thread: str = ""
    worktree: str = ""
    model: str = ""
    turn: str = ""
    unread: tuple[str, ...] = ()
    """Our messages that Codex has not taken up yet."""
    unanswered: bool = False
    """The model has done nothing since the last of them."""
    asking: tuple[str, ...] = ()
    commands: dict[str, str] = {}
    edits: dict[str, tuple[str, ...]] = {}
    used: Usage = Usage()
    last_message: str = ""
    finished: bool = False
    on_subscription: bool = False
    limits: quota.Quota = quota.Quota()


class CodexStream:
    state_type = Conversation

    def begin(self, brief: Brief) -> Step[Conversation]:
        # No `cwd`: with one, Codex would trust the repository and load its config.
        settings = {
            "approvalPolicy": "untrusted",
            "approvalsReviewer": "user",
            "developerInstructions": f"{brief.instructions_beyond('AGENTS.md')}\n\n{TOOLS}",
            "modelProvider": PROVIDER if brief.provider else "openai",
            "model": brief.agent.model or None,
            **({"threadId": brief.session, "excludeTurns": True} if brief.session else {}),
        }
        state = Conversation(
            settings=settings,
            waiting=(Say("opening", brief.prompt),),
            answering=True,
            may_edit=brief.may_edit,
            used=brief.used if brief.session else Usage(),
        )
        client = {"name": "acc", "title": "One Connect", "version": "1"}
        capabilities = {"optOutNotificationMethods": UNWANTED}
        hello = [
            _call("hello", "initialize", clientInfo=client, capabilities=capabilities),
            _send("ready", {"method": "initialized"}),
        ]
        # `account/read` would need the vendor's backend for this.
        step = (
            _open(state) if brief.provider else Step(state, send=[_call("login", "getAuthStatus")])
        )
        return Step(step.state, send=[*hello, *step.send])

    def request(self, state: Conversation, request: Request) -> Step[Conversation]:
        if state.finished:
            return Step(state)
        if isinstance(request, Answer):
            return _answer(state, request.request, request.allow, request.reason)
        if not isinstance(request, Say):
            return Step(state)  # each call to our tools stands alone, so there is nothing to mend
        if not state.thread:
            return Step(replace(state, waiting=(*state.waiting, request)))
        return _say(state, {f"say-{request.id}": request.text})

    def read(self, state: Conversation, raw: bytes) -> Step[Conversation]:
        try:
            line = wire.decode(raw)
        except msgspec.DecodeError, UnicodeDecodeError, RecursionError:
            text = raw.decode(errors="replace").rstrip()
            return Step(state, [Output(text)] if text else ())
        if line.id is None:
            return _notice(state, line.method, line.params)
        if line.method:
            return _asked(state, _json(line.id), line.method, line.params)
        return Step(state) if state.finished else _response(state, str(line.id), line)


def _open(state: Conversation) -> Step[Conversation]:
    settings = state.settings
    if (settings.get("model") or "").startswith("newest:"):
        return Step(state, send=[_call("models", "model/list", limit=1000)])
    id = "resume" if "threadId" in settings else "start"
    return Step(replace(state, settings={}), send=[_call(id, f"thread/{id}", **settings)])


def _response(state: Conversation, id: str, line: wire.Line) -> Step[Conversation]:
    result = line.result
    if line.error and isinstance(line.id, str):  # all of our calls have names
        lost = id == "resume" and line.error.code == INVALID_REQUEST
        return _finish(state, line.error.message, "conversation_lost" if lost else "agent_error")
    if id.startswith(REFUSAL):
        return Step(state, send=[_decide(id.removeprefix(REFUSAL), "decline")])
    if id == "login":
        if result.auth_method is None:
            return _finish(state, "Codex is not logged in.", "not_logged_in")
        if result.auth_method != "chatgpt":
            return _finish(
                state, f"Its login is of the kind {result.auth_method}.", "billing_mismatch"
            )
        return _open(replace(state, on_subscription=True))
    if id == "models" and state.settings:
        family = (state.settings.get("model") or "").removeprefix("newest:")
        if model := wire.newest(family, result.data):
            return _open(replace(state, settings=state.settings | {"model": model}))
        known = ", ".join(each.model for each in result.data)
        return _finish(
            state, f"Codex lists no model of the family {family}: {known}.", "model_not_found"
        )
    if result.thread and not state.thread:
        texts = {f"say-{say.id}": say.text for say in state.waiting}
        thread, model = result.thread.id, result.model
        state = replace(state, thread=thread, worktree=result.cwd, model=model, waiting=())
        return _say(state, texts)._replace(entries=[transcript.SessionOpened(thread, model)])
    return Step(state)


def _say(state: Conversation, texts: dict[str, str]) -> Step[Conversation]:
    """`turn/start` joins the running turn or else starts one, so it cannot miss as steering can."""
    sends = [
        _call(
            id,
            "turn/start",
            threadId=state.thread,
            clientUserMessageId=id,
            input=[{"type": "text", "text": text}],
        )
        for id, text in texts.items()
    ]
    return Step(replace(state, unread=(*state.unread, *texts)), send=sends)


def _asked(
    state: Conversation, request: str, method: str, params: wire.Params
) -> Step[Conversation]:
    action: transcript.Action
    leaves = bool(params.additional_permissions or params.grant_root)
    if method == "item/fileChange/requestApproval":
        if not state.may_edit:
            return _answer(state, request, False, "This assignment is not one to edit files in.")
        paths = state.edits.get(params.item_id, ())
        action, tool, subject = "edit" if paths else "other", "apply_patch", "\n".join(paths)
        # Codex opens its sandbox for the paths of a patch that we accept.
        leaves = leaves or not all(_is_inside(path, state.worktree) for path in paths)
    elif method != "item/commandExecution/requestApproval":
        error = {"code": UNKNOWN_METHOD, "message": "Nobody is here to answer that."}
        return Step(state, send=[_reply(request, error=error)])
    elif params.network_approval_context:
        action, tool, subject = "network", "network", params.network_approval_context.host
    else:
        action = "command" if params.kind == "command" and params.command else "other"
        tool, subject = "shell", wire.script(params.command or "", params.cwd, state.worktree)
    asked = PermissionAsked(
        request, action, tool, subject, leaves, MARK in subject or CUT in subject
    )
    asking = (*state.asking, request) if state.answering else ()
    return Step(replace(state, asking=asking), [asked])


def _is_inside(path: str, worktree: str) -> bool:
    return PurePosixPath(posixpath.normpath(path)).is_relative_to(worktree)


def _answer(state: Conversation, request: str, allow: bool, reason: str) -> Step[Conversation]:
    state = replace(state, asking=_without(state.asking, request))
    if allow or not reason:
        return Step(state, send=[_decide(request, "accept" if allow else "decline")])
    # A decision has no room for a reason. So that goes first, and we decline once Codex has it.
    return _say(state, {REFUSAL + request: f"That request was denied: {reason}"})


def _notice(state: Conversation, method: str, params: wire.Params) -> Step[Conversation]:
    ours = params.thread_id == state.thread
    match method:
        case "item/started":
            return _started(state, params.item)
        case "item/completed":
            return _completed(state, params.item)
        case "turn/started" if ours:
            return Step(replace(state, turn=params.turn.id))
        case "turn/completed" if ours and not state.finished:
            return _turn_ended(state, params.turn)
        case "thread/tokenUsage/updated" if ours:
            total = params.token_usage.total.usage
            more = beyond(total, state.used)
            # A resumed thread begins by repeating its old total.
            new = params.turn_id == state.turn and more != Usage()
            return Step(replace(state, used=total), [more] if new else ())
        case "account/rateLimits/updated":
            return _limits(state, params.rate_limits)
        case "model/rerouted" if params.to_model != state.model:
            served = transcript.ModelServed(params.to_model)
            return Step(replace(state, model=served.model), [served])
        case "serverRequest/resolved" if (request := _json(params.request_id)) in state.asking:
            state = replace(state, asking=_without(state.asking, request))
            return Step(state, [transcript.PermissionWithdrawn(request)])
        case "error" if isinstance(params.error, wire.Error):
            return Step(state, [Output(params.error.message)])
        case "warning" | "configWarning":
            return Step(state, [Output(params.message or params.summary or "")])
    return Step(state)


def _limits(state: Conversation, update: object) -> Step[Conversation]:
    limits, reports = quota.updated(state.limits, update, state.model)
    state = replace(state, limits=limits)
    if state.on_subscription and limits.is_billed and not state.finished:
        end = _finish(state, "The plan is used up, and it would spend credits.", "usage_limit")
        return Step(end.state, [*reports, *end.entries], abort=True)
    return Step(state, reports)


def _started(state: Conversation, item: wire.Item) -> Step[Conversation]:
    if state.unanswered and item.type != "userMessage":
        state = replace(state, unanswered=False)
    call: tuple[str, str, transcript.Action]
    match item.type:
        case "commandExecution":
            call = "shell", wire.script(item.command, item.cwd, state.worktree), "command"
            state = replace(state, commands=state.commands | {item.id: call[1]})
        case "fileChange":
            call = "apply_patch", "\n".join(item.paths), "edit"
            state = replace(state, edits=state.edits | {item.id: item.paths})
        case "mcpToolCall":
            call = f"mcp__{item.server}__{item.tool}", _json(item.arguments), "other"
        case _:
            return Step(state)
    tool, subject, action = call
    return Step(state, [called(tool, subject, action, item.arguments)])


def _completed(state: Conversation, item: wire.Item) -> Step[Conversation]:
    entries: list[Entry] = []
    match item.type:
        case "agentMessage":
            state = replace(state, last_message=item.text, unanswered=False)
            entries = [Message(item.text)]
        case "userMessage":
            id = item.client_id or ""
            owed = id in state.unread and not id.startswith(REMINDER)
            state = replace(state, unread=_without(state.unread, id), unanswered=owed)
            parts = (str(part.get("text", "")) for part in item.content if isinstance(part, dict))
            entries = [Message("\n".join(parts), "user")]
        case "commandExecution" if not state.finished:
            command = wire.script(item.command, item.cwd, state.worktree)
            state = replace(state, commands=_less(state.commands, item.id))
            ran = CommandRan(command, item.exit_code, (item.aggregated_output or "")[-OUTPUT_KEPT:])
            entries = [
                transcript.ToolDenied("shell", command) if item.status == "declined" else ran
            ]
        case "fileChange":
            state = replace(state, edits=_less(state.edits, item.id))
            if item.status == "completed":
                entries = [entry for change in item.changes for entry in _changed(state, change)]
            elif item.status == "declined":
                entries = [transcript.ToolDenied("apply_patch", "\n".join(item.paths))]
            else:
                entries = [Output(f"apply_patch failed: {', '.join(item.paths)}")]
        case "mcpToolCall" if item.status == "failed":
            why = f": {item.error.message[:OUTPUT_KEPT]}" if item.error else "."
            entries = [Output(f"{item.tool} failed{why}")]
    return Step(state, entries)


def _changed(state: Conversation, change: wire.Change) -> Iterator[Entry]:
    paths = [path for path in (change.path, change.kind.move_path) if path]
    yield from map(transcript.FileEdited, paths)
    if state.answering or not paths:
        return
    match change.kind.type:
        case "add":
            yield from patches.between(paths[-1], "", change.diff)
        case "delete":
            yield from patches.between(paths[-1], change.diff, "")
        case _:
            yield from patches.of_diff(paths[-1], change.diff)


def _turn_ended(state: Conversation, turn: wire.Turn) -> Step[Conversation]:
    if turn.error:
        if (failure := turn.error.failure) == "usage_limit":
            failure = state.limits.refusal(state.on_subscription)
        return _finish(state, turn.error.message, failure)
    if turn.status != "completed":
        return _finish(state, f"The turn ended as {turn.status}.", "agent_error")
    # A Codex that did not even echo the opening message will not tell us, so we do not wait for it.
    if state.unread and OPENING not in state.unread:
        return Step(state)
    if state.unanswered:  # it joined the turn too late for the model to see it
        return _say(state, {REMINDER + turn.id: "Act on the message above."})
    return _finish(state, state.last_message)


def _finish(state: Conversation, message: str, failure: str | None = None) -> Step[Conversation]:
    running = [CommandRan(command, None) for command in state.commands.values()]
    state = replace(state, finished=True, commands={})
    resets_at = state.limits.resets_at if failure == "usage_limit" else None
    return Step(state, [*running, transcript.Finished(message, failure, resets_at)])


def _without(ids: tuple[str, ...], id: str) -> tuple[str, ...]:
    return tuple(each for each in ids if each != id)


def _less(items: dict[str, Any], id: str) -> dict[str, Any]:
    return {each: item for each, item in items.items() if each != id}


def _decide(request: str, decision: str) -> Send:
    return _reply(request, result={"decision": decision})


def _reply(request: str, **fields: object) -> Send:
    """`request` is Codex's id as JSON, since that may be a number or a string."""
    return _send(f"answer-{request}", {"id": msgspec.Raw(request), **fields})


def _call(id: str, method: str, /, **params: object) -> Send:
    return _send(id, {"id": id, "method": method, "params": params})


def _send(id: str, line: object) -> Send:
    return Send(id, _json(line))


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
