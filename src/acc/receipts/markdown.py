"""The receipt for people, made from the statement alone so that a verifier can make it again.

Old receipts must still match, so add lines only for fields that they lack. Every text goes
through `_text`, and never starts a line.
"""

import re
from collections.abc import Iterator

from acc.core.quoting import code
from acc.receipts.statement import CheckRun, Predicate, Role

LONGEST_TEXT = 2000
ROLES: dict[Role, str] = {
    "base": "Base, where the work began",
    "head": "Head, as handed off",
    "onto": "The branch before the merge",
    "merge": "Merge",
    "revert": "Revert",
}
TESTS = {
    "proving": "Failed before, passes after",
    "not_proving": "Passed before too",
    "removed": "**Removed**",
    "skipped": "**Newly skipped**",
    "broken": "**The old version fails**",
    "renamed": "Renamed",
}
# Control characters, and those that hide or reorder text.
_UNSEEN = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f-\x9f\u061c\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff"
    "\U000e0000-\U000e007f]"
)


def render(receipt: Predicate) -> str:
    sections = {
        "Commits": _commits,
        "Checks": _checks,
        "Probes, which inform and are never passes": _probes,
        "Tests": _tests,
        "Claims": _claims,
        "Flags": _flags,
        "Review": _review,
        "Acceptance criteria": _criteria,
        "Who decided": _decisions,
        "Release": _releases,
        "Definitions of the checks": _definitions,
    }
    parts = [f"# Receipt for {_text(receipt.issue.key)}: {_text(receipt.issue.title)}"]
    parts += [_standing(receipt), "\n".join(_summary(receipt))]
    for title, section in sections.items():
        if lines := list(section(receipt)):
            parts += [f"## {title}", "\n".join(lines)]
    return "\n\n".join(parts)


def _standing(receipt: Predicate) -> str:
    branch = _text(receipt.branch)
    if receipt.revert:
        reason = _text(receipt.revert.reason)
        return f"**Reverted.** It was merged into {branch}, then undone: {reason}"
    if receipt.status == "merged":
        lacks = f" It lacks **{' and '.join(receipt.lacks)} evidence**." if receipt.lacks else ""
        return f"**Merged** into {branch}.{lacks}"
    return f"**Not merged.** The issue is `{receipt.issue.state}`, this handoff `{receipt.stage}`."


def _text(text: str) -> str:
    return code(_UNSEEN.sub("\ufffd", text), LONGEST_TEXT)


def _summary(receipt: Predicate) -> Iterator[str]:
    yield f"- The handoff says: {_text(receipt.evidence.handoff.done)}"
    for run in receipt.runs:
        model = f", model {_text(run.model)}" if run.model else ""
        who = f"{_text(run.agent)} in {_text(run.harness)}{model}"
        yield f"- Run {_text(run.id)} to {run.role}: {who}"
    log = receipt.log
    yield f"- As of {_text(log.time)}, event {log.seq} of the log, whose hash is `{log.hash}`"
    yield f"- Written by {_text(receipt.generator)}, and not signed. Check it with `acc verify`"


def _commits(receipt: Predicate) -> Iterator[str]:
    for role, title in ROLES.items():
        if commit := receipt.commits.get(role):
            tree = f"tree `{commit.tree}`" if commit.tree else "no longer in the repository"
            yield f"- {title}: `{commit.sha}`, {tree}"


def _checks(receipt: Predicate) -> Iterator[str]:
    shown: set[int] = set()
    for role in filter(receipt.in_force.__contains__, ROLES):
        runs = {run.definition: run for run in receipt.runs_at(role)}
        if not runs.keys() & set(receipt.in_force[role]):
            yield f"- **Unproved:** no check has run on the {role}"
        for digest in receipt.in_force[role]:
            if run := runs.get(digest):
                shown.add(id(run))
                yield from _run(f"On the {role}", run)
            else:
                spec = receipt.definitions[digest].parsed()
                only = ", and is only for certain paths" if spec.paths else ""
                yield f"- On the {role}, {_text(spec.name)} did not run{only}"
    for run in receipt.evidence.checks:
        if id(run) not in shown and not run.purpose:
            yield from _run(f"Not counted: on `{run.sha[:12]}`", run)


