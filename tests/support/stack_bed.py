"""The Docker bed with Compose and PostgreSQL, and a small shop that runs on them."""

import fcntl
import json
import re
import subprocess
import tarfile
import tempfile
from pathlib import Path

import pytest

from tests.support.docker_bed import IMAGE, TOOLS, root_file_system
from tests.support.project import HTTP

POSTGRES = "acc-test-postgres:latest"
# Most of the download, and only for JIT, locales and Debian's own wrappers.
UNNEEDED = re.compile(r"llvm|z3|perl|locales|l10n|common$")
# Like the official image's, it runs the init files before it listens.
ENTRY_POINT = """
set -e
if [ ! -e "$PGDATA" ]; then
    initdb --no-sync --auth=trust --username=postgres >/dev/null
    pg_ctl start --silent --options='-h "" -k /tmp'
    for file in /init/*.sql; do psql -h /tmp -v ON_ERROR_STOP=1 -f "$file"; done
    pg_ctl stop --silent
    echo 'host all all all trust' >> "$PGDATA/pg_hba.conf"
fi
exec postgres -h '*' -k /tmp -F
"""
OFTEN = {"interval": "0.3s", "retries": 200}
DB = {
    "image": POSTGRES,
    "container_name": "shop-db",
    "ports": ["5432:5432"],
    "volumes": ["./db:/init:ro", "data:/var/tmp"],
    "healthcheck": {"test": "pg_isready -h 127.0.0.1", **OFTEN},
    "stop_signal": "SIGINT",
}
WEB = {
    "image": IMAGE,
    "command": "python3 -u -m http.server 8000 --directory /site",
    "ports": ["8000:8000"],
    "volumes": ["./src:/site"],
    "healthcheck": {"test": "bash -c ': </dev/tcp/127.0.0.1/8000'", **OFTEN},
    "stop_signal": "SIGKILL",
}
SCHEMA = "create table items (name text); insert into items values ('kettle');\n"


def compose_file(**services):
    """JSON is YAML."""
    return json.dumps({"services": services, "volumes": {"data": {"name": "shop-data"}}})


def fetch(url):
    return HTTP.get(url).raise_for_status().text


def ours(engine, *kinds):
    """The names of all that has a label of ours."""
    queries = {
        "container": ("ps", "--all", "--format={{.Names}}"),
        "network": ("network", "ls", "--format={{.Name}}"),
        "volume": ("volume", "ls", "--format={{.Name}}"),
        "image": ("images", "--format={{.Repository}}"),
    }
    return sorted(
        name
        for kind in kinds or queries
        for label in ("one-connect.stacks", "one-connect.job")
        for name in engine.docker(*queries[kind], f"--filter=label={label}").stdout.split()
    )


def postgres_files():
    """What Debian's packages would add to the Python image, unpacked and not installed."""
    tarball, base = TOOLS / "postgres-files.tar", root_file_system()
    with open(TOOLS / "postgres-files.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not tarball.exists():
            with tempfile.TemporaryDirectory(dir=TOOLS) as scratch:
                _unpack_postgres(base, Path(scratch)).rename(tarball)
    return tarball


def _unpack_postgres(base, scratch):
    def run(*command):
        return subprocess.check_output(command, cwd=scratch, text=True)

    with tarfile.open(base) as tar:
        (scratch / "status").write_bytes(tar.extractfile("./var/lib/dpkg/status").read())
    # With no cache, or apt would replace this machine's with one of the image.
    as_image = [f"-oDir::State::status={scratch}/status", "-oDir::Cache::pkgcache="]
    plan = run("apt-get", *as_image, "install", "-s", "--no-install-recommends", "postgresql")
    names = [name for name in re.findall(r"(?m)^Inst (\S+)", plan) if not UNNEEDED.search(name)]
    run("apt-get", "download", "-qq", "-oAPT::Sandbox::User=root", *names)
    for package in scratch.glob("*.deb"):
        run("dpkg-deb", "--extract", package, "root")
    [programs] = scratch.glob("root/usr/lib/postgresql/*/bin")
    (scratch / "root/usr/local/bin").mkdir(parents=True)
    for each in programs.iterdir():
        (scratch / "root/usr/local/bin" / each.name).symlink_to(
            "/" / each.relative_to(scratch / "root")
        )
    excluded = [f"--exclude={name}" for name in ("bitcode", "doc", "locale", "man")]
    run("tar", "-C", "root", *excluded, "-cf", "files.tar", "usr")
    return scratch / "files.tar"


@pytest.fixture(scope="session")
def postgres(docker_bed):
    made = docker_bed.docker("create", IMAGE, "sh", "-c", ENTRY_POINT).stdout.strip()
    with postgres_files().open("rb") as tar:
        docker_bed.docker("cp", "-", f"{made}:/", stdin=tar)
    changes = ("USER nobody", "EXPOSE 5432", "ENV PGDATA=/var/tmp/pg PGUSER=postgres")
    docker_bed.docker("commit", *(f"--change={each}" for each in changes), made, POSTGRES)
    docker_bed.docker("rm", made)
    return POSTGRES


@pytest.fixture
def engine(docker_bed):
    """Left as it was found, whatever a test does."""
    routes = Path("/proc/net/route").read_text().splitlines()[1:]
    has_own_network = all(route.startswith("br-") for route in routes)
    assert has_own_network, "Stacks add bridges to the network. Use `make test-real`."
    yield docker_bed
    if left := docker_bed.docker("ps", "--all", "--quiet").stdout.split():
        docker_bed.docker("rm", "--force", "--volumes", *left)
    docker_bed.docker("network", "prune", "--force")
    if left := docker_bed.docker("volume", "ls", "--quiet").stdout.split():
        docker_bed.docker("volume", "rm", *left)
    docker_bed.docker("image", "prune", "--all", "--force", "--filter=label=one-connect.stacks")


@pytest.fixture
def shop(engine, project):
    project.env |= engine.env | {"PATH": f"{TOOLS}/compose/bin:{project.env['PATH']}"}
    project.commit({"compose.yaml": compose_file(web=WEB), "db/schema.sql": SCHEMA})
    return project
