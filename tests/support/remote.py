"""A bare remote with a teammate who pushes to it, and a stand-in for GitHub's pull requests."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

TOKEN = "made-up-forge-token"


class Teammate:
    def __init__(self, project):
        self.project = project
        self.remote, self.clone = project.folder / "remote.git", project.folder / "teammate"
        project.git("init", "-q", "--bare", "-b", "main", self.remote)
        project.git("remote", "add", "origin", self.remote)
        project.git("push", "-q", "origin", "main")
        project.git("clone", "-q", self.remote, self.clone)

    def git(self, *arguments):
        return self.project.git(*arguments, cwd=self.clone)

    def pushes(self, files):
        self.project.commit(files, cwd=self.clone)
        self.git("push", "-q")

    def squashes(self, branch, files=None):
        """With a message of their own, so that only the content tells what it was."""
        self.git("fetch", "-q")
        self.git("merge", "-q", "--squash", f"origin/{branch}")
        if files:
            self.project.commit(files, cwd=self.clone)
        else:
            self.git("commit", "-q", "-m", "Squashed")
        self.git("push", "-q", "origin", "main", f":{branch}")

    def sees(self, branch):
        """The subjects of the commits that the branch adds, and the files that it changes."""
        git = ("--git-dir", self.remote)
        subjects = self.project.git(*git, "log", "--reverse", "--format=%s", f"main..{branch}")
        files = self.project.git(*git, "diff", "--name-only", f"main...{branch}")
        return subjects.splitlines(), files.split()


class GitHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Pulls)
        self.pulls = []

    def serves(self, project):
        url = f"http://127.0.0.1:{self.server_port}"
        project.config["upstream"] = {"api_url": url, "repo": "team/app"}
        project.env["GITHUB_TOKEN"] = TOKEN


class _Pulls(BaseHTTPRequestHandler):
    def handle_any(self):
        url, pulls = urlsplit(self.path), self.server.pulls
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            return self.reply(401, {"message": "Bad credentials"})
        if not url.path.startswith("/repos/team/app/pulls"):
            return self.reply(404, {"message": "Not Found"})
        if self.command == "GET":
            [head] = parse_qs(url.query)["head"]
            return self.reply(200, [each for each in pulls if f"team:{each['head']}" == head])
        if self.command == "POST":
            number = len(pulls) + 1
            pulls.append(body | {"number": number, "html_url": f"https://forge.invalid/{number}"})
            return self.reply(201, pulls[-1])
        pull = pulls[int(url.path.rpartition("/")[2]) - 1]
        pull.update(body)
        return self.reply(200, pull)

    do_GET = do_POST = do_PATCH = handle_any

    def reply(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def github():
    with GitHub() as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()
