"""The parts of a worktree's outfit that need no daemon: copies, ports and the stand-in."""

import os
import socket

import pytest

from acc import layout
from acc.core.config import SandboxConfig
from acc.errors import Refusal
from acc.git import hooks
from acc.git.stand_in import StandIn
from acc.layout import DataFolder, state_home
from acc.services import copies, fence, ports

pytestmark = pytest.mark.anyio


async def test_only_ignored_files_that_match_are_found(owner, home, monkeypatch):
    owner.commit({".gitignore": ".env*\n!.env.example\ndeps\ncerts\n", ".env.example": ""})
    wanted = [".env", "api/.env", "certs/deep/a.pem"]
    owner.write(dict.fromkeys([*wanted, ".env.old", "certs/a.txt", "deps/x/.env", "draft"], ""))
    owner.at(home).write({"shared": "", ".ssh/id": ""})
    links = {".env.shared": home / "shared", ".env.ssh": home / ".ssh/id", ".env.home": home}
    for name, target in links.items():
        (owner.path / name).symlink_to(target)
    os.mkfifo(owner.path / "certs/pipe.pem")
    globs = [".env*", "!.env.old", "certs/**/*.pem", "draft"]
    found = await copies.find(owner.path, globs, forbidden=[home / ".ssh"])
    assert sorted(found) == sorted([*wanted, ".env.shared"])
    assert list(await copies.find(owner.path, ["deps/"], [])) == ["deps/x/.env"]
    os.truncate(owner.path / ".env", 101 << 20)
    with pytest.raises(Refusal, match="100 MB"):
        await copies.find(owner.path, globs, [])


def test_copies_follow_the_owner_until_the_agent_edits_them(owner, base):
    names = ["same", "edited", "new/deep", "tracked", "link", "linked/file"]
    files, copied, agent = {n: owner.path / n for n in names}, {}, owner.at(base / "worktree")
    owner.write(dict.fromkeys(names, "one"))
    files["same"].chmod(0o600)
    for name in files.values():
        os.utime(name, (1, 1))
    (base / "outside").mkdir()
    agent.path.mkdir()
    (agent.path / "link").symlink_to(base / "outside/file")
    (agent.path / "linked").symlink_to(base / "outside")
    copies.put(files, agent.path, copied, {"tracked"})
    agent.write({"edited": "mine"})
    owner.write(dict.fromkeys(names, "two"))
    copies.put(files, agent.path, copied, {"tracked"})
    texts = {name: (agent.path / name).read_text() for name in copied.keys() - {"tracked"}}
    assert ("tracked" in copied, (agent.path / "tracked").exists()) == (True, False)
    assert texts == {"same": "two", "edited": "mine", "new/deep": "two"}
    assert (agent.path / "same").stat().st_mode & 0o777 == 0o600
    assert os.listdir(base / "outside") == []


def test_port_ranges_are_free_distinct_and_kept_while_the_folder_is(base, monkeypatch):
    ours, theirs = (DataFolder(state_home() / name) for name in "ab")
    for path in (ours.path, theirs.path, *(base / name for name in "123")):
        path.mkdir(parents=True)
    start = ports.reserve(ours, base, 9)[0]
    ours.ports.unlink()
    monkeypatch.setattr(ports, "POOL", range(start, start + 9))
    with socket.create_server(("127.0.0.1", start + 4)):
        first, second = ports.reserve(ours, base / "1", 3), ports.reserve(theirs, base / "2", 3)
        assert {first[0], second[0]} == {start, start + 6}
        with socket.create_server(("127.0.0.1", first[0])):
            assert ports.reserve(ours, base / "1", 3) == first
        with pytest.raises(Refusal, match="No 3 ports"):
            ports.reserve(ours, base / "3", 3)
        (base / "2").rmdir()
        assert ports.reserve(ours, base / "3", 3) == second


async def test_what_set_up_made_is_handed_over_but_never_through_a_link(
    owner, worktrees, path, base, home
):
    start = owner.commit({".gitignore": "deps\n", "docs/a": ""})
    await worktrees.create(path, "dev/1", start)
    agent, stand_in = owner.at(path), StandIn(worktrees, path)
    agent.git("rm", "-rq", "docs")
    (base / "outside").mkdir()
    for name in ("docs", "deps"):
        (path / name).symlink_to(base / "outside")
    agent.commit({"lock": "mine"})

    await stand_in.put_up(start)
    assert sorted(os.listdir(path)) == [".git", ".gitignore", "README", "docs", "src"]
    made = ["docs/built", "deps/a", "lock", "odd [name]", *(f"many/{n}" for n in range(200))]
    agent.write(dict.fromkeys(made, "made") | {".git/hooks/commit-msg": "#!/bin/sh\ntouch ~/fired"})
    for _ in range(2):
        await stand_in.hand_over([])
    await stand_in.take_down()

    assert os.listdir(base / "outside") == []
    assert [(path / name).read_text() for name in made[1:4]] == ["made", "mine", "made"]
    assert await worktrees.uncommitted(path) == []
    agent.env = await hooks.install(worktrees, base / "hooks", path, scope=["**"], protected=[])
    assert agent.git("show", "--name-only", "--format=", agent.commit({"new": ""})) == "new"
    assert (home / "fired").exists()


def test_a_data_folder_of_the_owners_choice_is_hidden_from_other_projects(
    project, tmp_path, monkeypatch
):
    monkeypatch.setattr(layout, "refuse_temp", lambda _: None)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    checkout = layout.find_checkout(project.root)
    ours, theirs = DataFolder(tmp_path / "ours"), DataFolder(tmp_path / "theirs")
    for data in (ours, theirs, theirs):
        data.create(checkout)

    around = fence.around(project.root, checkout.common_dir, None, ours, SandboxConfig())

    assert theirs.secrets in around.hidden
