"""The title and body of a pull request: the evidence, with other people's text kept as text."""

from collections.abc import Iterator

from acc.core.changes import Change
from acc.core.checks import Check
from acc.core.offers import Offer
from acc.core.quoting import code, one_line
from acc.kernel import Log
from acc.services import evidence

# GitHub takes 65,536 characters, and people add their own.
LONGEST_BODY = 50_000
KNOWN_SHOWN = 20


def title(log: Log, offer: Offer) -> str:
    first, more = log.state.changes[offer.changes[0]], len(offer.issues) - 1
    name = f"{first.issue}: {one_line(log.state.issues[first.issue].title, 150)}"
    return f"{'Revert ' * (first.kind == 'revert')}{name}{f' (and {more} more)' * bool(more)}"


def body(log: Log, offer: Offer) -> str:
    checks = [_check(log.state.checks[id]) for id in offer.checks]
    lead = f"One Connect ran these checks offline on {offer.head}, on top of {offer.base}:"
    parts = ["\n".join([lead, "", *checks]) if checks else "**Unproved:** no check applies."]
    for count, change in enumerate(map(log.state.changes.__getitem__, offer.changes)):
        section = "\n".join(_section(log, change))
        if sum(map(len, parts)) + len(section) > LONGEST_BODY:
            parts.append(f"{len(offer.changes) - count} more are named in the commits.")
            break
        parts.append(section)
    return "\n\n".join(parts)


def _section(log: Log, change: Change) -> Iterator[str]:
    issue = log.state.issues[change.issue]
    yield f"### {'Revert of ' * (change.kind == 'revert')}{issue.id}: {code(issue.title)}\n"
    if change.kind == "revert":
        yield f"- Reason: {code(log.state.updates[change.id].words)}"
        return
    submission = log.state.submissions[change.id]
    found = evidence.gather(log, submission)
    authors = [*issue.authors, *["the owner"] * (found.handoff_source == "owner")]
    yield f"- Written by {', '.join(authors)}: {code(found.handoff.done)}"
    for each in found.acceptance:
        yield f"- Criterion {'met' if each.met else 'not shown to be met'}: {code(each.text)}"
    for claim in found.claims:
        yield f"- Claim, {claim.status}: {code(claim.command)} → {code(claim.result)}"
    yield from (_check(check) for check in found.checks if check.sha == found.sha or check.flaky)
    if found.review:
        summary = f": {code(found.review.summary)}" if found.review.summary.strip() else ""
        yield f"- Approved by {found.reviewer.partition(':')[2]}{summary}"
    yield from (f"- **Flag** {flag.kind}: {code(flag.detail)}" for flag in found.flags)
    yield f"- Merged on {submission.permission or 'the word of the owner'}"


def _check(check: Check) -> str:
    result = f"{code(check.command)}, {code(check.detail)}"
    result += "".join(f"\n  - Known failure: {code(test)}" for test in check.known[:KNOWN_SHOWN])
    for label, tests in check.not_own:
        result += "".join(f"\n  - **{label.capitalize()}:** {code(t)}" for t in tests[:KNOWN_SHOWN])
    return f"- Check {check.name} {check.outcome} in {check.runtime}: {result}"
