"""A range of ports for each worktree, which it keeps for as long as its folder is there."""

import errno
import json
import socket
import threading
import zlib
from contextlib import suppress
from pathlib import Path

from acc.errors import Refusal
from acc.git.stand_in import aside
from acc.layout import DataFolder, state_home, write_private

# Above the usual development servers, and below what systems give to outgoing connections.
POOL = range(20000, 32700)

_lock = threading.Lock()


def reserve(data: DataFolder, worktree: Path, count: int) -> range:
    with _lock:
        ours = _live(data.ports)
        if len(held := ours.pop(str(worktree), range(0))) == count:
            return held
        theirs = (_live(DataFolder(project).ports) for project in state_home().glob("*"))
        taken = {port for each in (ours, *theirs) for ports in each.values() for port in ports}
        ours[str(worktree)] = ports = _free(worktree, count, taken)
        write_private(data.ports, json.dumps({k: [r.start, r.stop] for k, r in ours.items()}))
        return ports


def variables(ports: range) -> dict[str, str]:
    if not ports:
        return {}
    return {
        "PORT": str(ports[0]),
        "ACC_PORT": str(ports[0]),
        "ACC_PORTS": " ".join(map(str, ports)),
    }


def _live(file: Path) -> dict[str, range]:
    with suppress(OSError, ValueError):
        return {
            name: range(*ends)
            for name, ends in json.loads(file.read_bytes()).items()
            if Path(name).exists() or aside(Path(name)).exists()
        }
    return {}


def _free(worktree: Path, count: int, taken: set[int]) -> range:
    starts = POOL[: len(POOL) - count + 1 : count]
    # Each path starts looking somewhere else, which parts us from projects that we cannot see.
    first = zlib.crc32(bytes(worktree)) % len(starts)
    for start in (*starts[first:], *starts[:first]):
        ports = range(start, start + count)
        if taken.isdisjoint(ports) and all(map(_is_free, ports)):
            return ports
    cause = f"No {count} ports in a row are free between {POOL[0]} and {POOL[-1]}."
    raise Refusal("no_ports", cause, "Run `acc clean`, or lower `worktrees.ports`.")


def _is_free(port: int) -> bool:
    for family in (socket.AF_INET, socket.AF_INET6):
        try:
            with socket.socket(family) as probe:
                probe.bind(("", port))
        except OSError as error:
            if error.errno == errno.EADDRINUSE:  # any other says that there is no IPv6
                return False
    return True
