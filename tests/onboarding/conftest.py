import asyncio
import json
import os
import shlex
import shutil
import subprocess
import sys

import pytest

from acc import plugins, settings
from acc.errors import Unavailable
from acc.onboarding.proposal import propose


class Bench:
    """A made-up repository, on a machine that has only git and what a test puts there."""

    def __init__(self, folder):
        self.root, self.home, self.bin = (folder / name for name in ("repo", "home", "bin"))
        for path in (self.root, self.home, self.bin):
            path.mkdir()
        for name in ("git", "sh"):
            (self.bin / name).symlink_to(shutil.which(name))
        self.runtimes = {"docker"}

    def git(self, *args):
        identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
        subprocess.run(["git", *identity, *args], cwd=self.root, check=True, capture_output=True)

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content if isinstance(content, str) else json.dumps(content))

    def commit(self, files):
        self.write(files)
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "-m", "Add files")

    def script(self, name, body):
        (self.bin / name).write_text(f"#!/bin/sh\n{body}\n")
        (self.bin / name).chmod(0o755)

    def tool(self, name, answers):
        """A program that answers when its arguments contain these words, and otherwise fails."""
        cases = [f"*{shlex.quote(k)}*) echo {shlex.quote(str(v))};;" for k, v in answers.items()]
        self.script(name, "\n".join(['case "$*" in', *cases, "*) exit 1;;", "esac"]))

    def real_python(self):
        self.script("python3", f'exec {shlex.quote(sys.executable)} "$@"')

    def propose(self, files=None):
        if files is not None:
            self.commit(files)
        proposal = asyncio.run(propose(self.root))
        self.text, self.found = proposal.text, "\n".join(proposal.found)
        self.missing = "\n".join(proposal.missing)
        return settings.parse(proposal.text)

    def check(self, files=None):
        (spec,) = self.propose(files).checks.specs()
        return spec

    def run(self, command, folder=None):
        return subprocess.run(
            ["sh", "-c", command], cwd=folder or self.root, capture_output=True, text=True
        )


@pytest.fixture
def bench(tmp_path, monkeypatch):
    bench = Bench(tmp_path.resolve())
    for name in list(os.environ):
        if name.upper().startswith(("GIT_", "PIP_", "NPM_", "XDG_", "PYTHON")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", str(bench.bin))
    monkeypatch.setenv("HOME", str(bench.home))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    bench.git("init", "-b", "main")

    def load(group, name):
        class Runtime:
            async def probe(self):
                if name not in bench.runtimes:
                    raise Unavailable("runtime_missing", f"No {name}.", f"Install {name}.")

        return Runtime

    monkeypatch.setattr(plugins, "load", load)
    return bench
