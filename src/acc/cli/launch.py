"""Starting and stopping the daemon's process."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from typing import Any, NoReturn

from acc.cli.client import Client
from acc.errors import Refusal
from acc.layout import Checkout, DataFolder

STOP_TIMEOUT = 30


def become_daemon(checkout: Checkout, *options: str) -> NoReturn:
    argv = _argv(checkout, *options)
    os.execv(argv[0], argv)


def spawn_daemon(checkout: Checkout, data: DataFolder, *options: str) -> dict[str, Any]:
    """Returns the daemon's first reply: it is answering, or it has done what the options ask."""
    data.create(checkout)
    reading, writing = os.pipe()
    with data.log.open("ab") as log:
        daemon = subprocess.Popen(
            _argv(checkout, "--report-to", str(writing), *options),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            cwd=data.path,
            env=os.environ | {"ACC_DATA_DIR": str(data.path)},
            pass_fds=[writing],
            start_new_session=True,
        )
    os.close(writing)
    with open(reading) as pipe:
        reply: dict[str, Any] = json.loads(pipe.read() or "{}")
    if "url" not in reply:  # Until it has ended, it holds the lock that the next command needs.
        with suppress(subprocess.TimeoutExpired):
            daemon.wait(STOP_TIMEOUT)
    if not reply:
        raise Refusal("daemon_failed", "The engine could not start.", f"See {data.log}.")
    if "error" in reply:
        raise Refusal(**reply["error"])
    return reply


def stop_daemon(client: Client) -> dict[str, Any]:
    reply: dict[str, Any] = client.send("POST", "/down")
    deadline = time.monotonic() + STOP_TIMEOUT
    while client.data.is_served():
        if time.monotonic() > deadline:
            remedy = f"`kill -9 {client.address.pid}` is safe."
            raise Refusal("daemon_stuck", "The engine has not stopped.", remedy)
        time.sleep(0.01)
    return reply


def _argv(checkout: Checkout, *options: str) -> list[str]:
    # -P, or a folder named like one of our imports in the owner's project would be run.
    return [sys.executable, "-P", "-m", "acc.server", str(checkout.root), *options]
