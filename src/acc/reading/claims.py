"""Holds a handoff's evidence against the commands that we saw."""

import posixpath
import re
from collections.abc import Hashable, Sequence
from typing import Literal, NamedTuple

from acc.core.checks import Check
from acc.core.handoff import Claim, Evidence
from acc.core.transcript import CommandRan, FileEdited
from acc.reading import edits, paths, results
from acc.reading.arguments import names
from acc.reading.calls import Call, calls
from acc.reading.shell import COMPUTED, Unclear

_SETUP = names("cd pushd popd set export source . echo printf true : exit")
_FILTERS = names("tail head tee cat")
_COSMETIC = re.compile(r"-[qv]+|--(?:quiet|verbose|silent|tb=\w+|no-header|(?:no-)?color(?:=\w+)?)")
# For these, exit status 1 is an answer: no match, a difference, no such file.
_QUESTIONS = names("grep egrep fgrep rg ag diff cmp test which command pgrep ls find git")
_SINGLE_SUITE = names("pytest unittest jest vitest mocha")
_CACHE = re.compile(r"/(?:__pycache__|\.\w+_cache|\.coverage)(?:/|$)")
_STOPPED = (124, 130, 137, 143)  # by a time limit or a signal, not by its own verdict


class _Verdict(NamedTuple):
    status: Literal["verified", "claimed", "contradicted"]
    reason: str


class _Run(NamedTuple):
    """One sighting of a program, or of a whole command, and what it shows."""

    fact: CommandRan
    time: int
    exact: bool
    """It was run just as claimed, not with another launcher, folder or verbosity."""
    passed: bool
    failed: bool
    output: str
    """Empty unless the end of the output is its own."""
    cut: bool
    """Earlier totals may have scrolled out of that output."""


class _Seen(NamedTuple):
    fact: CommandRan
    calls: list[tuple[int, Call]]


def judge(
    evidence: Sequence[Evidence], facts: Sequence[CommandRan | FileEdited], worktree: str
) -> list[Claim]:
    worktree = posixpath.normpath(worktree)
    seen, last_edit = _history(facts, worktree)
    return [
        Claim(each.command, each.result, *_judge(each, seen, last_edit, worktree))
        for each in evidence
    ]


def against(claim: Claim, check: Check) -> Claim:
    """The claim, given our own run of a check, and whose failures that had."""
    judged = recheck(claim, check.command, check.status == "passed", bool(check.known))
    if judged == claim or check.status == "passed" or not check.blamed:
        return judged
    if claim.status == "contradicted":  # by what we saw in the worktree
        return claim
    if check.unsteady or (check.blameless and not check.already_red):
        return Claim(claim.command, claim.result, "claimed", "as a check it comes and goes")
    if check.blameless and claim.status == "verified":
        return Claim(claim.command, claim.result, "claimed", "as a check it fails on the base too")
    return judged


def recheck(claim: Claim, command: str, passed: bool, excused: bool = False) -> Claim:
    """The claim, given that we ran `command` ourselves, and maybe `excused` known failures."""
    if (passed and not excused) or not results.says_passed(claim.result):
        return claim
    theirs, ours = (
        list(map(_exactly, _work(text, "/worktree"))) for text in (claim.command, command)
    )
    if claim.command.strip() != command.strip() and not (theirs and theirs == ours):
        return claim
    if passed and claim.status == "verified":
        # We saw it succeed: a known failure may need the network, which only a check lacks.
        return Claim(claim.command, claim.result, "claimed", "known failures remain in the check")
    return Claim(claim.command, claim.result, "contradicted", "it failed when run as a check")


def _history(facts: Sequence[CommandRan | FileEdited], worktree: str) -> tuple[list[_Seen], int]:
    """Time counts calls, since one command may both edit and test."""
    seen: list[_Seen] = []
    time = last_edit = 0
    for fact in facts:
        time += 1
        if isinstance(fact, FileEdited):
            if _is_source(paths.resolve(fact.path, worktree, {}), worktree):
                last_edit = time
            continue
        try:
            timed = list(enumerate(calls(fact.command, worktree), time))
        except Unclear:
            last_edit = time  # for all we know
            continue
        for time, call in timed:
            written = edits.written(call) if call.program != "mkdir" else []
            if any(_is_source(path, worktree) for path in written):
                last_edit = time
        seen.append(_Seen(fact, [(time, call) for time, call in timed if _is_work(call)]))
    return seen, last_edit


def _is_source(path: str, worktree: str) -> bool:
    # By its name too, since a vendor may report the worktree with its symlinks resolved.
    inside = f"/{posixpath.basename(worktree)}/" in f"{path}/"
    return (inside or COMPUTED in path) and not _CACHE.search(path)


def _is_work(call: Call) -> bool:
    filters = call.piped and call.program in _FILTERS
    return bool(call.words) and call.program not in _SETUP and not filters


def _work(command: str, worktree: str) -> list[Call]:
    try:
        return list(filter(_is_work, calls(command, worktree)))
    except Unclear:
        return []


def _exactly(call: Call) -> Hashable:
    given = (call.words, call.launchers, call.reads, sorted(call.environment.items()))
    return call.folder, call.stdin, *map(tuple, given)


