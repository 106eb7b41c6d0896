import os
import subprocess

import msgspec
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from acc.core.names import branch_name, printable
from acc.git.branches import free_name


@given(st.text() | st.text("ab.-/@{}~^:?*[\\ lock"))
@example("修复登录")
@example("🎉🎉")
@example("a..b.lock")
@example("x" * 400)
def test_any_title_gives_a_valid_branch(title):
    name = branch_name("claude", "ACC-7", title)
    subprocess.run(["git", "check-ref-format", f"refs/heads/{name}"], check=True)
    assert name.startswith("claude/ACC-7-")
    assert len(name) < 60


def test_the_slug_reads_like_the_title():
    assert branch_name("a", "K-1", "Fix the Café's Straße!") == "a/K-1-fix-the-cafe-s-strasse"


@pytest.mark.parametrize(
    ("taken", "name"),
    [
        (["a/y", "ab"], "a/x"),
        (["a/x", "a/x-2"], "a/x-3"),
        (["A/X"], "a/x-2"),
        (["a/x/deeper"], "a/x-2"),
        (["a", "a-2", "a-3/x"], "a-3/x-2"),
    ],
)
def test_a_free_name_is_found(taken, name):
    assert free_name("a/x", taken) == name


def test_any_file_name_can_be_put_in_json():
    assert msgspec.json.encode(printable(os.fsdecode(b"caf\xe9 \xc3\xa9"))) == (
        '"caf\\\\xe9 é"'.encode()
    )
