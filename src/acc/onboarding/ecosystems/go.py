"""Go modules and workspaces."""

import re
import shlex
from pathlib import Path

from acc.onboarding.project import Project
from acc.onboarding.recipe import Recipe

NAME = "go"


def used_by(project: Project) -> bool:
    return bool(project.has("go.mod", "go.work"))


def recipe(project: Project, in_image: bool) -> Recipe | None:
    # Other modules' files too, since `use` and `replace` may point at them.
    inputs = project.find(r"(?!(.+/)?(testdata|vendor)/)(.+/)?go\.(mod|sum|work|work\.sum)")
    fetch = not project.has("vendor/modules.txt") and project.mentions(inputs, r"^\s*require\b")
    used = re.findall(r"^(?:use)?[ \t]+(\.\S*)", project.text("go.work"), re.MULTILINE)
    packages = [f"{folder.rstrip('/')}/..." for folder in used or ["."]]
    home = project.ask("go", "env", "GOROOT")
    return Recipe(
        command=[shlex.join(["go", "test", *packages])],
        image=f"golang:{_version(project)}",
        toolchain=Path(home) if home else None,
        prepare=["go mod download -modcacherw"] if fetch else [],
        inputs=inputs if fetch else [],
    )


def _version(project: Project) -> str:
    text = project.text("go.work") or project.text("go.mod")
    minors = re.findall(r"^(?:go\s+|toolchain\s+go)1\.(\d+)", text, re.MULTILINE)
    minor = max(map(int, minors), default=0)
    # Before 1.21 the line was advice, and dependencies may need more than it says.
    return f"1.{minor}" if minor >= 21 else "1"


def registries(project: Project) -> list[str]:
    proxies = re.split("[,|]", project.ask("go", "env", "GOPROXY"))
    match project.ask("go", "env", "GOSUMDB").split():
        case [_, url]:
            return [*proxies, url]
        case [name] if name != "off":
            return [*proxies, f"https://{name.partition('+')[0]}"]
    return proxies
