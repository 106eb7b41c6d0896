"""Who may use which command, through which door. Anything not listed is refused."""

from acc.core import (
    alerts,
    approvals,
    blocking,
    checks,
    decisions,
    dispatch,
    issues,
    merges,
    outcomes,
    project,
    proof,
    reviews,
    runs,
    steering,
    strays,
)
from acc.core.base import Actor, Command
from acc.errors import Refusal

ALLOWED: dict[tuple[str, str], set[type[Command]]] = {
    ("human", "desk"): {
        project.Configure,
        issues.ImportIssue,
        dispatch.Assign,
        dispatch.EditTerms,
        runs.SendMessage,
        runs.StopRun,
        decisions.Decide,
        outcomes.AnswerAlert,
        reviews.OwnerReview,
        steering.MoveIssue,
        steering.Retry,
    },
    ("agent", "mcp"): {runs.PostHandoff, reviews.SubmitReview},
    ("system", "rule"): {
        issues.ImportIssue,
        dispatch.Dispatch,
        dispatch.RecordWorktree,
        dispatch.RecordLaunch,
        approvals.Observe,
        outcomes.FinishRun,
        outcomes.Resubmit,
        blocking.ReviewBlocks,
        checks.StartCheck,
        checks.EndCheck,
        proof.AskToPrepare,
        proof.ConcludeChecks,
        merges.RecordMerge,
        merges.ReportConflict,
        merges.ReportMergeFailure,
        merges.ConcludeMerge,
        merges.RecordLanding,
        strays.ReportBranch,
        strays.Adopt,
        decisions.Expire,
        alerts.RaiseAlert,
        alerts.ClearAlert,
    },
}


def authorize(actor: Actor, command: Command) -> None:
    if type(command) not in ALLOWED.get((actor.kind, actor.door), ()):
        raise Refusal("forbidden", f"{actor} may not use {type(command).__name__}.")
