import shlex
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from acc.reading import shell
from acc.reading.commands import Risk, risk

WORKTREE = "/home/dev/wt"


def table(name):
    reason = ""
    for line in Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()[2:]:
        if line[0] == "[" and line[1].isalpha():
            reason = line[1:-1]
        else:
            yield line.replace("⏎", "\n"), reason


ORDINARY = [command for command, asked in table("ordinary.txt") if not asked]
RISKY = list(table("risky.txt"))


@pytest.mark.parametrize("command", ORDINARY)
def test_ordinary_work_goes_through(command):
    assert risk(command, WORKTREE) is None


def test_the_owner_is_rarely_asked_about_ordinary_work():
    asked = [bool(risk(command, WORKTREE)) for command, _ in table("ordinary.txt")]
    assert sum(asked) <= 0.05 * len(asked)


@pytest.mark.parametrize(("command", "reason"), RISKY)
def test_risky_commands_wait(command, reason):
    assert reason.removeprefix("for any reason") in risk(command, WORKTREE).reason


@pytest.mark.parametrize(
    ("command", "irreversible"),
    [("git push", False), ("git push -f", True), ("npm publish", True), ("frobnicate", False)],
)
def test_what_cannot_be_undone_is_marked(command, irreversible):
    assert risk(command, WORKTREE).irreversible is irreversible


def test_a_temp_folder_that_holds_the_worktree_is_not_scratch():
    assert risk("rm -rf /tmp/project", "/tmp/project/wt")


@pytest.mark.parametrize(
    "command",
    [
        "echo " + "a" * shell.MAX_CODE,
        "cat <<EOF\n" + "a" * shell.MAX_LENGTH + "\nEOF",
        "ls|" * 5000,
        "ls;" * 5000,
        "echo " + "$(echo " * 1000 + ")" * 1000,
        "( " * 3000 + "ls" + " )" * 3000,
        "env " * 3000 + "ls",
    ],
    ids=range(7),
)
def test_input_past_the_limits_is_unclear(command):
    assert risk(command, WORKTREE).reason.endswith("to read")


def test_a_long_heredoc_is_only_text():
    assert risk("cat > a.md <<'EOF'\n" + "| a | b |\n" * 10_000 + "EOF", WORKTREE) is None


WRAPPERS = [
    lambda inner: f"bash -lc {shlex.quote(inner)}",
    lambda inner: f"timeout 5 env A=1 sh -c {shlex.quote(inner)}",
    lambda inner: f"(\n{inner}\n)",
    lambda inner: f'echo "$(\n{inner}\n)"',
    lambda inner: f"if true; then\n{inner}\nfi",
    lambda inner: f"ls | sort | uniq\n{inner}\nls 2>&1",
]


@given(
    st.sampled_from(ORDINARY),
    st.sampled_from(RISKY),
    st.lists(st.sampled_from(WRAPPERS), max_size=3),
)
def test_no_wrapping_hides_a_risk(ordinary, risky, wrappers):
    command = f"(\n{ordinary}\n)\n{risky[0]}"
    for wrap in wrappers:
        command = wrap(command)
    assert risk(command, WORKTREE)


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\ue000")))
def test_quoted_text_is_never_a_command(text):
    (command,) = shell.parse(f"git commit -m {shlex.quote('x ' + text)}")
    assert command.words == ["git", "commit", "-m", "x " + text]


PIECES = [
    *"'\"`$(){}[]<>|&;#\\\n =~!",
    "<<E",
    "\nE\n",
    "git ",
    "rm ",
    "xargs ",
    "-c ",
    "bash ",
    "é",
]


@given(st.lists(st.sampled_from(PIECES)).map("".join) | st.text())
def test_any_text_gets_an_answer(text):
    assert isinstance(risk(text, WORKTREE), Risk | None)
