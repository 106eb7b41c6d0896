"""Codex's app server: its recorded output, and orders of lines that are hard to provoke."""

import json
from pathlib import Path

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from acc.core.config import AgentConfig
from acc.core.runs import Answer, Say
from acc.core.transcript import (
    CommandRan,
    Finished,
    PermissionAsked,
    PermissionWithdrawn,
    SessionOpened,
    Usage,
)
from acc.harnesses.codex.stream import CodexStream, Conversation
from acc.harnesses.protocol import Brief
from acc.redaction import CUT, MARK

TRANSCRIPTS = Path(__file__).parents[1] / "vendor/transcripts"
COMMAND = "item/commandExecution/requestApproval"
stream = CodexStream()


class Talk:
    def __init__(self, state=None):
        self.state, self.entries, self.sent = state or Conversation(), [], {}

    def take(self, step):
        # As after a restart, at every step.
        self.state = msgspec.json.decode(msgspec.json.encode(step.state), type=Conversation)
        assert self.state == step.state
        self.entries += step.entries
        self.sent |= {send.id: json.loads(send.line) for send in step.send}
        return self

    def hear(self, **line):
        return self.take(stream.read(self.state, json.dumps(line).encode()))

    def notice(self, method, **params):
        return self.hear(method=method, params={"threadId": "T", "turnId": "1", **params})

    def tell(self, request):
        return self.take(stream.request(self.state, request))

    def opened(self):
        self.hear(id="login", result={"authMethod": "chatgpt"})
        self.hear(id="start", result={"thread": {"id": "T"}, "model": "m", "cwd": "/repo"})
        return self.notice("turn/started", turn={"id": "1"}).echo("say-opening").reply("Hello.")

    def echo(self, id):
        return self.notice("item/completed", item={"type": "userMessage", "clientId": id})

    def reply(self, text):
        return self.notice("item/completed", item={"type": "agentMessage", "text": text})

    def end(self, **more):
        return self.notice("turn/completed", turn={"id": "1", "status": "completed"}, **more)

    def all(self, kind):
        return [entry for entry in self.entries if isinstance(entry, kind)]


def begin(model="", session=None, used=None):
    brief = Brief(
        nonce="R1",
        agent=AgentConfig(model=model),
        provider=None,
        env={},
        worktree=Path("/repo"),
        folder=Path("/run"),
        home=Path("/home"),
        instructions="Be good.",
        guides={},
        prompt="Do it.",
        session=session,
        used=used or Usage(),
        may_edit=True,
        mcp_url="",
        mcp_token="",
        fence=None,
    )
    return Talk().take(stream.begin(brief))


def recorded(name):
    lines = map(json.loads, (TRANSCRIPTS / f"app-server-{name}.jsonl").read_text().splitlines())
    return [line["msg"] for line in lines if line["dir"] == "out"]


def console(name):
    talk = Talk()
    for line in recorded(name):
        talk.hear(**line)
    return talk


def test_a_console_reads_a_whole_job():
    talk = console("untrusted")

    assert [opened.model for opened in talk.all(SessionOpened)] == ["gpt-5.5"]
    assert {asked.action for asked in talk.all(PermissionAsked)} == {"command", "edit"}
    assert not any("/bin/bash" in ran.command for ran in talk.all(CommandRan))
    assert talk.all(PermissionWithdrawn) == []
    assert [finished.failure for finished in talk.all(Finished)] == [None]


@pytest.mark.parametrize(
    ("name", "failure"),
    [
        ("401", "not_logged_in"),
        ("429-usage-limit", "usage_limit"),
        ("500", "provider_error"),
        ("interrupt", "agent_error"),
    ],
)
def test_failures_have_names(name, failure):
    assert [finished.failure for finished in console(name).all(Finished)] == [failure]


def test_the_total_that_a_resumed_thread_repeats_is_not_usage():
    assert console("resume").all(Usage) == []


def test_usage_is_what_the_total_grew_by():
    """Field case 23."""
    talk = begin(session="T", used=Usage(900, 0, 100)).opened()

    for total in (1800, 1800, 2000):
        tokens = {"inputTokens": total, "cachedInputTokens": 100}
        talk.notice("thread/tokenUsage/updated", tokenUsage={"total": tokens})

    assert talk.all(Usage) == [Usage(800), Usage(200)]


@pytest.mark.parametrize(
    ("family", "model"),
    [("gpt", "gpt-6.10-sol"), ("astra", "gpt-6.3-astra"), ("gpt-5", "gpt-5.5"), ("so", None)],
)
def test_the_newest_of_a_family(family, model):
    names = ("gpt-6-astra", "gpt-6.3-astra", "gpt-6.10-sol", "gpt-5.5")
    talk = begin(f"newest:{family}").hear(id="login", result={"authMethod": "chatgpt"})

    talk.hear(id="models", result={"data": [{"model": name} for name in names]})

    if model:
        assert talk.sent["start"]["params"]["model"] == model
    else:
        assert [finished.failure for finished in talk.all(Finished)] == ["model_not_found"]


