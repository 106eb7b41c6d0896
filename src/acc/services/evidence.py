"""Gather a submission's texts from the log, for reviewers and for the owner."""

from msgspec import Struct

from acc.core import acceptance, checks
from acc.core.acceptance import CriterionResult
from acc.core.checks import Check
from acc.core.handoff import Claim, Handoff
from acc.core.issues import ReleaseRecord
from acc.core.proof import ChecksConcluded
from acc.core.reviews import Reviewed
from acc.core.scrutiny import TestReport, TestsExamined
from acc.core.submissions import Flag, Review, Submission, Submitted
from acc.kernel import Log


class Evidence(Struct):
    sha: str
    base: str
    handoff: Handoff
    handoff_source: str
    claims: tuple[Claim, ...]
    checks: list[Check]
    flags: tuple[Flag, ...]
    review: Review | None
    reviewer: str
    acceptance: list[CriterionResult]
    probes: list[Check]
    releases: list[ReleaseRecord]
    tests: TestReport | None


def gather(log: Log, submission: Submission) -> Evidence:
    submitted = log.event(submission.handoff_at, Submitted)
    rechecked = submission.claims_at != submission.handoff_at
    review = log.event(submission.review_at, Reviewed).review if submission.review_at else None
    issue = log.state.issues[submission.issue]
    return Evidence(
        sha=submission.sha,
        base=submission.base,
        handoff=submitted.handoff,
        handoff_source=submitted.source,
        claims=(
            log.event(submission.claims_at, ChecksConcluded) if rechecked else submitted
        ).claims,
        checks=[log.state.checks[id] for id in submission.checks],
        flags=submission.flags,
        review=review,
        reviewer=submission.reviewer,
        acceptance=acceptance.results(log.state, issue, submission, review),
        releases=list(issue.releases) if submission.id == issue.submission else [],
        probes=checks.probes(log.state, submission.id),
        tests=log.event(submission.tests_at, TestsExamined).report if submission.tests_at else None,
    )
