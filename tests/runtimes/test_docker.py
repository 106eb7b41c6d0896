import asyncio
import gzip
import hashlib
import json
import shutil

import pytest
import uvloop

from acc.errors import Unavailable
from acc.runtimes import cache
from acc.runtimes.docker import LABEL, Docker
from tests.runtimes.bench import Bench, Sleepers, daemon, serving
from tests.support.docker_bed import root_file_system

pytestmark = pytest.mark.real

MAKE = "echo made > made; cp made ~"


def digest(data):
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


def derive(engine, name, *changes):
    base = engine.docker("create", engine.image, "true").stdout.strip()
    engine.docker("commit", *(f"--change={change}" for change in changes), base, name)
    engine.docker("rm", base)
    return name


def containers(engine, bench):
    return engine.docker("ps", "-aq", "-f", f"label={LABEL}={bench.namespace}").stdout.split()


def layers(engine, bench):
    return engine.docker("images", "-q", f"localhost/acc-{bench.namespace}").stdout.split()


def test_an_image_keeps_its_path_but_not_its_entry_point_or_user(container, docker_bed):
    changes = ['ENTRYPOINT ["false"]', "USER 4321", "WORKDIR /root", "ENV PATH=/opt/x:/usr/bin"]
    image = derive(docker_bed, "particular", *changes)
    lines = container.output("cat made ~/made; touch new; echo $PATH", image=image, prepare=MAKE)
    assert lines == ["made", "made", "/home/check/.local/bin:/opt/x:/usr/bin"]


def test_a_tag_that_moves_is_another_environment(container, docker_bed):
    before = container.run("true", image=derive(docker_bed, "moving", "ENV A=1"), prepare=MAKE)
    after = container.run("true", image=derive(docker_bed, "moving", "ENV A=2"), prepare=MAKE)
    assert (after.prepared, after.environment != before.environment) == ("fresh", True)


def test_a_container_mounts_nothing_and_records_no_variable(container, docker_bed, home):
    (home / ".docker").mkdir()
    proxies = {"default": {"httpProxy": "http://hush.invalid"}}
    (home / ".docker/config.json").write_text(json.dumps({"proxies": proxies}))

    async def story():
        task = await container.printed(Sleepers().command, id="Run 7/ü", env={"KEY": "hush"})
        record = docker_bed.docker("inspect", *containers(docker_bed, container)).stdout
        task.cancel()
        await asyncio.wait([task])
        return record

    record = uvloop.run(story())
    (details,) = json.loads(record)
    assert details["Name"].startswith(f"/acc-{container.namespace}-run-7-")
    assert (details["Mounts"], details["HostConfig"]["NetworkMode"]) == ([], "none")
    assert "hush" not in record


def test_the_current_context_is_honoured(container, docker_bed, home, monkeypatch):
    config = ["--config", home / ".docker"]
    host = f"host={docker_bed.env['DOCKER_HOST']}"
    docker_bed.docker(*config, "context", "create", "bed", "--docker", host)
    (home / ".docker/config.json").write_text('{"currentContext": "bed"}')
    monkeypatch.delenv("DOCKER_HOST")
    assert container.run("true").passed


def test_a_missing_image_is_pulled(container):
    tar = root_file_system().read_bytes()
    rootfs = {"type": "layers", "diff_ids": [digest(tar)]}
    config = json.dumps({"os": "linux", "config": {}, "rootfs": rootfs}).encode()
    layer = gzip.compress(tar, 0)
    docker = "application/vnd.docker"
    blobs = {
        f"{docker}.container.image.v1+json": config,
        f"{docker}.image.rootfs.diff.tar.gzip": layer,
    }
    parts = [{"mediaType": k, "size": len(v), "digest": digest(v)} for k, v in blobs.items()]
    kind = f"{docker}.distribution.manifest.v2+json"
    manifest = {"schemaVersion": 2, "mediaType": kind, "config": parts[0], "layers": parts[1:]}
    body = json.dumps(manifest).encode()
    pages = {f"/v2/app/blobs/{digest(data)}": (k, data) for k, data in blobs.items()}
    pages |= {f"/v2/app/manifests/{name}": (kind, body) for name in ("1", digest(body))}
    with serving(pages | {"/v2/": ("application/json", b"{}")}) as (address, _):
        assert container.output("cat README", image=f"{address}/app:1") == ["hello"]
        with pytest.raises(Unavailable, match="could not be pulled"):
            container.run("true", image=f"{address}/app:2")


def test_an_image_without_a_shell_is_our_failure(container, docker_bed):
    with pytest.raises(Unavailable, match="not found"):
        container.run("true", image=derive(docker_bed, "no-shell", "ENV PATH=/nowhere"))
    assert containers(docker_bed, container) == []


def test_an_engine_that_stops_in_mid_check_is_our_failure(container, docker_bed):
    async def story():
        task = await container.printed(Sleepers().command, id="again")
        await asyncio.to_thread(docker_bed.stop)
        await task

    try:
        with pytest.raises(Unavailable, match="did not run the command to its end"):
            uvloop.run(story())
        with pytest.raises(Unavailable, match="does not answer"):
            uvloop.run(Docker().probe())
        with pytest.raises(Unavailable, match="does not answer"):
            container.run("true")
        uvloop.run(container.workshop.recover("docker"))
    finally:
        docker_bed.stop()
        docker_bed.start()
    assert container.run("true", id="again").passed
    assert containers(docker_bed, container) == []


def test_recovery_removes_what_a_killed_daemon_left_and_no_more(container, docker_bed, folder):
    (folder / "other").mkdir()
    other = Bench(folder / "other", "docker", docker_bed.image)
    for bench in (container, other):
        process = daemon(bench, Sleepers().command)
        process.kill()
        process.wait()
    uvloop.run(container.workshop.recover("docker"))
    assert (containers(docker_bed, container), container.stored("scratch")) == ([], [])
    assert len(containers(docker_bed, other)) == 1
    uvloop.run(other.workshop.recover("docker"))


def test_the_engine_holds_only_what_the_cache_does_and_may_lose_it(
    container, docker_bed, monkeypatch
):
    monkeypatch.setattr(cache, "MAX_ENTRIES", 1)
    container.run("true", prepare="touch old")
    container.run("true", prepare=MAKE)
    (layer,) = layers(docker_bed, container)
    docker_bed.docker("rmi", layer)
    outcome = container.run("cat made", prepare=MAKE)
    assert (outcome.prepared, container.lines) == ("cached", ["made"])


def test_emptying_the_cache_gives_a_new_result(container):
    prepare = "cat /proc/sys/kernel/random/uuid > made"
    before = container.output("cat made", prepare=prepare)
    shutil.rmtree(container.data / "prepared")
    assert container.output("cat made", prepare=prepare) != before
