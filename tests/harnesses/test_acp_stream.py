"""ACP conversations, recorded and made up, read as typed entries."""

import json
from pathlib import Path

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from acc.core.runs import Answer, Say
from acc.core.transcript import (
    CommandRan,
    FileEdited,
    Finished,
    Message,
    ModelServed,
    PermissionAsked,
    PermissionWithdrawn,
    SessionOpened,
    ToolDenied,
    Usage,
)
from acc.harnesses.acp.models import choose
from acc.harnesses.acp.state import OPENING_FILE, Conversation
from acc.harnesses.acp.stream import AcpStream

TRANSCRIPTS = Path(__file__).parents[1] / "vendor/transcripts"
OPTIONS = [{"optionId": kind[::-1], "kind": kind} for kind in ("allow_once", "reject_once")]
stream = AcpStream()


class Talk:
    def __init__(self, **state):
        self.state, self.entries, self.sent = Conversation(**state), [], []

    def take(self, function, given):
        step = function(self.state, given)
        assert function(self.state, given) == step, "a replay must do the same"
        # As after a restart, at every line.
        self.state = msgspec.json.decode(msgspec.json.encode(step.state), type=Conversation)
        assert self.state == step.state
        self.entries += step.entries
        self.sent += [json.loads(send.line) for send in step.send]
        return self

    def hears(self, **line):
        return self.take(stream.read, json.dumps(line).encode())

    def told(self, request):
        return self.take(stream.request, request)

    def opens(self, agent="", **session):
        can = {"loadSession": True, "mcpCapabilities": {"http": True}}
        hello = {"protocolVersion": 1, "agentInfo": {"name": agent}, "agentCapabilities": can}
        self.hears(id="initialize", result=hello)
        return self.hears(id="new", result={"sessionId": "S", **session})

    def update(self, what, **fields):
        return self.hears(
            method="session/update", params={"update": {"sessionUpdate": what, **fields}}
        )

    def says(self, *chunks):
        for text in chunks:
            self.update("agent_message_chunk", content={"type": "text", "text": text})
        return self

    def asks(self, options=OPTIONS, **call):
        params = {"toolCall": {"toolCallId": "c", **call}, "options": options}
        return self.hears(id=7, method="session/request_permission", params=params)

    def ends(self, **result):
        return self.hears(id="prompt", result={"stopReason": "end_turn", **result})

    def found(self, kind):
        return [entry for entry in self.entries if isinstance(entry, kind)]


@pytest.fixture
def talk(tmp_path):
    (tmp_path / OPENING_FILE).write_text('{"prompt": "Do it", "servers": [{"name": "acc"}]}')
    return lambda **state: Talk(folder=str(tmp_path), worktree="/repo", **state)


def recorded(name):
    """The agent's lines of the first turn, with the ids that we would have used."""
    for line in (TRANSCRIPTS / f"acp_{name}.jsonl").read_text().splitlines():
        if (record := json.loads(line))["dir"] == "incoming":
            message = record["msg"]
            if "method" not in message:
                message["id"] = ("initialize", "new", "prompt")[message["id"]]
            yield message
            if message.get("id") == "prompt":
                return


@pytest.mark.parametrize(("name", "codes"), [("gemini", [None, None]), ("opencode", [0, 3])])
def test_a_console_reads_a_recorded_job_from_the_start(name, codes):
    console = Talk()
    for message in recorded(name):
        console.hears(**message)

    ran = console.found(CommandRan)
    assert [each.exit_code for each in ran] == codes
    assert (ran[1].command, ran[1].output.strip()) == ("sh -c 'echo out; exit 3'", "out")
    assert console.found(FileEdited) == [FileEdited("/repo/a.txt")]
    assert console.found(Message) == [Message("All done.")]
    assert console.found(Finished) == [Finished("All done.")]
    assert console.found(PermissionWithdrawn) == []


def note(text):
    return [{"type": "content", "content": {"type": "text", "text": text}}]


def shell(**given):
    return {"kind": "execute", "title": "Tidy up", "rawInput": given}


def places(kind, *paths):
    return {"kind": kind, "locations": [{"path": path} for path in paths]}


