"""Starting and stopping the daemon."""

import asyncio
import logging
import os
import signal
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress

import uvicorn
from msgspec.structs import asdict

from acc.clock import SystemClock
from acc.core import narration
from acc.core.alerts import RaiseAlert
from acc.core.transaction import Transaction
from acc.daemon import Daemon
from acc.engine import Engine
from acc.errors import Refusal
from acc.kernel import Clock
from acc.layout import Address, Checkout, DataFolder
from acc.redaction import Redactor
from acc.server import app
from acc.terminal import printable

logger = logging.getLogger("acc")

LOCK_TRIES = 10


def claim(checkout: Checkout, data: DataFolder) -> None:
    """Become the data folder's one daemon, until this process ends."""
    data.create(checkout)
    # Commands hold the lock for an instant to see whether we do.
    for _ in range(LOCK_TRIES):
        if data.try_lock() is not None:
            return
        time.sleep(0.02)
    cause = "This project's engine is already running."
    raise Refusal("already_running", cause, "See `acc status`, or stop it with `acc down`.")


async def rebuild(data: DataFolder) -> dict[str, object]:
    with closing(Engine(data.database, SystemClock())) as engine:
        return asdict(await engine.rebuild())


async def serve(
    checkout: Checkout,
    data: DataFolder,
    clock: Clock,
    ready: Callable[[dict[str, object], str], None],
) -> None:
    before = data.address()
    listener = _listen(before.port if before else 0)
    address = Address(os.getpid(), listener.getsockname()[1])
    data.publish(address)
    daemon = Daemon(checkout, data, address.url, clock)
    _start_logging(daemon)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, daemon.stopping.set)
    with closing(daemon.engine):
        await daemon.configure()
        if before and before.port != address.port and daemon.engine.state.runs.live():
            title = f"Port {before.port} was taken, so the live runs have lost our tools"
            remedy = "Their handoffs are still read from their final messages."
            daemon.engine.execute(RaiseAlert("port", "project", None, title, remedy))
        application, tools = app.build(daemon)
        server = _Server(application)
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(server.serve([listener]))
            await server.answering.wait()
            text = f"One Connect is up at {address.url}. Ctrl-C stops it; runs carry on."
            ready({"pid": address.pid, "url": address.url}, text)
            background = [tasks.create_task(daemon.work()), tasks.create_task(tools.serve())]
            await daemon.stopping.wait()
            server.stop()
            for task in background:
                task.cancel()


class _Server(uvicorn.Server):
    """Told when to stop, where uvicorn would wake ten times a second to ask."""

    def __init__(self, application: app.Application) -> None:
        super().__init__(
            uvicorn.Config(
                application,
                interface="asgi3",
                lifespan="off",
                log_config=None,
                access_log=False,
                proxy_headers=False,
                server_header=False,
                ws="websockets-sansio",
                ws_max_size=1 << 16,
                ws_per_message_deflate=False,
                timeout_graceful_shutdown=1,
            )
        )
        self.answering = asyncio.Event()
        self._stopping = asyncio.Event()

    def stop(self) -> None:
        self._stopping.set()

    async def main_loop(self) -> None:
        self.answering.set()
        await self._stopping.wait()

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield


def _listen(port: int) -> socket.socket:
    """On the port of last time if it is free, since live runs know no other."""
    with suppress(OSError):
        return socket.create_server(("127.0.0.1", port))
    return socket.create_server(("127.0.0.1", 0))


class _Redacting(logging.Formatter):
    def __init__(self, redactor: Redactor) -> None:
        super().__init__("%(asctime)s  %(message)s", "%H:%M:%S")
        self._redactor = redactor

    def format(self, record: logging.LogRecord) -> str:
        return printable(self._redactor.text(super().format(record)))


def _start_logging(daemon: Daemon) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Redacting(daemon.engine.redactor))
    logging.basicConfig(handlers=[handler], level=logging.WARNING)

    def narrate(transaction: Transaction) -> None:
        for applied in transaction.applied:
            if text := narration.describe(applied.event, daemon.engine.state, applied.stamp.actor):
                logger.info("%-7s %s", applied.issue or "", text)

    if os.isatty(2):
        logger.setLevel(logging.INFO)
        daemon.engine.listeners.append(narrate)
