"""The relay's end in one command's sandbox. It ends with that sandbox."""

import os
import select
import socket
import struct
import sys
import time
from contextlib import suppress
from io import FileIO
from threading import Thread

from acc.relay import pipes

_RESET_ON_CLOSE = (socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))


def network() -> str:
    return os.readlink("/proc/self/ns/net")


def start(desk: str, host_network: str, ports: list[str]) -> None:
    """Returns once the ports are open, and serves them in the background."""
    if network() == host_network:
        return  # here we would take the ports from a stack that is not up yet
    os.closerange(3, 1024)  # somebody may be waiting for one of the shell's pipes to close
    listeners = []
    for port in ports:
        try:
            listeners.append(socket.create_server((pipes.HOST, int(port)), backlog=1024))
        except OSError as error:
            print(f"One Connect: the stack's port {port} is out of reach: {error}", file=sys.stderr)
    if os.fork():
        os._exit(0)
    os.setsid()  # out of the way of the command's own signals
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(nowhere, stream)
    while listeners:
        for listener in select.select(listeners, [], [])[0]:
            try:
                Thread(target=_forward, args=(listener.accept()[0], desk)).start()
            except OSError, RuntimeError:  # out of files or threads, until a connection ends
                time.sleep(0.1)


def _forward(connection: socket.socket, desk: str) -> None:
    name = os.urandom(8).hex()
    with connection:
        try:
            with (
                _ask(desk, connection.getsockname()[1], name) as up,
                pipes.open_pipe(f"{desk}/{name}.down", "r") as down,
            ):
                up.write(pipes.READY)
                pipes.await_ready(down)
                pipes.carry(connection, down, up)
        except OSError, RuntimeError:
            connection.setsockopt(*_RESET_ON_CLOSE)  # it is too late to refuse


def _ask(desk: str, port: int, name: str) -> FileIO:
    """Returns the pipe up, as soon as the other end has made it."""
    # While we hold both ends, the request is kept for an other end that is still starting.
    with pipes.open_pipe(f"{desk}/{pipes.REQUESTS}", "r+") as requests:
        requests.write(f"\n{port} {name}\n".encode())
        asked = time.monotonic()
        while (waited := time.monotonic() - asked) < pipes.PATIENCE:
            time.sleep(0.0002 + waited / 10)
            with suppress(OSError):
                return pipes.open_pipe(f"{desk}/{name}.up", "w")
    raise TimeoutError
