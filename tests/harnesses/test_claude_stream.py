"""Claude Code's recorded output, read as typed entries."""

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
    PermissionAsked,
    PermissionWithdrawn,
    ToolDenied,
    Usage,
)
from acc.harnesses.claude.stream import ClaudeStream, Conversation

TRANSCRIPTS = Path(__file__).parents[1] / "vendor/transcripts"
stream = ClaudeStream()


def lines(name):
    return (TRANSCRIPTS / f"{name}.jsonl").read_bytes().splitlines()


def read(name, kind, **state):
    state, found = Conversation(**state), []
    for line in lines(name):
        state, entries, _, _ = stream.read(state, line)
        # As after a restart, at every line.
        state = msgspec.json.decode(msgspec.json.encode(state), type=Conversation)
        found += [entry for entry in entries if isinstance(entry, kind)]
    return found


def test_a_whole_job():
    assert read("recommended", FileEdited) == [FileEdited("/repo/src/a.txt")]
    assert read("recommended", CommandRan)[1] == CommandRan("sh -c 'echo 1 passed'", 0, "1 passed")
    assert read("recommended", ToolDenied) == [ToolDenied("Bash", "git push origin main")]
    assert sum(read("recommended", Usage), Usage()) == Usage(660, 120, 300, 0.00258)
    assert read("recommended", Finished) == [Finished("All done.")]


@pytest.mark.parametrize(
    ("name", "failure"),
    [
        ("usage_limit_429", "usage_limit"),
        ("rate_limit_429_api_key", "rate_limited"),
        ("not_logged_in", "not_logged_in"),
        ("auth_401_oauth", "not_logged_in"),
        ("model_404", "model_not_found"),
        ("overloaded_529", "provider_error"),
        ("max_turns", "agent_error"),
        ("session_resume_unknown", "conversation_lost"),
    ],
)
def test_failures_have_names(name, failure):
    assert [finished.failure for finished in read(name, Finished)] == [failure]


def test_a_run_cut_short_has_no_result():
    assert read("sigterm", Finished) == []


def test_a_key_on_a_subscription_is_a_failure():
    assert read("permission_stdio", Finished, on_subscription=True)[0].failure == "billing_mismatch"


def test_usage_after_a_resume_is_only_that_runs():
    assert sum(read("session_resume", Usage), Usage()) == Usage(110, 20, 50, 0.00086)


def test_a_command_that_went_to_the_background_did_not_succeed():
    assert None in [ran.exit_code for ran in read("bash_timeout", CommandRan)]


def test_requests_and_their_withdrawal():
    asked = read("permission_stdio", PermissionAsked)
    assert [each.action for each in asked] == [
        "command",
        "command",
        "edit",
        "command",
        "other",
        "command",
    ]
    [request] = read("permission_stdio_interrupted", PermissionAsked)
    assert read("permission_stdio_interrupted", PermissionWithdrawn)[0].request == request.request


def test_an_approval_does_not_echo_the_input():
    [send] = stream.request(Conversation(), Answer("a", "r", allow=True)).send
    assert json.loads(send.line)["response"]["response"] == {"behavior": "allow"}


def test_a_replay_sends_the_same_line_and_another_run_does_not():
    first, again, other = (stream.request(Conversation(nonce), Say("m", "Hi")) for nonce in "aab")
    assert first.send == again.send != other.send


JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=4,
)


def places(node):
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key
        if isinstance(value, dict | list):
            yield from places(value)


@given(st.data())
def test_a_changed_format_never_crashes_the_reader_or_yields_what_cannot_be_stored(data):
    state = Conversation()
    for line in map(json.loads, lines("recommended")):
        node, key = data.draw(st.sampled_from(list(places(line))))
        node[key] = data.draw(JSON)
        state, entries, _, _ = stream.read(state, json.dumps(line).encode())
        for entry in entries:
            assert msgspec.json.decode(msgspec.json.encode(entry), type=type(entry)) == entry


@given(st.binary())
def test_any_bytes_are_read(line):
    assert stream.read(Conversation(), line).state == Conversation()


def test_a_result_with_an_odd_field_is_still_a_result():
    line = b'{"type":"result","result":"Done.","uuid":7,"new":1}'
    assert stream.read(Conversation(), line).entries == [Finished("Done.")]


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [("Glob", {"pattern": "/home/*", "path": "."}), ("Read", {}), ("Bash", [])],
)
def test_a_request_whose_subject_is_unclear_is_not_taken_for_a_plain_one(tool, arguments):
    request = {"subtype": "can_use_tool", "tool_name": tool, "input": arguments}
    line = json.dumps({"type": "control_request", "request_id": "r", "request": request})
    assert stream.read(Conversation(), line.encode()).entries[0].action == "other"
