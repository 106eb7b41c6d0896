"""What a place to run checks must offer. Caching, logs and verdicts are the workshop's job."""

from collections.abc import Awaitable, Callable, Collection
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from acc.runtimes.channel import Channel

WORKSPACE = "/workspace"
HOME = "/home/check"
# Whatever is mounted or unpacked here, a job's script moves over the workspace before it starts.
INCOMING = "/source"
UID = 1000
ACCOUNTS = {
    "/etc/passwd": f"root:x:0:0::/root:/bin/sh\ncheck:x:{UID}:{UID}::{HOME}:/bin/sh\n"
    "nobody:x:65534:65534::/nonexistent:/bin/false\n",
    "/etc/group": f"root:x:0:\ncheck:x:{UID}:\nnogroup:x:65534:\n",
}

Output = Callable[[bytes], Awaitable[None]]


class Base(Struct, frozen=True):
    """What jobs run on top of."""

    id: str  # Changes whenever the image or the toolchain does.
    folders: tuple[Path, ...] = ()


class Sidecar(Struct, frozen=True, kw_only=True):
    """A service that shares a check's loopback, and like it has no other network."""

    name: str
    hosts: tuple[str, ...]  # Names that lead to 127.0.0.1, for the check and every service.
    image: str  # In a job, the id that `resolve` gave.
    entrypoint: tuple[str, ...] | None
    command: tuple[str, ...] | None
    env: dict[str, str]
    user: str
    folder: str
    files: dict[str, str | Path | bytes]  # By target: a name in the source, a host's path, content.
    volumes: tuple[str, ...]  # Folders that start empty, or as the image has them.
    ports: tuple[int, ...]  # It is not ready until one of them is open.
    health: tuple[str, ...] | None  # As Docker's `Test`. None for the image's.
    finishes: bool  # It is ready when it has exited with 0.
    after: tuple[str, ...]  # Those that must be ready first. They come earlier in a job's list.
    timeout: float
    secrets: tuple[str, ...]  # To hide in its log.


class Job(Struct, frozen=True, kw_only=True):
    name: str  # The same on every attempt, and a valid container or pod name.
    namespace: str
    base: Base
    script: str  # For the standard input of `sh -s` as process 1. It may hold secrets.
    timeout: float
    source: Path  # The job's own copy, which it may change.
    scratch: Path  # Empty, and removed afterwards.
    output: Output  # Takes the script's standard output.
    channel: Channel  # Takes its standard error, byte for byte.
    sidecars: tuple[Sidecar, ...] = ()  # Only for a runtime that sets `runs_sidecars = True`.


class Runtime(Protocol):
    """A job returns its command's exit code or raises `TimeoutError`, and nothing outlives it.

    Every method raises `Unavailable` for a failure that is not the command's own.
    """

    async def probe(self) -> None:
        """Prove that a job could run here."""

    async def resolve(self, image: str, toolchain: tuple[str, ...], /) -> Base:
        """Pin down the image or the toolchain, fetching it if need be."""

    async def prepare(self, job: Job, result: Path) -> int:
        """Run with network, and keep the work and home folders in `result`, in any form."""

    async def check(self, job: Job, prepared: Path | None) -> int:
        """Run offline, on a copy of a `result`. Its name is a key for caching it elsewhere."""

    async def prune(self, namespace: str, keep: Collection[str]) -> None:
        """Drop what is cached elsewhere, but for these keys."""

    async def recover(self, namespace: str) -> None:
        """Clear away the jobs of a daemon that was killed."""
