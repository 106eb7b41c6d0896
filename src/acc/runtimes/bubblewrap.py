"""Checks in Linux namespaces, on the host's own programs. Needs no engine, image or root."""

import asyncio
import os
import shutil
import sys
from collections.abc import Collection
from contextlib import suppress
from glob import glob
from pathlib import Path

import psutil

from acc.errors import Unavailable
from acc.runtimes import folders, toolchain
from acc.runtimes.process import Argv, Result, call, kill_group, run_job
from acc.runtimes.protocol import ACCOUNTS, HOME, INCOMING, UID, WORKSPACE, Base, Job

ISOLATION = (
    *("--unshare-all", "--unshare-user", "--uid", str(UID), "--gid", str(UID), "--cap-drop", "ALL"),
    *("--hostname", "check", "--die-with-parent", "--new-session", "--as-pid-1"),
    *("--proc", "/proc", "--dev", "/dev"),
)
SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32")
# The parts of /etc that programs need in order to start, and that hold no secret.
ETC = (
    *("alternatives", "ld.so.*", "localtime", "timezone", "os-release", "debian_version"),
    *("protocols", "services", "mime.types", "fonts", "terminfo", "java*", "maven/m2.conf"),
    *("ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "ca-certificates", "crypto-policies"),
    *("pki/ca-trust", "pki/tls/certs", "pki/tls/cert.pem", "pki/tls/openssl.cnf"),
)
ETC_ONLINE = ("resolv.conf", "hosts", "nsswitch.conf")
HOSTS = "127.0.0.1 localhost check\n::1 localhost\n"


class Bubblewrap:
    async def probe(self) -> None:
        result = await _try()
        if not result.ok:
            raise Unavailable(
                "runtime_unusable",
                f"bubblewrap cannot make a sandbox here: {result.complaint}.",
                "It needs unprivileged user namespaces. On Ubuntu 24.04 and later, allow them with "
                "an AppArmor profile for bwrap, or with `sudo sysctl "
                "kernel.apparmor_restrict_unprivileged_userns=0`. Or set "
                '`runtime = "docker"` under [checks] in acc.toml.',
            )

    async def resolve(self, image: str, tools: tuple[str, ...], /) -> Base:
        await self.probe()
        return await asyncio.to_thread(toolchain.resolve, tools)

    async def prepare(self, job: Job, result: Path) -> int:
        work, home = job.source.rename(result / "work"), folders.make(result / "home")
        online = ["--share-net", *_lend(_etc(ETC_ONLINE))]
        code = await _run(job, [*online, *_bind(work, home)], ACCOUNTS)
        await call("chmod", "-R", "u+rX", result)  # Or only root could copy it.
        return code

    async def check(self, job: Job, prepared: Path | None) -> int:
        if prepared is None:
            mounts = _bind(job.source, folders.make(job.scratch / "home"))
        elif await can_overlay(job.scratch / "trial"):
            mounts = _overlaid(job, prepared)
        else:
            mounts = await _copied(job, prepared)
        return await _run(job, mounts, ACCOUNTS | {"/etc/hosts": HOSTS})

    async def prune(self, namespace: str, keep: Collection[str]) -> None:
        """Nothing is cached anywhere else."""

    async def recover(self, namespace: str) -> None:
        """Sandboxes die with the daemon."""


async def can_overlay(trial: Path) -> bool:
    """It takes bubblewrap 0.11, Linux 5.11, and a file system that can be an upper layer."""
    lower, upper = folders.make(trial / "lower"), folders.make(trial / "upper")
    return (await _try(*_overlay(lower, upper, trial / "state", WORKSPACE))).ok


def _overlaid(job: Job, prepared: Path) -> Argv:
    home = folders.make(job.scratch / "home")
    return [
        *_overlay(prepared / "work", job.source, job.scratch / "work-state", WORKSPACE),
        *_overlay(prepared / "home", home, job.scratch / "home-state", HOME),
    ]


async def _copied(job: Job, prepared: Path) -> Argv:
    copy = job.scratch / "copy"
    await folders.copy(prepared, copy)
    return [*_bind(copy / "work", copy / "home"), "--bind", job.source, INCOMING]


def _overlay(lower: Path, upper: Path, state: Path, target: str) -> Argv:
    return ["--overlay-src", lower, "--overlay", upper, folders.make(state), target]


def _bind(work: Path, home: Path) -> Argv:
    return ["--bind", work, WORKSPACE, "--bind", home, HOME]


def _lend(paths: Argv) -> Argv:
    return [word for path in paths for word in ("--ro-bind-try", path, path)]


def _etc(globs: tuple[str, ...]) -> Argv:
    return [path for pattern in globs for path in glob(f"/etc/{pattern}")]


def _sandbox() -> Argv:
    if sys.platform != "linux":
        raise Unavailable(
            "runtime_missing",
            "bubblewrap runs only on Linux.",
            'Set `runtime = "docker"` under [checks] in acc.toml.',
        )
    program = shutil.which("bwrap")
    if program is None:
        raise Unavailable(
            "runtime_missing",
            "bubblewrap is not installed.",
            "Install your system's package, for example with `sudo apt install bubblewrap`.",
        )
    return [program, *ISOLATION, *_lend([*SYSTEM, *_etc(ETC)])]


async def _try(*mounts: str | Path) -> Result:
    return await call(*_sandbox(), *mounts, "/bin/sh", "-c", ":", timeout=60)


async def _run(job: Job, mounts: Argv, files: dict[str, str]) -> int:
    argv = [*_sandbox(), "--bind", folders.make(job.scratch / "tmp"), "/tmp", "--dir", "/var/tmp"]
    for path, text in files.items():
        file = job.scratch / os.path.basename(path)
        file.write_text(text)
        argv += ["--ro-bind", file, path]
    # The toolchain goes first, so that no mount point is made inside what a commit controls.
    argv += [*_lend(job.base.folders), *mounts, "--chdir", "/", "/bin/sh", "-s"]
    env = {"PATH": toolchain.search_path(job.base.folders), "LANG": "C.UTF-8"}
    return await run_job(job, argv, env, _kill)


def _kill(pid: int) -> None:
    """Kill the sandbox's process 1. bwrap then exits, but only once the kernel has emptied it."""
    with suppress(psutil.NoSuchProcess):
        for first in psutil.Process(pid).children():
            return first.kill()
    return kill_group(pid)
