"""The parts of a settings file that decide which tests run, and how."""

import configparser
import json
import re
import tomllib
from typing import Any

from acc.reading.suites import javascript, languages, paths
from acc.reading.suites.outline import spelled

_HARMLESS = re.compile(r"markers|filterwarnings|log_\w+|minversion|timeout|console_output_style")
_RUNNER_FILE = re.compile(
    r"(vitest|jest|playwright|ava)\.(config|workspace)\..*|\.mocharc.*|noxfile\.py|nextest\.toml"
)
_INI = {
    "pytest.ini": "pytest",
    ".pytest.ini": "pytest",
    "tox.ini": "pytest|testenv",
    "setup.cfg": "tool:pytest",
}


def of(path: str, content: bytes | None) -> dict[str, object]:
    """By the name that a person would look for."""
    if content is None:
        return {}
    try:
        found = _read(path, content)
    except ValueError, configparser.Error, RecursionError:
        return {"unreadable settings": content}
    return {key: value for key, value in found.items() if not _HARMLESS.fullmatch(key)}


def table(value: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def _read(path: str, content: bytes) -> dict[str, Any]:
    name, text = path.rpartition("/")[2], content.decode("utf-8-sig", errors="replace")
    if name in _INI:
        parser = configparser.ConfigParser(interpolation=None, strict=False)
        parser.read_string(text)
        sections = [each for each in parser.sections() if re.match(_INI[name], each)]
        found = {key: value.split() for each in sections for key, value in parser[each].items()}
        # Even an empty pytest.ini takes the place of all other settings.
        return found | ({"the file": True} if "pytest" in name else {})
    if name in ("pyproject.toml", "pytest.toml", ".pytest.toml"):
        data = tomllib.loads(text)
        ours = table(data, "tool", "pytest") | table(data, "pytest")
        plugins = table(data, "project", "entry-points", "pytest11")
        return (
            table(ours, "ini_options") | plugins | {k: ours[k] for k in ours if k != "ini_options"}
        )
    if name == "package.json":
        data = table(json.loads(text))
        return {key: data[key] for key in ("jest", "mocha", "ava", "vitest") if key in data}
    if name == "Cargo.toml" or re.search(r"(^|/)\.cargo/config(\.toml)?$", path):
        return _lines(text, r"(test|doctest|harness|autotests) *= *false|runner|default-members")
    if name == ".npmrc":
        return _lines(text, r"script-shell|node-options")
    if re.fullmatch(rf"vite\.config{paths.SCRIPT}", name):
        tests = javascript.setting(languages.parse(path, content)[0], "test")
        return {"test": tests} if tests else {}
    if _RUNNER_FILE.fullmatch(name):
        is_code = languages.is_known(path)
        return {"the file": spelled(languages.parse(path, content)[0]) if is_code else text.split()}
    return {}


def _lines(text: str, start: str) -> dict[str, Any]:
    return {line.strip(): True for line in text.splitlines() if re.match(start, line.strip())}
