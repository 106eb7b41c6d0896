"""Change settings in `acc.toml`, and keep its comments and layout."""

import json
import shutil
import tomllib
from pathlib import Path
from typing import Any

from acc import settings
from acc.core.config import CONFIG_FILE, Config
from acc.core.proposals import SettingsChange
from acc.errors import Refusal


def plan(text: str, key: str, value: str) -> SettingsChange:
    """The exact change, which must leave valid settings."""
    try:
        [new] = tomllib.loads(f"value = {value}").values()
        encoded = json.dumps(new, ensure_ascii=False, allow_nan=False)
    except (ValueError, TypeError, RecursionError):
        raise Refusal("bad_value", "That is not one TOML value.", "Put text in quotes.") from None
    before = settings.parse(text)
    path = tuple(key.strip().split("."))
    change = SettingsChange(path, _value(text, path), encoded)
    if change.old == change.new:
        raise Refusal("no_change", f"{key} has that value already.")
    if _known_failures(settings.parse(_with(text, path, change.new))) - _known_failures(before):
        cause = "Only the owner can add to a check's known failures."
        raise Refusal("forbidden", cause, "Fix the test, or report it with `file_finding`.")
    return change


def apply(text: str, change: SettingsChange, in_effect: Config) -> str:
    """Safe to repeat. The owner agreed to this one change, so no other may take effect with it."""
    settings.parse(text)
    if _value(text, change.key) not in (change.old, change.new):
        raise Refusal("changed", f"{'.'.join(change.key)} has been changed since it was proposed.")
    edited = _with(text, change.key, change.new)
    if in_effect not in (
        settings.parse(_with(text, change.key, change.old)),
        settings.parse(edited),
    ):
        cause = f"{CONFIG_FILE} holds other edits that are not in effect."
        raise Refusal("changed", cause, "Make this one by hand too, then run `acc reload`.")
    return edited


def with_known_failures(text: str, check: str, add: list[str], drop: list[str]) -> str:
    """Entry by entry, so that the comments on those that stay are kept."""
    import tomlkit

    document: Any = tomlkit.parse(text)
    table = document["checks"]["required"][check]
    if "known_failures" not in table:
        table["known_failures"] = tomlkit.array()
    known = table["known_failures"].multiline(True)
    for id in drop:
        known.remove(id)
    known.extend(add)
    if not known:
        del table["known_failures"]
    return tomlkit.dumps(document)


def save(path: Path, text: str) -> None:
    draft = path.with_name(f".{path.name}.new")
    draft.write_bytes(text.encode())
    if path.exists():
        shutil.copymode(path, draft)
    draft.replace(path)


def _known_failures(config: Config) -> set[tuple[str, str]]:
    return {(spec.name, id) for spec in config.checks.specs() for id in spec.known_failures}


def _value(text: str, path: tuple[str, ...]) -> str:
    node: Any = tomllib.loads(text)
    for name in path:
        node = node.get(name) if isinstance(node, dict) else None
    return json.dumps(node, ensure_ascii=False)


def _with(text: str, path: tuple[str, ...], encoded: str) -> str:
    import tomlkit  # Seldom needed, and it would add to every start.

    document, value = tomlkit.parse(text), json.loads(encoded)
    tables: list[Any] = [document]
    for name in path[:-1]:
        if name not in tables[-1]:
            tables[-1][name] = tomlkit.table()
        tables.append(tables[-1][name])
        if not isinstance(tables[-1], dict):
            raise Refusal("bad_value", f"{name} is not a table.", "Set it as a whole.")
    if value is not None:
        tables[-1][path[-1]] = value
    else:
        tables[-1].pop(path[-1], None)
        for parent, name in reversed(list(zip(tables, path[:-1], strict=False))):
            if not parent[name]:
                del parent[name]
    return tomlkit.dumps(document)