@pytest.mark.parametrize(
    ("agent", "call", "action", "subject"),
    [
        ("", shell(command="ls", cwd="/repo/"), "command", "ls"),
        ("", shell(command=["rm", "a b"], cwd="/x y"), "command", "cd '/x y'\nrm 'a b'"),
        ("", shell(), "other", "Tidy up"),
        ("", shell(command="ls", env={"PATH": "."}), "other", None),
        ("", shell(command="ls", cwd="a", workdir="b"), "other", None),
        ("", places("edit", "a", "b"), "edit", "a\nb"),
        ("", places("edit", "a\nb"), "other", None),
        ("", places("edit"), "other", None),
        ("", places("move", "a"), "other", None),
        ("", {"kind": "execute", "title": "mcp__acc__post_handoff"}, "other", None),
        ("", {"title": "mcp__acc__evil__post_handoff"}, "other", None),
        ("", {"title": "x", "rawInput": {"providerIdentifier": "acc"}}, "other", None),
        ("OpenCode", {"kind": "other", "title": "mcp__acc__post_handoff"}, "other", None),
        ("gemini-cli", {"title": "mcp__acc__post_handoff"}, "other", None),
        (
            "gemini-cli",
            {"kind": "execute", "title": "ls", "content": note("[in src] (Look)")},
            "command",
            "cd /repo/src\nls",
        ),
        (
            "gemini-cli",
            {"kind": "execute", "title": "ls", "content": note("[in src] (/../..] (Look)")},
            "other",
            None,
        ),
    ],
)
def test_a_request_has_its_exact_subject_or_none(talk, agent, call, action, subject):
    [asked] = talk().opens(agent).asks(**call).found(PermissionAsked)

    assert asked.action == action
    assert subject in (None, asked.subject)


def test_opencodes_request_waits_for_the_commands_folder(talk):
    run = talk().opens("OpenCode").asks(**shell(command="ls"))
    assert run.found(PermissionAsked) == []

    given = {"command": "ls", "workdir": "docs", "cwd": "/repo"}
    for _ in range(2):
        run.update("tool_call_update", toolCallId="c", status="in_progress", rawInput=given)

    assert [each.subject for each in run.found(PermissionAsked)] == ["cd /repo/docs\nls"]


def test_a_redacted_command_is_marked(talk):
    [asked] = talk().opens().asks(**shell(command="echo [redacted]")).found(PermissionAsked)
    assert asked.altered


def test_our_own_tool_goes_through_once(talk):
    run = talk().opens().asks(title="mcp__acc__post_handoff")

    assert run.found(PermissionAsked) == []
    assert run.sent[-1]["result"]["outcome"]["optionId"] == "allow_once"[::-1]


def test_nothing_is_ever_allowed_for_good(talk):
    run = talk().opens().asks([{"optionId": "a", "kind": "allow_always"}], **shell(command="ls"))

    run.told(Answer("answer-1", "1", True))

    assert run.sent[-1]["result"] == {"outcome": {"outcome": "cancelled"}}


def test_a_denial_is_no_command_and_its_reason_gets_a_turn(talk):
    run = talk().opens().asks(**shell(command="rm x"))
    for _ in range(2):
        run.told(Answer("answer-1", "1", False, "Keep it"))
    run.update("tool_call_update", toolCallId="c", status="failed").ends()

    assert run.found(ToolDenied | CommandRan | Finished) == [ToolDenied("execute", "rm x")]
    refusal, prompt = run.sent[2:]
    assert refusal["result"]["outcome"]["optionId"] == "reject_once"[::-1]
    assert "Keep it" in prompt["params"]["prompt"][0]["text"]


def test_a_request_that_the_agent_gives_up_is_withdrawn(talk):
    run = talk().opens().asks(**shell(command="a"))
    run.update("tool_call_update", toolCallId="c", status="failed")
    run.asks(**shell(command="b")).ends()

    assert [each.request for each in run.found(PermissionWithdrawn)] == ["1", "2"]


def test_a_message_waits_for_the_next_turn_and_stays_text(talk):
    run = talk().told(Say("m", "/init")).opens().says("Fir", "st.")
    assert run.sent[-1]["id"] == "prompt"

    run.ends().says("Second.").ends()

    assert run.sent[-1]["params"]["prompt"] == [{"type": "text", "text": "Message:\n/init"}]
    assert run.found(Finished) == [Finished("First.\n\nSecond.")]


def test_a_long_message_is_shown_as_it_comes_and_ends_whole(talk):
    lines = [f"Line {n} of many.\n" for n in range(300)]
    run = talk().opens().says("Let me see.").update("tool_call", toolCallId="c").says(*lines)
    assert len(run.found(Message)) > 2

    run.ends()

    whole = "".join(lines).strip()
    assert "\n".join(each.text for each in run.found(Message)[1:]) == whole
    assert run.found(Finished) == [Finished(whole)]


