import asyncio
import os

import pytest

from acc.runtimes import bubblewrap, folders, network
from tests.runtimes.bench import Bench


@pytest.fixture(autouse=True)
def home(folder, monkeypatch):
    """Keep the machine's own git, Docker, proxy and index settings out of the tests."""
    settings = {*network.PROXIES, *network.INDEXES, *network.CERTIFICATES, "PIP_CONFIG_FILE"}
    for name in list(os.environ):
        if name.upper() in settings or name.startswith(("DOCKER_", "GIT_", "XDG_CONFIG")):
            monkeypatch.delenv(name)
    (folder / "home").mkdir()
    monkeypatch.setenv("HOME", str(folder / "home"))
    return folder / "home"


@pytest.fixture
def sandbox(folder):
    return Bench(folder, "bubblewrap")


@pytest.fixture
def old_sandbox(sandbox, monkeypatch):
    """As before bubblewrap 0.11, where what was prepared has to be copied."""

    async def never(trial):
        return False

    monkeypatch.setattr(bubblewrap, "can_overlay", never)
    return sandbox


@pytest.fixture
def container(folder, home, docker_bed, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", docker_bed.env["DOCKER_HOST"])
    return Bench(folder, "docker", docker_bed.image)


@pytest.fixture(
    params=["sandbox", "old_sandbox", pytest.param("container", marks=pytest.mark.real)]
)
def bench(request):
    bench = request.getfixturevalue(request.param)
    yield bench
    assert bench.stored("scratch") == []
    asyncio.run(folders.remove(bench.data))
    assert not bench.data.exists()
    if request.param == "container":
        engine = request.getfixturevalue("docker_bed")
        assert engine.docker("ps", "-aq", "-f", f"name={bench.namespace}").stdout == ""