def _roughly(call: Call) -> Hashable:
    return call.program, *(arg for arg in call.args if not _COSMETIC.fullmatch(arg))


def _judge(evidence: Evidence, seen: list[_Seen], last_edit: int, worktree: str) -> _Verdict:
    if re.match(r"\W*(?:\w+__|acc\W)?run_checks\b", evidence.command):
        return _Verdict("claimed", "a trial is no evidence; the checks on the commit decide")
    claimed = _work(evidence.command, worktree)
    if not claimed:
        return _Verdict("claimed", "not a command that can be checked")
    whole = _verdict(evidence.result, _runs(claimed, seen), last_edit)
    if whole.status != "claimed" or len(claimed) == 1:
        return whole
    # `a && b` also holds when each was seen to succeed on its own.
    parts = [_verdict("", _runs([call], seen), last_edit) for call in claimed]
    unseen = not _runs(claimed, seen) and not results.admits_failure(evidence.result)
    return parts[0] if unseen and all(part.status == "verified" for part in parts) else whole


def _runs(claimed: list[Call], seen: list[_Seen]) -> list[_Run]:
    wanted = list(map(_roughly, claimed))
    return [
        _run(claimed, each, start)
        for each in seen
        for start, (_, first) in enumerate(each.calls)
        if first.program == claimed[0].program
        and [_roughly(call) for _, call in each.calls[start : start + len(claimed)]] == wanted
    ]


def _run(claimed: list[Call], seen: _Seen, start: int) -> _Run:
    fact = seen.fact
    times, found = zip(*seen.calls[start : start + len(claimed)], strict=True)
    alone, last = len(found) == len(seen.calls), start + len(found) == len(seen.calls)
    passed = fact.exit_code == 0 and all(call.proved for call in found)
    blamed = any(call.blamed for call in found) or (alone and all(call.proved for call in found))
    answered = fact.exit_code == 1 and any(call.program in _QUESTIONS for call in found)
    never_started = re.search(r"\b(?:cd|source):|activate: No such", fact.output[-300:])
    excused = fact.exit_code in (0, None, *_STOPPED) or answered or never_started
    one_suite = len(found) == 1 and found[0].program in _SINGLE_SUITE
    return _Run(
        fact=fact,
        time=times[0],
        exact=list(map(_exactly, found)) == list(map(_exactly, claimed)),
        passed=passed,
        failed=blamed and not excused,
        output=fact.output if alone or (last and passed and one_suite) else "",
        cut=not one_suite and (len(fact.output) >= 1000 or not passed),
    )


def _verdict(result: str, runs: list[_Run], last_edit: int) -> _Verdict:
    if not any(run.exact for run in runs):
        return _Verdict("claimed", "never seen in this form" if runs else "never seen")
    fresh = [run for run in runs if run.time >= last_edit]
    exact = [run for run in fresh if run.exact]
    if not exact:
        return _Verdict("claimed", "ran before the last edit")
    run = exact[-1]
    if against := _disagreement(result, run):
        # The agent may be quoting another way of running it, or an earlier run's totals.
        if any(not _disagreement(result, later) for later in fresh if later.time > run.time):
            return _Verdict("claimed", f"{against}, but it then ran in another form")
        if run.passed and any(_quotes(result, earlier) for earlier in runs):
            return _Verdict("claimed", "the counts are from an earlier run")
        return _Verdict("contradicted", against)
    run = next((each for each in reversed(exact) if each.passed or _went_wrong(each)), run)
    if _went_wrong(run):
        return _Verdict("claimed", "seen to fail" if run is exact[-1] else "exit status hidden")
    if not run.passed:
        hidden = run.fact.exit_code in (0, None)
        ended = f"the command line that held it exited with {run.fact.exit_code}"
        return _Verdict("claimed", "exit status hidden" if hidden else ended)
    if results.admits_failure(result) and not results.mentions_success(result):
        return _Verdict("claimed", "reports a failure, but its last run succeeded")
    return _Verdict("verified", "succeeded after the last edit")


def _went_wrong(run: _Run) -> bool:
    return run.failed or (not run.passed and any(x.failed for x in results.summaries(run.output)))


def _quotes(result: str, run: _Run) -> bool:
    return any(x.passed in results.counts(result, "pass") for x in results.summaries(run.output))


def _disagreement(result: str, run: _Run) -> str:
    totals = results.summaries(run.output)
    failures = sum(each.failed for each in totals)
    if results.says_passed(result) and _went_wrong(run):
        code = run.fact.exit_code
        return (
            f"its last run exited with {code}"
            if run.failed
            else f"its output shows {failures} failed"
        )
    if len(totals) != 1 or results.is_about_another_run(result):
        return ""
    passed, failed, total = totals[0]
    said_passed, said_failed = results.counts(result, "pass"), results.counts(result, "fail")
    if said_failed and max(said_failed) < failed and not run.passed:
        return f"its output shows {failed} failed"
    # A report that owns up to a failure is not sent back over its count of passes.
    if said_passed and results.says_passed(result) and not said_passed & {passed, total}:
        return "" if run.cut and max(said_passed) > passed else f"its output shows {passed} passed"
    return ""
