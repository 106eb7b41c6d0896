"""The host's folders that a bubblewrap check is lent, and how to tell that they have changed."""

import hashlib
import os
import shutil
from pathlib import Path

from acc.errors import Unavailable
from acc.runtimes.protocol import Base

SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin"
# An upgrade of one of these can break what `prepare` installed. Most other upgrades cannot.
SYSTEM_TOOLS = ("python3", "node", "go", "rustc", "java", "ruby", "php", "perl", "cc")
# The second is where rustup and pyenv keep each version.
PROGRAMS = ("bin/*", "*/*/bin/*")


def resolve(toolchain: tuple[str, ...]) -> Base:
    folders = tuple(_folder(name) for name in toolchain)
    system = (shutil.which(tool, path=SYSTEM_PATH) for tool in SYSTEM_TOOLS)
    files = [
        Path("/etc/os-release"),
        *(Path(tool) for tool in system if tool),
        *(file for folder in folders for glob in PROGRAMS for file in sorted(folder.glob(glob))),
    ]
    facts = [_facts(file) for file in files if os.path.isfile(file)]
    return Base(hashlib.sha256(repr((folders, facts)).encode()).hexdigest(), folders)


def search_path(folders: tuple[Path, ...]) -> str:
    programs = (folder if folder.name == "bin" else folder / "bin" for folder in folders)
    return ":".join([*map(str, programs), SYSTEM_PATH])


def _folder(name: str) -> Path:
    folder = Path(os.path.normpath(os.path.expanduser(name)))
    if not (folder.is_absolute() and os.path.isdir(folder)):
        raise Unavailable(
            "bad_toolchain",
            f"The toolchain folder {name} does not exist.",
            "Correct `toolchain` under [checks] in acc.toml; paths start with / or ~.",
        )
    if Path.home().resolve().is_relative_to(folder.resolve()):
        raise Unavailable(
            "bad_toolchain",
            f"The toolchain folder {name} would show checks your whole home folder.",
            "Under [checks] in acc.toml, list only the tools' own folders in `toolchain`.",
        )
    return folder


def _facts(file: Path) -> tuple[str, int, int]:
    stat = file.stat()
    return os.path.realpath(file), stat.st_size, stat.st_mtime_ns
