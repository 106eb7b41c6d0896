"""Edits as diffs, and questions, as a console reads them from each tool."""

import difflib
import json
import re
from pathlib import Path

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from acc.core.transcript import FileEdited, Patch, Question, ToolCalled
from acc.harnesses import patches
from acc.harnesses.acp.stream import AcpStream
from acc.harnesses.claude.stream import ClaudeStream
from acc.harnesses.codex.stream import CodexStream
from acc.redaction import Redactor

TRANSCRIPTS = Path(__file__).parents[1] / "vendor/transcripts"
CLAUDE, CODEX, ACP = ClaudeStream(), CodexStream(), AcpStream()
TEXTS = st.lists(st.sampled_from(["a\n", "b\n", "\n", "-- c\r\n", "@@ é\f", "+\n"])).map("".join)


def applied(diff, old):
    """Fails on a count, a line number or an old line that is wrong."""
    source, new, at = re.findall(r".*\n|.+", old), [], 0
    first, *parts = re.split(r"(?m)^@@ -(\d+),(\d+) \+(\d+),(\d+) @@\n", diff)
    assert first == ""
    for *numbers, body in zip(*[iter(parts)] * 5, strict=True):
        start, count, new_start, new_count = map(int, numbers)
        marked = re.findall(r"(.)(.*)\n(\\ No newline at end of file\n)?", body)
        lines = [(sign, text + "\n" * (not bare)) for sign, text, bare in marked]
        before, after = ([text for sign, text in lines if sign in side] for side in (" -", " +"))
        start -= bool(count)
        new += source[at:start]
        at = start + count
        assert (source[start:at], len(before), len(after)) == (before, count, new_count)
        assert len(new) == new_start - bool(new_count)
        new += after
    return "".join(new + source[at:])


def numbered(count):
    return "".join(f"line {number}\n" for number in range(count))


@given(TEXTS, TEXTS)
def test_a_patch_turns_the_old_text_into_the_new(old, new):
    found = patches.between("p", old, new)

    assert len(found) == (old != new)
    for patch in found:
        assert (applied(patch.diff, old), patch.cut) == (new, False)
        assert patches.of_diff("p", f"--- p\n+++ p\n{patch.diff}\n\nMoved to: q") == found


@pytest.mark.parametrize("line", ["x", "é" * 400], ids=["many lines", "many bytes"])
def test_a_long_patch_is_cut_at_a_line_with_its_counts_right(line):
    old = numbered(9000)
    new = re.sub(r"(?m)^line \d*0$", line, old)
    whole = "".join(difflib.unified_diff(old.splitlines(True), new.splitlines(True)))

    for [patch] in (patches.between("p", old, new), patches.of_diff("p", whole)):
        assert patch.cut
        assert patch.diff.count("\n") <= 2000 and len(patch.diff.encode()) <= 100_000
        assert applied(patch.diff, old) != old


def test_one_line_that_is_too_long_leaves_an_empty_patch():
    assert patches.between("p", "", "x" * 200_000) == [Patch("p", "", cut=True)]


def test_a_text_that_the_runner_cut_is_not_taken_for_the_whole():
    line = json.dumps({"text": numbered(200_000).replace("line", "line" * 20)}) + "\n"
    text = json.loads(Redactor().stream().feed(line.encode()))["text"]

    [created] = patches.between("p", "", text)

    assert created.cut and "acc" not in created.diff and text.startswith(applied(created.diff, ""))
    assert patches.between("p", text, text) == [Patch("p", "", cut=True)]


def test_a_small_change_to_a_huge_file_is_a_small_patch():
    same = "same\n" * 50_000
    [patch] = patches.between("p", f"{same}old\n{same}", f"{same}new\n{same}")
    assert patch.diff == "@@ -49998,7 +49998,7 @@\n" + "-old\n+new\n".join([" same\n" * 3] * 2)


