"""The run folder, through which the runner and the daemon talk."""

import errno
import fcntl
import os
import time
from collections.abc import Callable
from contextlib import suppress

SPEC = "spec.json"
CLAIM = "runner.json"  # the runner keeps it locked for as long as it lives
INBOX = "inbox.jsonl"
STDOUT = "stdout.jsonl"
STDERR = "stderr.log"
EXIT = "exit.json"
LOG = "runner.log"  # the runner's own tracebacks
# Named pipes, there while the run is live. A byte in one says "look at the files again".
INBOX_BELL = "inbox.bell"
OUTPUT_BELL = "output.bell"

MARKER = "ACC_RUN_MARKER"  # a variable that every process of the run inherits
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
RETRY = 0.5  # seconds; nothing announces that a full disk has room again


def private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def publish(path: str, data: bytes) -> int:
    """Creates a file whole and durably, unless it exists. Returns its descriptor, locked."""
    draft = f"{path}.{os.getpid()}"
    with open(draft, "wb", opener=private) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX)
            file.write(data)
            file.flush()
            os.fsync(file)
            os.link(draft, path)
        finally:
            os.unlink(draft)
        folder = os.open(os.path.dirname(path), os.O_RDONLY)
        os.fsync(folder)
        os.close(folder)
        return os.dup(file.fileno())


def open_bell(path: str | os.PathLike[str]) -> int:
    # Holding both ends means that we never wait for the other side, nor see it hang up.
    return os.open(path, os.O_RDWR | os.O_NONBLOCK)


def ring(bell: int) -> None:
    with suppress(BlockingIOError):  # full of rings that nobody has heard yet
        os.write(bell, b"\0")


def hush(bell: int) -> None:
    with suppress(BlockingIOError):
        os.read(bell, 1 << 16)


def remove_bells(folder: str | os.PathLike[str]) -> None:
    for name in (INBOX_BELL, OUTPUT_BELL):
        with suppress(FileNotFoundError):
            os.unlink(os.path.join(folder, name))


def has_room(write: Callable[[], object]) -> bool:
    try:
        write()
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        return False
    return True


def when_there_is_room(write: Callable[[], object]) -> None:
    while not has_room(write):
        time.sleep(RETRY)
