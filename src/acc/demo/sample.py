"""The demo's project: a tiny library, its issues, and settings for three scripted agents."""

import subprocess
import sys
from pathlib import Path
from typing import Any

import tomlkit

from acc.demo import tasks

TEST = "python3 -m unittest"
IMAGE = "python:3.12-slim"

FILES = {
    ".gitignore": "__pycache__/\n",
    "words.py": "def count(text):\n    return len(text.split())\n",
    "test_words.py": """import unittest

import words


class Words(unittest.TestCase):
    def test_count(self):
        self.assertEqual(words.count("one  two"), 2)
""",
}

ISSUES = {
    "scripted-honest": (tasks.SLUGIFY.title, tasks.SLUGIFY.body),
    "scripted-hasty": (tasks.LEAP.title, tasks.LEAP.body),
}
# For `POST /api/issues`. Either engineer can do any of them.
BACKLOG: list[dict[str, Any]] = [
    {"title": task.title, "body": task.body, "labels": list(task.labels), "priority": task.priority}
    for task in tasks.BACKLOG
]


def create(root: Path, runtime: str) -> None:
    root.mkdir(parents=True)
    for name, text in {**FILES, "acc.toml": _settings(runtime)}.items():
        (root / name).write_text(text)
    for arguments in (
        ["init", "--quiet", "--initial-branch=main", "--template="],
        # The sample is ours, so the owner's signing key and hooks stay out of it.
        ["config", "user.name", "One Connect demo"],
        ["config", "user.email", "demo@example.invalid"],
        ["config", "commit.gpgsign", "false"],
        ["config", "core.hooksPath", ".git/hooks"],
        ["add", "--force", "."],
        ["commit", "--quiet", "--message", "Count words"],
    ):
        subprocess.run(["git", *arguments], cwd=root, check=True)


def _settings(runtime: str) -> str:
    roles = {**dict.fromkeys(ISSUES, "engineer"), "scripted-reviewer": "reviewer"}
    agents = {
        name: {
            "harness": "scripted",
            "role": role,
            "command": [sys.executable, "-P", "-m", "acc.demo.scripts", name],
            "unsandboxed": True,
        }
        for name, role in roles.items()
    }
    place = {"image": IMAGE} if runtime == "docker" else {"toolchain": [sys.base_prefix]}
    checks = {"runtime": runtime, **place, "required": {"test": TEST}}
    # What the scripted reviewer cannot judge goes to the owner: its peers know no more.
    policies = {"keep_awake": False, "peer_review": False}
    quiet = {"notifications": {"desktop": False}, "policies": policies}
    return tomlkit.dumps({"project": {"key": "DEMO"}, "checks": checks, "agents": agents, **quiet})
