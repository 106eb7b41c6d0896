"""The runner with real processes, through the daemon's handle."""

import asyncio
import functools
import json
import os
import signal
import subprocess
import sys
import textwrap
from contextlib import suppress

import psutil
import pytest
import uvloop

from acc.errors import Refusal
from acc.redaction import CUT, MARK
from acc.runner.handle import Exit, Runner, Spec, read_lines

ENV = {"PATH": os.defpath, "LANG": "C.UTF-8"}
PRELUDE = """
import json, os, signal, subprocess, sys, time

def detach(**options):
    'A child in a session of its own, which ignores SIGTERM and holds our pipes.'
    before = signal.signal(signal.SIGTERM, signal.SIG_IGN)
    child = subprocess.Popen(["/bin/sleep", "300"], start_new_session=True, **options)
    signal.signal(signal.SIGTERM, before)
    print(child.pid)
"""


def on_uvloop(test):
    @functools.wraps(test)
    def run(**fixtures):
        uvloop.run(test(**fixtures))

    return run


@pytest.fixture
def runner(tmp_path):
    yield Runner(tmp_path)
    Runner(tmp_path).stop()


@pytest.fixture
def bystander():
    with subprocess.Popen(["sleep", "300"], env={**ENV, "ACC_RUN_MARKER": "other"}) as process:
        yield process
        process.kill()


def script(source, **options):
    return Spec([sys.executable, "-Iuc", PRELUDE + textwrap.dedent(source)], "/", **options)


async def start(runner, source, env=ENV, secrets=(), **options):
    await runner.launch(script(source, **options), env, secrets)
    return runner.attach()


def printed(runner):
    return [line.decode() for line in read_lines(runner.stdout, 0, 1 << 25)[0]]


async def first(runner, count):
    while len(lines := printed(runner)) < count:
        assert runner.alive
        await runner.changed()
    return lines[:count]


async def ended(runner):
    while runner.alive:
        await runner.changed()
    assert (runner.folder / "runner.log").read_text() == ""
    return runner.exit()


async def until(condition):
    while not condition():
        await asyncio.sleep(0.01)


