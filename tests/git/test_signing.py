import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack

import pytest

from acc.git import hooks, merge, notary

pytestmark = pytest.mark.anyio

COMMITTER = "dev on ACC-1 via One Connect"
IMPATIENT = "from acc.git.notary import *; signing.LIMIT = 0.3; serve(*sys.argv[1:])"


@pytest.fixture
async def launch(owner, worktrees, repository, path, start, base):
    """An agent's worktree, with its notary beside it."""

    async def launch(*, impatient=False):
        owner.git("config", "commit.gpgSign", "true")
        await worktrees.create(path, "dev/ACC-1", start)
        folder = base / "hooks"
        argv = notary.command(await notary.open_desk(folder), repository, COMMITTER)
        argv = [sys.executable, "-c", IMPATIENT, *argv[-4:]] if impatient else argv
        stack.callback(stack.enter_context(subprocess.Popen(argv)).kill)
        settings = notary.settings(folder)
        env = await hooks.install(
            worktrees, folder, path, scope=["**"], protected=[], settings=settings
        )
        return owner.at(path, env | {"GIT_COMMITTER_NAME": COMMITTER, "GNUPGHOME": os.devnull})

    with ExitStack() as stack:
        yield launch


@pytest.fixture
def gpg_key(monkeypatch):
    with tempfile.TemporaryDirectory() as folder:  # its socket needs a short path
        monkeypatch.setenv("GNUPGHOME", folder)
        options = ("--batch", "--passphrase", "", "--quick-generate-key")
        subprocess.run(["gpg", *options, "Owner <owner@example.com>", "ed25519"], check=True)
        yield
        subprocess.run(["gpgconf", "--kill", "gpg-agent"], check=True)


async def test_the_notary_signs_this_runs_commits_and_nothing_else(gpg_key, owner, launch):
    agent = await launch()
    first = agent.commit({"a": ""}, "Naïve\n\ngpgsig in the body\n")
    agent.git("checkout", "-q", "-b", "side", "HEAD^")
    agent.commit({"b": ""})
    agent.git("merge", "--no-edit", first)
    assert owner.git("log", "--format=%G?", "main..side").split() == ["G"] * 3

    assert "own commits" in agent.attempt("tag", "-s", "-m", "Release", "v1").stderr
    agent.env["GIT_COMMITTER_NAME"] = "Owner"
    assert "own commits" in agent.attempt("commit", "--allow-empty", "-m", "Forged").stderr


async def test_a_signer_that_waits_times_out_and_nothing_is_committed(owner, launch, home, start):
    """Field case 11."""
    owner.at(home).write({"signer": "#!/bin/sh\nsleep 600\n"})
    owner.git("config", "gpg.program", home / "signer")
    agent = await launch(impatient=True)
    assert "Signing timed out" in agent.attempt("commit", "--allow-empty", "-m", "Work").stderr
    assert agent.git("rev-parse", "HEAD") == start


async def test_a_signed_merge_names_unsigned_commits(gpg_key, owner, worktrees, base, start):
    unsigned = owner.commit()
    owner.git("config", "commit.gpgSign", "true")
    sha = await merge.build(worktrees, base / "m", onto=start, head=owner.commit(), message="M")
    assert owner.git("log", "-1", "--format=%G? %b", sha) == f"G Not signed: {unsigned[:12]}"
