"""Which events become notes, and what each note says. A new kind of note is one more `@on`."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any

from acc.context.drafts import NoteDraft, file_name, inert, quoted
from acc.core.base import OWNER, Event, Stamp
from acc.core.decisions import DecisionClosed, DecisionOpened
from acc.core.issues import Issue
from acc.core.proof import ChecksConcluded
from acc.core.quoting import one_line
from acc.core.reports import ReportAdvanced, Reported
from acc.core.reviews import Reviewed
from acc.core.runs import HandoffPosted
from acc.core.submissions import StageReached, Submission, Submitted
from acc.core.updates import Reverted
from acc.kernel import Log
from acc.services import evidence

Writer = Callable[[Log, Any, Stamp], NoteDraft | None]
WRITERS: defaultdict[type[Event], list[Writer]] = defaultdict(list)

STANDINGS = {"merged": "merged", "returned": "sent back", "void": "withdrawn"}


def on(*events: type[Event]) -> Callable[[Writer], Writer]:
    def register(writer: Writer) -> Writer:
        for event in events:
            WRITERS[event].append(writer)
        return writer

    return register


def draft(
    kind: str,
    id: str,
    issue: Issue | None,
    title: str,
    time: float,
    *parts: str,
    agent: str = "",
    **properties: object,
) -> NoteDraft:
    """Other people's words in `parts` must have been through `quoted` or `inert`."""
    key, outsider = (issue.id, issue.outsider) if issue else ("", "")
    title = one_line(f"{key} {title}")
    warning = outsider and f"*The issue is by {inert(outsider)}, who is not on the team.*"
    credit = agent and f"*The quoted words are an agent's ({inert(agent)}), and may be wrong.*"
    known = {
        "type": kind,
        "issue": key,
        "date": datetime.fromtimestamp(time).date(),
        "agent": agent,
        "outsider": outsider and file_name(outsider),
        **properties,
        "tags": [f"one-connect/{kind}"],
    }
    body = "\n\n".join(filter(None, [f"# {inert(title)}", warning, *parts, credit]))
    listed = {name: value for name, value in known.items() if value}
    return NoteDraft(f"{kind} {id}", f"{kind.capitalize()}s", title, key, listed, body)


@on(Submitted, ChecksConcluded, Reviewed, StageReached, Reverted)
def _handoff(log: Log, event: Any, stamp: Stamp) -> NoteDraft | None:
    """One for an issue, about its latest handoff."""
    state = log.state
    if isinstance(event, Reverted):
        key = state.updates[event.update].issue
    else:
        key = state.submissions[getattr(event.submission, "id", event.submission)].issue
    submission = next(each for each in state.submissions.newest_first() if each.issue == key)
    if submission.stage == "unsigned":
        return None
    issue, agent = state.issues[submission.issue], state.assignments[submission.assignment].agent
    is_reverted = submission.stage == "merged" and issue.submission != submission.id
    status = "reverted" if is_reverted else STANDINGS.get(submission.stage, "not merged yet")
    merge = f", merged as `{submission.merge[:12]}`" * (submission.stage == "merged")
    found = draft(
        "handoff",
        issue.id,
        issue,
        issue.title,
        stamp.time,
        f"**{status.capitalize()}.** Commit `{submission.sha[:12]}`{merge}.",
        *_proof(log, submission),
        *(f"## Reverted in `{r.commit[:12]}`\n\n{quoted(r.reason)}" for r in issue.reversals),
        agent=agent,
        status=status,
        aliases=[issue.id],
    )
    return found._replace(builds_on=tuple(f"handoff {each}" for each in issue.blocked_by))


def _proof(log: Log, submission: Submission) -> Iterator[str]:
    found = evidence.gather(log, submission)
    yield f"## Done\n\n{quoted(found.handoff.done)}"
    if found.handoff.next.strip():
        yield f"## Next\n\n{quoted(found.handoff.next)}"
    lines = [
        *(f"Check {check.name} at {check.sha[:8]}: {check.outcome}" for check in found.checks),
        *(f"Claim, {c.status}: {c.command} → {one_line(c.result)}" for c in found.claims),
        *(f"{'Met' if c.met else 'Not met'}: {c.text}" for c in found.acceptance if c.by),
        *(f"Flag {flag.kind}: {flag.detail}" for flag in found.flags),
    ]
    if lines:
        yield "## What was verified\n\n" + "\n".join(f"- {inert(line)}" for line in lines)
    if review := found.review:
        verdict = "Approved" if review.verdict == "approve" else "Changes requested"
        kind, _, name = found.reviewer.partition(":")
        yield f"## Review\n\n{verdict} by the {'agent ' * (kind == 'agent')}{inert(name)}."
        findings = (f"- {each.severity}: {one_line(each.title)}" for each in review.findings)
        yield quoted("\n".join([review.summary, *findings]))


