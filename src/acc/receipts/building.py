"""Makes the statement for an issue's newest handoff, from the log as far as it is replayed."""

import os
from datetime import UTC, datetime
from importlib.metadata import version
from typing import cast

import msgspec

from acc import environment
from acc.core import acceptance, releases
from acc.core.submissions import Submission
from acc.git.repository import Repository
from acc.kernel import Log
from acc.layout import Checkout, DataFolder
from acc.receipts import objects, statement
from acc.receipts.history import History
from acc.receipts.privacy import Scrubber
from acc.receipts.statement import Commit, Decision, Document, Issue, Position, Role, Run
from acc.redaction import Redactor
from acc.services import evidence


async def build(history: History, checkout: Checkout, data: DataFolder) -> Document:
    state, submission = history.state, history.submission()
    issue, revert = state.issues[submission.issue], history.revert_of(submission)
    found = evidence.gather(cast(Log, history), submission)
    merged = submission.stage == "merged"

    shas: dict[Role, str] = {"base": submission.base, "head": submission.sha}
    judged: dict[Role, str] = {"head": submission.id}
    if merged:
        shas |= {"onto": submission.onto, "merge": submission.merge}
        judged["merge"] = submission.id
    if revert:
        shas["revert"], judged["revert"] = revert.merge, revert.id
    in_force = {
        role: history.in_force[id, role] if (id, role) in history.in_force else history.defined(id)
        for role, id in judged.items()
    }
    undoing = [check for check in state.checks if revert and check.subject == revert.id]
    digests = {digest for each in in_force.values() for digest in each}
    digests |= {check.definition for check in (*found.checks, *found.probes, *undoing)}

    repository = Repository(*checkout)
    commits = {r: await objects.commit(repository, sha) or Commit(sha) for r, sha in shas.items()}
    ends = (commits["onto"], commits["merge"]) if merged else (commits["base"], commits["head"])
    is_there = all(each.tree for each in ends)
    diff = await objects.diff(repository, ends[0].sha, ends[1].sha) if is_there else None

    redactor = Redactor(environment.secret_values(state.config, os.environ))
    scrubber = Scrubber(checkout, data, history.specs.values(), redactor)
    asked, last = history.reviewed.get(submission.id, issue), history.last
    assert last, "an issue comes from an event"
    # The issue may have been edited, or reopened, since.
    found.acceptance = acceptance.results(state, asked, submission, found.review)
    found.releases = history.releases.get(submission.id, [])
    told = {
        "generator": f"One Connect {version('one-connect')}",
        "issue": Issue(issue.id, asked.title, issue.state, [*asked.criteria], [*asked.authors]),
        "status": "reverted" if revert else "merged" if merged else "not_merged",
        "stage": submission.stage,
        "branch": history.branches.get(submission.id, state.config.project.integration_branch),
        "evidence": found,
        "runs": _runs(history, submission),
        "decisions": _decisions(history, submission),
        "permission": submission.permission,
        "lacks": releases.needs(state, issue) if merged and not revert else [],
        "revert": revert and {"reason": revert.words, "checks": undoing},
    }
    exact = {
        "commits": commits,
        "diff": diff,
        "in_force": in_force,
        "definitions": {
            digest: scrubber.definition(history.specs[digest])
            for digest in sorted(digests & history.specs.keys())
        },
        "log": Position(last.seq, last.hash, _moment(last.time), history.first),
    }
    return {
        "_type": statement.STATEMENT_TYPE,
        "subject": _plain(statement.subjects(issue.id, commits)),
        "predicateType": statement.PREDICATE_TYPE,
        "predicate": scrubber.clean(_plain(told)) | _plain(exact),
    }


def _runs(history: History, submission: Submission) -> list[Run]:
    state = history.state
    return [
        Run(run.id, assignment.kind, run.agent, run.harness, run.served or run.model)
        for assignment in state.assignments
        if assignment.id == submission.assignment or assignment.submission == submission.id
        for run in map(state.runs.__getitem__, assignment.runs)
    ]


def _decisions(history: History, submission: Submission) -> list[Decision]:
    return [
        Decision(d.id, d.kind, d.bound_to, d.status, d.closed_by, _moment(d.closed_at), d.reason)
        for d in history.state.decisions
        if d.subject == submission.id and d.status not in ("void", "expired")
    ]


def _moment(time: float | None) -> str:
    return "" if time is None else f"{datetime.fromtimestamp(time, UTC):%Y-%m-%dT%H:%M:%SZ}"


def _plain(value: object) -> Document:
    return cast(Document, msgspec.json.decode(msgspec.json.encode(value)))
