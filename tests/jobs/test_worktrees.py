"""What a worktree is given before its agent starts. Field cases 8 to 11."""

import json
import os
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from acc.runner.handle import Runner
from tests.real.beds.base import Reply, Run, Tool
from tests.real.beds.claude import ClaudeBed
from tests.real.beds.codex import CodexBed
from tests.support.project import is_alive, until

SECRET = "plain-words-only"
# It leaves a child that is in a session of its own and ignores SIGTERM.
STUBBORN = "setsid sh -c 'trap \"\" TERM; echo $$ >> ~/pids; exec sleep 300' & wait"


def worktree(project, name="dev-ACC-1"):
    return project.data.path / "worktrees/repo" / name


def noted(project, name):
    path = project.home / name
    return path.read_text().splitlines() if path.exists() else []


def leaks(project, secret):
    return [path for path, data in project.written().items() if secret.encode() in data]


def test_set_up_runs_once_in_each_worktree_and_never_on_an_agents_files(project):
    project.commit({"install.sh": "echo owner >> ~/ran\n", ".gitignore": "deps/\n"})
    project.env["PRIVATE"] = "the daemon's own"
    project.config["worktrees"] = {
        "setup": "sh install.sh; mkdir -p deps made; echo $PWD $ACC_PORT$PRIVATE > deps/where; "
        "touch made/file; echo changed >> src/app.txt; echo installed"
    }
    script = """
        agent.say(pathlib.Path("deps/where").read_text() + os.environ["ACC_PORTS"])
        if not agent.resumed:
            commit("install.sh", "echo agent >> ~/ran")
            commit("made/mine", "mine")
        work(text="fine" if agent.resumed else "BUG")
    """
    project.agent("dev", script).reviewer(
        'agent.say(agent.run("cat deps/where install.sh")); approve()'
    )
    project.up().start()
    issue = project.merges()

    assert [run["agent"] for run in issue["runs"]] == ["dev", "dev", "rev"]
    assert noted(project, "ran") == ["owner", "owner"]
    assert issue["flags"] == []
    changed = project.git("diff", "--name-only", "main", "integration").split()
    assert changed == ["install.sh", "made/mine", "src/work.txt"]
    place, port, *ports = project.hears("R1").split()
    assert (place, ports) == (str(worktree(project)), [str(int(port) + n) for n in range(10)])
    assert project.hears("R2") == project.hears("R1")
    place, port, *script = project.hears("R3").split()
    assert (place, script[1]) == (str(worktree(project, "rev-ACC-1-review")), "agent")
    assert port not in ports
    assert project.text("logs", "R1", "--stderr") == "installed\n"


def test_set_up_runs_again_after_a_failure_a_change_or_a_deletion(project):
    project.commit({"install.sh": "echo owner >> ~/ran\n"})
    project.config["worktrees"] = {"setup": "seq 1000; echo no such package >&2; exit 3"}
    script = """
        if not agent.resumed:
            commit("install.sh", "echo agent >> ~/ran")
            pathlib.Path("draft").write_text("mine")
        sys.exit(1)
    """
    project.agent("dev", script)
    project.config["policies"]["rules"] = {"retry": False}
    project.up().start()
    project.reaches("failed")
    run = project.get("/runs/R1")
    assert run["failure"] == "setup_failed"
    assert "status 3" in run["detail"]
    assert "1000 no such package" in run["detail"]

    def retry(setup, **more):
        project.config["worktrees"] = {"setup": setup, **more}
        project.reload()
        project.acc("retry", "ACC-1")
        return project.get(f"/runs/{project.reaches('failed')['runs'][-1]['id']}")

    assert retry("sh install.sh; echo 1 > made")["failure"] == "crashed"
    assert "setup_timeout" in retry(STUBBORN, setup_timeout=0.3)["detail"]
    assert not is_alive(int(*noted(project, "pids")))
    retry(second := "sh install.sh; echo 2 > made; echo theirs > draft")
    assert (worktree(project) / "draft").read_text() == "mine"
    assert (worktree(project) / "made").read_text() == "2\n"
    shutil.rmtree(worktree(project))
    retry(second)
    assert "agent" in (worktree(project) / "install.sh").read_text()
    assert noted(project, "ran") == ["owner"] * 3


