"""What every runtime must do."""

import asyncio
from pathlib import Path

import pytest
import uvloop

from acc import plugins
from acc.runtimes.workshop import PrepareFailed
from tests.runtimes.bench import SECRET, Sleepers, serving


def fetch(address):
    return f"python3 -c 'import urllib.request as r; r.urlopen(\"http://{address}/\")'"


def test_the_probe_passes_where_checks_run(bench):
    uvloop.run(plugins.load("runtimes", bench.settings["runtime"])().probe())
    outcome = bench.run("cat README")
    assert (outcome.passed, outcome.detail, outcome.prepared) == (True, "exit code 0", "none")
    assert bench.lines == ["hello"]


@pytest.mark.parametrize("code", [1, 125, 126, 127, 137])
def test_any_exit_code_of_the_check_is_its_own_failure(bench, code):
    outcome = bench.run(f"echo 'acc-exit 0' >&2; exit {code}")
    assert (outcome.passed, outcome.detail) == (False, f"exit code {code}")


@pytest.mark.parametrize("command", ["kill -9 -1 $$", "kill 0", "kill -INT 0"])
def test_a_check_that_kills_all_it_can_has_failed(bench, command):
    assert not bench.run(command).passed


def test_only_committed_source_is_there(bench):
    bench.commit({"app/é 'x'.txt": "committed\n", "app/link": Path("é 'x'.txt")})
    (bench.repo / "app/é 'x'.txt").write_text("edited\n")
    (bench.repo / "app/untracked").touch()
    lines = bench.output("pwd; cat link; ls -A | wc -l", folder="app")
    assert lines == ["/workspace/app", "committed", "2"]


def test_a_missing_folder_fails_the_check(bench):
    assert not bench.run("true", folder="gone").passed
    assert "/workspace/gone" in bench.log


def test_the_environment_is_ours_and_the_settings_alone(bench, monkeypatch):
    monkeypatch.setenv("HOST_ONLY", "from-the-host")
    monkeypatch.setenv("https_proxy", "http://from-the-host.invalid")
    lines = bench.output("env", env={"ODD": "it's $HOME `id`"})
    assert {"HOME=/home/check", "CI=true", "ODD=it's $HOME `id`"} <= set(lines)
    assert any(line.startswith("PATH=/home/check/.local/bin:/") for line in lines)
    assert "from-the-host" not in bench.log
    assert "proxy" not in bench.log.lower()


def test_it_is_an_ordinary_unprivileged_shell(bench):
    command = """set -e; touch /tmp/a ~/b c; id -un; grep -E 'CapEff|NoNewPrivs' /proc/self/status
        echo out > /dev/stdout; echo err > /dev/stderr; yes | head -n 1; cat; ! touch /usr/x 2>&-"""
    assert bench.output(command)[-6:] == [
        *("check", "CapEff:\t0000000000000000", "NoNewPrivs:\t1", "out", "err", "y")
    ]


def test_the_host_is_out_of_sight(bench, home):
    assert bench.run(f"test ! -e {home} -a ! -e {bench.repo} -a ! -r /etc/shadow").passed


def test_prepare_has_network_and_the_check_has_none(bench):
    with serving({"/": ("text/plain", b"")}) as (address, asked):
        outcome = bench.run(fetch(address), prepare=fetch(address))
    assert (outcome.passed, outcome.prepared, asked) == (False, "fresh", ["/"])
    assert "Connection refused" in bench.log


def test_its_own_loopback_works(bench):
    code = "from socket import *; s = create_server(('127.0.0.1', 0))"
    code += "; create_connection(('localhost', s.getsockname()[1]))"
    assert bench.run(f'python3 -c "{code}"').passed


def test_only_prepare_gets_the_network_settings(bench, home, monkeypatch):
    (home / "ca.pem").write_text("the company's CA\n" * 10_000)
    monkeypatch.setenv("SSL_CERT_FILE", str(home / "ca.pem"))
    monkeypatch.setenv("HTTPS_PROXY", "http://proxy.invalid")
    show = 'echo "[$HTTPS_PROXY]"; cat $SSL_CERT_FILE /dev/null | uniq'
    lines = bench.output(f"{show}; ls /tmp", prepare=show)
    assert lines == ["[http://proxy.invalid]", "the company's CA", "[]"]


def test_the_time_limit_ends_every_process(bench):
    sleepers = Sleepers()
    outcome = bench.run(sleepers.command, timeout=1.5)
    assert (outcome.passed, outcome.detail) == (False, "timed out after 1.5 s")
    assert not sleepers.alive()


def test_what_a_check_leaves_running_is_ended(bench):
    sleepers = Sleepers()
    assert bench.run(sleepers.background).passed
    assert not sleepers.alive()


def test_cancelling_ends_every_process_however_often_it_is_asked(bench):
    sleepers = Sleepers()

    async def story():
        task = await bench.printed(sleepers.command)
        assert sleepers.alive()
        while task.cancel():
            await asyncio.sleep(0.001)
        assert task.cancelled()
        assert not sleepers.alive()

    uvloop.run(story())


