"""Our side of an ACP conversation: each answer from the agent leads to our next call."""

from typing import Any

from msgspec.structs import astuple, replace

from acc.core.transcript import (
    Entry,
    Finished,
    ModelServed,
    PermissionWithdrawn,
    SessionOpened,
    Usage,
)
from acc.harnesses.acp import failures, models, updates
from acc.harnesses.acp.state import Conversation
from acc.harnesses.acp.tool_calls import Dialect
from acc.harnesses.acp.wire import Error, amount, call, dig, items, text
from acc.harnesses.protocol import Send, Step

VERSION = 1
INITIALIZE = call("initialize", "initialize", protocolVersion=VERSION, clientCapabilities={})
CURSOR_LOGIN = "cursor_login"
DIALECTS: dict[str, Dialect] = {"gemini-cli": "gemini", "OpenCode": "opencode"}


def answered(state: Conversation, id: str, result: Any) -> Step[Conversation]:
    match id.partition("/")[0]:
        case "initialize":
            return _initialized(state, result)
        case "authenticate":
            return Step(state, send=[_open(state)])
        case "new" | "load":
            return _opened(state, result)
        case "model":
            return Step(state, send=[_first_prompt(state)])
        case "prompt":
            return _turn_ended(state, result)
    return Step(state)


def refused(state: Conversation, id: str, error: Error) -> Step[Conversation]:
    failure = failures.name(error)
    if id == "authenticate":
        failure = "not_logged_in"
    elif id in ("load", "model") and failure != "not_logged_in":
        failure = "conversation_lost" if id == "load" else "model_not_found"
    state, entries = updates.show(state)
    message = f"{error.message} {text(error.data, 'details')}".strip()
    return Step(state, [*entries, Finished(message, failure)])


def _initialized(state: Conversation, result: Any) -> Step[Conversation]:
    can = dig(result, "agentCapabilities")
    cursor = any(text(method, "id") == CURSOR_LOGIN for method in items(result, "authMethods"))
    state = replace(
        state,
        dialect="cursor" if cursor else DIALECTS.get(text(result, "agentInfo", "name"), ""),
        takes_http=dig(can, "mcpCapabilities", "http") is True,
    )
    if dig(result, "protocolVersion") != VERSION:
        return Step(state, [Finished(f"It does not speak ACP version {VERSION}.", "agent_error")])
    if state.session and not dig(can, "loadSession"):
        return Step(state, [Finished("It cannot load a session.", "conversation_lost")])
    log_in = call("authenticate", "authenticate", methodId=CURSOR_LOGIN)
    return Step(state, send=[log_in if cursor else _open(state)])


def _open(state: Conversation) -> Send:
    where = {"cwd": state.worktree, "mcpServers": state.opening().servers * state.takes_http}
    if state.session:
        return call("load", "session/load", sessionId=state.session, **where)
    return call("new", "session/new", **where)


def _opened(state: Conversation, result: Any) -> Step[Conversation]:
    menu = models.menu(result)
    model = models.choose(state.model, menu.models) if state.model else menu.current
    if model is None:
        listed = ", ".join(menu.models) or "none"
        return Step(state, [Finished(f"No {state.model} among: {listed}.", "model_not_found")])
    session = text(result, "sessionId") or state.session
    state = replace(state, session=session, open=True)
    if model == menu.current:
        send = _first_prompt(state)
    elif menu.option:
        method = "session/set_config_option"
        send = call("model", method, sessionId=session, configId=menu.option, value=model)
    else:
        send = call("model", "session/set_model", sessionId=session, modelId=model)
    # "auto" is no model, and whichever is served is the right one.
    opened = SessionOpened(session, "" if model == "auto" else model)
    return Step(state, [opened] if state.folder else [], [send])


def _first_prompt(state: Conversation) -> Send:
    prompt = state.opening().prompt
    if not state.takes_http:
        prompt += "\n\nThe acc tools are not available in this run. Report in your final message."
    return _prompt(state, "prompt", prompt)


def _prompt(state: Conversation, id: str, words: str) -> Send:
    if words.lstrip().startswith(("/", "$", "!")):
        words = f"Message:\n{words}"  # or the agent would take it for one of its own commands
    blocks = [{"type": "text", "text": words}]
    return call(id, "session/prompt", sessionId=state.session, prompt=blocks)


def _turn_ended(state: Conversation, result: Any) -> Step[Conversation]:
    state, entries = updates.show(replace(state, turns=state.turns + 1))
    entries += [PermissionWithdrawn(number) for number, each in state.asked.items() if each.put]
    endings = tuple(filter(None, (*state.endings, "".join(state.shown).strip())))
    state, counted = _count(replace(state, asked={}, calls={}, shown=(), endings=endings), result)
    entries += counted
    reason = text(result, "stopReason")
    if state.unsent:
        # One a turn, under its own id: a replay may find more in the queue than we did.
        say, *rest = state.unsent
        send = _prompt(state, f"prompt/{say.id}", say.text)
        return Step(replace(state, unsent=tuple(rest)), entries, [send])
    if reason == "end_turn":
        finished = Finished("\n\n".join(endings))
    else:
        finished = Finished("\n\n".join((*endings, f"It stopped: {reason}.")), "agent_error")
    return Step(replace(state, endings=()), [*entries, finished])


def _count(state: Conversation, result: Any) -> tuple[Conversation, list[Entry]]:
    entries: list[Entry] = []
    for each in items(result, "_meta", "quota", "model_usage"):
        if (model := text(each, "model")) not in ("", state.served):
            state = replace(state, served=model)
            entries.append(ModelServed(model))

    def tokens(*names: str) -> int:
        return int(sum(amount(result, "usage", f"{name}Tokens") for name in names))

    cached = tokens("cachedRead")
    fresh = tokens("input", "cachedWrite") - (cached if state.dialect == "gemini" else 0)
    counts = [max(fresh, 0), tokens("output", "thought"), cached]
    more = [now - before for now, before in zip(counts, astuple(state.used), strict=False)]
    # ACP means the session's totals. These two count each turn, as must one whose figures fall.
    if state.dialect in ("gemini", "opencode") or min(more) < 0:
        more = counts
    if any(more):
        entries.append(usage := Usage(*more))
        state = replace(state, used=state.used + usage)
    return state, entries
