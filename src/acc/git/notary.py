"""Has an agent's commits signed with the owner's key, which its sandbox hides.

The agent's git takes `ask` for its signer. That passes the commit through a named pipe to `serve`,
which runs beside the agent, outside the sandbox, and signs only commits by that run's committer.
"""

import asyncio
import fcntl
import json
import os
import re
import shlex
import signal
import stat
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from acc.errors import Refusal
from acc.git import signing
from acc.git.files import on_disk, remove, write
from acc.git.repository import Repository, identity

_PROGRAM = (sys.executable, "-I", "-m", __spec__.name)
_LONGEST = 1 << 20
_PERSON = r"(.*) <(.*)> (\d+ [+-]\d{4})\n"
_COMMIT = re.compile(
    rf"tree (\w+)\n((?:parent \w+\n)*)author {_PERSON}committer {_PERSON}(?:encoding (.*)\n)?\n"
)
_SIGNATURE = re.compile(r"^gpgsig\S*( .*\n(?: .*\n)*)", re.MULTILINE)
_ADVICE = "Do not commit unsigned. Hand off as blocked on the human, and say that signing failed."

_SCRIPT = """\
#!/bin/sh
for file; do :; done
[ "$2" = sign ] && exec {ask} "$file"
exec ssh-keygen "$@"
"""


async def open_desk(folder: Path) -> Path:
    """Returns the folder of the pipes, which the agent must be able to write."""
    desk = folder / "desk"

    def lay_out() -> None:
        remove(desk)
        desk.mkdir(parents=True)
        for name in ("requests", "replies"):
            os.mkfifo(desk / name, 0o600)
        ask = shlex.join([*_PROGRAM, "ask", str(desk)])
        write(folder / "signer", _SCRIPT.format(ask=ask), 0o755)

    await on_disk(lay_out)
    return desk


def settings(folder: Path) -> dict[str, str]:
    """For the agent's git, which stores any kind of signature but shows only this one's errors."""
    return {
        "gpg.format": "ssh",
        "gpg.ssh.program": str(folder / "signer"),
        "user.signingKey": "acc",
    }


def command(desk: Path, repository: Repository, committer: str) -> list[str]:
    return [
        *_PROGRAM,
        "serve",
        *map(str, (desk, repository.root, repository.common_dir)),
        committer,
    ]


def ask(desk: str, file: str) -> str | None:
    def give_up(*_: object) -> None:
        sys.exit(f"One Connect: signing timed out. {_ADVICE}")

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(int(signing.LIMIT) + 15)
    fcntl.flock(os.open(desk, os.O_RDONLY), fcntl.LOCK_EX)
    id = os.urandom(8).hex()
    _send(_pipe(desk, "requests"), id, os.fsdecode(Path(file).read_bytes()))
    answer = next(text for other, text in _messages(_pipe(desk, "replies")) if other == id)
    if not answer.startswith("-----"):
        return f"One Connect: {answer} {_ADVICE}"
    Path(f"{file}.sig").write_text(answer)
    return None


def serve(desk: str, root: str, common_dir: str, committer: str) -> None:
    requests, replies = _pipe(desk, "requests"), _pipe(desk, "replies")
    repository = Repository(Path(root), Path(common_dir))
    for id, text in _messages(requests):
        try:
            answer = asyncio.run(_sign(repository, committer, text))
        except Refusal as refusal:
            answer = f"Signing the commit failed: {refusal.cause}"
            print(answer, file=sys.stderr, flush=True)
        _send(replies, id, answer)


async def _sign(repository: Repository, committer: str, text: str) -> str:
    """Git makes the same commit again, so every kind of key works and only a commit is signed."""
    config = await repository.config()
    owner, email = identity(config).values()
    found = _COMMIT.match(text)
    if not found or found.group(6, 7) != (committer, email) or "\0" in text:
        raise Refusal("not_signed", "Only this run's own commits are signed.")
    tree, parents, *people, encoding = found.groups()
    own = {"i18n.commitEncoding": encoding or "UTF-8"}
    if config.get("gpg.format") != "ssh":  # git would look for a key in the committer's name
        own["user.signingKey"] = config.get("user.signingkey", f"{owner} <{email}>")
    for at in (2, 5):
        people[at] = f"@{people[at]}"
    names = (f"GIT_{who}_{n}" for who in ("AUTHOR", "COMMITTER") for n in ("NAME", "EMAIL", "DATE"))
    git = repository.git.using(own, **dict(zip(names, people, strict=True)))
    arguments = [tree, *parents.replace("parent ", "-p ").split()]
    sha = await signing.commit(git, arguments, os.fsencode(text[found.end() :]))
    made = os.fsdecode(await git("cat-file", "commit", sha))
    signature = _SIGNATURE.search(made)
    if not signature or made.replace(signature[0], "", 1) != text:
        raise Refusal("not_signed", "Git did not make the same commit again.")
    return re.sub(r"(?m)^ ", "", signature[1])


def _pipe(desk: str, name: str) -> int:
    """Both ends, so that neither side waits for the other to open it."""
    pipe = os.open(os.path.join(desk, name), os.O_RDWR | os.O_NOFOLLOW)
    if not stat.S_ISFIFO(os.fstat(pipe).st_mode):
        sys.exit(f"One Connect: signing failed, since {desk}/{name} is not a pipe.")
    return pipe


def _send(pipe: int, id: str, text: str) -> None:
    with open(pipe, "w", closefd=False) as file:
        file.write(f"\n{json.dumps([id, text])}\n")  # a killed sender may have left half a line


def _messages(pipe: int) -> Iterator[tuple[str, str]]:
    with open(pipe, "rb") as file:
        while line := file.readline(_LONGEST):
            with suppress(ValueError):
                match json.loads(line):
                    case [str(id), str(text)]:
                        yield id, text


if __name__ == "__main__":
    if sys.argv[1] == "ask":
        sys.exit(ask(*sys.argv[2:]))
    serve(*sys.argv[2:])
