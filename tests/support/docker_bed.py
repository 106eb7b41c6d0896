"""A private Docker engine with one Python image. Needs root, dockerd and debootstrap."""

import fcntl
import os
import platform
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

TOOLS = Path(__file__).resolve().parents[2] / ".tools"
PACKAGES = "python3,python3-pip,python3-venv"
IMAGE = "acc-test-python:latest"
WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))


class Engine:
    image = IMAGE

    def __init__(self, folder):
        self.folder = folder
        self.env = {"DOCKER_HOST": f"unix://{folder}/sock"}

    def docker(self, *args, **options):
        env = {"PATH": os.environ["PATH"], "HOME": str(self.folder), **self.env}
        options = {"check": True, "text": True, "stdout": subprocess.PIPE, **options}
        return subprocess.run(["docker", *args], env=env, **options)

    def start(self):
        folder = self.folder
        (folder / "daemon.json").write_text("{}")
        command = [
            *("dockerd", "--host", self.env["DOCKER_HOST"], "--pidfile", folder / "pid"),
            *("--data-root", folder / "data", "--exec-root", folder / "exec"),
            *("--config-file", folder / "daemon.json", "--shutdown-timeout", "1"),
            # The machine's own network and firewall stay as they are.
            *("--bridge=none", "--iptables=false", "--ip-forward=false", "--ip-masq=false"),
            # Each test process has an engine, and their stacks' networks must not overlap.
            f"--default-address-pool=base=10.{100 + WORKER}.0.0/16,size=24",
        ]
        env = {"PATH": f"{os.environ['PATH']}:/usr/sbin:/sbin"}
        with open(folder / "log", "ab") as log:
            self.process = subprocess.Popen(command, env=env, stdout=log, stderr=log)
        while self.docker("ps", check=False, stderr=subprocess.DEVNULL).returncode:
            assert self.process.poll() is None, (folder / "log").read_text()
            time.sleep(0.1)

    def stop(self):
        if self.process.poll() is None:
            self.process.terminate()
            self.process.wait()


@contextmanager
def running_engine():
    assert os.geteuid() == 0, "The Docker tests start their own engine, which takes root."
    tarball = root_file_system()
    # A socket's path may be only about a hundred characters long.
    engine = Engine(Path(tempfile.mkdtemp(prefix="acc-", dir="/var/tmp")))
    try:
        engine.start()
        engine.docker("import", tarball, IMAGE)
        yield engine
    finally:
        engine.stop()
        # The engine leaves its mount of the host's network namespace behind.
        subprocess.run(["umount", "--quiet", engine.folder / "exec/netns/default"], check=False)
        shutil.rmtree(engine.folder)


def root_file_system():
    tarball = TOOLS / "python-image.tar"
    TOOLS.mkdir(exist_ok=True)
    with open(TOOLS / "python-image.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not tarball.exists():
            with tempfile.TemporaryDirectory(dir=TOOLS) as scratch:
                bootstrap(Path(scratch)).rename(tarball)
    return tarball


def bootstrap(scratch):
    root, tarball = scratch / "root", scratch / "image.tar"
    suite, mirror, components = apt_source()
    options = ["--variant=minbase", f"--include={PACKAGES}", f"--components={components}"]
    subprocess.run(["debootstrap", *options, suite, root, mirror], check=True)
    unwanted = ["./var/cache/apt", "./var/lib/apt/lists", "./usr/share/doc", "./usr/share/locale"]
    excluded = [f"--exclude={path}" for path in [*unwanted, "./dev/*"]]
    subprocess.run(["tar", "-C", root, *excluded, "-cf", tarball, "."], check=True)
    return tarball


def apt_source():
    """This machine's release, and the mirror and components that apt gets it from."""
    suite = platform.freedesktop_os_release()["VERSION_CODENAME"]
    fields = ["--no-release-info", "--format", "$(REPO_URI) $(COMPONENT)"]
    query = ["apt-get", "indextargets", *fields, f"Release: {suite}", "Identifier: Packages"]
    targets = [line.split() for line in subprocess.check_output(query, text=True).splitlines()]
    mirror = next(uri for uri, component in targets if component == "main")
    return suite, mirror, ",".join(sorted({part for uri, part in targets if uri == mirror}))


@pytest.fixture(scope="session")
def docker_bed():
    with running_engine() as engine:
        yield engine
