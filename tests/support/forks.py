"""The CLI and the daemon, forked from processes that have done their imports already.

Importing is most of what either costs in a test. A fork is still a process of its own, with the
test's environment, folder and files. But it has its server's command line and hash seed, and no
import is left to be late. So a test of how the programs start is marked `cold`, and gets no forks.
"""

import json
import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, suppress
from pathlib import Path

import pytest

ENV = {"HOME": "/nonexistent", "LANG": "C.UTF-8"}
READ_AT_START = ("PYTHON", "LANG", "LC_", "LD_", "TZ", "OTEL_")
# What every daemon would do for itself. Whatever is missing here only costs time.
WARM_DAEMON = """
from unittest.mock import Mock

import anyio._backends._asyncio, uvicorn.protocols.http.auto, uvloop
import uvicorn.protocols.websockets.websockets_sansio_impl
import acc.server.mcp, acc.server.process, acc.services.examiner
from acc import plugins

acc.server.app.api(Mock())
acc.services.prompts.Prompts(Mock(), Mock(), Mock())
plugins.load("harnesses", "scripted")
plugins.load("runtimes", "bubblewrap")
plugins.load("trackers", "local")
"""


class ForkServer:
    def __init__(self, warm_up):
        self._requests, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            # Pipes, because Python decides how to treat its standard streams as it starts.
            self._process = subprocess.Popen(
                [sys.executable, "-P", Path(__file__).with_name("fork_server.py"), warm_up],
                stdin=theirs,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd="/",
                env=ENV,
            )

    def start(self, arguments, cwd, env, files):
        """`python -P *arguments`, which takes over `files` as its descriptors from 0 on.

        Returns its pid, and a pipe from which its exit code can be read.
        """
        request = json.dumps({"arguments": arguments, "cwd": cwd, "env": env}, default=os.fspath)
        reading, writing = os.pipe()
        with suppress(BrokenPipeError):
            socket.send_fds(self._requests, [request.encode()], [*files, writing])
        for file in (*files, writing):
            os.close(file)
        reply = os.fdopen(reading)
        pid = reply.readline()
        assert pid, self._process.stderr.read().decode()
        return int(pid), reply

    def run(self, arguments, cwd, env, input, timeout):
        """As `subprocess.run` does, with text."""
        (stdin, feed), (out, stdout), (err, stderr) = os.pipe(), os.pipe(), os.pipe()
        pid, reply = self.start(arguments, cwd, env, [stdin, stdout, stderr])
        with reply, open(out) as out, open(err) as err, ThreadPoolExecutor(4) as pool:
            pool.submit(_write, feed, input)
            code, *printed = reads = [pool.submit(pipe.read) for pipe in (reply, out, err)]
            try:
                if wait(reads, timeout).not_done:
                    raise subprocess.TimeoutExpired(arguments, timeout)
            finally:
                if not code.done():
                    os.killpg(pid, signal.SIGKILL)
        texts = (text.result() for text in printed)
        return subprocess.CompletedProcess(arguments, int(code.result()), *texts)

    def close(self):
        self._requests.close()
        self._process.communicate()


def _write(descriptor, text):
    with open(descriptor, "w") as pipe:
        pipe.write(text)


class Forks:
    """Two servers, so that the CLI cannot come to lean on what only the daemon imports."""

    def __init__(self):
        self.cli, self.daemon = ForkServer("import acc.cli"), ForkServer(WARM_DAEMON)

    def suit(self, env):
        """Whether a fork would be in time to obey all of `env`."""
        return not any(name.startswith(READ_AT_START) for name, _ in env.items() ^ ENV.items())

    def close(self):
        self.cli.close()
        self.daemon.close()


@pytest.fixture(scope="session")
def forks():
    with closing(Forks()) as forks:
        yield forks