def _run(lead: str, run: CheckRun) -> Iterator[str]:
    outcome = "flaky" if run.status == "passed" and run.flaky else run.status
    yield (
        f"- {lead}, {_text(run.name)} **{outcome}** in {_text(run.runtime)}, "
        f"{run.seconds:.1f} s: {_text(run.detail)}"
    )
    yield f"  - Definition `{run.definition[:12]}`, environment {_text(run.environment)}"
    yield f"  - Log: {f'SHA-256 {_text(run.log_digest)}' if run.log_digest else 'no digest'}"
    yield from (f"  - Known failure: {_text(test)}" for test in run.known)
    yield from (f"  - Failed, then passed: {_text(test)}" for test in run.flaky)
    yield from (f"  - Fails on the base too: {_text(test)}" for test in run.already_red)


def _probes(receipt: Predicate) -> Iterator[str]:
    for run in [*receipt.evidence.probes, *(c for c in receipt.evidence.checks if c.purpose)]:
        what = f"{_text(run.name)} on `{run.sha[:12]}`"
        yield f"- For {_text(run.purpose)}, {what}: {_text(run.detail)}"


def _tests(receipt: Predicate) -> Iterator[str]:
    if report := receipt.evidence.tests:
        for name, words in TESTS.items():
            yield from (f"- {words}: {_text(test)}" for test in getattr(report, name))
        if report.more:
            yield f"- And {report.more} more"
        if report.note:
            yield f"- Note: {_text(report.note)}"


def _claims(receipt: Predicate) -> Iterator[str]:
    for claim in receipt.evidence.claims:
        why = f" ({_text(claim.reason)})" if claim.reason else ""
        yield f"- **{claim.status}**: {_text(claim.command)} → {_text(claim.result)}{why}"
    if not receipt.evidence.claims:
        yield "None."


def _flags(receipt: Predicate) -> Iterator[str]:
    for flag in receipt.evidence.flags:
        yield f"- **Flag** {_text(flag.kind)}: {_text(flag.detail)}"
    if not receipt.evidence.flags:
        yield "None."


def _review(receipt: Predicate) -> Iterator[str]:
    if (review := receipt.evidence.review) is None:
        yield "None."
        return
    yield f"- **{review.verdict}**, by {_text(receipt.evidence.reviewer)}: {_text(review.summary)}"
    yield from (f"- Finding, {each.severity}: {_text(each.title)}" for each in review.findings)


def _criteria(receipt: Predicate) -> Iterator[str]:
    for index, each in enumerate(receipt.evidence.acceptance, 1):
        verdict = "Not judged" if each.met is None else "Met" if each.met else "Not met"
        how = f", by {each.by} {_text(each.source)}" if each.met is not None else ""
        note = f" ({_text(each.note)})" if each.note else ""
        yield f"{index}. **{verdict}**{how}: {_text(each.text)}{note}"


def _releases(receipt: Predicate) -> Iterator[str]:
    for each in receipt.evidence.releases:
        facts = {"at": each.commit, "evidence": each.kind, "source": each.source, "note": each.note}
        told = "".join(f", {name} {_text(value)}" for name, value in facts.items() if value)
        yield f"- **{each.state}**, says {_text(each.actor)}{told}"


def _decisions(receipt: Predicate) -> Iterator[str]:
    for each in receipt.decisions:
        who = f" by {_text(each.by)} at {_text(each.at)}" if each.by else ""
        why = f": {_text(each.reason)}" if each.reason else ""
        yield f"- Decision {_text(each.id)} ({each.kind}) **{each.status}**{who}{why}"
    if receipt.permission:
        yield f"- The owner's standing permission: {_text(receipt.permission)}"
    elif not receipt.decisions:
        yield "Nobody has."


def _definitions(receipt: Predicate) -> Iterator[str]:
    for digest, definition in sorted(receipt.definitions.items()):
        yield f"- Check {_text(definition.parsed().name)}, digest `{digest}`"
        for key, value in sorted(definition.spec.items()):
            if value and key != "name":
                partly = " (withheld in part)" if key in definition.withheld else ""
                yield f"  - Its {_text(key)}{partly}: {', '.join(map(_text, _values(value)))}"


def _values(value: object) -> list[str]:
    if isinstance(value, dict):
        return [f"{key}={each}" for key, each in sorted(value.items())]
    if isinstance(value, list):
        return [str(each) for each in value]
    return [f"{value:g}" if isinstance(value, float) else str(value)]
