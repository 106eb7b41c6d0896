import os
import subprocess

import pytest

from acc.git.repository import Repository
from acc.git.worktrees import Worktrees


class Checkout:
    """A folder where a person or an agent runs plain git."""

    def __init__(self, path, env=None):
        self.path = path
        self.env = env or {}

    def attempt(self, *args, stdin=""):
        return subprocess.run(
            ["git", *map(str, args)],
            cwd=self.path,
            env=os.environ | self.env,
            input=stdin,
            capture_output=True,
            errors="surrogateescape",
        )

    def git(self, *args, stdin=""):
        result = self.attempt(*args, stdin=stdin)
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    def at(self, path, env=None):
        return Checkout(path, env)

    def init(self, path, *options):
        self.git("init", "-q", "-b", "main", *options, path)
        return self.at(path)

    def write(self, files):
        for name, text in files.items():
            file = self.path / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)
            if text.startswith("#!"):
                file.chmod(0o755)

    def commit(self, files=None, message="Change"):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def commit_on(self, start, files=None):
        self.git("checkout", "-q", "--detach", start)
        return self.commit(files)

    def branches(self):
        return self.git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split()


@pytest.fixture
def anyio_backend():
    return "asyncio", {"use_uvloop": True}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("GIT_", "XDG_", "GNUPG", "SSH_", "EMAIL")):
            monkeypatch.delenv(name)
    path = tmp_path / "home"
    path.mkdir()
    (path / ".gitconfig").write_text(
        "[user]\nname = Owner\nemail = owner@example.com\nuseConfigOnly = true\n"
        '[protocol "file"]\nallow = always\n'
    )
    monkeypatch.setenv("HOME", str(path))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    return path


@pytest.fixture
def base(tmp_path):
    """Its name needs quoting in a shell, a glob, a config file and a list of paths."""
    path = tmp_path.resolve() / 'it\'s [a] "$b": é'
    path.mkdir()
    return path


@pytest.fixture
def owner(base):
    checkout = Checkout(base).init(base / "project")
    checkout.commit({"README": "one\ntwo\nthree\nfour\nfive\n", "src/app.py": "pass\n"}, "Start")
    return checkout


@pytest.fixture
def start(owner):
    return owner.git("rev-parse", "HEAD")


@pytest.fixture
def repository(owner):
    return Repository(owner.path, owner.path / ".git")


@pytest.fixture
def worktrees(repository):
    return Worktrees(repository)


@pytest.fixture
def path(base):
    return base / "data/worktrees/claude-ACC-1"


@pytest.fixture
def odd_names():
    names = ["a b", "new\nline", 'quo"te', "-dash", "tab\t", "日本語"]
    # macOS cannot store a name that is not UTF-8.
    return sorted(names + [os.fsdecode(b"caf\xe9")] * (os.uname().sysname == "Linux"))
