"""The daemon's side of a runner."""

import asyncio
import fcntl
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec
import psutil
import re2

import acc
from acc.errors import Refusal
from acc.runner import descendants, files

_SCRIPT = str(Path(__file__).with_name("__main__.py"))
_IMPORT_FOLDERS = sorted({str(Path(module.__path__[0]).parent) for module in (acc, psutil, re2)})
_ESCAPES = re.compile(rb"(?i)\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f][0-9a-f]{2})")


class Spec(msgspec.Struct):
    argv: list[str]
    cwd: str
    helpers: list[list[str]] = []  # more programs, which are ended with the first
    most_output: int | None = None  # in bytes, for each file: its beginning and its end are kept


class Exit(msgspec.Struct):
    code: int | None  # minus the signal's number if one ended it; None if it never started
    ended_by: Literal["itself", "grace", "stop"]
    error: str = ""  # why the CLI could not be started


class _Claim(msgspec.Struct):
    pid: int
    argv: list[str]
    marker: str


class Runner:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        self.stdout = self.folder / files.STDOUT
        self.stderr = self.folder / files.STDERR
        self._changed = asyncio.Event()
        self._process: psutil.Process | None = None
        self._bell: tuple[asyncio.AbstractEventLoop, int] | None = None

    @property
    def launched(self) -> bool:
        return (self.folder / files.CLAIM).exists()

    @property
    def alive(self) -> bool:
        """Read this before `exit()` and the output: once it is false, they are final."""
        return self._process is not None

    async def launch(self, spec: Spec, env: Mapping[str, str], secrets: Iterable[str] = ()) -> None:
        """Returns once a runner has claimed the folder. However often, the CLI runs once."""
        if self.launched:
            return
        try:
            cause = await asyncio.to_thread(self._spawn, spec, env, [*secrets])
        except (OSError, ValueError) as error:
            cause = str(error)
        if not self.launched:
            raise Refusal(
                "runner_failed",
                f"The runner did not start: {cause}.",
                f"Check that {self.folder} can be written to, then run `acc doctor`.",
            )

    def attach(self, *, listen: bool = True) -> int | None:
        """Returns the runner's pid, unless it has gone. Only one process may listen for output."""
        self.detach()
        self.wake()
        self._process = process = self._find()
        if process is None:
            return None
        loop = asyncio.get_running_loop()
        if listen:
            with suppress(FileNotFoundError):  # it is just finishing
                bell = files.open_bell(self.folder / files.OUTPUT_BELL)
                loop.add_reader(bell, self._hear, bell)
                self._bell = loop, bell
        claim = os.open(self.folder / files.CLAIM, os.O_RDONLY)
        threading.Thread(target=self._watch, args=(loop, process, claim), daemon=True).start()
        return process.pid

    def detach(self) -> None:
        if self._bell:
            (loop, bell), self._bell = self._bell, None
            loop.remove_reader(bell)
            os.close(bell)

    async def changed(self) -> None:
        """Returns if there may be new output, the runner has ended, or `wake` was called."""
        await self._changed.wait()
        self._changed.clear()

    def wake(self) -> None:
        self._changed.set()

    def send(self, id: str, line: str) -> None:
        """Queues a line for the CLI's stdin, unless one with this id was queued before."""
        self._post({"id": id, "line": line})

    def close_stdin(self, grace: float) -> None:
        """Closes stdin after the queued lines, and ends the CLI `grace` seconds from now."""
        self._post({"grace": grace})

    def stop(self) -> None:
        if process := self._find():  # a signal gets through even when the disk is full
            with suppress(psutil.NoSuchProcess):
                process.terminate()
        files.has_room(lambda: self._post({"stop": True}))

    def kill(self) -> None:
        """For a runner that does not obey `stop`."""
        if process := self._find():
            with suppress(psutil.NoSuchProcess):
                process.kill()

    def spec(self) -> Spec:
        return msgspec.json.decode((self.folder / files.SPEC).read_bytes(), type=Spec)

    def exit(self) -> Exit | None:
        try:
            return msgspec.json.decode((self.folder / files.EXIT).read_bytes(), type=Exit)
        except FileNotFoundError:
            return None

    async def sweep(self) -> None:
        """Ends whatever a dead or stuck runner has left behind."""
        if claim := self._claim():
            parent = process.pid if (process := self._find()) else None
            await asyncio.to_thread(descendants.end, claim.marker, parent, time.sleep)
            files.remove_bells(self.folder)

    def _spawn(self, spec: Spec, env: Mapping[str, str], secrets: list[str]) -> str:
        """Waits until the new runner has claimed the folder or ended. Returns its last words."""
        with tempfile.NamedTemporaryFile(dir=self.folder, delete=False) as draft:
            draft.write(msgspec.json.encode(spec))
        os.replace(draft.name, self.folder / files.SPEC)
        with open(self.folder / files.LOG, "ab", opener=files.private) as log:
            process = subprocess.Popen(
                [sys.executable, "-I", "-S", _SCRIPT, str(self.folder), *_IMPORT_FOLDERS],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=self.folder,
                env=env,
                start_new_session=True,
            )
        # Not an asyncio subprocess, which is killed when its loop closes.
        threading.Thread(target=process.wait, daemon=True).start()
        assert process.stdin and process.stdout
        # By pipe, so that they are in no file, and in no environment for the CLI to inherit.
        with suppress(BrokenPipeError), process.stdin:
            process.stdin.write(json.dumps(secrets).encode())
        with process.stdout:
            process.stdout.read()
        words = (self.folder / files.LOG).read_text(errors="replace").strip()
        return words.rpartition("\n")[2] or "it ended without a word"

    def _claim(self) -> _Claim | None:
        try:
            return msgspec.json.decode((self.folder / files.CLAIM).read_bytes(), type=_Claim)
        except FileNotFoundError:
            return None

    def _find(self) -> psutil.Process | None:
        if claim := self._claim():
            with suppress(psutil.Error):
                process = psutil.Process(claim.pid)
                # Not the first word, which Python's launcher on macOS rewrites.
                if process.cmdline()[1:] == claim.argv[1:]:
                    return process
        return None

    def _watch(self, loop: asyncio.AbstractEventLoop, process: psutil.Process, claim: int) -> None:
        fcntl.flock(claim, fcntl.LOCK_SH)  # granted when the runner dies, however it dies
        os.close(claim)
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(self._gone, process)

    def _gone(self, process: psutil.Process) -> None:
        if process is self._process:
            self._process = None
            self.detach()
            self.wake()

    def _hear(self, bell: int) -> None:
        files.hush(bell)
        self.wake()

    def _post(self, entry: Mapping[str, object]) -> None:
        with open(self.folder / files.INBOX, "a+b", opener=files.private) as inbox:
            torn = inbox.tell() > 0 and os.pread(inbox.fileno(), 1, inbox.tell() - 1) != b"\n"
            inbox.write(b"\n" * torn + msgspec.json.encode(entry) + b"\n")
        with suppress(FileNotFoundError):  # no runner yet, or none any more
            bell = files.open_bell(self.folder / files.INBOX_BELL)
            files.ring(bell)
            os.close(bell)


def read_lines(path: Path, offset: int, limit: int = 1 << 18) -> tuple[list[bytes], int]:
    """About `limit` bytes of whole lines from `offset`, without newlines, and the next offset."""
    try:
        with path.open("rb") as file:
            file.seek(offset)
            data = file.read(limit) + file.readline()
    except FileNotFoundError:
        return [], offset
    whole = data[: data.rfind(b"\n") + 1]
    return _mend(whole).split(b"\n")[:-1], offset + len(whole)


def _mend(data: bytes) -> bytes:
    """JavaScript writes half a surrogate pair as JSON, and strict decoders refuse the line."""
    if b"\\ud" not in data and b"\\uD" not in data:
        return data
    return _ESCAPES.sub(lambda found: rb"\ufffd" if found[1] else found[0], data)