def lives(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    return False


@on_uvloop
async def test_output_and_exit_code_are_recorded(runner):
    assert (runner.launched, runner.attach(), runner.exit()) == (False, None, None)
    await start(runner, "print(1); print('oh', file=sys.stderr); print(2, end=''); sys.exit(3)")
    assert await ended(runner) == Exit(3, "itself")
    assert runner.stdout.read_text() == "1\n2\n"
    assert runner.stderr.read_text() == "oh\n"
    assert {path.stat().st_mode for path in runner.folder.iterdir()} == {0o100600}


@on_uvloop
async def test_the_cli_starts_clean_in_a_group_of_its_own(runner):
    reader, writer = os.pipe()
    os.set_inheritable(writer, True)
    await runner.launch(Spec(["sh", "-c", "echo $$; env; yes | head -1; exec cat"], "/usr"), ENV)
    pid = runner.attach()
    os.close(writer)
    assert os.read(reader, 1) == b""
    os.close(reader)
    cli = int((await first(runner, 1))[0])
    assert (os.getpgid(cli), os.getsid(cli)) == (cli, pid)
    runner.close_stdin(60)
    assert await ended(runner) == Exit(0, "itself")
    env = dict(line.split("=", 1) for line in printed(runner) if "=" in line)
    assert env.keys() - {"_", "SHLVL", "__CF_USER_TEXT_ENCODING"} == {*ENV, "PWD", "ACC_RUN_MARKER"}
    assert env["PWD"] == "/usr"
    assert runner.stderr.read_text() == ""  # `yes` complains if SIGPIPE is still ignored
    await until(lambda: not psutil.pid_exists(pid))  # no zombie


@pytest.mark.parametrize("spec", [Spec(["no-such-cli"], "/"), Spec(["sh"], "/no-such-folder")])
@on_uvloop
async def test_a_cli_that_cannot_start(runner, spec):
    await runner.launch(spec, ENV)
    runner.attach()
    exit = await ended(runner)
    assert (exit.code, exit.ended_by) == (None, "itself")
    assert "no-such-" in exit.error


@on_uvloop
async def test_a_runner_that_cannot_start_is_refused_and_may_be_tried_again(runner):
    (runner.folder / "inbox.jsonl").mkdir()
    with pytest.raises(Refusal, match="Is a directory"):
        await start(runner, "")
    (runner.folder / "inbox.jsonl").rmdir()
    await start(runner, "print('up'); input()")
    assert await first(runner, 1) == ["up"]


@on_uvloop
async def test_racing_launches_run_the_cli_once(runner, folder):
    spec = script(f"print('ran', file=open('{folder}/count', 'a')); sys.stdin.read()")
    await asyncio.gather(*(Runner(runner.folder).launch(spec, ENV) for _ in range(5)))
    runner.attach()
    runner.close_stdin(60)
    assert await ended(runner) == Exit(0, "itself")
    await runner.launch(spec, ENV)
    assert (folder / "count").read_text() == "ran\n"


@on_uvloop
async def test_lines_are_sent_in_order_and_once(runner):
    runner.send("a", "before launch")
    await start(runner, "for line in sys.stdin: print(line, end='')")
    assert await first(runner, 1) == ["before launch"]
    runner.send("a", "before launch")
    with (runner.folder / "inbox.jsonl").open("a") as inbox:
        inbox.write('{"id":"b","li')
    runner.send("b", "é after a torn line")
    runner.close_stdin(60)
    runner.send("c", "too late")
    assert await ended(runner) == Exit(0, "itself")
    assert printed(runner) == ["before launch", "é after a torn line"]


@on_uvloop
async def test_a_cli_that_prints_much_before_it_reads(runner):
    runner.send("prompt", "p" * 2_000_000)
    runner.close_stdin(120)
    await start(runner, "print(('x' * 99 + '\\n') * 20_000, len(sys.stdin.read()))")
    assert await ended(runner) == Exit(0, "itself")
    assert printed(runner) == ["x" * 99] * 20_000 + [" 2000001"]


@on_uvloop
async def test_a_cli_that_closed_its_pipes_is_still_supervised(runner):
    await start(runner, "os.close(0); print('deaf', end=''); os.close(1); time.sleep(300)")
    await first(runner, 1)
    runner.send("a", "anyone?")
    runner.close_stdin(0.1)
    assert await ended(runner) == Exit(-signal.SIGTERM, "grace")


@on_uvloop
async def test_a_cli_that_never_reads_or_exits_is_ended_after_the_grace(runner):
    await start(runner, "print('success'); time.sleep(300)")
    await first(runner, 1)
    runner.send("a", "p" * 2_000_000)
    runner.close_stdin(0.1)
    assert await ended(runner) == Exit(-signal.SIGTERM, "grace")


@on_uvloop
async def test_a_giant_line_then_bad_bytes_then_a_result(runner):
    await start(
        runner,
        """
        print(json.dumps({"text": "x" * 20_000_000, "type": "user"}))
        os.write(1, b"\\xff\\xfe\\n")
        print(json.dumps({"type": "result"}))
        """,
    )
    await ended(runner)
    giant, bad, result = printed(runner)
    assert CUT in json.loads(giant)["text"]
    assert json.loads(giant)["type"] == "user"
    assert (bad, result) == ("\ufffd\ufffd", '{"type": "result"}')


@on_uvloop
async def test_secrets_reach_the_cli_but_no_file_or_command_line(runner, folder):
    pid = await start(
        runner,
        """
        print(json.dumps(os.environ["PROVIDER"]), len(os.environ["PROVIDER"]))
        print(os.environ["PROVIDER"], file=sys.stderr)
        sys.stdin.read()
        """,
        env={**ENV, "PROVIDER": 'sesame "é"'},
        secrets=['sesame "é"', "sesame " * 30_000],
    )
    assert "sesame" not in str(psutil.Process(pid).cmdline())
    runner.close_stdin(60)
    await ended(runner)
    assert (printed(runner), runner.stderr.read_text()) == ([f'"{MARK}" 10'], f"{MARK}\n")
    assert not [path for path in runner.folder.iterdir() if "sesame" in path.read_text()]


@pytest.mark.parametrize("how", ["stop", "SIGTERM"])
@on_uvloop
async def test_stop_ends_detached_children_and_nothing_else(runner, bystander, how):
    pid = await start(runner, "detach(); detach(env={}); time.sleep(300)")
    children = await first(runner, 2)
    if how == "stop":
        runner.stop()
    else:
        os.kill(pid, signal.SIGTERM)
    assert await ended(runner) == Exit(-signal.SIGTERM, "stop")
    assert not any(map(lives, children))
    assert bystander.poll() is None


@on_uvloop
async def test_last_words_are_kept_and_a_stubborn_cli_is_killed(runner):
    await start(
        runner,
        """
        signal.signal(signal.SIGTERM, lambda *_: print("bye\\n" * 30_000, end=""))
        print("ready")
        time.sleep(300)
        """,
    )
    await first(runner, 1)
    runner.stop()
    assert await ended(runner) == Exit(-signal.SIGKILL, "stop")
    assert printed(runner) == ["ready"] + ["bye"] * 30_000


@on_uvloop
async def test_a_run_stopped_before_launch_never_starts(runner):
    runner.stop()
    await start(runner, "print('ran')")
    assert await ended(runner) == Exit(None, "stop")
    assert printed(runner) == []


@on_uvloop
async def test_leftovers_end_with_the_run(runner):
    # Without the marker, an orphan can be found only on Linux.
    await start(runner, "detach(); detach(env={} if sys.platform == 'linux' else None)")
    assert await ended(runner) == Exit(0, "itself")
    assert [lives(pid) for pid in printed(runner)] == [False, False]


@on_uvloop
async def test_a_killed_runner_is_noticed_and_swept(runner, bystander):
    pid = await start(runner, "print(os.getpid()); detach(); detach(env={}); time.sleep(300)")
    left = await first(runner, 3)
    os.kill(pid, signal.SIGKILL)
    assert await ended(runner) is None
    assert all(map(lives, left))
    await runner.sweep()
    assert not any(map(lives, left))
    assert bystander.poll() is None


@on_uvloop
async def test_a_reused_pid_is_not_taken_for_the_runner(runner, bystander):
    await start(runner, "")
    await ended(runner)
    claim = runner.folder / "runner.json"
    claim.write_text(json.dumps({**json.loads(claim.read_text()), "pid": bystander.pid}))
    assert runner.attach() is None
    runner.stop()
    await runner.sweep()
    assert bystander.poll() is None


@on_uvloop
async def test_the_runner_outlives_a_killed_daemon(runner):
    daemon = f"""
        import asyncio, os, pathlib
        from acc.runner.handle import Runner, Spec
        runner = Runner(pathlib.Path({str(runner.folder)!r}))
        runner.send("a", "one")
        asyncio.run(runner.launch(Spec(["cat"], "/"), {ENV}))
        os.killpg(0, 9)
    """
    argv = [sys.executable, "-c", textwrap.dedent(daemon)]
    died = subprocess.run(argv, start_new_session=True, capture_output=True)
    assert died.returncode == -signal.SIGKILL
    pid = runner.attach()
    runner.detach()
    assert pid and runner.attach() == pid
    runner.send("a", "one")
    runner.send("b", "two")
    assert await first(runner, 2) == ["one", "two"]
    runner.close_stdin(60)
    assert await ended(runner) == Exit(0, "itself")


@on_uvloop
async def test_an_idle_runner_sleeps_and_stays_light(runner):
    pid = await start(runner, "print('idle'); input()")
    await first(runner, 1)
    process = psutil.Process(pid)
    await until(lambda: process.status() == psutil.STATUS_SLEEPING)
    before = process.num_ctx_switches().voluntary
    await asyncio.sleep(1)
    assert process.num_ctx_switches().voluntary - before <= 1
    assert process.memory_full_info().uss < 12 << 20


@on_uvloop
async def test_a_wake_is_kept_until_it_is_awaited(runner):
    runner.wake()
    await runner.changed()
    waiting = asyncio.ensure_future(runner.changed())
    await asyncio.sleep(0)
    assert not waiting.done()
    runner.wake()
    await waiting


def test_output_waits_for_room_on_the_disk(tmp_path):
    # A limit on file size makes writes fail part-way, as a full disk does.
    source = """
        import os, resource
        from acc.redaction import Redactor
        from acc.runner.output import Output
        pipe, cli = os.pipe()
        output = Output(pipe, "out", Redactor().stream(), os.open(os.devnull, os.O_WRONLY))
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (6, limits[1]))
        os.write(cli, b"one\\ntwo\\nthree")
        output.read()
        assert not output.flush() and os.path.getsize("out") == 6
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        output.close()
    """
    subprocess.run([sys.executable, "-c", textwrap.dedent(source)], cwd=tmp_path, check=True)
    assert (tmp_path / "out").read_text() == "one\ntwo\nthree\n"


def test_read_lines(tmp_path):
    path = tmp_path / "lines"
    assert read_lines(path, 0) == ([], 0)
    path.write_bytes(b"a long line\nb\r\n\nunfinished")
    assert read_lines(path, 0, limit=2) == ([b"a long line"], 12)
    assert read_lines(path, 12) == ([b"b\r", b""], 16)
    assert read_lines(path, 16) == ([], 16)


@pytest.mark.parametrize("lines", [150, 100_000])
@on_uvloop
async def test_capped_output_keeps_its_beginning_and_its_end(runner, lines):
    await runner.launch(Spec(["seq", str(lines)], "/", most_output=600), ENV)
    runner.attach()
    await ended(runner)
    text = runner.stdout.read_text()
    assert text.startswith("1\n2\n")
    assert text.endswith(f"\n{lines - 1}\n{lines}\n")
    assert len(text) < 650
    assert ("left out" in text) == (len(text.split()) != lines) == (lines > 150)
