"""Compose itself: where it is, and the little that it may know of the owner's environment."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import IO, Any, NamedTuple

from acc.errors import Unavailable
from acc.runtimes import docker_cli
from acc.runtimes.process import call

# What it takes to reach the engine and its registries. A Compose file can read every one.
PASSED = """
    PATH HOME USER TMPDIR XDG_RUNTIME_DIR XDG_CONFIG_HOME DBUS_SESSION_BUS_ADDRESS SSH_AUTH_SOCK
    DOCKER_HOST DOCKER_CONTEXT DOCKER_CONFIG DOCKER_CERT_PATH DOCKER_TLS DOCKER_TLS_VERIFY
    DOCKER_API_VERSION DOCKER_BUILDKIT DOCKER_DEFAULT_PLATFORM CONTAINER_HOST
""".split()  # noqa: SIM905
# Without it, an `env_file` would be read before we could ask whose it is.
UNREAD = "--no-env-resolution"


class Program(NamedTuple):
    argv: list[str]
    heeds_unread: bool
    """Compose 2 accepts that option, and reads the files all the same."""


_found: dict[str, Program] = {}


async def find() -> Program:
    path = os.environ.get("PATH", "")
    if path not in _found:
        _found[path] = await _search()
    return _found[path]


async def _search() -> Program:
    alone = shutil.which("docker-compose")
    trial = ("--project-name=acc", f"--env-file={os.devnull}", "--file=-", "config", UNREAD)
    for argv in ([docker_cli.program(), "compose"], *([[alone]] if alone else [])):
        with as_input({"services": {"a": {"image": "a", "env_file": os.devnull}}}) as stdin:
            env = environment({})
            result = await call(*argv, *trial, stdin=stdin, env=env, timeout=docker_cli.QUICK)
        if result.ok:
            return Program(argv, "env_file" in result.out)
    raise Unavailable(
        "compose_missing",
        "Docker Compose is not installed, or is too old.",
        "Install 2.38 or later, as `docker compose` or `docker-compose`.",
    )


def environment(listed: Mapping[str, str]) -> dict[str, str]:
    return {name: os.environ[name] for name in PASSED if name in os.environ} | dict(listed)


@contextmanager
def as_input(model: dict[str, Any]) -> Iterator[IO[bytes]]:
    """For `--file -`. A resolved model holds secrets, so it never gets a name on disk."""
    with tempfile.TemporaryFile() as file:
        file.write(json.dumps(model).encode())
        file.seek(0)
        yield file


def escaped(text: object) -> str:
    return str(text).replace("$", "$$")


def plain(text: str) -> str:
    return text.replace("$$", "$")
