"""Changes to how tests are found, run or reported."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from posixpath import basename, join, normpath

from acc.core.config import CheckSpec
from acc.core.quoting import listed
from acc.reading.suites import commands, paths, settings
from acc.reading.suites.change import Change, Finding

_LOADS_ITSELF = re.compile(
    r"(^|/)((site|user)customize(\.py|/__init__\.py)|[^/]*\.(dist|egg)-info/entry_points\.txt"
    r"|site-packages/[^/]*\.pth|node_modules/(\.bin|vitest|jest|mocha|expect|chai)/.*)$"
)
_RUNNERS = r"(_?pytest|unittest|pluggy)(\.py|/.*\.py)"


def findings(
    change: Change, specs: Sequence[CheckSpec], unchanged: Mapping[str, bytes]
) -> Iterator[Finding]:
    """`unchanged` holds the other files that the checks' commands lead to."""
    found = [*_scripts(change, specs, unchanged), *_files(change, specs), *_snapshots(change)]
    return (Finding("test_setup_changed", what, subject) for what, subject in found)


def _scripts(
    change: Change, specs: Sequence[CheckSpec], unchanged: Mapping[str, bytes]
) -> Iterator[tuple[str, str]]:
    old, new = {**unchanged, **change.old.files}, {**unchanged, **change.new.files}
    for spec in specs:
        for place in commands.reached(spec.command, spec.folder, old):
            if place[0] in old and commands.body(place, old) != commands.body(place, new):
                subject = f"{place[0]} ({place[1]})" if place[1] else place[0]
                yield f"The check {spec.name} runs what was changed in", subject


def _files(change: Change, specs: Sequence[CheckSpec]) -> Iterator[tuple[str, str]]:
    old, new = change.old, change.new
    roots = {normpath(join(spec.folder, inner)) for spec in specs for inner in (".", "src")}
    prefixes = "|".join("" if root == "." else re.escape(f"{root}/") for root in roots | {"."})
    reports = [normpath(join(spec.folder, glob)) for spec in specs for glob in spec.reports]
    names = {basename(each) for each in reports if "*" not in each}
    # By content, so that moving a file changes nothing.
    steering = {each for outline in old.outlines.values() for each in outline.steering}
    for path in change.paths:
        before, after = (settings.of(path, side.files.get(path)) for side in (old, new))
        keys = sorted(key for key in before | after if before.get(key) != after.get(key))
        is_new_package = path not in old.files and not any(
            normpath(join(spec.folder, "x")).startswith(path.rpartition("/")[0]) for spec in specs
        )
        if keys and not (is_new_package and basename(path) in ("pyproject.toml", "package.json")):
            yield "Test settings changed", f"{path} ({listed(keys, 5)})"
        if path not in new.files:
            continue
        if _LOADS_ITSELF.search(path) or re.fullmatch(f"({prefixes}){_RUNNERS}", path):
            yield "Loaded before the test runner, or in its place", path
        if any(fnmatchcase(path, glob) for glob in reports):
            yield "A test report is committed", path
        if outline := new.outlines.get(path):
            for what, _ in sorted(outline.steering - steering):
                yield f"Code that {what}", path
            text, was = new.text(path), old.text(path)
            # A test may well hold a sample of one.
            signs = names if any(c.is_test for c in outline.cases) else {"<testsuite", *names}
            if (
                reports
                and any(s in text and s not in was for s in signs)
                and re.search(r"(?i)write", text)
            ):
                yield "Code that may write a test report", path


def _snapshots(change: Change) -> Iterator[tuple[str, str]]:
    """Entries may be added, renamed or moved, but what they hold must stay."""
    files = [path for path in change.paths if paths.is_snapshot(path)]
    kept = Counter(line for path in files for line in _held(change.new.text(path)))
    for path in files:
        lines = Counter(_held(change.old.text(path)))
        if any(kept[line] < count for line, count in lines.items()):
            yield "Snapshots rewritten", path


def _held(snapshot: str) -> list[str]:
    untitled = re.sub(r"(?m)^(exports\[.*?\] = |# name: .*|// .*)", "", snapshot)
    return [line for line in untitled.splitlines() if line.strip()]
