"""Acceptance: each criterion is met by the checks that it names, by a review, or by the owner."""

import difflib
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from acc.core import checks
from acc.core.checks import Check
from acc.core.config import CheckSpec
from acc.core.issues import Issue
from acc.core.quoting import listed
from acc.core.submissions import Criterion, Review, Submission
from acc.core.team import Problem

if TYPE_CHECKING:
    from acc.core.state import State

# Each becomes an alert if the work is queued.
MOST_PROBLEMS = 5


class CriterionResult(Struct, frozen=True):
    text: str
    met: bool | None = None
    by: Literal["check", "review", "owner", ""] = ""
    source: str = ""
    """The check's id, or the reviewer's name."""
    note: str = ""
    checks: tuple[str, ...] = ()
    """The names of the checks that it asks for."""


def named(state: State, key: str, extra: dict[str, str]) -> list[CheckSpec]:
    """An issue only chooses among the owner's checks."""
    wanted = _names(state.issues[key])
    return [spec for spec in checks.defined(state, extra) if _is_known(spec.name, wanted)]


def problems(state: State, key: str, extra: dict[str, str]) -> Iterator[Problem]:
    issue, known = state.issues[key], [*state.config.checks.required, *extra]
    for name in [name for name in _names(issue) if not _is_known(name, known)][:MOST_PROBLEMS]:
        cause = f"A criterion of {issue.id} names the check {name!r}, and there is none."
        remedy = f"Correct it with `acc issue edit {issue.id}`, or add the check."
        yield Problem("unknown_check", cause, f"{_nearest(name, known)} {remedy}")


def _names(issue: Issue) -> list[str]:
    return list(dict.fromkeys(name for names in issue.named_checks for name in names))


def _is_known(name: str, known: Collection[str]) -> bool:
    return name.casefold() in map(str.casefold, known)


def _nearest(name: str, known: Collection[str]) -> str:
    spelt = {each.casefold(): each for each in known}
    if near := difflib.get_close_matches(name.casefold(), spelt, n=1, cutoff=0.5):
        return f"Did you mean {spelt[near[0]]}?"
    return f"The checks are: {listed(list(known))}." if known else "No check is configured."


def unproved(state: State, submission: Submission) -> list[str]:
    """The named checks that have not passed on its commit."""
    names = _names(state.issues[submission.issue])
    found = {name: _run_of(state, submission, name, submission.sha) for name in names}
    return [name for name, check in found.items() if not check or check.status != "passed"]


def excused(state: State, submission: Submission) -> list[str]:
    """The named checks that passed only because some tests are known to fail."""
    names = _names(state.issues[submission.issue])
    found = (_run_of(state, submission, name, submission.sha) for name in names)
    return [check.name for check in found if check and check.known]


def is_outdated(issue: Issue, submission: Submission) -> bool:
    """Whether it was judged by other criteria than the issue has now."""
    return submission.criteria != checks.digest(issue.criteria)


def results(
    state: State, issue: Issue, submission: Submission | None = None, review: Review | None = None
) -> list[CriterionResult]:
    outdated = bool(submission and is_outdated(issue, submission))
    verdicts = {each.index: each for each in review.criteria} if review else {}
    found = []
    for index, text in enumerate(issue.criteria, 1):
        names, verdict = issue.checks_for(index), verdicts.get(index)
        if outdated:
            note = "The criteria have changed since this commit was judged"
            found.append(
                CriterionResult(text, by="check" if names else "", note=note, checks=names)
            )
        # A reviewer's no outweighs a check, but its yes never stands in for one.
        elif submission and verdict and not (names and verdict.met):
            found.append(_by_review(text, names, submission.reviewer, verdict))
        elif names:
            found.append(_by_checks(state, issue, submission, text, names))
        else:
            found.append(CriterionResult(text))
    return found


def _by_review(
    text: str, names: tuple[str, ...], reviewer: str, verdict: Criterion
) -> CriterionResult:
    kind, _, name = reviewer.partition(":")
    by: Literal["owner", "review"] = "owner" if kind == "human" else "review"
    return CriterionResult(text, verdict.met, by, name, verdict.note, names)


def _by_checks(
    state: State, issue: Issue, submission: Submission | None, text: str, names: tuple[str, ...]
) -> CriterionResult:
    extra = state.assignments[issue.assignment].terms.extra_checks if issue.assignment else {}
    ran, notes, known = [], [], [*state.config.checks.required, *extra]
    for name in names:
        if check := submission and _deciding(state, submission, name):
            ran.append(check)
            notes.append(_in_words(check))
        elif not _is_known(name, known):
            notes.append(f"there is no check {name!r}. {_nearest(name, known)}")
        else:
            notes.append(f"{name} has not run")
    failed = [check for check in ran if check.status == "failed"]
    passed = sum(check.status == "passed" for check in ran) == len(names)
    source = (failed or ran)[0].id if ran else ""
    # The test that the criterion is about may be among those that were excused.
    is_sure = passed and not any(check.known for check in ran)
    met = False if failed else is_sure or None
    return CriterionResult(text, met, "check", source, "; ".join(notes), names)


def _deciding(state: State, submission: Submission, name: str) -> Check | None:
    merged = _run_of(state, submission, name, submission.merge)
    is_undone = merged and merged.status == "failed" and submission.stage == "returned"
    return merged if is_undone else _run_of(state, submission, name, submission.sha)


def _run_of(state: State, submission: Submission, name: str, sha: str) -> Check | None:
    """As the check is defined now, or else as it was when it last ran."""
    extra = state.assignments[submission.assignment].terms.extra_checks
    now = {checks.digest(spec) for spec in checks.defined(state, extra)}
    ran = map(state.checks.__getitem__, reversed(submission.checks))
    same = [each for each in ran if (each.name.casefold(), each.sha) == (name.casefold(), sha)]
    return min(same, key=lambda check: check.definition not in now, default=None)


def _in_words(check: Check) -> str:
    if not check.conclusive:
        return f"{check.name} {'is running' if check.live else 'did not finish'}"
    text = f"{check.name} {check.status} at {check.sha[:8]}"
    if check.outcome == "flaky":
        return f"{check.name} failed at {check.sha[:8]}, and passed only on another try"
    if check.known and check.status == "passed":
        return f"{text}, but only with known failures excused: {listed(list(check.known))}"
    return text
