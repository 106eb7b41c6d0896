"""The child process that runs Graphify's extractor, which parses and calls no model.

Graphify's own commands also cluster, report, look for keys and write under the home folder.
"""

import gc
import os
import select
import shutil
import signal
import sys
import threading
import time
from pathlib import Path
from typing import Any

import msgspec

from acc.graph import index, rows
from acc.graph.order import STOPPED, Order

# An agent may be waiting for a patch.
NICENESS, NICENESS_OF_PATCH = 10, 5
# Beyond this, code is generated or minified.
LARGEST_FILE = 1_000_000
# Graphify does not go into these. Once committed, they are more often source.
TAKEN_FOR_OUTPUT = ("build", "target")
FORBIDDEN = ("socket.", "subprocess.", "os.exec", "os.fork", "os.posix_spawn", "os.system")


def build(order: Order) -> None:
    from graphify.extract import extract

    root, cache, draft = Path(order.source), Path(order.out, "cache"), Path(order.draft)
    files = _code_in(root)
    _drop_stale(cache, root, files)
    _confine(root, Path(order.out), draft.parent)
    graph = extract(files, cache_root=root, root=root, parallel=False)
    nodes, edges = graph["nodes"], graph["edges"]
    symbols = rows.symbols(nodes, edges, {str(file.relative_to(root)) for file in files})
    draft.unlink(missing_ok=True)
    if order.base:
        shutil.copyfile(order.base, draft)
    else:
        symbols += rows.outsiders(edges, symbols)
    edition = msgspec.structs.replace(order.edition, cpu_seconds=time.process_time())
    index.write(draft, edition, symbols, rows.links(edges, symbols), order.changed)


def _code_in(root: Path) -> list[Path]:
    from graphify.detect import FileType, classify_file
    from graphify.extract import collect_files

    # There are no links to follow. Its other walk finds nothing below a folder such as `.cache`.
    starts = [root, *(f for name in TAKEN_FOR_OUTPUT for f in root.rglob(f"{name}/"))]
    return [
        file
        for start in sorted(starts)
        if "node_modules" not in start.relative_to(root).parts
        for file in collect_files(start, follow_symlinks=True, root=root)
        if file.suffix != ".json"
        and str(file).isprintable()
        and file.stat().st_size <= LARGEST_FILE
        and classify_file(file) == FileType.CODE
    ]


def _drop_stale(cache: Path, root: Path, files: list[Path]) -> None:
    """A file's entry also depends on which others exist, and on go.mod. Graphify never prunes."""
    modules = [path.read_bytes() for path in sorted(root.rglob("go.mod")) if path.is_file()]
    record, layout = cache / "layout", b"\n".join([*map(bytes, files), *modules])
    is_sound = record.exists() and record.read_bytes() == layout
    if not is_sound or sum(1 for _ in cache.rglob("*.json")) > 2 * len(files):
        shutil.rmtree(cache, ignore_errors=True)
        cache.mkdir()
        record.write_bytes(layout)


def _forbid(event: str, _: object) -> None:
    """Holds later versions of Graphify to what this one does. It is no sandbox."""
    if event.startswith(FORBIDDEN):
        raise PermissionError(f"{event} is not allowed here")


def _confine(*folders: Path) -> None:
    """A tsconfig.json can extend any path, and Graphify would open it."""
    python = map(Path, (sys.prefix, sys.base_prefix, *filter(None, sys.path)))
    allowed = tuple(os.path.join(os.path.realpath(each), "") for each in (*folders, *python))

    def refuse_others(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(arguments[0], int):
            path = os.path.realpath(os.fsdecode(arguments[0]))
            if not f"{path}/".startswith(allowed):
                raise PermissionError(f"{path} is outside the repository")

    sys.addaudithook(refuse_others)


def _watch(kill_switch: str) -> None:
    """Our input ends when the daemon does. The marker works even if the daemon hangs."""
    while not (os.path.exists(kill_switch) or select.select([0], [], [], 0.25)[0]):
        pass
    os._exit(STOPPED)


def main() -> None:
    order = msgspec.json.decode(sys.argv[1], type=Order)
    os.nice(NICENESS_OF_PATCH if order.base else NICENESS)
    signal.setitimer(signal.ITIMER_REAL, order.timeout)  # unhandled, so it ends a stuck parser too
    threading.Thread(target=_watch, args=[order.kill_switch], daemon=True).start()
    sys.addaudithook(_forbid)
    gc.set_threshold(200_000, 50, 100)  # or a third of the time goes on looking for cycles
    build(order)


if __name__ == "__main__":
    main()
