import re
from textwrap import indent

import pytest
from hypothesis import given
from hypothesis import strategies as st

from acc.core.handoff import Blocker, Evidence, Handoff, render
from acc.reading.handoff import parse, parse_blocked

BLOCK = """\
### Handoff
Done: Added the parser
Evidence:
- `pytest -q` → 42 passed, 0 failed
- `ruff check .` → clean
Commit: abc1234 on claude/ACC-1-parser
Blocked: none
Next: Review it
"""
HANDOFF = Handoff(
    "Added the parser",
    (Evidence("pytest -q", "42 passed, 0 failed"), Evidence("ruff check .", "clean")),
    "abc1234",
    None,
    "Review it",
)
TEMPLATE = """\
### Handoff
Done: <one line: what is finished>
Evidence:
- `<exact command>` → <actual result>
Commit: <SHA> on <branch>
Blocked: none | <what> (on <whom: human / issue KEY / agent id>)
Next: <the next step>
"""


def labels(form):
    return lambda text: re.sub(r"(?m)^(Done|Evidence|Commit|Blocked|Next): ?", form, text)


def swap(old, new):
    return lambda text: text.replace(old, new)


LABELS = [
    *map(labels, [r"\1: ", r"**\1:** ", r"**\1**: ", r"*\1:* ", r"__\1__: ", r"`\1:` "]),
    *map(labels, [r"- \1: ", r"1. **\1:** ", r"✅ \1 : ", r"**\1** — ", r"\1:\n", r"\n\1: "]),
    *map(labels, [r"\n#### \1\n\n", r"**\1**\n", lambda m: f"{m[1].upper()}: "]),
    lambda text: re.sub(r"(?m)^(\w+:.*)$", r"**\1**", text),
]
HEADINGS = [swap("### Handoff", x) for x in ["# HANDOFF", "**Hand-off:**", "Handoff\n---", ""]]
ARROWS = [swap(" → ", x) for x in [" → ", " -> ", " => ", " — ", " - ", ": ", "→", "\n  → "]]
BULLETS = [swap("- `", f"{x}`") for x in ["- ", "* ", "• ", "1. ", "  - ", "    - ", "\t- ", ""]]
FRAMES = [
    lambda text: f"```markdown\n{text}```\nAnything else?",
    lambda text: indent(text, "> ", lambda _: True),
    lambda text: indent(text, "    "),
    lambda text: f"Done: reading.\n\nNow the rest.\n\n{text}\nLet me know.\nNext: lunch",
    lambda text: f"Add the parser\n\n{text}Signed-off-by: Agent <agent@example.com>",
    lambda text: f"{TEMPLATE}\n{text}\n{TEMPLATE}",
    lambda text: BLOCK.replace("Added", "Began") + f"\nOn reflection:\n\n{text}",
    swap("\n", "\r\n"),
    swap("\n", "  \n"),
]


@pytest.mark.parametrize("change", [*LABELS, *HEADINGS, *ARROWS, *BULLETS, *FRAMES])
def test_each_sloppy_habit(change):
    assert parse(change(BLOCK)) == HANDOFF


@given(st.tuples(*map(st.sampled_from, (BULLETS, ARROWS, LABELS, HEADINGS, FRAMES))))
def test_sloppy_habits_together(changes):
    text = BLOCK
    for change in changes:
        text = change(text)
    assert parse(text) == HANDOFF


