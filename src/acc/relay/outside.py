"""The relay's end on the host. It opens only pipes that it made, and ports on its own list."""

import os
import socket
from contextlib import ExitStack, suppress
from io import BufferedReader
from threading import Thread

from acc.relay import pipes

_LONGEST = 100


def serve(desk: str, ports: list[str]) -> None:
    os.chdir(desk)  # before any command runs, so that no link can lead us elsewhere
    # Holding both ends, it sees no end of file between commands.
    requests = BufferedReader(pipes.open_pipe(pipes.REQUESTS, "r+"))
    while line := requests.readline(_LONGEST):
        match line.decode("ascii", "replace").split():
            case [port, name] if port in ports and name.isalnum():
                with suppress(RuntimeError):  # no more threads: that connection times out
                    Thread(target=_connect, args=(int(port), name)).start()


def _connect(port: int, name: str) -> None:
    with suppress(OSError), ExitStack() as held:
        with ExitStack() as named:
            for path in (f"{name}.up", f"{name}.down"):
                os.mkfifo(path, 0o600)
                named.callback(os.unlink, path)
            up = held.enter_context(pipes.open_pipe(f"{name}.up", "r"))
            pipes.await_ready(up)
            down = held.enter_context(pipes.open_pipe(f"{name}.down", "w"))
        with socket.create_connection((pipes.HOST, port), pipes.PATIENCE) as connection:
            down.write(pipes.READY)
            pipes.carry(connection, up, down)
