"""Events in plain words."""

import re

from acc.core import stacks, transcript
from acc.core.alerts import AlertCleared, AlertRaised
from acc.core.allowances import Allowed, Revoked
from acc.core.assignments import (
    Assigned,
    FeedbackGiven,
    HandedOver,
    Recalled,
    Reordered,
    Requeued,
    Terms,
    TermsEdited,
)
from acc.core.backlog import WritesDropped
from acc.core.base import OWNER, Event
from acc.core.budgets import BudgetRaised, DayRefused
from acc.core.changes import ChangeArrived
from acc.core.checks import Check, CheckBlamed, CheckEnded, CheckStarted
from acc.core.cleanup import CleanedUp, CleanupFailed
from acc.core.comments import Commented
from acc.core.consent import AutoMergeSet, PermissionUsed
from acc.core.context import ContextChanged, ContextRenewed
from acc.core.decisions import DecisionClosed, DecisionOpened
from acc.core.disk import DiskReported
from acc.core.drift import DriftNoted
from acc.core.findings import FindingFiled
from acc.core.handwork import Taken
from acc.core.intake import LinkChanged, OutsiderEdited
from acc.core.issues import IssueImported, IssueMoved
from acc.core.kill_switch import KillSwitchSet
from acc.core.logins import LoginPaused, LoginRefreshed
from acc.core.merges import MergeBuilt
from acc.core.messages import MessageSent, OwnerWrote
from acc.core.offers import OfferMade, OfferPushed
from acc.core.plans import ItemFiled
from acc.core.project import Configured, TipSet
from acc.core.proof import ChecksConcluded
from acc.core.proposals import ProposalAdvanced
from acc.core.quoting import listed, one_line, when
from acc.core.refusals import AccessRefused
from acc.core.rejudging import JudgingRestarted
from acc.core.releases import Released
from acc.core.reports import Reported
from acc.core.reviews import Reviewed
from acc.core.runs import MailQueued, RunEnded, RunObserved, RunStarted, Say, StopRequested
from acc.core.scrutiny import TestsExamined
from acc.core.stack_requests import StackAsked
from acc.core.stalls import SilenceChanged
from acc.core.state import State
from acc.core.statuses import StatusPushed
from acc.core.submissions import Flagged, Submitted
from acc.core.syncs import SyncHandedOver
from acc.core.team import AgentExamined, AgentPaused
from acc.core.trials import TrialAwaited, TrialStarted
from acc.core.updates import UpdateAdvanced, UpdateBuilt, UpdateQueued

# The log holds these words of the owner's only inside what the agent is told.
_MESSAGE = "A message from the owner:"
_GO_ON = re.compile(
    r"(?:The owner asks you to carry on|Finish, and post one)\."
    r"(?:\nThey say:\n(`{3,})\n(?P<words>(?:(?!\1).)*)\n\1)?\Z",
    re.DOTALL,
)


def describe(event: Event, state: State, actor: str = "") -> str:
    """Empty for bookkeeping. Takes from `state` only what never changes, such as names."""
    text = _describe(event, state) or (_by_owner(event, state) if actor == str(OWNER) else "")
    return one_line(text, 300)


def _by_owner(event: Event, state: State) -> str:
    """What is bookkeeping when the engine does it."""
    match event:
        case MailQueued(mail=Say(text=text)) if text.startswith(_MESSAGE):
            return f"message to run {event.run}: {text.removeprefix(_MESSAGE)}"
        case FeedbackGiven(feedback=text) | Recalled(news=text) if found := _GO_ON.search(text):
            return _with("its author is asked to carry on", found["words"] or "")
        case Requeued() if state.assignments[event.assignment].kind == "review":
            return "its review is tried again now"
        case AlertCleared():
            return f"alert {event.alert} dismissed: {state.alerts[event.alert].title}"
        case LoginRefreshed():
            return f"agents on {event.login} wait no longer"
        case DayRefused(refused=False):
            return "the day's budget may be asked for again"
    return ""