@pytest.mark.parametrize(
    "text",
    [
        "",
        TEMPLATE,
        "Done: I fixed it.",
        "Done: the first half.\nNext: the second.",
        "Done: that.\n\nSome prose.\n\nCommit: abc1234",
        "## Handoff\nI will write it later.",
        "## Handoff\nDone:\nEvidence:\nCommit:",
    ],
)
def test_no_handoff(text):
    assert parse(text) is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("`pytest` → ok", [("pytest", "ok")]),
        ("`a` → ok; `b` -> fine", [("a", "ok"), ("b", "fine")]),
        ("\n- pytest -q -> 3 passed", [("pytest -q", "3 passed")]),
        ("\n- **pytest**: ok", [("pytest", "ok")]),
        ("\n- npm test -- --run - ok", [("npm test -- --run", "ok")]),
        ("\n- grep 'a -> b' f => 2 lines", [("grep 'a -> b' f", "2 lines")]),
        ("\n- `node -e 'x => x'` → `1`", [("node -e 'x => x'", "`1`")]),
        ("\n- `echo `date`` → today", [("echo `date`", "today")]),
        ("\n- `` echo `date` `` → today", [("echo `date`", "today")]),
        ("\n- `pytest → 3 passed`", [("pytest", "3 passed")]),
        ("\n- Ran `pytest`: ok\n- [x] Lint: **`ruff`** → ok", [("pytest", "ok"), ("ruff", "ok")]),
        ("\n- `pytest`\n  - 3 passed", [("pytest", "3 passed")]),
        ("\n```\n$ pytest\n3 passed\n```", [("pytest", "3 passed")]),
        ("\n- `next` - ok\n\nThanks!", [("next", "ok")]),
        ("\n- `./handoff test`", [("./handoff test", "")]),
        ("none", []),
        ("\n- `<command>` → <result>", []),
    ],
)
def test_evidence(text, expected):
    assert parse(f"Done: x\nEvidence: {text}").evidence == tuple(Evidence(*x) for x in expected)


@pytest.mark.parametrize(
    ("text", "sha"),
    [
        ("`ABC1234` on `main`", "abc1234"),
        ("claude/ACC-1-defaced @ 1234567", "1234567"),
        ("none (still at abc1234)", ""),
        ("<SHA> on <branch>", ""),
    ],
)
def test_commit(text, sha):
    assert parse(f"Done: x\nCommit: {text}").commit == sha


@pytest.mark.parametrize(
    "text",
    [
        *["", "None.", "no", "N/A", "nothing", "-", "—", "none (all good)", "**none**", "None ✅"],
        *["not blocked", "No blockers.", "none - ready", "None at this time", "none (on human)"],
    ],
)
def test_not_blocked(text):
    assert parse_blocked(text) is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("none of the credentials work (on human)", ("human", "", "none of the credentials work")),
        ("no API key", ("human", "", "no API key")),
        ("nothing compiles", ("human", "", "nothing compiles")),
        ("a key (On the owner).", ("human", "", "a key")),
        ("schema (v2) (on issue acc-12)", ("issue", "ACC-12", "schema (v2)")),
        ("schema (on `ACC-12`)", ("issue", "ACC-12", "schema")),
        ("waiting on ACC-12", ("issue", "ACC-12", "waiting on ACC-12")),
        ("API (on agent Gemini)", ("agent", "Gemini", "API")),
        ("API (on codex)", ("agent", "codex", "API")),
        ("API (on claude-2)", ("agent", "claude-2", "API")),
        ("crashes (on Windows)", ("human", "", "crashes (on Windows)")),
        ("fails on UTF-8", ("human", "", "fails on UTF-8")),
    ],
)
def test_blocked(text, expected):
    agents = ["codex", "claude-2"]
    assert parse_blocked(text, agents) == Blocker(*expected)
    assert parse(f"Done: x\nBlocked: {text}", agents).blocked == Blocker(*expected)


PIECES = [*"`*->→:#()'\"é \n", "```", "\n\n", "Done: ", "Next: ", "## Handoff", "word", "(on x)"]
NOISE = st.lists(st.sampled_from(PIECES)).map("".join)
VALUES = st.builds("{}x{}".format, NOISE, NOISE).map(lambda x: re.sub(" +\n", "\n", x.strip()))
BLOCKERS = st.one_of(
    st.builds(Blocker, st.just(on), st.just(whom), VALUES)
    for on, whom in [("human", ""), ("issue", "ACC-7"), ("agent", "codex-2")]
)
HANDOFFS = st.builds(
    Handoff,
    VALUES,
    st.lists(st.builds(Evidence, VALUES, st.just("") | VALUES), max_size=3).map(tuple),
    st.sampled_from(["", "abc1234", "0" * 40]),
    st.none() | BLOCKERS,
    st.just("") | VALUES,
)


@given(HANDOFFS)
def test_rendering_and_parsing_gives_it_back(handoff):
    assert parse(render(handoff)) == handoff


@given(NOISE | st.text())
def test_nothing_before_the_block_matters(text):
    assert parse(f"{text}\n{BLOCK}") == HANDOFF
