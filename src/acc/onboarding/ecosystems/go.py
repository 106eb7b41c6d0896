"""Go modules and workspaces."""

import re
import shlex
from pathlib import Path
from posixpath import dirname, join, normpath

from acc.onboarding.project import Project
from acc.onboarding.recipe import Recipe, Suite
from acc.runtimes.channel import GO_OUTPUT

NAME = "go"
SOURCE = r".+\.go|(.+/)?go\.(mod|work)"


def used_by(project: Project) -> bool:
    return bool(project.has("go.mod", "go.work"))


def members(project: Project) -> list[str]:
    return [normpath(folder) for folder in _used(project)]


def _used(project: Project) -> list[str]:
    return re.findall(r"^(?:use)?[ \t]+(\.\S*)", project.text("go.work"), re.MULTILINE)


def recipe(project: Project, in_image: bool) -> Recipe | None:
    # Other modules' files too, since `use` and `replace` may point at them.
    inputs = project.find(r"(?!(.+/)?(testdata|vendor)/)(.+/)?go\.(mod|sum|work|work\.sum)")
    for path in inputs:  # grows as modules outside the folder are found
        folders = re.findall(r"(?:=>|^use|^)[ \t]+(\.\.\S*)", project.text(path), re.MULTILINE)
        files = [normpath(join(dirname(path), f, n)) for f in folders for n in ("go.mod", "go.sum")]
        inputs += [file for file in project.has(*files) if file not in inputs]
    fetch = not project.has("vendor/modules.txt") and project.mentions(inputs, r"^\s*require\b")
    packages = [f"{folder.rstrip('/')}/..." for folder in _used(project) or ["."]]
    # Go refuses a module that the workspace above it does not list.
    is_apart = project.nearest("go.work") and not project.has("go.work")
    home = project.ask("go", "env", "GOROOT")
    # In a variable that only a check has, so that an agent who runs the command sees plain text.
    command = f"go test $GO_JSON {shlex.join(packages)}"
    return Recipe(
        suites=[Suite(command=[command], uses=members(project), reports=[GO_OUTPUT])],
        image=f"golang:{_version(project)}",
        toolchain=Path(home) if home else None,
        prepare=["go mod download -modcacherw"] if fetch else [],
        inputs=inputs if fetch else [],
        env={"GO_JSON": "-json"} | ({"GOWORK": "off"} if is_apart else {}),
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
