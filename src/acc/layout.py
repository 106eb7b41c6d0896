"""Where a project is, and where its data lives. The CLI imports this, so it stays light."""

import fcntl
import json
import os
import subprocess
import zlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from acc.errors import Refusal

ID_FILE = "acc-project-id"
TEMP_FOLDERS = ("/tmp", "/var/tmp", "/dev/shm", "/var/folders")


class Checkout(NamedTuple):
    root: Path
    """The owner's checkout, also when we were asked from a linked worktree."""
    common_dir: Path


class Address(NamedTuple):
    pid: int
    port: int

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"


class DataFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.database = path / "acc.sqlite"
        self.runs = path / "runs"
        self.secrets = path / "secrets"
        self.install_token = self.secrets / "install-token"
        self.session_key = self.secrets / "session-key"
        self.copied = self.secrets / "copied.json"
        self.ports = path / "ports.json"
        self.hooks = path / "hooks"
        self.harnesses = path / "harnesses"
        self.checks = path / "checks"
        self.runtimes_used = self.checks / "runtimes"
        self.stacks = path / "stacks"
        self.stacks_used = self.stacks / "namespace"
        self.caches = path / "caches"
        self.kill_switch = path / "kill-switch"
        self.log = path / "daemon.log"
        self._address = path / "daemon.json"
        self._lock = path / "daemon.lock"
        self._repository = path / "repository"

    def worktrees(self, checkout: Checkout) -> Path:
        # Spaces break build tools.
        return self.path / "worktrees" / "-".join(checkout.root.name.split())

    def graph_worktree(self, checkout: Checkout) -> Path:
        return self.path / "context" / self.worktrees(checkout).name

    def setup_of(self, run: str) -> Path:
        """The folder of the runner that runs the set-up command, before the agent's."""
        return self.runs / run / "setup"

    def create(self, checkout: Checkout) -> None:
        refuse_temp(self.path)
        try:
            for folder in (self.path, self.secrets, self.runs):
                folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        except OSError as error:
            cause = f"The data folder {self.path} cannot be made: {error.strerror}."
            raise Refusal("bad_data_folder", cause, "Set ACC_DATA_DIR to another.") from None
        if not self._repository.exists():
            # Should it lie inside a checkout, `git add -A` must not stage our tokens.
            if self.path.is_relative_to(checkout.root):
                write_private(self.path / ".gitignore", "*\n")
            write_private(self._repository, str(checkout.common_dir))
        if self.path.parent != state_home():
            # So that other projects hide it from their agents, and keep off its ports.
            with suppress(OSError):
                state_home().mkdir(parents=True, exist_ok=True, mode=0o700)
                name = f"elsewhere-{zlib.crc32(bytes(self.path)):08x}"
                (state_home() / name).symlink_to(self.path)

    def require_owner(self, checkout: Checkout) -> None:
        if self._repository.exists() and self._repository.read_text() != str(checkout.common_dir):
            raise Refusal(
                "other_project",
                f"The data folder {self.path} belongs to {self._repository.read_text()}.",
                "Give this repository its own: change ACC_DATA_DIR if it is set, or else delete "
                f"{checkout.common_dir / ID_FILE}.",
            )

    def try_lock(self, *, shared: bool = False) -> int | None:
        """The lock's descriptor, or None if a daemon holds it."""
        descriptor = os.open(self._lock, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(descriptor)
            return None
        return descriptor

    def is_served(self) -> bool:
        if not self._lock.exists():
            return False
        descriptor = self.try_lock(shared=True)
        if descriptor is not None:
            os.close(descriptor)
        return descriptor is None

    def address(self) -> Address | None:
        """Where the daemon listens, or last listened."""
        return Address(**json.loads(self._address.read_text())) if self._address.exists() else None

    def publish(self, address: Address) -> None:
        write_private(self._address, json.dumps(address._asdict()))


def find_checkout(folder: Path) -> Checkout:
    common_dir, top = _git(folder, "--git-common-dir", "--show-toplevel")
    if common_dir.name == ".git":
        return Checkout(common_dir.parent, common_dir)
    # A submodule's git folder names its checkout. A bare repository has only worktrees.
    try:
        return Checkout(_git(common_dir, "--show-toplevel")[0], common_dir)
    except Refusal:
        return Checkout(top, common_dir)


def require_commits(checkout: Checkout) -> None:
    command = ["git", "-C", str(checkout.root), "rev-parse", "--quiet", "--verify", "HEAD"]
    if subprocess.run(command, capture_output=True).returncode:
        cause = f"The repository {checkout.root} has no commits."
        raise Refusal("no_commits", cause, "Make a first commit: agents start from one.")


def find_data(checkout: Checkout) -> DataFolder:
    data = chosen_data() or DataFolder(state_home() / project_id(checkout))
    data.require_owner(checkout)
    return data


def chosen_data() -> DataFolder | None:
    chosen = os.environ.get("ACC_DATA_DIR")
    return DataFolder(Path(chosen).expanduser().resolve()) if chosen else None


def project_id(checkout: Checkout) -> str:
    path = checkout.common_dir / ID_FILE
    if not path.exists():
        # A link is atomic and never overwrites, so racing commands agree on one id.
        draft = path.with_suffix(f".{os.getpid()}")
        draft.write_text(os.urandom(6).hex())
        with suppress(FileExistsError):
            os.link(draft, path)
        draft.unlink()
    return path.read_text().strip()


def state_home() -> Path:
    base = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state"
    return Path(base).resolve() / "agent-control-center"


def refuse_temp(path: Path) -> None:
    for temp in filter(None, (*TEMP_FOLDERS, os.environ.get("TMPDIR"))):
        if path.is_relative_to(Path(temp).resolve()):
            raise Refusal(
                "temp_data_folder",
                f"The data folder {path} is inside the temp folder {temp}, which the system wipes.",
                "Set ACC_DATA_DIR to a folder that lasts.",
            )


def write_private(path: Path, text: str) -> None:
    """Readable by the owner alone, and never seen half written."""
    draft = path.with_name(f"{path.name}.{os.getpid()}")
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
        file.write(text)
    draft.replace(path)


def _git(folder: Path, *questions: str) -> list[Path]:
    command = ["git", "-C", str(folder), "rev-parse", "--path-format=absolute", *questions]
    env = {k: v for k, v in os.environ.items() if k not in ("GIT_DIR", "GIT_WORK_TREE")}
    try:
        answer = subprocess.run(command, capture_output=True, env=env | {"LC_ALL": "C"})
    except FileNotFoundError:
        raise Refusal("no_git", "git is not installed.", "Install git 2.34 or later.") from None
    if b"not a git repository" in answer.stderr:
        cause = f"{folder} is not in a git repository."
        raise Refusal("no_repository", cause, "Go to your project, or run `git init`.")
    if answer.returncode:
        cause = f"git cannot use {folder}: {' '.join(os.fsdecode(answer.stderr).split())}"
        raise Refusal("no_repository", cause, "Run acc in your project's checkout.")
    return [Path(line).resolve() for line in os.fsdecode(answer.stdout).splitlines()]


def set_marker(path: Path, present: bool) -> None:
    """An empty file, so that a full disk does not stand in its way. It outlasts a power cut."""
    if present:
        path.touch(mode=0o600)
    else:
        path.unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    os.fsync(folder)
    os.close(folder)
