"""Cargo packages and workspaces."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from posixpath import dirname, join, normpath

from acc.onboarding.project import Document, Project, is_inside
from acc.onboarding.recipe import Recipe, Suite
from acc.runtimes.protocol import HOME

NAME = "rust"
SOURCE = r".+\.rs|(.+/)?Cargo\.toml"

_TARGET_FOLDERS = {"bin": "src/bin", "example": "examples", "test": "tests", "bench": "benches"}


def used_by(project: Project) -> bool:
    return bool(project.has("Cargo.toml"))


def members(project: Project) -> list[str]:
    """Cargo refuses any other package below a workspace, unless it is set apart."""
    manifest = project.toml("Cargo.toml")
    if manifest.at("workspace") is None:
        return []
    inner = project.find(r".+/Cargo\.toml")
    apart = [normpath(folder) for folder in manifest.texts("workspace.exclude")]
    apart += [dirname(path) for path in inner if project.mentions([path], r"^\[workspace\b")]
    return [f for f in map(dirname, inner) if not any(is_inside(f, other) for other in apart)]


def _manifests(project: Project) -> list[str]:
    manifests = project.find(r"(?!vendor/|(.+/)?(fixtures|testdata)/)(.+/)?Cargo\.toml")
    for path in manifests:  # grows as path dependencies are found
        folders = re.findall(r"""\bpath\s*=\s*["']([^"']+)""", project.text(path))
        files = [join(folder, "Cargo.toml") for folder in folders]
        if project.mentions([path], r"\bworkspace\s*=\s*true"):
            files += project.at(dirname(path)).nearest("Cargo.toml")
        found = project.has(*(normpath(join(dirname(path), file)) for file in files))
        manifests += [file for file in dict.fromkeys(found) if file not in manifests]
    return manifests


def recipe(project: Project, in_image: bool) -> Recipe | None:
    manifests = _manifests(project)
    inputs = manifests + project.has("Cargo.lock")
    inputs += project.nearest(".cargo/config.toml", ".cargo/config")
    pins = project.nearest("rust-toolchain.toml", "rust-toolchain")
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
        suites=[Suite(command=["cargo test --workspace" if is_workspace else "cargo test"])],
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
