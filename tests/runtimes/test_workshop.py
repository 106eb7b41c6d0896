"""What does not depend on the runtime."""

import asyncio
import re

import pytest
import uvloop

from acc.errors import Unavailable
from acc.runtimes import cache, log, network
from tests.runtimes.bench import Bench


def test_an_unknown_runtime_is_not_replaced_by_another(sandbox):
    with pytest.raises(Unavailable, match=r"bubblewrap, docker"):
        sandbox.run("true", runtime="host")
    asyncio.run(sandbox.workshop.recover("host"))


def test_docker_needs_an_image(folder):
    with pytest.raises(Unavailable, match="set `image`"):
        Bench(folder, "docker").run("true")


def test_docker_without_its_command_is_unavailable(folder, home, monkeypatch):
    bench = Bench(folder, "docker", "any")
    monkeypatch.setenv("PATH", str(home))
    with pytest.raises(Unavailable, match="Neither docker nor podman"):
        bench.run("true")


def test_an_unusable_data_folder_is_our_failure(sandbox):
    sandbox.data.touch()
    with pytest.raises(Unavailable, match="data folder"):
        sandbox.run("true")


def test_a_long_log_keeps_its_start_and_end_and_counts_the_rest(sandbox):
    count = 3_000_000
    sandbox.run(f"seq {count}")
    assert sandbox.log_file.stat().st_size <= log.LIMIT
    start, left_out, end = re.split(r"\n\[acc\] (\d+) bytes left out\n", sandbox.log)
    numbers = "".join(f"{number}\n" for number in range(1, count + 1))
    whole = f"{start.splitlines()[0]}\n{numbers}[acc] exit code 0\n"
    assert min(len(start), len(end)) >= log.KEPT
    assert (whole.startswith(start), whole.endswith(end)) == (True, True)
    assert len(start) + int(left_out) + len(end) == len(whole)


def test_the_least_recently_used_result_is_dropped(sandbox, monkeypatch):
    monkeypatch.setattr(cache, "MAX_ENTRIES", 2)
    seen = [sandbox.run("true", prepare=f"echo {name}").prepared for name in "abacab"]
    assert seen == ["fresh", "fresh", "cached", "fresh", "cached", "fresh"]
    assert len(sandbox.stored("prepared")) == 2


def test_a_result_in_use_is_kept_even_over_the_size_limit(sandbox, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 1)

    async def story():
        task = await sandbox.printed("echo started; sleep 999", prepare="touch a")
        await sandbox.start("true", prepare="touch b")
        assert len(sandbox.stored("prepared")) == 2
        task.cancel()
        await asyncio.wait([task])
        await sandbox.start("true", prepare="touch c")
        assert len(sandbox.stored("prepared")) == 1

    uvloop.run(story())


def test_index_settings_come_from_config_files_but_logins_do_not(home, monkeypatch):
    (home / ".config/pip").mkdir(parents=True)
    (home / ".config/pip/pip.conf").write_text(
        "[global]\nindex-url = https://file.invalid/%20\ntrusted-host =\n  a\n  b\n"
    )
    (home / ".npmrc").write_text("registry=https://npm.invalid\n//npm.invalid/:_authToken=hush\n")
    env, _ = network.host_settings()
    assert env["PIP_INDEX_URL"] == "https://file.invalid/%20"
    assert env["PIP_TRUSTED_HOST"] == "a b"
    assert env["NPM_CONFIG_REGISTRY"] == "https://npm.invalid"
    assert "hush" not in str(env)
    monkeypatch.setenv("npm_config_registry", "https://variable.invalid")
    assert network.host_settings()[0]["NPM_CONFIG_REGISTRY"] == "https://variable.invalid"
