"""One connection, as a named pipe each way. Closing a pipe is that direction's half-close."""

import os
import select
import socket
from contextlib import suppress
from io import FileIO
from threading import Thread

HOST = "127.0.0.1"
REQUESTS = "requests"  # a line "PORT NAME" asks for the pipes NAME.up and NAME.down
READY = b"+"  # the first byte each way
PATIENCE = 10  # seconds, for a connection to be made
_CHUNK = 1 << 16


def open_pipe(path: str, mode: str) -> FileIO:
    """Does not wait for the other end. For writing alone, it fails if nobody reads."""
    pipe = FileIO(path, mode, opener=_at_once)
    os.set_blocking(pipe.fileno(), True)
    return pipe


def await_ready(pipe: FileIO) -> None:
    events = select.poll()
    events.register(pipe, select.POLLIN)
    if not events.poll(PATIENCE * 1000) or pipe.read(1) != READY:
        raise ConnectionRefusedError


def carry(connection: socket.socket, incoming: FileIO, outgoing: FileIO) -> None:
    """Returns when both directions have ended."""
    connection.settimeout(None)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # the sender has chosen
    other = Thread(target=_to_socket, args=(incoming, connection))
    other.start()
    _to_pipe(connection, outgoing)
    other.join()


def _at_once(path: str, flags: int) -> int:
    return os.open(path, flags & ~(os.O_CREAT | os.O_TRUNC) | os.O_NOFOLLOW | os.O_NONBLOCK)


def _to_socket(pipe: FileIO, connection: socket.socket) -> None:
    with pipe, suppress(OSError):
        while data := pipe.read(_CHUNK):
            connection.sendall(data)
        connection.shutdown(socket.SHUT_WR)


def _to_pipe(connection: socket.socket, pipe: FileIO) -> None:
    events = select.poll()
    events.register(connection, select.POLLIN)
    events.register(pipe, select.POLLERR)  # its reader has gone, as when the command is killed
    with pipe, suppress(OSError):
        while pipe.fileno() not in dict(events.poll()) and (data := connection.recv(_CHUNK)):
            while data:
                data = data[pipe.write(data) :]
