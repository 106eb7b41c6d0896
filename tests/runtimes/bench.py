"""One driver for the runtime tests: a real repository, a workshop and a loopback server."""

import asyncio
import itertools
import subprocess
import sys
import threading
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
import uvloop

from acc.core.config import CheckSpec
from acc.git.export import Source
from acc.git.repository import Repository
from acc.redaction import Redactor
from acc.runtimes.workshop import Workshop

SECRET = "correct-horse-battery-staple"


class Bench:
    def __init__(self, folder, runtime, image="", namespace=None):
        self.folder = folder
        self.repo = folder / "repo"
        self.data = folder / "checks"
        self.namespace = namespace or uuid.uuid4().hex[:12]
        self.settings = {"name": "test", "runtime": runtime, "image": image}
        self.workshop = Workshop(self.data, self.namespace, Redactor([SECRET]))
        self.numbers = itertools.count()
        self.repo.mkdir(exist_ok=True)
        self.git("init", "-q")
        self.commit({"README": "hello\n"})

    def git(self, *args):
        who = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        return subprocess.check_output(["git", *who, *args], cwd=self.repo, text=True).strip()

    def commit(self, files):
        """A `Path` makes a link to it."""
        for name, content in files.items():
            file = self.repo / name
            file.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, Path):
                file.symlink_to(content)
            else:
                file.write_text(content)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "Change")
        self.sha = self.git("rev-parse", "HEAD")

    def start(self, command, id=None, **settings):
        id = id or f"check-{next(self.numbers)}"
        self.log_file = self.folder / "logs" / f"{id}.log"
        spec = CheckSpec(command=command, **self.settings | settings)
        source = Source(Repository(self.repo, self.repo / ".git"), self.sha)
        return self.workshop.run(id, spec, source, self.log_file)

    def run(self, command, **settings):
        return uvloop.run(self.start(command, **settings))

    def output(self, command, **settings):
        """The lines that a passing check printed."""
        assert self.run(command, **settings).passed, self.log
        return self.lines

    async def printed(self, command, line="started", **settings):
        """Start a check, and return its task once the line is in its log."""
        task = asyncio.create_task(self.start(command, **settings))
        while line not in self.lines:
            assert not task.done(), (task.result(), self.log)
            await asyncio.sleep(0.02)
        return task

    @property
    def log(self):
        return self.log_file.read_text(errors="replace") if self.log_file.exists() else ""

    @property
    def lines(self):
        return [line for line in self.log.splitlines() if not line.startswith("[acc] ")]

    def stored(self, kind):
        return list(self.data.glob(f"{kind}/*"))


class Sleepers:
    """A command whose processes leave their session and ignore polite signals."""

    def __init__(self):
        self.mark = f"9999.{uuid.uuid4().int % 10**9}"
        sleep = f"sleep {self.mark}"
        self.background = f"trap '' TERM HUP; (setsid {sleep} &); echo started"
        self.command = f"{self.background}; {sleep}"

    def alive(self):
        everyone = psutil.process_iter(["cmdline"])
        return [found for found in everyone if self.mark in " ".join(found.info["cmdline"] or [])]


@contextmanager
def serving(pages):
    """Serve `path: (content type, body)` on loopback. Gives the address and the paths asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            kind, body = pages.get(self.path, ("text/plain", b""))
            self.send_response(200 if self.path in pages else 404)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        do_HEAD = do_GET

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}", asked
        finally:
            server.shutdown()


def daemon(bench, command):
    """Run a check in a process of its own, which a test can kill. Returns once it has started."""
    settings = bench.settings
    arguments = [bench.folder, settings["runtime"], settings["image"], bench.namespace, command]
    process = subprocess.Popen([sys.executable, __file__, *arguments], stdout=subprocess.PIPE)
    with process.stdout:
        assert process.stdout.readline() == b"started\n"
    return process


async def _be_daemon(folder, runtime, image, namespace, command):
    task = await Bench(Path(folder), runtime, image, namespace).printed(command)
    print("started", flush=True)
    await task


if __name__ == "__main__":
    uvloop.run(_be_daemon(*sys.argv[1:]))
