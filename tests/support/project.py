"""A real repository with a real daemon, driven through the CLI as an owner would."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import httpx
import psutil
import pytest
import tomlkit

from acc.layout import DataFolder, write_private
from acc.runner.handle import Runner

PATIENCE = 60
# Making a client costs more than a request does. No connection is kept, since daemons are killed.
HTTP = httpx.Client(
    trust_env=False,
    verify=False,
    timeout=PATIENCE,
    limits=httpx.Limits(max_keepalive_connections=0),
)
PROGRAM = (sys.executable, "-P", "-m", "acc")
CLOCK = Path(__file__).with_name("clock.py")
CHECK = "sh check.sh"
FILES = {"check.sh": "! grep -r BUG src\n", "src/app.txt": "one\n", "docs/guide.txt": "guide\n"}

PRELUDE = f"""
import json, os, pathlib, re, subprocess, sys, time
from acc.demo.agent import Agent

def commit(path="src/work.txt", text=None, options=""):
    pathlib.Path(path).parent.mkdir(parents=True, exist_ok=True)
    pathlib.Path(path).write_text(text or os.environ["ACC_RUN"] + "\\n")
    return agent.run(f"git add -A && git commit -q {{options}} -m work")

def hand_off(**more):
    agent.call("post_handoff", done="Did it", **more)
    agent.finish("Done.")

def work(path="src/work.txt", text=None):
    commit(path, text)
    agent.run({CHECK!r})
    hand_off(evidence=[dict(command={CHECK!r}, result="passed")])

def approve(**more):
    criteria = [dict(index=1, met=True, note="")]
    agent.call("submit_review", verdict="approve", summary="Good.", criteria=criteria, **more)
    agent.finish("Reviewed.")

def wait_for(gate):
    while not (pathlib.Path.home() / gate).exists():
        time.sleep(0.02)
