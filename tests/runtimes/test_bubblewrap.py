import asyncio
import os
import shutil
import time

import psutil
import pytest

from acc.errors import Unavailable
from acc.runtimes.bubblewrap import Bubblewrap
from tests.runtimes.bench import Sleepers, daemon


def program(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def test_a_toolchain_is_lent_read_only_and_the_rest_of_home_is_not(sandbox, home):
    program(home / "tools/bin/greet", "echo hi")
    (home / "private").touch()
    command = f"greet; ls -A {home}; ! touch {home}/tools/new 2>/dev/null"
    assert sandbox.output(command, toolchain=("~/tools",)) == ["hi", "tools"]


def test_an_upgraded_toolchain_is_another_environment(sandbox, home):
    settings = {"toolchain": ("~/tools",), "prepare": "greet > said"}
    program(home / "tools/bin/greet", "echo old")
    assert sandbox.output("cat said", **settings) == ["old"]
    program(home / "tools/bin/greet", "echo newer")
    assert sandbox.output("cat said", **settings) == ["newer"]


@pytest.mark.parametrize("name", ["~", "~/..", "/", "~/missing", "."])
def test_a_toolchain_that_is_missing_or_holds_home_is_refused(sandbox, name):
    with pytest.raises(Unavailable) as refusal:
        sandbox.run("true", toolchain=(name,))
    assert refusal.value.code == "bad_toolchain"


def test_secrets_in_etc_are_not_mounted(sandbox):
    assert sandbox.run("cd /etc; ! ls -d shadow ssh ssl/private pip.conf apt 2>&- | grep .").passed


def test_without_bubblewrap_nothing_runs(sandbox, home, monkeypatch):
    (home / "rm").symlink_to(shutil.which("rm"))
    (home / "chmod").symlink_to(shutil.which("chmod"))
    monkeypatch.setenv("PATH", str(home))
    with pytest.raises(Unavailable, match="install bubblewrap"):
        sandbox.run(f"echo > {home}/ran")
    assert not (home / "ran").exists()
    asyncio.run(sandbox.workshop.recover("bubblewrap"))


def test_forbidden_user_namespaces_are_explained(home, monkeypatch):
    bwrap = shutil.which("bwrap")
    forbidding = f"{bwrap} --unshare-user --disable-userns --ro-bind / / --dev /dev"
    program(home / "bwrap", f'exec {forbidding} {bwrap} "$@"')
    monkeypatch.setenv("PATH", f"{home}:{os.environ['PATH']}")
    with pytest.raises(Unavailable, match=r"(?s)namespace.*Ubuntu 24\.04"):
        asyncio.run(Bubblewrap().probe())


def test_a_sandbox_killed_from_outside_is_our_failure(sandbox):
    async def story():
        task = await sandbox.printed(Sleepers().command)
        (bwrap,) = (child for child in psutil.Process().children() if child.name() == "bwrap")
        bwrap.kill()
        await task

    with pytest.raises(Unavailable, match="stopped from outside"):
        asyncio.run(story())


def test_a_check_dies_with_the_daemon_and_recovery_clears_its_folder(sandbox):
    sleepers = Sleepers()
    process = daemon(sandbox, sleepers.command)
    assert len(sleepers.alive()) > 1
    process.kill()
    process.wait()
    while sleepers.alive():
        time.sleep(0.02)
    assert sandbox.stored("scratch")
    asyncio.run(sandbox.workshop.recover("bubblewrap"))
    assert sandbox.stored("scratch") == []