def test_the_search_for_matches_is_bounded(monkeypatch):
    """Changing every other line makes difflib search the whole rest once for each."""
    searched, search = [], difflib.SequenceMatcher.find_longest_match

    def counting(self, alo, ahi, blo, bhi):
        searched.append(ahi - alo)
        return search(self, alo, ahi, blo, bhi)

    monkeypatch.setattr(difflib.SequenceMatcher, "find_longest_match", counting)
    old = numbered(20_000)

    [patch] = patches.between("p", old, re.sub(r"(?m)[02468]$", "x", old))

    assert 0 < sum(searched) <= patches.MOST_COMPARISONS
    assert applied(patch.diff, old) != old


def read(stream, lines, **state):
    """The entries, and every state on the way as it would be stored."""
    state, found, stored = stream.state_type(**state), [], b""
    for line in lines:
        state, entries, _, _ = stream.read(state, json.dumps(line).encode())
        found += entries
        stored += msgspec.json.encode(state)
    return found, stored


def edits(stream, lines):
    return [each for each in read(stream, lines)[0] if isinstance(each, FileEdited | Patch)]


def recorded(name):
    for line in map(json.loads, (TRANSCRIPTS / f"{name}.jsonl").read_text().splitlines()):
        if line.get("dir") not in ("in", "outgoing"):
            yield line.get("msg", line)


@pytest.mark.parametrize(
    ("stream", "name", "path", "text"),
    [
        (CLAUDE, "recommended", "/repo/src/a.txt", "one"),
        (CODEX, "app-server-approvals-steer", "/repo/hello.txt", "hello"),
        (ACP, "acp_gemini", "/repo/a.txt", "one"),
        (ACP, "acp_opencode", "/repo/a.txt", "one"),
    ],
)
def test_a_recorded_new_file_is_all_additions(stream, name, path, text):
    found = edits(stream, [{"id": "new", "result": {}}, *recorded(name)])
    assert found == [FileEdited(path), Patch(path, f"@@ -0,0 +1,1 @@\n+{text}\n")]


def claude(tool, details=None, failed=False, **arguments):
    call = {"type": "tool_use", "id": "c", "name": tool, "input": arguments}
    result = {"type": "tool_result", "tool_use_id": "c", "is_error": failed}
    return [
        {"type": "assistant", "message": {"content": [call]}},
        {"type": "user", "message": {"content": [result]}, "tool_use_result": details},
    ]


def codex(**item):
    item = {"id": "c", "status": "completed", **item}
    return [{"method": f"item/{at}", "params": {"item": item}} for at in ("started", "completed")]


def acp(agent="", ending=(), **call):
    hello = {"protocolVersion": 1, "agentInfo": {"name": agent}, "authMethods": [{"id": agent}]}
    updates = [call | {"status": "in_progress"}, {"status": "completed", **dict(ending)}]
    common = {"sessionUpdate": "tool_call_update", "toolCallId": "c"}
    return [
        {"id": "initialize", "result": hello},
        {"id": "new", "result": {}},
        *({"method": "session/update", "params": {"update": common | each}} for each in updates),
    ]


def diff(old, new, path="/p"):
    return {"type": "diff", "path": path, "oldText": old, "newText": new}


SWAP = {"old_string": "a", "new_string": "b"}
SWAPPED = "@@ -1,1 +1,1 @@\n-a\n+b\n"
AT_NINE = {"structuredPatch": [{"oldStart": 9, "newStart": 9, "lines": ["-a", "+b"]}]}


@pytest.mark.parametrize(
    ("tool", "given", "details", "expected"),
    [
        ("Edit", SWAP, AT_NINE, "@@ -9,1 +9,1 @@\n-a\n+b\n"),
        ("Edit", SWAP, None, SWAPPED),
        ("MultiEdit", {"edits": [SWAP] * 2}, None, "@@ -1,2 +1,2 @@\n-a\n-a\n+b\n+b\n"),
        ("Write", {"content": "b\n"}, None, "@@ -0,0 +1,1 @@\n+b\n"),
        ("Write", {"content": "b\n"}, {"originalFile": "a\n"}, SWAPPED),
        ("Write", {"content": "b\n"}, {"type": "update", "originalFile": "b\n"}, None),
        ("NotebookEdit", {}, {"original_file": "a\n", "updated_file": "b\n"}, SWAPPED),
    ],
)
def test_claude_codes_editors(tool, given, details, expected):
    given = given | {"notebook_path" if tool == "NotebookEdit" else "file_path": "/p"}
    patch = [Patch("/p", expected)] if expected else []
    assert edits(CLAUDE, claude(tool, details, **given)) == [FileEdited("/p"), *patch]
    assert edits(CLAUDE, claude(tool, details, failed=True, **given)) == []