def test_a_message_waits_for_the_thread():
    talk = begin().tell(Say("m1", "Soon."))
    assert "say-m1" not in talk.sent

    assert list(talk.opened().sent)[-2:] == ["say-opening", "say-m1"]


def test_a_message_that_missed_the_turn_has_the_next():
    talk = begin().opened().tell(Say("m1", "Wait.")).end()
    assert talk.all(Finished) == []

    assert talk.echo("say-m1").reply("Seen.").end().all(Finished) == [Finished("Seen.")]


def test_a_message_that_joined_the_turn_too_late_gets_one_reminder():
    talk = begin().opened().tell(Say("m1", "Wait.")).echo("say-m1").end()
    assert (talk.all(Finished), talk.sent["reminder-1"]["method"]) == ([], "turn/start")

    assert len(talk.echo("reminder-1").end().all(Finished)) == 1


def test_another_threads_turn_does_not_end_the_run():
    assert begin().opened().end(threadId="other").all(Finished) == []


def test_a_command_that_outlives_the_turn_has_no_exit_code():
    item = {"type": "commandExecution", "id": "c", "command": "/bin/bash -c 'make test'"}

    talk = begin().opened().notice("item/started", item=item).end()

    assert talk.all(CommandRan) == [CommandRan("make test", None)]


@pytest.mark.parametrize(
    ("params", "expected"),
    [
        ({"command": "/bin/zsh -c 'ls -l'", "cwd": "/repo"}, {"subject": "ls -l"}),
        ({"command": "/bin/sh -c ls", "cwd": "/a b"}, {"subject": "cd '/a b' && ls"}),
        ({"command": "/repo/bash -c ls"}, {"subject": "/repo/bash -c ls"}),
        ({"command": f"/bin/sh -c 'echo {MARK}'"}, {"altered": True}),
        ({"command": f"/bin/sh -c 'echo {CUT}"}, {"altered": True}),
        ({"command": "ls", "additionalPermissions": {"network": {}}}, {"leaves_sandbox": True}),
        ({"command": "ls", "kind": "writeStdin"}, {"action": "other"}),
        ({}, {"action": "other"}),
        (
            {"networkApprovalContext": {"host": "a.test"}},
            {"action": "network", "subject": "a.test"},
        ),
    ],
)
def test_what_is_asked(params, expected):
    [asked] = begin().opened().hear(id=0, method=COMMAND, params=params).all(PermissionAsked)

    assert {name: getattr(asked, name) for name in expected} == expected


def test_a_patch_whose_paths_we_did_not_see_cannot_be_judged():
    talk = begin().opened().hear(id=0, method="item/fileChange/requestApproval", params={})

    assert [asked.action for asked in talk.all(PermissionAsked)] == ["other"]


@pytest.mark.parametrize("id", [0, "0", "login"])
def test_an_answer_is_a_bare_decision_under_codexs_own_id(id):
    talk = begin().opened().hear(id=id, method=COMMAND, params={"command": "ls"})
    [asked] = talk.all(PermissionAsked)

    talk.tell(Answer("a", asked.request, True, "")).notice("serverRequest/resolved", requestId=id)

    assert talk.sent[f"answer-{asked.request}"] == {"id": id, "result": {"decision": "accept"}}
    assert talk.all(PermissionWithdrawn) == []


def test_a_denial_follows_its_reason():
    talk = begin().opened().tell(Answer("a", "0", False, "Never."))
    assert "Never." in json.dumps(talk.sent["refusal-0"])
    assert "answer-0" not in talk.sent

    talk.hear(id="refusal-0", result={})

    assert talk.sent["answer-0"] == {"id": 0, "result": {"decision": "decline"}}


def test_a_request_that_codex_drops_is_withdrawn():
    talk = begin().opened().hear(id=3, method=COMMAND, params={"command": "ls"})

    talk.notice("serverRequest/resolved", requestId=3)

    assert talk.all(PermissionWithdrawn) == [PermissionWithdrawn("3")]


def test_an_unknown_request_is_refused_rather_than_left_waiting():
    talk = begin().opened().hear(id=5, method="item/tool/requestUserInput", params={})

    assert "error" in talk.sent["answer-5"]


LINES = recorded("approvals-steer") + recorded("401")
anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=4), inner),
    max_leaves=3,
)


@st.composite
def spoilt(draw, value):
    """The value, with one part of it replaced."""
    if not value or not isinstance(value, dict | list) or draw(st.integers(0, 5)) == 0:
        return draw(anything)
    key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    value = value.copy()
    value[key] = draw(spoilt(value[key]))
    return value


lines = st.sampled_from(LINES) | st.sampled_from(LINES).flatmap(spoilt)


@given(st.lists(st.binary() | lines.map(lambda line: json.dumps(line).encode()), max_size=12))
def test_no_line_breaks_the_step_and_a_replay_is_the_same(raws):
    talk = begin().opened()
    for raw in raws:
        step = stream.read(talk.state, raw)
        assert step == stream.read(talk.state, raw)
        talk.take(step)
    assert len(talk.all(Finished)) <= 1
