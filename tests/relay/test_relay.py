"""The relay, with plain bubblewrap in place of a vendor's sandbox."""

import asyncio
import contextlib
import os
import signal
import socket
import subprocess
import sys
import textwrap
import threading

import psutil
import pytest

from acc.harnesses.protocol import Fence
from acc.services import reach
from tests.support.listeners import Listener, echo
from tests.support.project import until

FENCE = Fence([], [], [], [], [])
PRELUDE = """
import os, socket, sys, threading, time

def connect(port=int(os.environ["ACC_STACK_PORTS"])):
    return socket.create_connection(("127.0.0.1", port), 20)

def exchange(data, connection):
    def send():
        connection.sendall(data)
        connection.shutdown(socket.SHUT_WR)

    threading.Thread(target=send).start()
    return connection.makefile("rb").read()
"""


def open_up(fence, ports, folder):
    return asyncio.run(reach.open_up(fence, {reach.PORTS: ports}, folder))


class Bench:
    def __init__(self, folder, stack, talk):
        self.stack = stack
        self.service = stack.enter_context(Listener(talk))
        fence, [helper], _ = open_up(FENCE, str(self.service.port), folder)
        [self.desk] = fence.shown
        self.env = {"PATH": os.defpath, "BASH_ENV": str(fence.prelude)}
        self.env[reach.PORTS] = str(self.service.port)
        self.outside = psutil.Process(self._spawn(helper).pid)

    def start(self, script, network=("--unshare-net",)):
        walls = ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--unshare-pid"]
        python = [sys.executable, "-ISuc", PRELUDE + textwrap.dedent(script)]
        shell = ["bash", "-c", 'wait; exec "$@"', "bash", *python]
        return self._spawn(["bwrap", *walls, *network, "--die-with-parent", *shell])

    def run(self, script, **options):
        output, _ = (command := self.start(script, **options)).communicate()
        assert command.returncode == 0, output
        return output.strip()

    def settles(self):
        """Waits until the end on the host holds no connection."""
        until(lambda: self.outside.num_threads() == 1)
        assert self.outside.net_connections() == []
        assert sorted(os.listdir(self.desk)) == [".zshenv", "requests"]

    def _spawn(self, argv):
        ends = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        process = self.stack.enter_context(subprocess.Popen(argv, env=self.env, text=True, **ends))
        self.stack.callback(process.kill)
        return process


@pytest.fixture
def make_bench(folder):
    with contextlib.ExitStack() as stack:
        yield lambda talk=echo: Bench(folder / "a run's folder", stack, talk)


def test_two_commands_each_move_a_megabyte_both_ways_on_20_connections(make_bench):
    (bench := make_bench()).service.up()
    script = """
        def check(connection):
            data = os.urandom(1 << 20)
            if exchange(data, connection) == data + b"bye":
                os.write(1, b".")

        for connection in [connect() for _ in range(20)]:
            threading.Thread(target=check, args=(connection,)).start()
    """

    commands = [bench.start(script), bench.start(script)]

    assert [command.communicate()[0] for command in commands] == ["." * 20] * 2
    bench.settles()


def test_the_service_can_speak_first_and_half_close_first(make_bench):
    heard = []

    def talk(connection):
        connection.sendall(b"hello")
        connection.shutdown(socket.SHUT_WR)
        heard.append(connection.makefile().read())

    (bench := make_bench(talk)).service.up()
    command = bench.start("""
        print((connection := connect()).makefile().read())
        exchange(b"still here", connection)
        time.sleep(60)
    """)

    assert command.stdout.readline() == "hello\n"
    assert until(lambda: heard) == ["still here"]
    bench.settles()


def test_a_port_resets_until_the_stack_is_up(make_bench):
    bench = make_bench()
    script = """
        try:
            connect().recv(1)
        except ConnectionResetError:
            print("reset")
    """
    assert bench.run(script) == "reset"

    bench.service.up()

    assert bench.run("print(exchange(b'', connect()))") == "b'bye'"
    bench.settles()


def test_nothing_written_to_the_desk_reaches_another_port_or_file(make_bench, folder):
    (bench := make_bench()).service.up()
    other, port = bench.stack.enter_context(Listener(echo)).up(), bench.service.port
    (target := folder / "target").write_text("mine")
    (link := bench.desk / "link.up").symlink_to(target)  # more than a command can do
    lines = f"{other.port} a\n{port} ../b\n{port} link\n{port}\n\xff\0\n"

    said = bench.run(f"""
        with open({str(bench.desk / "requests")!r}, "w") as requests:
            requests.write({lines!r} + "9" * 100_000)
        print(os.strerror(socket.socket().connect_ex(("127.0.0.1", {other.port}))))
        print(exchange(b"", connect()))
    """)

    assert said.splitlines() == ["Connection refused", "b'bye'"]
    assert (other.connections, bench.service.connections) == (0, 1)
    assert (target.read_text(), os.listdir(bench.desk.parent)) == ("mine", ["desk"])
    link.unlink()
    bench.settles()


def test_a_killed_command_lets_go_of_a_service_that_stays_silent(make_bench):
    done = threading.Event()
    (bench := make_bench(lambda _: done.wait())).service.up()
    bench.stack.callback(done.set)
    command = bench.start("pool = [connect() for _ in range(5)]; time.sleep(60)")
    until(lambda: bench.service.connections == 5)

    command.kill()

    bench.settles()


@pytest.mark.parametrize(
    ("script", "code"),
    [("sys.exit(7)", 7), ("os.kill(os.getpid(), 15)", 128 + signal.SIGTERM)],
)
def test_a_command_ends_as_it_would_have(make_bench, script, code):
    command = make_bench().start(script)

    assert (command.communicate()[0], command.returncode) == ("", code)


def test_on_the_hosts_own_network_it_takes_no_port(make_bench):
    (bench := make_bench()).service.server_close()

    said = bench.run(f"socket.create_server(('127.0.0.1', {bench.service.port}))", network=())

    assert said == ""


@pytest.mark.parametrize(("fence", "ports"), [(FENCE, ""), (FENCE, "0 x 70000"), (None, "20000")])
def test_a_run_with_no_stack_or_no_sandbox_gets_nothing(folder, fence, ports):
    assert open_up(fence, ports, folder) == (fence, [], [])
    assert os.listdir(folder) == []


def test_macos_gets_no_relay_and_the_agent_is_told(folder, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")

    fence, helpers, [note] = open_up(FENCE, "20000", folder)

    assert (fence.ports, fence.prelude, helpers) == ((20000,), None, [])
    assert "no direct connection" in note