def test_codex_deletes_one_file_and_moves_another():
    moved = {"type": "update", "move_path": "/to"}
    changes = [
        {"path": "/gone", "kind": {"type": "delete"}, "diff": "one\n"},
        {"path": "/from", "kind": moved, "diff": "@@ -1 +1 @@\n-a\n+b\n\n\nMoved to: /to"},
    ]
    assert edits(CODEX, codex(type="fileChange", changes=changes)) == [
        FileEdited("/gone"),
        Patch("/gone", "@@ -1,1 +0,0 @@\n-one\n"),
        FileEdited("/from"),
        FileEdited("/to"),
        Patch("/to", SWAPPED),
    ]
    assert edits(CODEX, codex(type="fileChange", changes=changes, status="declined")) == []


def test_an_acp_edit_of_two_files():
    content = [diff("a\n", "b\n"), diff("same", "same", "/q")]
    found = edits(ACP, acp(kind="edit", ending={"content": content}))
    assert found == [FileEdited("/p"), Patch("/p", SWAPPED), FileEdited("/q")]
    assert edits(ACP, acp(kind="edit", content=content, ending={"status": "failed"})) == []


@pytest.mark.parametrize(("agent", "shown"), [("", "last"), ("OpenCode", "first")])
def test_which_of_two_acp_diffs_counts(agent, shown):
    ending = {"content": [diff("", "last\n")]}
    found = edits(ACP, acp(agent, ending, kind="edit", content=[diff("", "first\n")]))
    assert found[1].diff == f"@@ -0,0 +1,1 @@\n+{shown}\n"


def test_the_engine_neither_makes_patches_nor_stores_their_text(tmp_path):
    (tmp_path / "opening.json").write_text("{}")
    change = {"path": "/p", "kind": {"type": "add"}, "diff": "herons"}
    for stream, lines, engine in [
        (CLAUDE, claude("Write", file_path="/p", content="herons"), {"nonce": "R1"}),
        (CODEX, codex(type="fileChange", changes=[change]), {"answering": True}),
        (ACP, acp(kind="edit", content=[diff(None, "herons")]), {"folder": str(tmp_path)}),
    ]:
        assert "+herons" in edits(stream, lines)[1].diff
        found, stored = read(stream, lines, **engine)
        assert found[-1] == FileEdited("/p")
        assert b"herons" not in stored


ASKED = {"question": "Which (of these) ports?\n\n" + "80, " * 1000}
BY_CURSOR = {"providerIdentifier": "acc", "toolName": "ask_human", "args": ASKED}


@pytest.mark.parametrize(
    ("stream", "lines"),
    [
        (CLAUDE, claude("mcp__acc__ask_human", **ASKED)),
        (CODEX, codex(type="mcpToolCall", server="acc", tool="ask_human", arguments=ASKED)),
        (ACP, acp(title="mcp__acc__ask_human", rawInput=ASKED)),
        (ACP, acp("OpenCode", title="acc_ask_human", rawInput=ASKED)),
        (ACP, acp("gemini-cli", title=f"ask_human(question: {ASKED['question']})")),
        (ACP, acp("cursor_login", rawInput=BY_CURSOR)),
    ],
)
def test_a_question_takes_the_place_of_its_call(stream, lines):
    assert read(stream, lines)[0] == [Question(ASKED["question"])]


def test_another_tools_question_is_an_ordinary_call():
    [entry], _ = read(CLAUDE, claude("mcp__other__ask_human", **ASKED))
    assert isinstance(entry, ToolCalled)
