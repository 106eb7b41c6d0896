"""The core on a real log, with the test playing every agent and service. It starts no process."""

import asyncio
from contextlib import closing

import pytest
from msgspec.structs import replace

from acc.core import (
    approvals,
    checks,
    decisions,
    dispatch,
    issues,
    merges,
    outcomes,
    proof,
    reverts,
    reviews,
    transcript,
    updates,
)
from acc.core.base import OWNER, Actor
from acc.core.config import AgentConfig, ChecksConfig, CheckTable, Config, ReleaseConfig
from acc.core.handoff import Handoff
from acc.core.project import Configure
from acc.core.submissions import Criterion, Review
from acc.engine import Engine
from acc.reading import check_names
from acc.services import evidence, scorecards

CONFIG = Config(
    checks=ChecksConfig(required={"test": "true", "e2e": CheckTable(command="e", paths=("web",))}),
    agents={"a": AgentConfig(), "b": AgentConfig(), "r": AgentConfig(role="reviewer")},
    release=ReleaseConfig(evidence={"Live": "production", "app": ("production", "device")}),
)


class Story:
    def __init__(self, path):
        self.path, self.time = path, 0
        self.log = Engine(path, self)
        self.state = self.log.state
        self.configure()

    def now(self):
        return self.time

    def owner(self, command):
        return self.log.execute(command, OWNER)

    def configure(self, **changes):
        self.owner(Configure(replace(CONFIG, **changes), "base"))

    def write(self, *criteria, key="ACC-1", labels=()):
        criteria = criteria or ("It works",)
        named = tuple(map(check_names.parse, criteria))
        draft = issues.Draft("Do it", labels=labels)
        self.owner(issues.ImportIssue(key, draft, criteria, key, named if any(named) else ()))

    def issue(self, key="ACC-1"):
        return self.state.issues[key]

    def submission(self, key="ACC-1"):
        return self.state.submissions[self.issue(key).submission]

    def acceptance(self, key="ACC-1"):
        return evidence.gather(self.log, self.submission(key)).acceptance

    def cards(self, since=0):
        return asyncio.run(scorecards.gather(self.state, self.path, since))

    def assign(self, agent="a", key="ACC-1", **terms):
        self.owner(dispatch.Assign(key, agent, **terms))

    def run(self, key="ACC-1", model="m", tokens=100, seconds=10):
        self.log.execute(dispatch.Dispatch())
        [run] = [run for run in self.state.runs.live() if run.issue == key]
        self.log.execute(dispatch.RecordWorktree(run.id, "branch", "base"))
        self.log.execute(dispatch.RecordLaunch(run.id, 1))
        facts = [transcript.SessionOpened("s", model), transcript.Usage(tokens)]
        self.log.execute(approvals.Observe(run.id, facts))
        self.time += seconds
        return run

    def work(self, source="tool", changed=("x",)):
        head, handoff = f"head-{self.state.seq}", Handoff("Done")
        return outcomes.Work(
            head=head, base="base", changed=list(changed), handoff=handoff, source=source
        )

    def hand_off(self, key="ACC-1", changed=("x",), **how):
        run = self.run(key, **how)
        self.log.execute(outcomes.FinishRun(run.id, "succeeded", work=self.work(changed=changed)))

    def run_checks(self, subject, sha, specs, failing=(), known=()):
        for spec in specs:
            if not checks.results(self.state, subject, sha, [spec]):
                check = self.log.execute(checks.StartCheck(subject, sha, spec)).changed(
                    checks.Check
                )
                status = "failed" if spec.name in failing else "passed"
                self.log.execute(
                    checks.EndCheck(checks.CheckEnded(check.id, status, "", known=known))
                )

    def prove(self, key="ACC-1", claims=(), **results):
        each = self.submission(key)
        self.run_checks(each.id, each.sha, proof.required(self.state, each, ["x"]), **results)
        self.log.execute(proof.ConcludeChecks(each.id, ["x"], claims, {}))

    def review(self, verdicts=None, key="ACC-1", verdict="approve"):
        run = next((r for r in self.state.runs.live() if r.issue == key), None) or self.run(key)
        judged = tuple(
            Criterion(*each) for each in ({1: True} if verdicts is None else verdicts).items()
        )
        review = Review(verdict=verdict, summary="", criteria=judged)
        self.log.execute(reviews.SubmitReview(review), Actor("agent", run.agent, "mcp", run.id))
        self.log.execute(outcomes.FinishRun(run.id, "succeeded"))

    def decide(self, key="ACC-1", approve=True, reason=""):
        [decision] = decisions.pending(self.state, self.submission(key).id)
        self.owner(decisions.Decide(decision.id, approve, reason))

    def merge(self, key="ACC-1", **results):
        self.decide(key)
        each, sha = self.submission(key), f"merge-{self.state.seq}"
        self.log.execute(merges.RecordMerge(each.id, sha, self.state.project.tip))
        self.run_checks(each.id, sha, proof.required(self.state, each, ["x"]), **results)
        self.log.execute(merges.ConcludeMerge(each.id, ["x"], {}))
        if self.submission(key).stage == "landing":
            self.log.execute(merges.RecordLanding(each.id))

    def approved(self, key="ACC-1", **how):
        self.hand_off(key, **how)
        self.prove(key)
        self.review(key=key)

    def merged(self, key="ACC-1", agent="a", labels=(), **how):
        self.write(key=key, labels=labels)
        self.assign(agent, key)
        self.approved(key, **how)
        self.merge(key)

    def revert(self, key="ACC-1"):
        id = self.owner(reverts.Revert(key, "It broke", True)).changed(updates.Update).id
        sha = f"revert-{self.state.seq}"
        self.log.execute(updates.RecordUpdate(updates.UpdateBuilt(id, sha, self.state.project.tip)))
        self.run_checks(id, sha, checks.required(self.state, ["x"], {}))
        self.log.execute(updates.ConcludeUpdate(id, ["x"], {}))
        self.log.execute(updates.RecordUpdateLanding(id))

    def moves(self, key="ACC-1"):
        return [e.state for e in self.log.events_of_issue(key) if isinstance(e, issues.IssueMoved)]


@pytest.fixture
def story(tmp_path):
    story = Story(tmp_path / "acc.sqlite")
    with closing(story.log):
        yield story
        assert not asyncio.run(story.log.rebuild()).differed
