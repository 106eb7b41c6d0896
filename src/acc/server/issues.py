"""Issues, with all that is known of each."""

from typing import Annotated, Any

from litestar import get, patch, post
from litestar.params import Parameter
from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import asdict

from acc.core import acceptance, assignments, consent, releases, reports, usage, waiting
from acc.core.acceptance import CriterionResult
from acc.core.assignments import Kind
from acc.core.base import OWNER
from acc.core.checks import Check
from acc.core.config import EvidenceKind
from acc.core.handoff import Claim, Handoff
from acc.core.issues import Body, Draft, Issue, Labels, Priority, ReleaseRecord, Title
from acc.core.lifecycle import IssueState
from acc.core.reports import Reported, ReportStage
from acc.core.runs import Run
from acc.core.scrutiny import TestReport
from acc.core.submissions import Flag, Review
from acc.core.usage import Total
from acc.daemon import Daemon
from acc.services import evidence, options
from acc.services.context.freezer import FrozenVersion
from acc.services.options import Option
from acc.services.readiness import Report


class Edit(Struct, forbid_unknown_fields=True):
    title: Title | UnsetType = UNSET
    body: Body | UnsetType = UNSET
    labels: Labels | UnsetType = UNSET
    priority: Priority | UnsetType = UNSET
    blocked_by: Labels | UnsetType = UNSET


class IssueSummary(Struct, kw_only=True):
    key: str
    title: str
    state: IssueState
    reason: str
    labels: tuple[str, ...]
    priority: Priority
    blocked_by: tuple[str, ...]
    follows: str | None
    agent: str | None
    url: str
    """Empty if it is in the local tracker."""
    outsider: str
    """Its author, if they are not on the team."""
    claimed: str
    """Why it is not free for anyone to take, by the tracker."""
    drift: str


class AddedIssue(IssueSummary, kw_only=True):
    note: str


class IssueReport(Struct):
    kind: Kind
    stage: ReportStage
    summary: str
    text: str


class IssueDetail(IssueSummary, kw_only=True):
    body: str
    criteria: tuple[str, ...]
    acceptance: list[CriterionResult]
    needs: list[EvidenceKind]
    """The evidence that it still lacks, to be verified."""
    releases: list[ReleaseRecord]
    follow_ups: list[str]
    blocked_outside: list[str]
    """Open blockers that are no issues here."""
    runs: list[Run]
    checks: list[Check]
    """Of every commit that was offered, oldest first. The rest is of the latest."""
    usage: Total
    auto_merge: str
    """The standing permission that covers it."""
    gates: list[str]
    """Issues before it whose merge Decisions it will wait on."""
    waits_for: str | None
    options: list[Option]
    """What the owner can do with it now."""
    why: str = ""
    """Why its agent was picked."""
    kind: Kind | None = None
    report: IssueReport | None = None
    branch: str | None = None
    worktree: str | None = None
    scope: tuple[str, ...] = ()
    context: list[FrozenVersion] = []
    sha: str | None = None
    handoff: Handoff | None = None
    handoff_source: str | None = None
    claims: tuple[Claim, ...] = ()
    flags: tuple[Flag, ...] = ()
    review: Review | None = None
    reviewer: str | None = None
    probes: list[Check] = []
    tests: TestReport | None = None


class Prompt(Struct):
    prompt: str


def routes(daemon: Daemon) -> list[Any]:
    state = daemon.engine.state

    def summary(issue: Issue) -> IssueSummary:
        return IssueSummary(
            key=issue.id,
            title=issue.title,
            state=issue.state,
            reason=issue.reason,
            labels=issue.labels,
            priority=issue.priority,
            blocked_by=issue.blocked_by,
            follows=issue.follows,
            agent=state.assignments[issue.assignment].agent if issue.assignment else None,
            url=issue.link.url if issue.link else "",
            outsider=issue.outsider,
            claimed=issue.link.claimed if issue.link else "",
            drift=issue.drift,
        )

    @get("/issues")
    async def list_issues(
        in_state: Annotated[IssueState | None, Parameter(query="state")] = None,
        label: str | None = None,
    ) -> list[IssueSummary]:
        return [
            summary(issue)
            for issue in state.issues
            if in_state in (None, issue.state)
            and (label is None or label.lower() in map(str.lower, issue.labels))
        ]

    @post("/issues")
    async def add_issue(data: Draft) -> AddedIssue:
        issue = await daemon.tracking.filing.add(data, OWNER)
        is_kept_back = state.config.tracker.kind != "local" and not issue.link
        note = "The tracker is in dry run, so this issue stays on this machine." * is_kept_back
        return AddedIssue(**asdict(summary(issue)), note=note)

    @patch("/issues/{key:str}")
    async def edit_issue(key: str, data: Edit) -> IssueSummary:
        changes = {name: value for name, value in asdict(data).items() if value is not UNSET}
        return summary(await daemon.tracking.filing.edit(key, changes, OWNER))

    @get("/issues/{key:str}")
    async def show_issue(key: str) -> IssueDetail:
        if state.issues[key].assignment:
            await daemon.context.freezer.look()
        issue = state.issues[key]
        runs = [run for run in state.runs if run.issue == issue.id]
        detail = IssueDetail(
            **asdict(summary(issue)),
            body=daemon.tracking.importer.draft_of(issue).body,
            criteria=issue.criteria,
            acceptance=acceptance.results(state, issue),
            needs=releases.needs(state, issue),
            releases=list(issue.releases),
            follow_ups=[other.id for other in state.issues if other.follows == issue.id],
            blocked_outside=list(issue.link.waits_on.values()) if issue.link else [],
            runs=runs,
            usage=usage.total(runs),
            auto_merge=consent.granted(state, issue),
            gates=consent.gates(state, issue.id),
            waits_for=waiting.of_issue(state, issue.id),
            options=options.of_issue(daemon.engine, issue.id),
            checks=[
                check for check in state.checks if check.issue == issue.id and not check.purpose
            ],
        )
        if assignment := assignments.latest(state, issue.id):
            detail.branch = assignment.branch
            detail.worktree = str(daemon.worktrees_folder / assignment.worktree)
            detail.scope = () if assignment.is_study else assignment.terms.scope
            detail.context = daemon.context.freezer.versions(assignment)
            detail.why, detail.kind = assignment.why, assignment.kind
        if report := reports.latest(state, issue.id):
            text = daemon.engine.event(report.written_at, Reported).text
            detail.report = IssueReport(report.kind, report.stage, report.summary, text)
        if issue.submission:
            found = evidence.gather(daemon.engine, state.submissions[issue.submission])
            for name in set(found.__struct_fields__) - {"base", "checks"}:
                setattr(detail, name, getattr(found, name))
        return detail

    @get("/issues/{key:str}/prompt")
    async def show_prompt(key: str) -> Prompt:
        return Prompt(daemon.prompts.prompt(assignments.current(state, key)))

    @get("/issues/{key:str}/preflight")
    async def preflight(key: str, agent: str = "") -> Report:
        return await daemon.readiness.report(key, agent)

    return [list_issues, add_issue, edit_issue, show_issue, show_prompt, preflight]