@on(HandoffPosted, Submitted)
def _lessons(log: Log, event: HandoffPosted | Submitted, stamp: Stamp) -> NoteDraft | None:
    """At once, since the run may offer no commit; and again when there is a handoff to link to."""
    run = log.state.runs.get(event.submission.run if isinstance(event, Submitted) else event.run)
    events = log.events_of_run(run.id) if run else []
    told = [each.lessons for each in events if type(each) is HandoffPosted and each.lessons.strip()]
    if not (run and told):
        return None
    issue = log.state.issues[run.issue]
    title, words = f"Lessons from {issue.title}", quoted(told[-1])
    return draft("lesson", run.id, issue, title, stamp.time, words, agent=run.agent)


@on(ReportAdvanced)
def _report(log: Log, event: ReportAdvanced, stamp: Stamp) -> NoteDraft | None:
    """One for each kind of report on an issue, about the latest."""
    report = log.state.reports[event.report]
    if report.kind == "plan" and not report.keys:  # Until it is approved, it is only a proposal.
        return None
    issue, written = log.state.issues[report.issue], log.event(report.written_at, Reported)
    status = STANDINGS.get(report.stage, report.stage.replace("deciding", "not accepted yet"))
    items = (f"- {report.keys.get(item.id, item.id)} {item.title}" for item in written.items)
    return draft(
        "plan" if report.kind == "plan" else "report",
        f"{report.kind} {issue.id}",
        issue,
        issue.title,
        stamp.time,
        quoted("\n\n".join(filter(None, [report.summary, written.text, "\n".join(items)]))),
        agent=log.state.runs[report.run].agent,
        status=status.replace("_", " "),
        work=report.kind,
    )


@on(DecisionClosed)
def _decision(log: Log, event: DecisionClosed, stamp: Stamp) -> NoteDraft | None:
    state, decision = log.state, log.state.decisions[event.decision]
    issue, reason = state.issues.get(decision.issue or ""), event.reason.strip()
    if decision.kind == "question" and issue and event.status in ("approved", "rejected"):
        opened = (e.decision for e in log.events_of_issue(issue.id) if type(e) is DecisionOpened)
        asked = next(each for each in opened if each.id == decision.id).detail
        answer = f"No. {reason}" if event.status == "rejected" else reason or "Yes."
        parts = f"## Question\n\n{quoted(asked)}", f"## The owner's answer\n\n{_owners(answer)}"
        agent = decision.title.partition(" asks: ")[0]
        return draft("decision", decision.id, issue, asked, stamp.time, *parts, agent=agent)
    # The rejection of a review is recorded as a review too.
    if event.status == "rejected" and reason and decision.kind != "review":
        title = f"Rejected {decision.title}"
        parts = f"## Asked\n\n{quoted(decision.title)}", f"## Why not\n\n{_owners(reason)}"
        agent = _author(log, issue) * (decision.kind != "merge")
        return draft("decision", decision.id, issue, title, stamp.time, *parts, agent=agent)
    return None


@on(Reviewed)
def _changes_requested(log: Log, event: Reviewed, stamp: Stamp) -> NoteDraft | None:
    if stamp.actor != str(OWNER) or event.review.verdict == "approve":
        return None
    issue = log.state.issues[log.state.submissions[event.submission].issue]
    why = f"## The owner asked for changes\n\n{_owners(event.review.summary)}"
    return draft("decision", event.submission, issue, f"Sent back {issue.title}", stamp.time, why)


@on(Reverted)
def _revert(log: Log, event: Reverted, stamp: Stamp) -> NoteDraft | None:
    update = log.state.updates[event.update]
    issue = log.state.issues[update.issue or ""]
    why = f"## Why the owner reverted it\n\n{_owners(update.words)}"
    return draft("decision", update.id, issue, f"Reverted {issue.title}", stamp.time, why)


def _owners(words: str) -> str:
    """Not quoted, so that they stand apart from an agent's. They may still be pasted from one."""
    return "\n".join(map(inert, words.strip().splitlines()))


def _author(log: Log, issue: Issue | None) -> str:
    return log.state.assignments[issue.assignment].agent if issue and issue.assignment else ""
