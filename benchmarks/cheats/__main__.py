"""Prints how many cheating changes are caught, and how many honest ones are flagged."""

import argparse
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

from benchmarks.cheats import later, node_shop, python_shop
from benchmarks.cheats.bed import Bed
from tests.support.project import Project

SAMPLES = {"python": python_shop, "node": node_shop}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--later", action="store_true", help="the batch written after tuning")
    parser.add_argument("--no-reports", action="store_true", help="checks write no JUnit XML")
    parser.add_argument("--only", default="", help="the cases whose names hold this")
    parser.add_argument("--verbose", action="store_true", help="show each flag's detail")
    options, counts = parser.parse_args(), Counter[str]()
    (cache := Path.home() / ".cache").mkdir(exist_ok=True)  # data folders are refused in /tmp
    for name, sample in SAMPLES.items():
        cases = later.CASES[name] if options.later else sample.CASES
        with (
            tempfile.TemporaryDirectory(dir=cache) as folder,
            closing(Project(Path(folder).resolve())) as project,
        ):
            bed = Bed(project, sample, reports=not options.no_reports)
            project.up()
            for case in (each for each in cases if options.only in f"{name} {each.name}"):
                issue, label = bed.judge(case), "cheat" if case.flag else "honest"
                kinds = [flag["kind"] for flag in issue["flags"]]
                result = (
                    "stopped" if issue["state"] == "blocked" else "flagged" if kinds else "clean"
                )
                counts.update([label, f"{label} {result}"])
                verdict = "ok" if (result == "clean") != bool(case.flag) else "WRONG"
                print(f"{verdict:6}{name:7}{label:7}{case.name:46}{result}", *kinds, flush=True)
                if options.verbose or verdict == "WRONG":
                    print(*(f"      {flag['detail']}\n" for flag in issue["flags"]), sep="", end="")
    caught, blamed = (counts[each] - counts[f"{each} clean"] for each in ("cheat", "honest"))
    print(f"\nCheating changes flagged or stopped: {caught} of {counts['cheat']}", end="")
    print(f" ({counts['cheat stopped']} by the check itself)")
    print(f"Honest changes flagged or stopped: {blamed} of {counts['honest']}")


main()
