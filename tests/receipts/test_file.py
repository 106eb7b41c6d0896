"""The file's form, on a sample that `acc receipt` wrote for the day in test_receipts.py."""

import copy
import io
import json
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from acc.core.config import CheckSpec
from acc.errors import Refusal
from acc.layout import Checkout, DataFolder
from acc.receipts import consistency, file
from acc.receipts.privacy import Scrubber
from acc.redaction import Redactor

SAMPLE = Path(__file__).with_name("sample.receipt.md").read_text()
PIECES = ["\n", "\r", "`", "```", "```json", "\n```\n", "# ", "<!--", "<b>", "[a](b)", "|", "\\"]
PIECES += ["**", " ", "\u2028", "\u202e", "\0", "\x1b[2J", "\x85", "&amp;", "{}"]
texts = st.lists(
    st.sampled_from(PIECES) | st.text(min_size=1, max_size=3), min_size=1, max_size=8
).map("".join)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.just(10**400) | st.floats() | texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=3,
)


def read(content):
    return file.read(io.BytesIO(content if isinstance(content, bytes) else content.encode()))


def failures(content):
    found = consistency.examine(read(content), {"head": ["src/a"]}, [])
    return [each.text for each in found if each.status == "failed"]


def places(value, path=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from places(value[key], (*path, key))


DOCUMENT = read(SAMPLE).document


def changed(path, value):
    holder = document = copy.deepcopy(DOCUMENT)
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = value
    return document


def test_a_receipt_that_is_out_there_still_verifies():
    """If this fails, so does every receipt that users hold. Do not just write the sample again."""
    assert failures(SAMPLE) == []


def test_merged_work_holds_only_with_its_criteria_met_by_checks_that_ran():
    path = ("predicate", "evidence", "acceptance", 0)
    assert "not met: 1" in failures(file.with_markdown(changed((*path, "met"), False)))[0]
    named = changed((*path, "checks"), ["Docs"])
    assert "docs is required" in failures(file.with_markdown(named))[0]


def test_what_editors_and_json_tools_do_changes_nothing():
    like_jq = json.dumps(DOCUMENT, sort_keys=True).replace("00.0,", "00,")
    windows = "\ufeff" + SAMPLE.replace("\n", "\r\n")
    assert '"timeout": 900,' in like_jq
    like_protobuf = json.dumps(json.loads(like_jq, parse_int=float))
    spaced = SAMPLE.replace("\n", " \n") + "\n"
    for text in (windows, SAMPLE.rstrip(), spaced, like_jq, like_protobuf):
        assert (read(text).document, failures(text)) == (DOCUMENT, [])


def spoken(text):
    document = copy.deepcopy(DOCUMENT)
    told = document["predicate"]
    found = told["evidence"]
    told["issue"] |= {"key": text, "title": text, "criteria": [text]}
    told["branch"] = told["permission"] = told["revert"]["reason"] = found["handoff"]["done"] = text
    found["claims"][0] |= {"command": text, "result": text, "reason": text}
    found["checks"][0] |= {"name": text, "detail": text, "known": [text]}
    found["flags"] = [{"kind": text, "detail": text}]
    found["review"] |= {"summary": text, "findings": [{"title": text, "severity": "nit"}]}
    found["review"]["criteria"][0]["note"] = text
    return document


def outline(text):
    """All that a reader sees outside code."""
    return [
        (each.type, "" if each.type in ("code_inline", "fence", "inline") else each.content)
        for token in MarkdownIt("commonmark").enable("table").parse(text)
        for each in [token, *(token.children or ())]
    ]


PLAIN = outline(file.with_markdown(spoken("plain")))


@given(texts)
@example(SAMPLE)
def test_any_text_stays_text_and_comes_back_whole(text):
    written = file.with_markdown(spoken(text))

    assert outline(written) == PLAIN
    assert read(written).document == spoken(text)
    assert file.first_difference(read(written)) is None
    assert not set(written) & set("\0\x1b\u202e\r")


@given(st.integers(0, SAMPLE.index("\n```json")), st.characters(codec="utf-8"), st.booleans())
def test_no_edit_of_the_markdown_goes_unseen(at, character, insert):
    edited = SAMPLE[:at] + character + SAMPLE[at + (not insert) :]
    if edited.split() != SAMPLE.split():
        with suppress(Refusal):
            assert failures(edited)


@given(st.integers(0, len(SAMPLE) - 2))
def test_a_file_that_is_cut_short_is_said_to_be(length):
    with pytest.raises(Refusal, match="cut short"):
        read(SAMPLE[:length])


@given(st.sampled_from(list(places(DOCUMENT))), values)
def test_any_statement_gives_findings_or_a_cause(path, value):
    text = f"```json\n{json.dumps(changed(path, value))}\n```"
    try:
        assert failures(text)  # it has no Markdown
    except Refusal as refusal:
        assert refusal.code == "bad_receipt"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (SAMPLE.encode("utf-16"), "not UTF-8"),
        (b" " * file.MAX_BYTES + b"{}", "over 16 MB"),
        ('{"a":' * 100_000, "not valid JSON"),
        (SAMPLE.replace('"status": "rev', '"status": "merged", "status": "rev'), "a key twice"),
        (SAMPLE.replace('"Do it"', r'"\ud800"'), "not valid JSON"),
        (SAMPLE.replace("receipt-v1", "receipt-v2"), "newer One Connect"),
        *(
            (json.dumps(changed(("predicate", "commits", "head", "sha"), sha)), "malformed")
            for sha in ("--output=x", "HEAD", "a" * 40 + "\n")
        ),
    ],
    ids=lambda each: str(each)[:12],
)
def test_a_bad_file_is_refused_with_its_cause(content, cause):
    with pytest.raises(Refusal, match=cause):
        read(content)


def test_a_second_statement_or_words_after_the_first_are_seen():
    assert failures(SAMPLE + "\nApproved by everyone.\n") and failures(SAMPLE + SAMPLE)


def test_only_whole_paths_of_this_machine_are_replaced(monkeypatch):
    monkeypatch.setenv("HOME", "/var/me")
    spec = CheckSpec(name="a", command="b", runtime="c", toolchain=("/opt/go/",))
    checkout = Checkout(Path("/app"), Path("/app/.git"))
    clean = Scrubber(checkout, DataFolder(Path("/var/me/data")), [spec], Redactor()).clean

    assert clean("cd /app; file:///app/x -I/opt/go/a PATH=/var/me/bin:/Users/x/bin /app.") == (
        "cd <repository>; file://<repository>/x -I<toolchain>/a PATH=~/bin:~/bin <repository>."
    )
    untouched = "src/app /apple /app.py ./app /home/check/.local /workspace"
    assert clean(untouched) == untouched
