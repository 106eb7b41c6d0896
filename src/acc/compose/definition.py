"""The owner's Compose files, as Compose resolves them with only what the owner has listed."""

import json
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL
from typing import Any

from msgspec import Struct

from acc import compose
from acc.compose import program
from acc.core import checks
from acc.core.config import StackConfig
from acc.errors import Refusal
from acc.git.paths import inside
from acc.git.repository import Repository
from acc.git.threads import in_thread
from acc.redaction import Redactor
from acc.redaction.values import secrets_in
from acc.runtimes.docker_cli import QUICK
from acc.runtimes.process import Stream, call

Model = dict[str, Any]

LARGEST_SECRET_FILE = 1 << 20


class Definition(Struct, kw_only=True):
    root: Path
    config: StackConfig
    env: dict[str, str]
    """The variables that the owner lists."""
    private: set[str]
    """The secrets in those, and in the files that the owner shares."""
    model: Model = {}
    unset: list[str] = []
    """Variables that the files use, and that are blank here."""

    @property
    def services(self) -> dict[str, Model]:
        services: dict[str, Model] = self.model.get("services") or {}
        return services

    @property
    def digest(self) -> str:
        return checks.digest([self.model, self.config])

    @property
    def secrets(self) -> set[str]:
        settings = [
            (service.get("environment"), service.get("build", {}).get("args"))
            for service in self.services.values()
        ]
        return self.private | secrets_in(program.plain(json.dumps(settings)))

    @property
    def hint(self) -> str:
        if not self.unset:
            return ""
        return (
            f"These variables are blank: {', '.join(self.unset)}. List them under `stack.env`, or "
            "their file under `stack.share`."
        )

    def shares(self, path: Path) -> bool:
        return any(path.is_relative_to(each) for each in _shared(self.root, self.config))

    def in_repository(self, path: Path) -> str | None:
        """Its name there, if it stands for the code that is run and not for the owner's file."""
        is_code = path.is_relative_to(self.root) and not self.shares(path)
        return str(path.relative_to(self.root)) if is_code else None


def path_of(text: str) -> Path:
    return Path(os.path.normpath(program.plain(text)))


async def load(repository: Repository, config: StackConfig, only: Sequence[str] = ()) -> Definition:
    """With `only`, just those services and what they depend on."""
    root, files = repository.root, compose.files(repository.root, config)
    if not files:
        remedy = "Add compose.yaml there, or name yours as `files` under [stack] in acc.toml."
        raise Refusal("no_stack", "Your checkout has no Compose file.", remedy)
    listed = {name: os.environ[name] for name in config.env if name in os.environ}
    private = secrets_in(json.dumps(listed)) | await in_thread(_secrets, _shared(root, config))
    found = Definition(root=root, config=config, env=listed, private=private)
    dotenv = files[0].with_name(".env")
    is_read = dotenv.is_file() and await _may_read(repository, found, dotenv)
    options = [f"--env-file={dotenv if is_read else os.devnull}"]
    options += [f"--file={file}" for file in files]
    options += [f"--profile={name}" for name in config.profiles]
    found.model = await _resolve(found, options, [program.UNREAD, "--", *only])
    if not (await program.find()).heeds_unread:
        written = await _resolve(found, options, ["--no-interpolate"])
        for name in found.services:
            # They are in the model already, so one that is optional cannot be left out.
            entries = written["services"][name].get("env_file", [])
            await _env_files(repository, found, name, entries, were_read=True)
    for name, service in found.services.items():
        service.pop("profiles", None)
        if entries := service.pop("env_file", None):
            service["env_file"] = await _env_files(repository, found, name, entries)
    if any("env_file" in service for service in found.services.values()):
        with program.as_input(found.model) as stdin:
            found.model = await _resolve(found, [f"--env-file={os.devnull}", "--file=-"], [], stdin)
    if not found.services:
        remedy = "Add one, or list its profile under `stack.profiles`."
        raise Refusal("bad_stack", "The Compose files have no service to start.", remedy)
    return found


async def _resolve(
    found: Definition, before: list[str], after: list[str], stdin: Stream = DEVNULL
) -> Model:
    argv = (await program.find()).argv
    argv = [*argv, "--project-name=acc", *before, "config", "--format=json", *after]
    env = program.environment(found.env | {"PWD": str(found.root)})
    result = await call(*argv, stdin=stdin, env=env, timeout=QUICK)
    blank = re.findall(r'The \\?"(\w+)\\?" variable is not set', result.complaint)
    found.unset = sorted({*found.unset, *blank})
    if not result.ok:
        why = re.sub(r'^.*level=warning msg="(?:[^"\\]|\\.)*" ', "", result.complaint)
        cause = f"Compose cannot read your files: {Redactor(found.private).text(why)}."
        remedy = "Correct them. They see only what is listed under `stack.env` and `stack.share`."
        raise Refusal("bad_stack", cause, remedy)
    model: Model = json.loads(result.out)
    return model


async def _env_files(
    repository: Repository,
    found: Definition,
    service: str,
    entries: list[Model | str],
    *,
    were_read: bool = False,
) -> list[Model]:
    kept = []
    for entry in ({"path": each} if isinstance(each, str) else each for each in entries):
        path = path_of(entry["path"])
        if were_read and "$" in entry["path"]:
            cause = f"The service {service} has a variable in its `env_file`."
            raise Refusal("bad_stack", cause, "Write the path out, or install the newest Compose.")
        if await _may_read(repository, found, path):
            kept.append(entry)
        elif entry.get("required", True) or (were_read and path.exists()):
            name = found.in_repository(path) or path
            raise Refusal(
                "stack_not_allowed",
                f"The service {service} reads {name}, which is no plain file as it is committed.",
                "Agents' code could read it there. To allow that, list it under `stack.share`.",
            )
    return kept


async def _may_read(repository: Repository, found: Definition, path: Path) -> bool:
    """What is committed, every agent has anyway."""
    name = found.in_repository(path)
    if name is None or not inside(found.root, name):
        return found.shares(path)
    # By content: a real key may stand in for a committed placeholder, hidden from `git status`.
    git = repository.git
    committed = await git.line("rev-parse", "--quiet", "--verify", f"HEAD:{name}", ok=(0, 1))
    return bool(committed and path.is_file()) and committed == await git.line(
        "hash-object", "--", str(path)
    )


def _shared(root: Path, config: StackConfig) -> list[Path]:
    return [Path(os.path.normpath(root / os.path.expanduser(name))) for name in config.share]


def _secrets(shared: Iterable[Path]) -> set[str]:
    secrets: set[str] = set()
    for path in (each for top in shared for each in (top, *top.glob("*"))):
        with suppress(OSError, UnicodeDecodeError):
            if path.is_file() and path.stat().st_size <= LARGEST_SECRET_FILE:
                secrets |= secrets_in(path.read_text("utf-8-sig"))
    return secrets