"""


def until(condition, what="a condition"):
    deadline, pause = time.monotonic() + PATIENCE, 0.01
    while not (result := condition()):
        assert time.monotonic() < deadline, (
            f"Gave up waiting for {what() if callable(what) else what}"
        )
        time.sleep(pause := min(pause * 1.3, 0.1))
    return result


def is_alive(pid):
    with contextlib.suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


class Project:
    def __init__(self, folder, forks=None):
        self.folder = folder
        self.forks = forks
        self.root = folder / "repo"
        self.home = folder / "home"
        self.data = DataFolder(folder / "data")
        self.program = [*PROGRAM]
        self.skipped = None
        self.env = {
            "PATH": "/usr/local/bin:/usr/bin:/bin",
            "HOME": str(self.home),
            "LANG": "C.UTF-8",
            "ACC_DATA_DIR": str(self.data.path),
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        self.config = {
            "checks": {"runtime": "bubblewrap", "required": {"test": CHECK}},
            "agents": {},
            "graph": {"enabled": False},
            # A test must not reach this machine's desktop, or its power manager.
            "notifications": {"desktop": False},
            "policies": {"keep_awake": False},
        }
        self.root.mkdir()
        self.home.mkdir()
        (self.home / ".gitconfig").write_text(
            "[user]\nname = Owner\nemail = owner@example.invalid\n"
        )
        self.git("init", "-q", "-b", "main")
        self.commit(FILES)

    def git(self, *arguments, cwd=None):
        ran = subprocess.run(
            ["git", *arguments], cwd=cwd or self.root, env=self.env, capture_output=True, text=True
        )
        assert ran.returncode == 0, ran.stderr
        return ran.stdout.strip()

    def commit(self, files, cwd=None):
        for name, text in files.items():
            path = Path(cwd or self.root, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        self.git("add", *files, cwd=cwd)
        self.git("commit", "-q", "--no-verify", "-m", "By hand", cwd=cwd)
        return self.git("rev-parse", "HEAD", cwd=cwd)

    def tip(self):
        return self.git("rev-parse", "integration")

    def agent(self, name, script, *, starts=True, **settings):
        """A scripted agent. `script` is Python, and may use what PRELUDE defines."""
        path = self.folder / f"{name}.py"
        path.write_text(PRELUDE + "agent = Agent()\n" * starts + textwrap.dedent(script))
        command = [sys.executable, str(path)]
        self.config["agents"][name] = dict(
            harness="scripted", command=command, unsandboxed=True, **settings
        )
        return self

    def reviewer(self, script="approve()"):
        return self.agent("rev", script, role="reviewer")

    def open_gate(self, gate):
        (self.home / gate).touch()

    def save_config(self):
        (self.root / "acc.toml").write_text(tomlkit.dumps(self.config))

    def up(self):
        self.save_config()
        if self._can_fork():
            self._up_by_fork()
        elif self.skipped is None:
            self.acc("up", "--detach")
        else:
            self._up_on_fake_clock()
        return self

    def fake_clock(self):
        """Call this before `up`; then `skip` puts the daemon's clock forward."""
        self.skipped = 0
        self.skip(0)
        return self

    def skip(self, seconds):
        self.skipped += seconds
        write_private(self.folder / "skipped", str(self.skipped))

    def now(self):
        return time.time() + (self.skipped or 0)

    def _can_fork(self):
        return self.forks and self.program == [*PROGRAM] and self.forks.suit(self.env)

    def _up_by_fork(self):
        """As `acc up --detach` starts it."""
        program = ["-m", "acc.server"] if self.skipped is None else [CLOCK, self.folder / "skipped"]
        self.data.path.mkdir(mode=0o700, exist_ok=True)
        log = os.open(self.data.log, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o666)
        reading, writing = os.pipe()
        files = [os.open(os.devnull, os.O_RDONLY), log, os.dup(log), writing]
        arguments = [*program, self.root, "--report-to", "3"]
        _, exit_code = self.forks.daemon.start(arguments, self.data.path, self.env, files)
        with exit_code, open(reading) as pipe:
            reply = json.loads(pipe.read() or "{}")
        assert "url" in reply, reply or self.data.log.read_text()

    def _up_on_fake_clock(self):
        self.data.path.mkdir(exist_ok=True)
        with self.data.log.open("ab") as log:
            daemon = subprocess.Popen(
                [sys.executable, "-P", CLOCK, self.folder / "skipped", self.root],
                env=self.env,
                stdout=subprocess.PIPE,
                stderr=log,
                start_new_session=True,
            )
        assert b"is up" in daemon.stdout.readline(), self.data.log.read_text()

    def reload(self):
        self.save_config()
        self.acc("reload")

    def crash(self):
        os.kill(self.data.address().pid, signal.SIGKILL)
        until(lambda: not self.data.is_served())

    def run(self, *arguments, cwd=None, input=""):
        if self._can_fork():
            command = ["-m", "acc", *arguments]
            return self.forks.cli.run(command, cwd or self.root, self.env, input, PATIENCE)
        return subprocess.run(
            [*self.program, *arguments],
            cwd=cwd or self.root,
            env=self.env,
            input=input,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )

    def text(self, *arguments, **options):
        ran = self.run(*arguments, **options)
        assert ran.returncode == 0, ran.stderr
        return ran.stdout

    def acc(self, *arguments, **options):
        return json.loads(self.text(*arguments, "--json", **options))

    def lines(self, *arguments):
        return [json.loads(line) for line in self.text(*arguments, "--json").splitlines()]

    def refused(self, *arguments, **options):
        """The one line that a refused command prints."""
        ran = self.run(*arguments, **options)
        assert ran.returncode == 1, ran.stdout + ran.stderr
        [line] = ran.stderr.splitlines()
        return line

    def refused_at_last(self, *arguments):
        """The same, from a command that tells of its progress first."""
        ran = self.run(*arguments)
        assert ran.returncode == 1, ran.stdout + ran.stderr
        return ran.stderr.splitlines()[-1]

    @property
    def headers(self):
        return {"Authorization": f"Bearer {self.data.install_token.read_text()}"}

    def api(self, method, path, **options):
        options.setdefault("headers", self.headers)
        url = self.data.address().url + path
        return HTTP.request(method, url, **options)

    def get(self, path):
        return self.api("GET", f"/api{path}").raise_for_status().json()

    def start(self, title="Do it", agent="dev", *options):
        key = self.api("POST", "/api/issues", json={"title": title}).json()["key"]
        self.acc("assign", key, agent, *options)
        return key

    def issue(self, key="ACC-1"):
        return self.get(f"/issues/{key}")

    def reaches(self, state, key="ACC-1"):
        return until(lambda: (i := self.issue(key))["state"] == state and i, self._story)

    def asks(self, kind, key="ACC-1"):
        def find():
            return next(
                (i for i in self.get("/inbox") if (i["kind"], i["issue"]) == (kind, key)), None
            )

        return until(find, self._story)

    def answers(self, kind, answer="approve", *options, key="ACC-1"):
        item = self.asks(kind, key)
        self.acc("decide", item["id"], answer, *options)
        return item

    def merges(self, key="ACC-1"):
        self.answers("merge", key=key)
        return self.reaches("verified", key)

    def said(self, run, speaker="agent"):
        lines = self.api("GET", f"/api/runs/{run}/transcript").text.splitlines()
        messages = [entry for entry in map(json.loads, lines) if entry["type"] == "message"]
        return [each["text"] for each in messages if each.get("speaker", "agent") == speaker]

    def hears(self, run):
        """The first thing that the agent says in a run."""
        until(lambda: any(each["id"] == run for each in self.get("/state")["runs"]), self._story)
        return until(lambda: self.said(run), self._story)[0]

    def states(self, key="ACC-1"):
        events = [event["data"] for event in self.lines("events", key)]
        return [event["state"] for event in events if event["type"] == "issue_moved"]

    def written(self):
        """All that we wrote to disk, which leaves out the agents' own worktrees."""
        paths = (path for path in self.data.path.rglob("*") if "worktrees" not in path.parts)
        return {path: path.read_bytes() for path in paths if path.is_file()}

    def close(self):
        if self.data.is_served():
            self.crash()
        for folder in self.data.runs.glob("R*"):
            runner = Runner(folder)
            if runner.launched and runner.exit() is None:
                pid = json.loads((folder / "runner.json").read_text())["pid"]
                runner.stop()
                until(lambda pid=pid: not is_alive(pid))
        log = self.data.log.read_text() if self.data.log.exists() else ""
        assert "Traceback" not in log, log

    def _story(self):
        return f"the story to go on:\n{self.text('events')}{self.text('inbox')}"


@pytest.fixture
def project(folder, request):
    is_cold = any(map(request.node.get_closest_marker, ("cold", "real")))
    forks = None if is_cold else request.getfixturevalue("forks")
    with contextlib.closing(Project(folder, forks)) as project:
        yield project