@pytest.mark.parametrize("how", ["stop", "cancel", "kill-all with no daemon"])
def test_set_up_is_ended_with_its_descendants(project, how):
    project.config["worktrees"] = {"setup": STUBBORN}
    project.agent("dev", "work()").up().start()
    [pid] = until(lambda: noted(project, "pids"))
    if how == "stop":
        project.acc("stop", "R1")
    elif how == "cancel":
        project.acc("issue", "move", "ACC-1", "canceled")
    else:
        project.crash()
        assert project.acc("kill-all")["stopped"] == ["R1"]
        assert not is_alive(int(pid))
        project.up()
    assert project.get("/runs/R1?wait=true")["status"] == "stopped"
    assert not is_alive(int(pid))
    until(lambda: (worktree(project) / ".git").is_file())
    assert project.said("R1") == []


@pytest.mark.parametrize("killed", [False, True])
def test_after_a_crash_set_up_carries_on_or_starts_afresh(project, killed):
    wait = "until [ -e ~/go ]; do sleep 0.02; done"
    project.config["worktrees"] = {"setup": f"echo $$ >> ~/ran; {wait}; echo ready > made"}
    project.agent("dev", 'agent.say(agent.run("cat made")); work()').up().start()
    [first] = until(lambda: noted(project, "ran"))
    project.crash()
    if killed:
        Runner(project.data.setup_of("R1")).kill()
    project.up()
    until(lambda: len(noted(project, "ran")) == 1 + killed)
    assert is_alive(int(first)) != killed
    project.open_gate("go")
    assert project.hears("R1") == "ready"
    assert len(noted(project, "ran")) == 1 + killed


def test_husky_changes_no_config_and_all_hooks_fire(project):
    """Field case 10."""
    hook = "#!/bin/sh\necho ${0##*/} >> ~/fired\n"
    project.commit({"hook": hook})
    (project.root / ".git/hooks/commit-msg").write_text(hook)
    (project.root / ".git/hooks/commit-msg").chmod(0o755)
    project.config["worktrees"] = {
        "setup": "install -D hook .husky/_/pre-commit && git config core.hooksPath .husky/_ && "
        "git config --global alias.x status && git config user.name"
    }
    configs = [project.root / ".git/config", project.home / ".gitconfig"]
    before = [path.read_text() for path in configs]
    project.agent("dev", 'commit(); agent.say(commit("docs/guide.txt"))')
    project.up().start("Do it", "dev", "--scope", "src/**")
    assert "outside this assignment's scope" in project.hears("R1")
    assert noted(project, "fired") == ["pre-commit", "commit-msg"]
    assert [path.read_text() for path in configs] == before


def test_copied_secrets_stay_out_of_our_files_and_of_commits(project):
    project.commit({".gitignore": ".env\n"})
    ordinary = "PORT=3000\nNODE_ENV=development\nDB_PASSWORD=succeeded\n"
    (project.root / ".env").write_text(f"{ordinary}MAIL_SECRET={SECRET}\n")
    show = "cut -d= -f2 .env"
    project.config["worktrees"] = {"copy": [".env"], "setup": show}
    project.config["checks"]["required"]["test"] = "cat src/work.txt"
    script = f"""
        secret = agent.run({show!r})
        agent.say(secret)
        if agent.resumed:
            work(text=secret)
            sys.exit()
        print(secret, file=sys.stderr)
        agent.say(commit(".gitignore", "!.env"))
        agent.run("git reset -q && git checkout .gitignore && echo MINE=1 >> .env")
        wait_for("never")
    """
    project.agent("dev", script).up().start()
    until(lambda: "MINE" in "".join(p.read_text() for p in worktree(project).glob(".env")))
    shown, refusal = until(lambda: len(said := project.said("R1")) == 2 and said)
    assert shown.split() == ["3000", "development", "succeeded", "[redacted]"]
    assert "private files may not be committed: .env" in refusal
    assert "[redacted]" in project.text("logs", "R1", "--stderr")

    project.acc("stop", "R1")
    project.reaches("blocked")
    project.crash()
    (project.root / ".env").write_text("MAIL_SECRET=another-one-now\n")
    project.up().acc("retry", "ACC-1", "--message", f"Try {SECRET} or another-one-now")
    [check] = project.reaches("in_review")["checks"]
    assert project.hears("R2").split()[-2:] == ["[redacted]", "1"]
    assert "[redacted]" in project.text("logs", check["id"])
    assert leaks(project, SECRET) == leaks(project, "another-one-now") == []


