"""What is made of a resolved Compose model. No engine is needed."""

import asyncio
import socket
from pathlib import Path

import pytest

from acc import compose, settings
from acc.compose import powers, rewriting, sidecars
from acc.compose.copies import Copies
from acc.compose.definition import Definition
from acc.core.config import StackConfig
from acc.core.stacks import StackPort
from acc.errors import Refusal
from acc.git.export import Source
from acc.git.repository import Repository
from tests.runtimes.bench import Bench

ROOT, DATA = Path("/repo"), Path("/state/data")
LABELS = {"ours": "yes"}


def defined(services, more=None, **config):
    model = {"services": {name: {"image": "x"} | each for name, each in services.items()}}
    return Definition(
        root=ROOT, config=StackConfig(**config), env={}, private=set(), model=model | (more or {})
    )


def bind(*sources):
    return {"volumes": [{"type": "bind", "source": str(each), "target": "/x"} for each in sources]}


@pytest.fixture
def bench(folder):
    return Bench(folder, "docker")


def source(bench):
    return Source(Repository(bench.repo, bench.repo / ".git"), bench.sha)


def begun(bench):
    copies = Copies(bench.folder / "stack")
    asyncio.run(copies.begin(source(bench)))
    return copies


@pytest.mark.parametrize(
    "service",
    [
        {"privileged": True},
        {"network_mode": "host"},
        {"pid": "host"},
        {"pid": "service:admin"},
        {"volumes_from": ["container:theirs"]},
        {"security_opt": ["seccomp=unconfined"]},
        {"post_start": [{"command": ["sh"], "privileged": True}]},
        {"a_key_of_next_year": 1},
        {"build": {"context": "/repo", "network": "host"}},
        {"build": {"context": "/repo", "dockerfile": "../Dockerfile"}},
        bind("/var/run/docker.sock"),
        bind("/repo/../repo-two"),
        bind("/state"),
    ],
    ids=str,
)
def test_a_way_into_the_host_needs_trust(service):
    services = {"web": service, "admin": {}}
    with pytest.raises(Refusal, match="web has"):
        powers.require_granted(defined(services, trusted=("admin",), share=("/state",)), DATA)
    powers.require_granted(defined(services, trusted=("admin", "web")), DATA)


def test_a_shared_folder_is_lent_unless_it_holds_a_socket(folder):
    found = defined({"web": bind(folder)}, share=(str(folder),))
    assert powers.of(found, "web") == []
    with socket.socket(socket.AF_UNIX) as engine:
        engine.bind(str(folder / "sock"))
    assert powers.of(found, "web") == [f"the path {folder}"]


def test_the_copy_names_nothing_of_the_owners(bench):
    web = bind("/repo/.git", "/lent") | {
        "container_name": "shop",
        "networks": {"default": None},
        "build": {"context": "/repo", "tags": ["theirs"]},
        "ports": [{"target": 80, "published": "80"}],
        "restart": "always",
    }
    theirs = {"name": "theirs", "external": True, "driver_opts": {"device": "/"}}
    more = {"volumes": {"data": theirs}, "networks": {"default": theirs}}
    found, copies = defined({"web": web, "worker": {}}, more, share=("/lent",)), begun(bench)

    model = rewriting.rewritten(found, "acc-1", LABELS, [StackPort("web", 80, "tcp", 7)], copies)

    web, worker = model["services"].values()
    assert "theirs" not in str(model) and "'/repo" not in str(model)
    assert model["volumes"] == {"data": {"labels": LABELS}}
    assert web["labels"] == web["build"]["labels"] == model["networks"]["default"]["labels"]
    assert web["image"] == worker["image"] == "acc-1-web"
    assert [(each["host_ip"], each["published"]) for each in web["ports"]] == [("127.0.0.1", "7")]
    assert "container_name" not in web and web["networks"]["default"] == {"aliases": ["shop"]}
    assert (web["volumes"][1]["read_only"], web["restart"]) == (True, "unless-stopped")


def test_no_link_in_the_code_leads_a_mount_or_a_build_outside(bench):
    bench.commit({"out": bench.folder, "app/Dockerfile": Path("../../x"), "in": Path("app")})
    copies = begun(bench)

    for service in (bind("/repo/out/repo"), {"build": {"context": "/repo/app"}}):
        with pytest.raises(Refusal, match="leads out of the repository"):
            rewriting.rewritten(defined({"web": service}), "acc-1", LABELS, [], copies)
    assert copies.to_mount("in") == copies.to_mount("app")


def test_mounts_follow_the_code_but_not_a_link_that_a_container_made(bench):
    bench.commit({"src/deep/a": "1", "src/gone": "1", "conf": "1"})
    copies = begun(bench)
    src, conf = copies.to_mount("src"), copies.to_mount("conf")
    asyncio.run(copies.fill(source(bench)))
    inode = conf.stat().st_ino
    (outside := bench.folder / "outside").mkdir()
    (src / "deep").rename(src / "its-own")
    (src / "deep").symlink_to(outside)

    (bench.repo / "src/gone").unlink()
    bench.commit({"src/deep/a": "2", "conf": "2"})
    asyncio.run(copies.follow(source(bench)))

    assert sorted(each.name for each in src.iterdir()) == ["deep", "its-own"]
    assert ((src / "deep/a").read_text(), list(outside.iterdir())) == ("2", [])
    assert (conf.read_text(), conf.stat().st_ino) == ("2", inode)


@pytest.mark.parametrize(
    ("db", "why"),
    [
        ({"build": {"context": "/repo"}}, "db has `build`"),
        ({"privileged": True}, "db has `privileged`"),
        ({"ports": [{"target": 80}]}, "web and db use port 80"),
        ({"volumes": [{"type": "volume", "source": "v", "target": "/v"}]}, "use the volume v"),
    ],
)
def test_what_a_check_cannot_have_is_refused_even_if_trusted(db, why):
    web = {"expose": ["80"], "volumes": [{"type": "volume", "source": "v", "target": "/v"}]}
    with pytest.raises(Refusal, match=why):
        sidecars.of(defined({"web": web, "db": db}, trusted=("db",)))


def test_the_files_are_those_that_compose_would_find(folder):
    assert compose.files(folder, StackConfig()) == []
    for name in ("docker-compose.yml", "compose.yaml", "compose.override.yml"):
        (folder / name).touch()
    found = compose.files(folder, StackConfig())
    assert [each.name for each in found] == ["compose.yaml", "compose.override.yml"]
    assert compose.files(folder, StackConfig(files=())) == []


def test_bubblewrap_has_no_services():
    text = "[checks]\nruntime = 'bubblewrap'\nrequired.test = {command = 'x', services = ['db']}"
    with pytest.raises(Refusal, match=r"services.*needs containers"):
        settings.parse(text)
