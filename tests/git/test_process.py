import asyncio

import psutil
import pytest

from acc.git.process import Git, GitError, GitTimeout

pytestmark = pytest.mark.anyio


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def test_a_failure_carries_gits_message_on_one_line(repository):
    with pytest.raises(GitError) as caught:
        await repository.git("rev-list", "nowhere")
    assert caught.value.code == "git_failed"
    assert "nowhere" in caught.value.cause
    assert "\n" not in caught.value.cause


async def test_missing_git_is_a_refusal(repository, monkeypatch, home):
    monkeypatch.setenv("PATH", str(home))
    with pytest.raises(GitError, match="Install git"):
        await repository.head()


async def test_only_config_and_transport_variables_are_inherited(base, monkeypatch):
    monkeypatch.setenv("GIT_INDEX_FILE", "elsewhere")
    monkeypatch.setenv("GIT_SSH_COMMAND", "my-ssh")
    seen = await Git(base, settings={"alias.env": "!env"}).line("env")
    assert "GIT_SSH_COMMAND=my-ssh" in seen
    assert "GIT_CONFIG_NOSYSTEM=1" in seen
    assert "elsewhere" not in seen


async def test_a_call_has_a_time_limit(base):
    with pytest.raises(GitTimeout, match="git hang did not finish"):
        await Git(base, settings={"alias.hang": "!sleep 600"})("hang", limit=0.1)


async def test_cancelling_ends_children_that_ignore_sigterm(base):
    (base / "pid").touch()
    git = Git(base, settings={"alias.hang": "!trap '' TERM; echo $$ > pid; exec sleep 600"})
    call = asyncio.create_task(git("hang"))
    while not (pid := (base / "pid").read_text()):
        assert not call.done()
        await asyncio.sleep(0.01)
    call.cancel()
    with pytest.raises(asyncio.CancelledError):
        await call
    while not is_gone(int(pid)):
        await asyncio.sleep(0.01)


async def test_cancelling_during_the_spawn_leaves_no_process(base):
    before = set(psutil.Process().children())
    call = asyncio.create_task(Git(base, settings={"alias.hang": "!sleep 600"})("hang"))
    await asyncio.sleep(0)
    call.cancel()
    with pytest.raises(asyncio.CancelledError):
        await call
    assert set(psutil.Process().children()) <= before
