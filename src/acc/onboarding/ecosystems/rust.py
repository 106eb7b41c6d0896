"""Cargo packages and workspaces."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from posixpath import dirname, join, normpath

from acc.onboarding.project import Document, Project
from acc.onboarding.recipe import Recipe
from acc.runtimes.protocol import HOME

NAME = "rust"

_TARGET_FOLDERS = {"bin": "src/bin", "example": "examples", "test": "tests", "bench": "benches"}


def used_by(project: Project) -> bool:
    return bool(project.has("Cargo.toml"))


def recipe(project: Project, in_image: bool) -> Recipe | None:
    manifests = project.find(r"(?!vendor/|(.+/)?(fixtures|testdata)/)(.+/)?Cargo\.toml")
    inputs = manifests + project.has("Cargo.lock", ".cargo/config.toml", ".cargo/config")
    pins = project.has("rust-toolchain.toml", "rust-toolchain")
    stubs = shlex.join(sorted({file for path in manifests for file in _targets(project, path)}))
    fetch = "cargo fetch --locked" if project.has("Cargo.lock") else "cargo fetch"
    # Cargo reads no manifest whose targets are missing, so empty files stand in for a moment.
    prepare = [f"for f in {stubs}; do install -D /dev/null $f; done", fetch, f"rm -f {stubs}"]
    env = {}
    if in_image and pins:
        # rustup will fetch the pinned toolchain, so it must do so online, into a cached folder.
        env["RUSTUP_HOME"] = f"{HOME}/.rustup"
        inputs += pins
    elif project.find(r"vendor/[^/]+/\.cargo-checksum\.json"):
        prepare = inputs = []
    is_workspace = project.toml("Cargo.toml").at("workspace") is not None
    # The toolchain itself, not ~/.cargo, which holds registry tokens.
    home = project.ask("rustc", "--print", "sysroot")
    pinned = re.search(r"\b1\.\d+", project.text(pins[0])) if pins else None
    return Recipe(
        command=["cargo test --workspace" if is_workspace else "cargo test"],
        image=f"rust:{pinned[0] if pinned else 1}",
        toolchain=Path(home) if home else None,
        prepare=prepare,
        inputs=inputs,
        env=env,
    )


def _targets(project: Project, path: str) -> Iterator[str]:
    manifest = project.toml(path)
    names = ["src/lib.rs", "src/main.rs", manifest.get("lib.path", "")]
    for kind, folder in _TARGET_FOLDERS.items():
        targets: list[object] = manifest.get(kind, [])
        for target in map(Document, targets):
            stem = f"{folder}/{target.get('name', '')}"
            names += [target.get("path", ""), f"{stem}.rs", f"{stem}/main.rs"]
    yield from project.has(*(normpath(join(dirname(path), name)) for name in names))
    binaries = re.escape(join(dirname(path), "src/bin/")) + r"[^/]+(/main)?\.rs"
    yield from project.find(binaries)[:1]


def registries(project: Project) -> list[str]:
    """Stable Cargo has no command that names them."""
    return []
