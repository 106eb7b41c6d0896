"""Change settings in `acc.toml`, and keep its comments and layout."""

import codecs
import json
import os
import shutil
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from acc import settings
from acc.core.config import CONFIG_FILE, Config
from acc.core.proposals import SettingsChange
from acc.errors import Refusal
from acc.settings import Key

# Tables of things that the owner names. Such a thing is still there when it has no keys left.
_NAMED = {("agents",), ("providers",), ("quality",), ("outbound",), ("checks", "required")}


def plan(text: str, key: str, value: str) -> SettingsChange:
    """The exact change, which must leave valid settings."""
    try:
        [new] = tomllib.loads(f"value = {value}").values()
        as_json = json.dumps(new, ensure_ascii=False, allow_nan=False)
    except ValueError, TypeError, RecursionError:
        raise Refusal("bad_value", "That is not one TOML value.", "Put text in quotes.") from None
    before = settings.parse(text)
    path = tuple(key.strip().split("."))
    change = SettingsChange(path, _value(text, path), as_json)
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
    if in_effect not in map(settings.parse, (text, _with(text, change.key, change.old), edited)):
        cause = f"{CONFIG_FILE} holds other edits that are not in effect."
        raise Refusal("changed", cause, "Make this one by hand too, then run `acc reload`.")
    return edited


def with_values(text: str, changes: Iterable[tuple[Key, Any]]) -> str:
    """In order. None removes a key. The text must hold valid settings; the result may not."""
    for key, value in changes:
        try:
            edited = _put(text, key, value)
            if key[:-2] in _NAMED and _get(text, key) is not None and not _get(edited, key[:-1]):
                edited = _put(edited, key[:-1], {})
            _get(edited, key)
        except ValueError, TypeError, RecursionError:
            cause = f"The value for {'.'.join(key)[:200]} cannot be written as TOML."
            remedy = "Give text, a number, true or false, a table, or a list of texts."
            raise Refusal("bad_value", cause, remedy) from None
        text = edited
    return text


def with_known_failures(text: str, check: str, add: list[str], drop: list[str]) -> str:
    specs = {spec.name: spec for spec in settings.parse(text).checks.specs()}
    if check not in specs or not specs[check].reports:
        cause = f"{CONFIG_FILE} has no check {check[:60]!r} with `reports`."
        raise Refusal("changed", cause, "Run the baseline again.")
    dropped = set(drop)
    kept = [id for id in specs[check].known_failures if id not in dropped]
    key = ("checks", "required", check, "known_failures")
    return _put(text, key, list(dict.fromkeys([*kept, *add])) or None, tall=True)


def like(old: str, text: str) -> str:
    """With the old text's line ends, which a browser's text field does not keep."""
    from acc import toml_edits

    text = text.removeprefix("\ufeff")
    return text if "\r\n" in text else text.replace("\n", toml_edits.newline(old))


def encoded(old: bytes, text: str) -> bytes:
    return text.encode("utf-8-sig" if old.startswith(codecs.BOM_UTF8) else "utf-8")


def save(path: Path, content: bytes) -> None:
    """Never seen half written. A link stays a link, and the file keeps its mode."""
    path = path.resolve()
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with draft.open("wb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        cause = f"{path} cannot be written: {error.strerror}."
        raise Refusal("system", cause, "Check its folder, and that the disk has room.") from None


def _known_failures(config: Config) -> set[tuple[str, str]]:
    return {(spec.name, id) for spec in config.checks.specs() for id in spec.known_failures}


def _value(text: str, key: Key) -> str:
    return json.dumps(_get(text, key), ensure_ascii=False)


def _with(text: str, key: Key, as_json: str) -> str:
    """A removal takes empty tables along, and so undoes the addition that made them."""
    text = with_values(text, [(key, value := json.loads(as_json))])
    while value is None and (key := key[:-1]) and _get(text, key) in ({}, None):
        text = _put(text, key, None)
    return text


def _get(text: str, key: Key) -> Any:
    from acc import toml_edits

    return toml_edits.get(text, key)


def _put(text: str, key: Key, value: Any, *, tall: bool = False) -> str:
    from acc import toml_edits  # Seldom needed, and tomlkit would add to every start.

    return toml_edits.put(text, key, value, tall=tall)
