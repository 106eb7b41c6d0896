"""Follows a check's command into the scripts, package scripts and make targets that it runs."""

import json
import re
from collections.abc import Iterator, Mapping
from posixpath import join, normpath

from acc.reading.suites import paths, settings

RUNNER = re.compile(
    r"\b(pytest|unittest|vitest|jest|mocha|nextest|gotestsum|tox)\b|\bnode\b.*--test\b"
    r"|\b(go|cargo|npm|pnpm|yarn|bun|deno|manage\.py) (run )?test\b"
)
_SCRIPT = re.compile(
    r"(?:(?:^|(?<=[\s;&|(/]))(?:(?:ba|z|da)?sh|python[\d.]*|node|tsx|ruby|source|\.)"
    r"(?: +-[\w=-]+)* +|(?:^|[;&|(]) *(?:exec +)?(?=[\w.-]+/))[\"']?([\w./-]+)",
    re.M,
)
_PACKAGE = re.compile(r"\b(?:npm|pnpm|yarn|bun)\b([^;&|\n]*)")
_MAKE = re.compile(r"(?m)(?:(?:^|[;&|(])[ \t@]*(?:\w+=\S* )*make\b|\$\(MAKE\))([^;&|\n]*)")
_MOST = 200

Place = tuple[str, str]
"""A file, and the part of it that runs: a script's name, a target, or "" for all of it."""


def reached(command: str, folder: str, files: Mapping[str, bytes]) -> list[Place]:
    """Files that are not in `files` are named, but not followed."""
    places = dict.fromkeys(_named(command, folder))
    queue = list(places)
    for place in queue:
        text = body(place, files)
        found = list(_named(text, folder)) if not re.search(r"\.(py|\w?[jt]s)$", place[0]) else []
        if place[0].endswith("Makefile"):
            needs = " ".join(re.findall(r"(?m)^[^\t=]*?:(?!=)(.*)", text)).split()
            found += [(place[0], name) for name in needs + re.findall(r"\$[({](\w+)", text)]
        for each in found:
            if each not in places and len(places) < _MOST:
                places[each] = None
                queue.append(each)
    return queue


def body(place: Place, files: Mapping[str, bytes]) -> str:
    """Without comments."""
    path, name = place
    text = files.get(path, b"").decode("utf-8-sig", errors="replace")
    if path.endswith("package.json"):
        try:
            return str(settings.table(json.loads(text), "scripts").get(name, ""))
        except ValueError, RecursionError:
            return ""
    text = "\n".join(
        line.rstrip() for line in text.splitlines() if not re.match(r"\s*(#(?!!)|//|$)", line)
    )
    if not (name and path.endswith("Makefile")):
        return text
    entries = re.split(r"(?<!\\)\n(?!\t)", text)
    return "\n".join(e for e in entries if name in re.split(r"[:?+=]", e, maxsplit=1)[0].split())


def _named(command: str, folder: str) -> Iterator[Place]:
    for name in _SCRIPT.findall(command):
        if not paths.may_hold_tests(path := normpath(join(folder, name))):
            yield path, ""
    for rest in _PACKAGE.findall(command):
        for name in re.findall(r"(?<!\S)\w[\w:.-]*", rest):
            for when in ("pre", "", "post"):
                yield normpath(join(folder, "package.json")), when + name
    for rest in _MAKE.findall(command):
        for name in re.findall(r"(?<!\S)\w[\w.-]*", rest) or [""]:
            yield normpath(join(folder, "Makefile")), name
