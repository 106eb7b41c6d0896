"""Reads the diff of each commit of this repository, and prints its flags. No check is run."""

import asyncio
import sys
from pathlib import Path

from acc.core.config import CheckSpec
from acc.git.process import Git
from acc.git.repository import Repository
from acc.reading.suites.results import Results
from acc.services.examiner import flags_of
from acc.services.suite_diff import SuiteDiff

SPECS = [CheckSpec(name="test", command="make test", runtime="bubblewrap")]


async def main(last: str = "HEAD") -> None:
    git = Git(Path.cwd())
    repository = Repository(git.cwd, Path(await git.line("rev-parse", "--absolute-git-dir")))
    shas = (await git.line("rev-list", "--min-parents=1", "--max-parents=1", last)).split()
    flagged = with_tests = 0
    for sha in shas:
        diff = await SuiteDiff.read(repository, f"{sha}^", sha)
        findings = Results(diff.change, []).findings + await diff.setup_findings(SPECS)
        with_tests += diff.touches_tests
        flagged += bool(findings)
        if findings:
            print(await git.line("log", "-1", "--format=%h %s", sha))
            print(*(f"  {flag.kind}: {flag.detail}" for flag in flags_of(findings)), sep="\n")
    print(f"\n{flagged} of {len(shas)} commits are flagged; {with_tests} change tests")


asyncio.run(main(*sys.argv[1:]))