def add_submodule_and_large_file(project):
    library = project.folder / "library"
    project.git("init", "-q", library)
    project.commit({"version": "library\n"}, cwd=library)
    project.git("-c", "protocol.file.allow=always", "submodule", "add", library, "lib")
    project.git("lfs", "install", "--local")
    project.commit({".gitattributes": "*.bin filter=lfs -text\n", "data.bin": "large\n"})
    shutil.rmtree(library)


def test_submodules_and_large_files_reach_author_reviewer_and_check(project):
    """Field case 8."""
    add_submodule_and_large_file(project)
    read = "cat lib/version data.bin"
    project.config["checks"]["required"]["test"] = f"{read} new.bin"
    project.config["worktrees"] = {"setup": f"{read} > lib/built"}
    script = f'agent.say(agent.run("{read} lib/built")); commit("new.bin", "new"); work()'
    project.agent("dev", script).reviewer(f'agent.say(agent.run("{read} new.bin")); approve()')
    project.up().start()
    issue = project.merges()
    assert project.hears("R1").split() == ["library", "large"] * 2
    assert project.hears("R2").split() == ["library", "large", "new"]
    assert "library\nlarge\nnew" in project.text("logs", issue["checks"][0]["id"])
    assert issue["flags"] == []
    assert project.git("show", "integration:new.bin").startswith("version ")


def test_a_submodule_commit_that_only_the_agent_has_never_merges_by_itself(project):
    add_submodule_and_large_file(project)
    project.config["policies"] |= {"auto_merge": True}
    project.agent("dev", 'agent.run("git -C lib commit --allow-empty -m Mine"); work()')
    project.reviewer().up().start()

    assert "[unknown_submodule]" in project.asks("merge")["title"]


@pytest.mark.parametrize("has_files", [True, False])
def test_without_git_lfs_only_large_files_are_a_problem(project, has_files):
    """Field case 9."""
    project.git("lfs", "install", "--skip-repo")
    files = {"data.bin": "large"} if has_files else {}
    project.commit({".gitattributes": "*.bin filter=lfs -text\n", **files})
    shutil.rmtree(project.root / ".git/hooks")
    (tools := project.folder / "bin").mkdir()
    for folder in map(Path, project.env["PATH"].split(":")):
        for name in set(os.listdir(folder)) - {"git-lfs", *os.listdir(tools)}:
            (tools / name).symlink_to(folder / name)
    project.env["PATH"] = str(tools)
    project.agent("dev", "work()").up().acc("issue", "add", "Do it")
    assigned = project.run("assign", "ACC-1", "dev")
    if not has_files:
        project.reaches("in_review")
        return
    # Pre-flight says so, or else the launch does.
    said = assigned.stderr or (project.reaches("failed") and json.dumps(project.get("/inbox")))
    assert "git-lfs is not installed" in said
    assert project.git("branch", "--list", "dev/*") == ""


def sign_commits(project):
    key = project.home / ".ssh/key"
    key.parent.mkdir()
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    signers = project.home / "signers"
    signers.write_text(f"owner@example.invalid {Path(f'{key}.pub').read_text()}")
    project.git("config", "commit.gpgSign", "true")
    project.git("config", "gpg.format", "ssh")
    project.git("config", "gpg.ssh.allowedSignersFile", signers)
    project.git("config", "user.signingKey", key)