def test_a_secret_is_redacted_even_in_two_writes(bench):
    bench.commit({"a": SECRET[:9], "b": SECRET[9:]})
    bench.run(f"cat a; sleep 0.1; cat b; echo ' shown' # {SECRET}")
    assert SECRET not in bench.log
    assert bench.lines[-1].endswith(" shown")


def test_prepare_sees_only_its_inputs_and_the_check_sees_its_result(bench):
    bench.commit({"app/deps.lock": "1\n", "app/main.py": ""})
    prepare = (
        "find /workspace -type f; echo built > out; echo changed > deps.lock; mkdir -p ~/.local/bin"
        "; echo 'echo tool' > ~/.local/bin/ls; chmod +x ~/.local/bin/ls"
    )
    settings = {"folder": "app", "prepare": prepare, "prepare_inputs": ("*.lock",)}
    lines = bench.output("cat out deps.lock main.py ../README; ls", **settings)
    assert lines == ["/workspace/app/deps.lock", "built", "1", "hello", "tool"]


def test_prepare_runs_again_only_when_its_recipe_changes(bench):
    settings = {"prepare": "cp lock seen", "prepare_inputs": ("lock",)}
    bench.commit({"lock": "1"})
    first = bench.run("cmp lock seen", **settings)
    bench.commit({"README": "changed"})
    second = bench.run("grep changed README", **settings)
    bench.commit({"lock": "2"})
    third = bench.run("cmp lock seen", **settings)
    fourth = bench.run("cmp lock seen", **settings, env={"A": "1"})
    outcomes = [first, second, third, fourth]
    assert all(outcome.passed for outcome in outcomes)
    assert [outcome.prepared for outcome in outcomes] == ["fresh", "cached", "fresh", "fresh"]
    assert first.environment == second.environment != third.environment != fourth.environment


def test_concurrent_checks_share_one_prepare(bench):
    async def story():
        checks = (bench.start("mkdir mine && test -e out", prepare="touch out") for _ in range(3))
        return await asyncio.gather(*checks)

    outcomes = uvloop.run(story())
    assert all(outcome.passed for outcome in outcomes)
    assert sorted(outcome.prepared for outcome in outcomes) == ["cached", "cached", "fresh"]


def test_a_check_cannot_alter_what_the_next_one_gets(bench):
    prepare = "mkdir deps; echo clean | tee deps/a deps/b ~/c >/dev/null"
    assert bench.run("echo bad | tee -a deps/a ~/c new && rm deps/b", prepare=prepare).passed
    assert bench.output("cat deps/* ~/c; ! test -e new", prepare=prepare) == ["clean"] * 3


def test_the_source_wins_over_links_and_folders_and_nothing_is_written_through(bench, home):
    (home / "file").write_text("host")
    prepare = f"ln -s {home} src; ln -s {home}/file README; mkdir -p deps/x plain/y both/kept"
    bench.commit({"src/file": "ours\n", "deps": home, "plain": "file\n", "both/.new": ""})
    command = "cat src/file README plain; readlink deps; ls -A both; ! touch deps/file 2>/dev/null"
    lines = bench.output(command, prepare=prepare)
    assert lines == ["ours", "hello", "file", str(home), ".new", "kept"]
    assert [(file.name, file.read_text()) for file in home.iterdir()] == [("file", "host")]


def test_read_only_folders_are_copied_and_removed(bench):
    prepare = "mkdir -p ~/go/mod shut; echo go > ~/go/mod/a; chmod -R a-w ~/go; chmod 0 shut"
    command = "cat ~/go/mod/a; mkdir -p locked/in; chmod 0 locked/in locked ."
    assert bench.output(command, prepare=prepare) == ["go"]


def test_a_virtual_environment_in_the_home_folder_is_used(bench):
    command = "python3 -c 'import sys; print(sys.prefix)'"
    lines = bench.output(command, prepare="python3 -m venv --without-pip ~/.local")
    assert lines == ["/home/check/.local"]


@pytest.mark.parametrize(
    ("settings", "detail"),
    [
        ({"prepare": "echo broken; exit 3"}, "exit code 3"),
        ({"prepare": "sleep 999", "prepare_timeout": 0.5}, "timed out after 0.5 s"),
    ],
)
def test_a_failed_prepare_is_not_cached(bench, settings, detail):
    with pytest.raises(PrepareFailed, match=detail):
        bench.run("echo ran", **settings)
    assert bench.lines == ["broken"] * ("broken" in settings["prepare"])
    assert bench.stored("prepared") == []


def test_an_interrupted_prepare_is_not_cached(bench):
    sleepers = Sleepers()

    async def story():
        task = await bench.printed("true", prepare=sleepers.command)
        task.cancel()
        await asyncio.wait([task])

    uvloop.run(story())
    assert not sleepers.alive()
    assert bench.stored("prepared") == []
