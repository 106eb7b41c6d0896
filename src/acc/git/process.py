"""Running git: with a time limit, a clean environment and none of the user's hooks."""

import asyncio
import os
import signal
import subprocess
from collections.abc import Container, Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from acc.errors import Refusal
from acc.git.threads import POOL, in_thread

QUICK = 60.0
SLOW = 900.0  # for calls whose work grows with the repository

_KEPT = (
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_SYSTEM",
    "GIT_CONFIG_NOSYSTEM",
    "GIT_EXEC_PATH",
    "GIT_ALLOW_PROTOCOL",
    "GIT_ASKPASS",
    "GIT_HTTP_",
    "GIT_PROXY_",
    "GIT_SSH",
    "GIT_SSL_",
)
_VARIABLES = {
    "GIT_GRAFT_FILE": os.devnull,
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
}
_SETTINGS = {
    "advice.graftFileDeprecated": "false",
    "core.commitGraph": "false",  # a cache that would be believed over the commits
    "core.fsmonitor": "",  # git 2.34 would run "false" as a command
    "core.hooksPath": os.devnull,
    "core.useReplaceRefs": "false",
    "gc.auto": "0",
    # Recent versions also take hooks from config. Our commands can fire these three.
    "hook.post-index-change.enabled": "false",
    "hook.post-merge.enabled": "false",
    "hook.reference-transaction.enabled": "false",
    "maintenance.auto": "false",
    "submodule.recurse": "false",
}


class GitError(Refusal):
    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__("git_failed", " ".join(cause.split()), remedy)


class GitTimeout(GitError):
    pass


@dataclass(frozen=True)
class Git:
    """Git as run in one place. Calling it returns the output."""

    cwd: Path
    variables: Mapping[str, str | Path] = field(default_factory=dict)
    settings: Mapping[str, str] = field(default_factory=dict)

    def using(self, settings: Mapping[str, str] | None = None, **variables: str | Path) -> Git:
        return Git(self.cwd, {**self.variables, **variables}, {**self.settings, **(settings or {})})

    async def __call__(
        self,
        *args: str,
        stdin: bytes = b"",
        stdout: IO[bytes] | int = subprocess.PIPE,
        ok: Container[int] = (0,),
        limit: float = QUICK,
    ) -> bytes:
        # uvloop's own spawn forks the whole daemon on the loop; `subprocess` does neither.
        spawn = POOL.submit(self._spawn, args, stdout)
        try:
            async with asyncio.timeout(limit):
                process = await asyncio.shield(asyncio.wrap_future(spawn))
                output, errors = await asyncio.wrap_future(POOL.submit(process.communicate, stdin))
        except asyncio.CancelledError:
            await in_thread(_end, spawn)
            raise
        except TimeoutError:
            await in_thread(_end, spawn)
            raise GitTimeout(f"git {args[0]} did not finish within {limit:g} s.") from None
        except OSError as error:
            raise GitError(
                f"git could not be run: {error}.", "Install git, and check that the folder exists."
            ) from error
        if process.returncode not in ok:
            message = (errors or output or b"").decode(errors="replace")[-2000:]
            raise GitError(f"git {args[0]}: {message or f'exit status {process.returncode}'}")
        return output or b""

    async def line(self, *args: str, ok: Container[int] = (0,)) -> str:
        return os.fsdecode(await self(*args, ok=ok)).removesuffix("\n")

    async def fields(self, *args: str, ok: Container[int] = (0,)) -> list[str]:
        """NUL-terminated output. Bytes that are not UTF-8 are kept as Python keeps file names."""
        return os.fsdecode(await self(*args, ok=ok)).split("\0")[:-1]

    def _spawn(self, args: tuple[str, ...], stdout: IO[bytes] | int) -> subprocess.Popen[bytes]:
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("GIT_") or name.startswith(_KEPT)
        }
        settings = as_variables({**_SETTINGS, **self.settings})
        return subprocess.Popen(
            ["git", *args],
            cwd=self.cwd,
            env={**inherited, **_VARIABLES, **settings, **self.variables},
            stdin=subprocess.PIPE,
            stdout=stdout,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )


def as_variables(settings: Mapping[str, str]) -> dict[str, str]:
    """Settings that outrank every config file, and change none."""
    variables = {"GIT_CONFIG_COUNT": str(len(settings))}
    for index, (key, value) in enumerate(settings.items()):
        variables |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    return variables


def quoted(text: str) -> str:
    """As git reads it in a config file or a list of paths."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def _end(spawn: Future[subprocess.Popen[bytes]]) -> None:
    """End git with its filters and signers. SIGTERM comes first, so that it removes its locks."""
    if spawn.exception():
        return
    process = spawn.result()
    for number in (signal.SIGTERM, signal.SIGKILL):
        with suppress(ProcessLookupError, PermissionError):  # macOS says the latter of zombies
            os.killpg(process.pid, number)
        with suppress(subprocess.TimeoutExpired):
            process.wait(2)