def test_every_commit_is_signed_for_an_owner_who_signs(project):
    """Field case 11; tests/git/test_signing.py has the signer that waits."""
    sign_commits(project)
    project.agent("dev", 'wait_for("go"); work()').reviewer().up().start()
    project.reaches("running")
    project.crash()
    project.up().open_gate("go")
    project.merges()
    assert project.git("log", "--format=%G?", "main..integration").split() == ["G", "G"]


@pytest.mark.real
@pytest.mark.parametrize("make_bed", [ClaudeBed, CodexBed])
def test_it_all_works_inside_the_vendors_sandboxes(project, make_bed):
    project.commit({".gitignore": ".env\n"})
    (project.root / ".env").write_text(f"MAIL_SECRET={SECRET}\n")
    add_submodule_and_large_file(project)
    sign_commits(project)
    project.config["worktrees"] = {"copy": [".env"], "setup": "echo $ACC_PORT > made"}
    steps = [
        Run("cut -d= -f2 .env"),
        Run("cat lib/version data.bin made > src/seen && echo $ACC_PORT >> src/seen"),
        Run("echo new > new.bin && git add -A && git commit -qm Work"),
        Tool("post_handoff", {"done": "Did it"}),
        Reply("Done."),
    ]
    with ExitStack() as stack:
        bed = make_bed(project, stack)
        bed.agent("dev", steps)
        project.up().start()
        issue = project.reaches("in_review")
        told = bed.requests("dev")[-1]
    branch = issue["branch"]
    *read, port, again = project.git("show", f"{branch}:src/seen").split()
    assert (read, again, issue["flags"]) == (["library", "large"], port, [])
    assert f"Ports {port} to" in told
    assert project.git("diff", "--name-only", "main", branch).split() == ["new.bin", "src/seen"]
    assert project.git("log", "-1", "--format=%G?", branch) == "G"
    assert SECRET in told
    assert [path for path in leaks(project, SECRET) if "harnesses" not in path.parts] == []


def test_a_copied_file_that_is_committed_past_the_hook_goes_back(project):
    project.commit({".gitignore": ".env\n"})
    (project.root / ".env").write_text(f"MAIL_SECRET={SECRET}\n")
    project.config["worktrees"] = {"copy": ["/.env"]}
    project.config["policies"] |= {"max_rounds": 0}
    project.agent("dev", "agent.run('git add -f .env'); commit(options='--no-verify'); hand_off()")
    project.up().start()

    assert project.reaches("blocked")["flags"] == [{"kind": "out_of_scope", "detail": ".env"}]


def test_a_committed_copy_is_still_private_after_cleanup(project):
    project.commit({".gitignore": ".env\n*.local\n"})
    project.git("switch", "-qc", "integration")
    (project.root / "shared.local").write_text("everyone's")
    project.git("add", "-f", "shared.local")
    project.git("commit", "-qm", "Share it")
    project.git("switch", "-q", "main")
    (project.root / "shared.local").write_text("the owner's")
    (project.root / ".env").write_text(f"MAIL_SECRET={SECRET}\n")
    project.config["worktrees"] = {"copy": [".env", "*.local"]}
    project.config["policies"] |= {"max_rounds": 0}
    script = "agent.run('git add -f .env'); commit('shared.local', None, '--no-verify'); hand_off()"
    project.agent("dev", script).up().start()
    project.reaches("blocked")
    project.acc("cancel", "ACC-1")
    project.acc("clean")
    assert not worktree(project).exists()
    project.acc("assign", "ACC-1", "dev")

    assert project.get("/runs/R2?wait=true")["status"] == "succeeded"
    assert project.issue()["flags"] == [{"kind": "out_of_scope", "detail": ".env"}]


def test_an_unsigned_commit_is_flagged_and_never_merges_by_itself(project):
    project.git("config", "commit.gpgSign", "true")
    project.config["policies"] |= {"auto_merge": True}
    unsigned = "['git', 'commit', '--no-gpg-sign', '-qam', 'Work']"
    script = (
        f"pathlib.Path('src/app.txt').write_text('two'); subprocess.run({unsigned}); hand_off()"
    )
    project.agent("dev", script).reviewer().up().start()

    assert "[unsigned_commits]" in project.asks("merge")["title"]
