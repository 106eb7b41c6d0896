"""When somebody else moves the integration branch, merging waits until the owner settles it."""

from msgspec.structs import replace

from acc.core import checks, decisions, proof
from acc.core.base import Command, Context, Events
from acc.core.decisions import Decision
from acc.core.project import Stray, StrayChanged, TipSet
from acc.core.submissions import StageReached
from acc.core.updates import UpdateAdvanced

SUBJECT = "project"


class ReportBranch(Command, frozen=True):
    """The integration branch was seen at this commit."""

    sha: str
    tip: str
    """Our tip before that look. If a merge has landed since, the look is out of date."""

    def decide(self, ctx: Context) -> Events:
        project = ctx.state.project
        if self.tip != project.tip or self.sha == (
            project.stray.sha if project.stray else project.tip
        ):
            return
        yield from decisions.void(ctx, SUBJECT, "the branch has moved again")
        yield from checks.abandon(ctx, SUBJECT, "the branch has moved again")
        if self.sha == project.tip:
            yield StrayChanged(None)
            return
        for submission in ctx.state.submissions.live():
            if submission.stage == "landing":
                yield StageReached(submission.id, "merging")
        for update in ctx.state.updates.live():
            if update.stage == "landing":
                yield UpdateAdvanced(update.id, "merging")
        yield from _ask(ctx, self.sha, "which we did not merge")


class Adopt(Command, frozen=True):
    sha: str
    changed: list[str]

    def decide(self, ctx: Context) -> Events:
        specs = checks.required(ctx.state, self.changed, {})
        results = checks.results(ctx.state, SUBJECT, self.sha, specs)
        if ctx.state.project.stray != Stray(self.sha, "adopt") or results is None:
            return
        yield from checks.abandon(ctx, SUBJECT, "its definition changed")
        if failed := [check for check in results if check.status == "failed"]:
            why = f"where {proof.failed_checks(failed)} (`acc logs {failed[0].id}`)"
            yield from _ask(ctx, self.sha, why)
        else:
            yield TipSet(self.sha)


def _ask(ctx: Context, sha: str, why: str) -> Events:
    branch = ctx.state.config.project.integration_branch
    yield StrayChanged(Stray(sha))
    yield from decisions.ask(
        ctx,
        "adopt",
        issue=None,
        subject=SUBJECT,
        bound_to=sha,
        title=f"Merging is paused: {branch} is at {sha[:8]}, {why}",
        detail=(
            "Approve to run the checks on it, and adopt it if they pass. Reject to put the branch "
            f"back at {ctx.state.project.tip[:8]}; the commit is kept under refs/acc/displaced/."
        ),
    )


@decisions.executor("adopt", on_expiry="reissue")
def _answer(ctx: Context, decision: Decision) -> Events:
    if stray := ctx.state.project.stray:
        plan = "adopt" if decision.status == "approved" else "restore"
        yield StrayChanged(replace(stray, plan=plan))
