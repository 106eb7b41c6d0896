"""The daemon's process. `acc up` and `acc rebuild` start it."""

import argparse
import json
import os
import sys
from pathlib import Path

import uvloop

from acc import layout
from acc.clock import SystemClock
from acc.errors import Refusal
from acc.kernel import Clock
from acc.server import process
from acc.store import room


def main(clock: Clock) -> int:
    parser = argparse.ArgumentParser(prog="python -m acc.server")
    parser.add_argument("root", type=Path)
    parser.add_argument("--rebuild", action="store_true", help="replay the log, and exit")
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--report-to", type=int, help="a descriptor for one JSON reply")
    options = parser.parse_args()

    def report(reply: dict[str, object], text: str, to_stderr: bool = False) -> None:
        if options.report_to is not None:
            with os.fdopen(options.report_to, "w") as pipe:
                json.dump(reply, pipe)
        elif options.json and not to_stderr:
            print(json.dumps(reply), flush=True)
        else:
            print(text, file=sys.stderr if to_stderr else sys.stdout, flush=True)

    try:
        checkout = layout.find_checkout(options.root)
        layout.require_commits(checkout)
        data = layout.find_data(checkout)
        if data.path.exists() and room.free(data.path) < room.BALLAST:
            room.drop_ballast(data.path)
        process.claim(checkout, data)
        if options.rebuild:
            report(uvloop.run(process.rebuild(data)), "")
        else:
            uvloop.run(process.serve(checkout, data, clock, report))
    except (Refusal, OSError) as error:
        remedy = "Check the data folder, and that its disk has room."
        refusal = error if isinstance(error, Refusal) else Refusal("system", f"{error}.", remedy)
        report({"error": refusal.as_json()}, f"acc: {refusal}", to_stderr=True)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(SystemClock()))