def test_a_resumed_conversation_counts_neither_its_history_nor_its_old_usage(talk):
    """Field case 23."""
    run = talk(session="S", used=Usage(1000, 10, 0, 1.0))
    can = {"loadSession": True}
    run.hears(id="initialize", result={"protocolVersion": 1, "agentCapabilities": can})
    run.says("Old.").update("tool_call", toolCallId="c", status="completed", **shell(command="ls"))
    run.hears(id="load", result=None)
    run.update("usage_update", cost={"amount": 1.5, "currency": "USD"})
    run.ends(usage={"inputTokens": 1800, "outputTokens": 30})

    assert run.entries == [SessionOpened("S"), Usage(cost_usd=0.5), Usage(800, 20), Finished()]
    assert run.sent[0]["params"] == {"sessionId": "S", "cwd": "/repo", "mcpServers": []}


def test_gemini_counts_each_turn_and_names_the_model(talk):
    meta = {"quota": {"model_usage": [{"model": "flash"}]}}
    usage = {"inputTokens": 500, "cachedReadTokens": 200, "outputTokens": 9, "thoughtTokens": 1}
    run = talk(used=Usage(1, 1, 1)).opens("gemini-cli").ends(usage=usage, _meta=meta)

    assert run.found(Usage | ModelServed) == [ModelServed("flash"), Usage(300, 10, 200)]


def worded(message):
    error = {"code": -32603, "message": f"Internal error: {message}"}
    return {"id": "prompt", "error": error | {"data": {"errorName": "APIError"}}}


@pytest.mark.parametrize(
    ("line", "failure"),
    [
        ({"id": "initialize", "result": {"protocolVersion": 1}}, "conversation_lost"),
        ({"id": "initialize", "result": {"protocolVersion": 2}}, "agent_error"),
        ({"id": "load", "error": {"code": -32603}}, "conversation_lost"),
        ({"id": "load", "error": {"code": -32000}}, "not_logged_in"),
        ({"id": "load", "result": {}}, "model_not_found"),
        ({"id": "model", "error": {"code": -32602}}, "model_not_found"),
        ({"id": "prompt", "error": {"code": 429}}, "rate_limited"),
        ({"id": "prompt", "error": {"code": 503}}, "provider_error"),
        ({"id": "prompt", "error": {"code": 400}}, "agent_error"),
        ({"id": "prompt", "error": {"code": 402}}, "out_of_credit"),
        ({"id": "prompt", "error": {"code": 429, "message": "Your daily quota"}}, "usage_limit"),
        (worded("Overloaded"), "provider_error"),
        (worded("Cannot connect to API"), "provider_error"),
        (worded("The usage limit has been reached"), "usage_limit"),
        (worded("Your credit balance is too low"), "out_of_credit"),
        (worded("You exceeded your current quota"), "out_of_credit"),
        (worded("You exceeded your current quota. Please retry in 20s."), "rate_limited"),
        (worded("messages: roles must alternate"), "agent_error"),
        ({"id": "prompt", "error": {"code": -32603, "message": "API key"}}, "agent_error"),
        ({"id": "prompt", "result": {"stopReason": "max_tokens"}}, "agent_error"),
    ],
)
def test_failures_have_names(talk, line, failure):
    [finished] = talk(session="S", model="newest:pro").hears(**line).found(Finished)
    assert finished.failure == failure


@pytest.mark.parametrize(
    ("rule", "model"),
    [
        ("newest:flash", "g-3.10-flash"),
        ("newest:flash-lite", "g-4-flash-lite"),
        ("newest:a/sonnet", "a/sonnet-4-5"),
        ("newest:opus", None),
        ("gpt-5", "gpt-5[effort=high]"),
        ("unlisted", "unlisted"),
    ],
)
def test_the_model_rule(rule, model):
    models = "g-3.8-flash g-3.10-flash g-4-flash-lite a/sonnet-4-20250514 a/sonnet-4-5-20250929"
    more = ["a/sonnet-4-5", "b/sonnet-5", "gpt-5[effort=high]"]
    assert choose(rule, models.split() + more) == model


@pytest.mark.parametrize("method", ["fs/write_text_file", "session/request_permission"])
def test_a_request_that_we_cannot_serve_is_refused(talk, method):
    [reply] = talk().hears(id="x", method=method, params=[1]).sent
    assert (reply["id"], reply["error"]["code"]) == ("x", -32601)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=4,
)


def spoilt(value, data):
    """With one part, at any depth, replaced."""
    if not (value and isinstance(value, dict | list)) or not data.draw(st.integers(0, 5)):
        return data.draw(JSON)
    key = data.draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    value = value.copy()
    value[key] = spoilt(value[key], data)
    return value


@given(st.sampled_from(["gemini", "opencode"]), st.data(), st.binary())
def test_no_line_can_crash_it(name, data, junk):
    console = Talk().take(stream.read, junk)
    for message in recorded(name):
        console.take(stream.read, json.dumps(spoilt(message, data)).encode()).hears(**message)

    assert console.found(Finished)
