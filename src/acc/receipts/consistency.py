"""Whether a receipt agrees with itself, and tells of work that was proved and allowed."""

import re
from collections.abc import Iterator, Mapping, Sequence

from acc.core import checks, scope
from acc.core.config import CheckSpec
from acc.core.quoting import listed
from acc.core.verification import VerificationFinding, failed, ok, warning
from acc.receipts import file, statement
from acc.receipts.statement import Definition, Predicate, Role

Findings = Iterator[VerificationFinding]
Changed = Mapping[Role, Sequence[str]]
"""The paths that each judged commit changes, where the repository can tell."""


def examine(receipt: file.Receipt, changed: Changed, own: Sequence[CheckSpec]) -> Findings:
    told = receipt.statement.predicate
    yield from _form(receipt)
    yield _standing(told)
    yield from _definitions(told, own)
    for role in sorted(told.in_force):
        yield from _checks(told, role, changed)
    yield from _consent(told)
    for flag in told.evidence.flags:
        yield warning("flags", f"{flag.kind}: {flag.detail}")


def required(told: Predicate, role: Role, changed: Changed) -> list[str]:
    """By digest. Without the commits, a check for certain paths counts if it passed."""
    passed = {run.definition for run in told.runs_at(role) if run.status == "passed"}
    named = {name.casefold() for each in told.evidence.acceptance for name in each.checks}

    def is_required(spec: CheckSpec) -> bool:
        is_named = role != "revert" and spec.name.casefold() in named
        return is_named or _is_called_for(spec, changed.get(role, ()))

    in_force = told.in_force[role]
    return [d for d in in_force if d in passed or is_required(told.definitions[d].parsed())]


def restored(digest: str, definition: Definition, own: Sequence[CheckSpec]) -> CheckSpec | None:
    """The verifier's own check of that digest, if it fits all that the receipt shows."""
    shown = definition.parsed()
    open_fields = set(shown.__struct_fields__) - set(definition.withheld)
    for spec in own:
        fits = all(getattr(spec, name) == getattr(shown, name) for name in open_fields)
        if fits and checks.digest(spec) == digest:
            return spec
    return None


def _is_called_for(spec: CheckSpec, changed: Sequence[str]) -> bool:
    try:
        return not spec.paths or any(
            scope.matching(globs, changed) for globs in (spec.paths, spec.prepare_inputs)
        )
    except ValueError, re.error:
        return True  # A glob that settings would refuse excuses nothing.


def _form(receipt: file.Receipt) -> Findings:
    told = receipt.statement.predicate
    if receipt.lines is not None:
        if number := file.first_difference(receipt):
            cause = f"Line {number} is not what the statement gives, so the file was edited."
            yield failed("markdown", cause)
        else:
            yield ok("markdown", "The text says what the statement says.")
    if receipt.statement.subject != statement.subjects(told.issue.key, told.commits):
        yield failed("statement", "Its subject is not the commits that it tells of.")
    if (told.evidence.base, told.evidence.sha) != (told.before("head"), told.commits["head"].sha):
        yield failed("statement", "Its evidence is for other commits.")


def _standing(told: Predicate) -> VerificationFinding:
    key = told.issue.key
    if told.revert:
        return warning("status", f"{key} was merged, and then reverted: {told.revert.reason}")
    if told.status == "merged" and told.lacks:
        return warning("status", f"{key} was merged, and lacks {listed(told.lacks)} evidence.")
    if told.status == "merged":
        return ok("status", f"{key} was merged into {told.branch}.")
    return warning("status", f"{key} was not merged: it was {told.issue.state}.")


def _definitions(told: Predicate, own: Sequence[CheckSpec]) -> Findings:
    for digest, each in sorted(told.definitions.items()):
        name = f"{each.parsed().name} ({digest[:12]})"
        if statement.spec_digest(each.spec) != (each.shown_digest if each.withheld else digest):
            yield failed("definitions", f"{name} does not match its digest.")
        elif not each.withheld:
            yield ok("definitions", f"{name} matches its digest.")
        elif restored(digest, each, own):
            yield ok("definitions", f"{name} matches its digest, with what your settings add.")
        else:
            lacking = f"withholds part of {listed(each.withheld)}"
            yield warning("definitions", f"{name} {lacking}, so only the log can bind it.")


def _checks(told: Predicate, role: Role, changed: Changed) -> Findings:
    runs = {run.definition: run for run in told.runs_at(role)}
    where = f"on the {role} {told.commits[role].sha[:12]}"
    if not (digests := required(told, role, changed)):
        yield warning("checks", f"No check applies {where}, so nothing is proved.")
    for digest in digests:
        spec, run = told.definitions[digest].parsed(), runs.get(digest)
        if run is None:
            yield failed("checks", f"{spec.name} is required, and has no result {where}.")
        elif (run.name, run.command, run.runtime) != (spec.name, spec.command, spec.runtime):
            yield failed("checks", f"The result {where} is not of {spec.name} as it is defined.")
        elif run.status != "passed":
            yield failed("checks", f"{spec.name} did not pass {where} ({run.status}): {run.detail}")
        elif set(run.known) - set(spec.known_failures):
            yield failed("checks", f"{spec.name} excuses failures that its definition does not.")
        elif run.known or run.flaky or run.already_red:
            yield warning("checks", f"{spec.name} was let through {where}: {run.detail}")
        else:
            yield ok("checks", f"{spec.name} passed {where}.")


def _unmet(told: Predicate) -> list[str]:
    review, results = told.evidence.review, told.evidence.acceptance
    unmet = {each.index for each in (review.criteria if review else ()) if not each.met}
    unmet |= {index for index, each in enumerate(results, 1) if each.met is False}
    return [str(index) for index in sorted(unmet)]


def _consent(told: Predicate) -> Findings:
    if told.status == "not_merged":
        return
    review, count = told.evidence.review, len(told.issue.criteria)
    if review is None or review.verdict != "approve":
        yield failed("review", "It was merged with no approving review.")
    elif unmet := _unmet(told):
        yield failed("review", f"Of its {count} criteria, these were not met: {listed(unmet)}.")
    else:
        yield ok("review", f"{told.evidence.reviewer} approved it.")
    wanted = ("merge", "approved", told.commits["head"].sha)
    if found := [d for d in told.decisions if (d.kind, d.status, d.bound_to) == wanted]:
        yield ok("decision", f"{found[-1].by} approved the merge of this head in {found[-1].id}.")
    elif told.permission:
        yield ok("decision", f"It merged on standing permission: {told.permission}.")
    else:
        yield failed("decision", "No Decision or standing permission covers this head.")