def _describe(event: Event, state: State) -> str:
    match event:
        case Configured():
            return "settings loaded"
        case ContextChanged(faults=(fault, *_)):
            return f"the shared context is incomplete: {fault.cause}"
        case ContextChanged():
            return f"the shared context is now: {listed(list(map(str, event.parts))) or 'empty'}"
        case ContextRenewed():
            return "it has the current contract, brief and skills"
        case IssueImported():
            return f"issue: {event.draft.title}"
        case LinkChanged(link=link):
            status = "gone" if link.gone else link.status.replace("_", " ")
            return f"in the tracker: {status}" + ", outside the filter" * (not link.wanted)
        case DriftNoted():
            return f"drift: it is {event.drift}" if event.drift else "its drift has ended"
        case OutsiderEdited():
            return "it is on hold, since an outsider's issue was edited"
        case StatusPushed():
            return "its status is to be written to the tracker"
        case WritesDropped():
            return f"not written to the tracker: {listed(list(event.writes))}"
        case IssueMoved():
            return f"→ {event.state}" + (f": {event.reason}" if event.reason else "")
        case Assigned():
            why = f" ({event.assignment.why})" if event.assignment.why else ""
            verb = "test" if event.assignment.kind == "qa" else event.assignment.kind
            return f"{event.assignment.agent} is to {verb} it{why}"
        case HandedOver():
            return f"handed over to {event.agent}" + (f": {event.why}" if event.why else "")
        case TermsEdited():
            return f"its terms are now: {_terms(event.terms)}"
        case Reordered():
            keys = [state.assignments[id].issue for id in event.assignments]
            return f"the queue is now {listed(keys)}"
        case AgentPaused():
            return f"{event.agent} is {'paused' if event.paused else 'resumed'}"
        case AgentExamined() if event.problems:
            return f"{event.agent} cannot run: {event.problems[0].cause}"
        case LoginPaused():
            return f"agents on {event.login} wait for {event.waits_for} at {when(event.until)}"
        case SilenceChanged():
            return f"run {event.run} is {event.silence or 'active again'}"
        case BudgetRaised():
            return f"the budget for {event.budget} is raised by ${event.dollars:.2f}"
        case AutoMergeSet():
            return "it may merge by itself" if event.allowed else "its merge needs a Decision"
        case PermissionUsed() if event.permission:
            return f"it merges by {event.permission}"
        case RunStarted():
            return f"{state.runs[event.run].agent} starts run {event.run}"
        case RunObserved(fact=transcript.CommandRan() as ran):
            code = "unknown" if ran.exit_code is None else ran.exit_code
            return f"{state.runs[event.run].agent} ran `{one_line(ran.command, 80)}`: exit {code}"
        case StopRequested():
            return _with(f"run {event.run} is told to stop", event.interrupted)
        case RunEnded():
            return f"run {event.run} {event.status}" + (
                f": {event.failure}" if event.failure else ""
            )
        case Submitted():
            return f"handoff at {event.submission.sha[:8]}: {event.handoff.done}"
        case CheckStarted(check=check):
            return f"{_check(check)} starts at {check.sha[:8]} in {check.runtime}"
        case CheckEnded():
            how = (
                f"in {event.seconds:.1f} s"
                if event.status == "passed" and not event.known
                else f"({event.detail})"
            )
            return f"{_check(state.checks[event.check])} {event.status} {how}"
        case CheckBlamed():
            whose = {
                "the author's": event.own,
                "already red": event.already_red,
                "flaky": event.flaky,
            }
            parts = [f"{label}: {listed(list(ids), 3)}" for label, ids in whose.items() if ids]
            return f"what failed in check {state.checks[event.check].name} is {'; '.join(parts)}"
        case TrialStarted():
            return f"{state.runs[event.trial.run].agent} tries the checks on its worktree"
        case TrialAwaited():
            return "its author waits for its trial of the checks"
        case ChecksConcluded():
            return "; ".join(f"claim `{c.command}` → {c.result}: {c.status}" for c in event.claims)
        case TestsExamined() if event.report.proving:
            return f"fails before, passes after: {listed(event.report.proving)}"
        case Flagged():
            return f"flag {event.flag.kind}: {event.flag.detail}"
        case Reviewed():
            return f"review: {event.review.verdict}. {event.review.summary}"
        case Reported() if event.items:
            return f"a plan of {listed([item.id for item in event.items])}: {event.summary}"
        case Reported():
            return f"report: {event.summary}"
        case ItemFiled():
            return f"{event.item} of its plan is {event.key}"
        case JudgingRestarted():
            return f"its commit is judged again: {event.reason}"
        case Released():
            what = f"{event.kind} evidence" if event.kind else f"recorded as {event.state}"
            where = f" at {event.commit[:8]}" if event.commit else ""
            return _with(what + where, "; ".join(filter(None, [event.source, event.note])))
        case Commented():
            return _comments(event)
        case DecisionOpened():
            return f"{event.decision.id} waits for you: {event.decision.title}"
        case DecisionClosed():
            kind = state.decisions[event.decision].kind.replace("_", " ")
            return _with(f"{kind} {event.decision} {event.status}", event.reason)
        case AlertRaised():
            return f"alert {event.alert.id}: {event.alert.title}"
        case KillSwitchSet():
            return f"the kill switch is {'engaged' if event.engaged else 'released'}"
        case AccessRefused():
            return f"refused: {event.what}"
        case MessageSent() | OwnerWrote():
            return f"message to {event.to}: {event.text}"
        case FindingFiled():
            return f"finding ({event.finding.severity}): {event.finding.title}"
        case Allowed():
            return f"always allowed: {event.allowance.rule}"
        case Revoked():
            return f"no longer always allowed: {state.allowances[event.allowance].rule}"
        case ProposalAdvanced() if event.status in ("done", "failed"):
            return f"proposal {event.proposal} {event.status}. {event.detail}"
        case CleanedUp(removed=removed):
            saved = f"; its work is in {', '.join(removed.saved)}" if removed.saved else ""
            return f"removed {removed.kind} {removed.name}{saved}"
        case CleanupFailed(skipped=skipped):
            return f"kept {skipped.kind} {skipped.name}: {skipped.reason}"
        case stacks.StackOrdered():
            return f"asked to {stacks.VERBS[event.order.action]} {stacks.title(event.stack)}"
        case stacks.StackSettled():
            return _with(f"{stacks.title(event.stack)} is now {event.status}", event.problem)
        case StackAsked(awaited=True):
            return "its author waits for its Docker action"
        case DiskReported():
            return "the disk is nearly full" if event.low else "the disk has room again"
        case Taken() if event.taken:
            return "taken over by the owner"
        case UpdateQueued(update=update):
            return f"{update.kind} {update.id} joins the merge queue: {update.words}"
        case UpdateAdvanced() if event.stage not in ("merging", "landing"):
            kind = state.updates[event.update].kind
            return f"{kind} {event.update}: {event.problem or event.stage}"
        case SyncHandedOver():
            return f"it is to resolve sync {event.update}"
        case ChangeArrived() if event.commit and not event.settled:
            return f"the upstream branch holds it, as {event.commit[:8]}"
        case OfferMade(offer=offer):
            return f"putting {', '.join(offer.issues)} on top of {offer.target}"
        case OfferPushed():
            return f"the owner has pushed {state.offers[event.offer].branch} {event.url}"
        case MergeBuilt(merge=""):
            return "its merge is tried again"
        case MergeBuilt() | UpdateBuilt():
            return f"merge commit {event.merge[:8]} built; the branch has not moved"
        case TipSet():
            return f"the integration branch is at {event.sha[:8]}"
    return ""


def _check(check: Check) -> str:
    """A probe must not read as the check itself."""
    leads = {"": "check", "again": "rerun of", "base": "on the base,", "trial": "trial of"}
    return f"{leads.get(check.purpose, f'probe ({check.purpose}) of')} {check.name}"


def _with(text: str, reason: str) -> str:
    return f"{text}: {reason}" if reason.strip() else text


def _terms(terms: Terms) -> str:
    parts = ["on hold" if terms.held else "not on hold", f"scope {listed(list(terms.scope))}"]
    if terms.extra_checks:
        parts.append(f"extra checks {listed(list(terms.extra_checks))}")
    if terms.prompt is not None:
        parts.append("an edited prompt")
    return "; ".join(parts)


def _comments(event: Commented) -> str:
    words = [event.message, *(f"{c.path}:{c.line} {c.text}" for c in event.comments)]
    return f"comments on {event.head[:8]}: {'; '.join(filter(str.strip, words))}"
