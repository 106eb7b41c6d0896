"""The agent's side of an ACP conversation: what it says, does and asks leave for."""

from msgspec.structs import replace

from acc.core.runs import Answer, Say
from acc.core.transcript import (
    Entry,
    Message,
    Output,
    PermissionAsked,
    PermissionWithdrawn,
    ToolDenied,
    Usage,
)
from acc.harnesses.acp import edits, tool_calls
from acc.harnesses.acp.state import Asked, Conversation
from acc.harnesses.acp.tool_calls import Call
from acc.harnesses.acp.wire import Id, Permission, Update, amount, dig, reply, text
from acc.harnesses.protocol import Send, Step
from acc.redaction import CUT, MARK

SCREENFUL = 2000


def updated(state: Conversation, update: Update) -> Step[Conversation]:
    match update.session_update:
        case "agent_message_chunk":
            return _said(state, update)
        case "tool_call" | "tool_call_update" if update.status in ("completed", "failed"):
            return _ended(state, update)
        case "tool_call" | "tool_call_update":
            return _called(state, update)
        case "usage_update" if text(update.cost, "currency") == "USD":
            total = float(amount(update.cost, "amount"))
            if (more := round(total - state.used.cost_usd, 9)) > 0:
                used = replace(state.used, cost_usd=total)
                return Step(replace(state, used=used), [Usage(cost_usd=more)])
    return Step(state)


def asks(state: Conversation, number: str, id: Id, request: Permission) -> Step[Conversation]:
    options = {option.kind: option.option_id for option in request.options}
    asked = Asked(id, request.tool_call.tool_call_id, options)
    return _called(replace(state, asked=state.asked | {number: asked}), request.tool_call)


def answer(state: Conversation, given: Answer) -> Step[Conversation]:
    number = given.request
    if not (asked := state.asked.get(number)):
        return Step(state)
    state = replace(state, asked={n: each for n, each in state.asked.items() if n != number})
    send = [_choose(number, asked, "allow_once" if given.allow else "reject_once")]
    if given.allow and "allow_once" in asked.options:
        return Step(state, send=send)
    call = state.calls.get(asked.call, Call())
    _, subject = tool_calls.describe(call, state.dialect, state.worktree)
    # An answer has no room for a reason, and some agents end their turn at a denial.
    reason = given.reason or "It could not be allowed just once."
    why = Say(given.id, f"This was denied:\n{subject}\n\nThe reason: {reason}\n\nCarry on.")
    calls = state.calls | {asked.call: replace(call, denied=True)}
    state = replace(state, calls=calls, unsent=(*state.unsent, why))
    return Step(state, [ToolDenied(call.tool, subject)], send)


def show(state: Conversation, end: int | None = None) -> tuple[Conversation, list[Entry]]:
    """The chunks that have gathered, as one message."""
    if not (words := state.unshown[:end]):
        return state, []
    state = replace(state, shown=(*state.shown, words), unshown=state.unshown[len(words) :])
    return state, [Message(words.strip("\n"))] if words.strip() else []


def _said(state: Conversation, update: Update) -> Step[Conversation]:
    words = text(update.content, "text")
    entries: list[Entry] = []
    # Gemini CLI starts again when its stream broke.
    if update.message_id != state.message_id or dig(update.meta, "reset"):
        state, entries = show(state)
        state = replace(state, shown=(), message_id=update.message_id)
    state = replace(state, unshown=state.unshown + words)
    if len(state.unshown) > SCREENFUL and "\n" in words:
        state, lines = show(state, state.unshown.rindex("\n") + 1)
        entries += lines
    return Step(state, entries)


def _called(state: Conversation, update: Update) -> Step[Conversation]:
    id, entries, send = update.tool_call_id, list[Entry](), []
    if id not in state.calls:
        state, entries = show(state)
        state = replace(state, shown=())
    call = state.calls.get(id, Call()).updated(update)
    if not state.folder:
        call = replace(call, texts=call.texts | edits.texts(update))
    action, subject = tool_calls.describe(call, state.dialect, state.worktree)
    asked = dict(state.asked)
    waiting = [number for number, each in asked.items() if each.call == id and not each.put]
    if tool_calls.is_whole(call, state.dialect):
        if not call.shown and (waiting or call.running):
            call = replace(call, shown=True)
            entries.append(tool_calls.announce(call, state.dialect, state.worktree))
        for number in waiting:
            if tool_calls.is_ours(call, state.dialect):
                send.append(_choose(number, asked.pop(number), "allow_once"))
                continue
            asked[number] = replace(asked[number], put=True)
            altered = MARK in subject or CUT in subject
            entries.append(PermissionAsked(number, action, call.tool, subject, altered=altered))
    return Step(replace(state, calls=state.calls | {id: call}, asked=asked), entries, send)


def _ended(state: Conversation, update: Update) -> Step[Conversation]:
    id = update.tool_call_id
    calls = dict(state.calls)
    call = calls.pop(id, Call())
    # The last update's title and text tell of the result, not of what was asked.
    call = call.updated(replace(update, title=None) if call.title else update)
    left = {number: each for number, each in state.asked.items() if each.call != id}
    unanswered = {number: each for number, each in state.asked.items() if each.call == id}
    entries: list[Entry] = []
    if not call.shown:
        entries.append(tool_calls.announce(call, state.dialect, state.worktree))
    if state.folder:  # a console never sees our answers
        entries += [PermissionWithdrawn(number) for number, each in unanswered.items() if each.put]
    if call.denied and update.status == "completed":
        entries.append(Output(f"It reports {call.title} as completed, though that was denied."))
    elif call.denied or (unanswered and update.status == "failed"):
        entries.append(tool_calls.failure(call, update))
    else:
        entries += tool_calls.outcome(call, update, state.dialect, state.worktree)
    if not state.folder:
        last = edits.texts(update)
        # OpenCode asks with the whole file, and ends with only the passage.
        known = last | call.texts if state.dialect == "opencode" else call.texts | last
        entries = list(edits.with_patches(entries, known, state.worktree))
    send = [_choose(number, each, "") for number, each in unanswered.items()]
    return Step(replace(state, calls=calls, asked=left), entries, send)


def _choose(number: str, asked: Asked, kind: str) -> Send:
    selected = {"outcome": "selected", "optionId": asked.options.get(kind)}
    outcome = selected if kind and kind in asked.options else {"outcome": "cancelled"}
    return reply(number, asked.id, {"outcome": outcome})
