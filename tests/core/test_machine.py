"""Any order of commands, from anyone, keeps the promises that the core can keep alone."""

import random
from collections import Counter

import pytest

from acc.core import (
    acceptance,
    agenda,
    approvals,
    checks,
    comments,
    consent,
    decisions,
    dispatch,
    handwork,
    issues,
    kill_switch,
    merges,
    messages,
    narration,
    outcomes,
    plans,
    proof,
    questions,
    queues,
    releases,
    reverts,
    reviews,
    runs,
    spending,
    stalls,
    steering,
    strays,
    studies,
    syncs,
    team,
    transcript,
    updates,
    waiting,
)
from acc.core.base import ENGINE, OWNER, Actor
from acc.core.config import (
    AgentConfig,
    BudgetsConfig,
    ChecksConfig,
    Config,
    PoliciesConfig,
    ProviderConfig,
    ReleaseConfig,
)
from acc.core.handoff import Blocker, Handoff
from acc.core.project import Configure
from acc.core.reports import PlanItem
from acc.core.state import State
from acc.core.submissions import Criterion, Review
from acc.core.transaction import Transaction, decode_event, replay
from acc.errors import Refusal

KEYS = ["ACC-1", "ACC-2", "ACC-3", "ACC-4"]
CONFIG = Config(
    checks=ChecksConfig(required={"test": "true"}),
    agents={
        "a": AgentConfig(login="one", fallback="b", reserve=10),
        "b": AgentConfig(login="two", concurrency=2),
        "paid": AgentConfig(provider="api"),
        "r": AgentConfig(login="one", role="reviewer"),
    },
    providers={"api": ProviderConfig(key_env="KEY")},
    release=ReleaseConfig(evidence={"live": "production"}),
    budgets=BudgetsConfig(per_issue=1, per_day=2),
    policies=PoliciesConfig(max_rounds=1, decision_ttl=40, retry_delay=1),
)
[SPEC] = CONFIG.checks.specs()


class World:
    """Plays the owner at random, and the agents and services as far as the state calls for them."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.state = State()
        self.now = 0
        self.log = []
        self.kinds = ["plan", "research", "qa"] if seed % 4 == 0 else [None]
        self.given_to_paid = set()
        self.unheard = {}
        self.execute(Configure(CONFIG, "base"), OWNER)
        for key in KEYS:
            self.execute(self.imported(key, ""), OWNER)

    def imported(self, key, check):
        draft = issues.Draft(key, labels=("live",) * (self.random.random() < 0.4))
        return issues.ImportIssue(key, draft, (f"{key} {check}",), key, ((check,),) * bool(check))

    def execute(self, command, actor):
        transaction, before = Transaction(self.state, bytes), self.state.records()
        try:
            transaction.run(command, actor, self.now)
        except Refusal:
            # A service that is refused would try again for ever.
            assert actor != ENGINE
            transaction.undo()
            assert self.state.records() == before
        else:
            self.log += transaction.applied
            events = [each.event for each in transaction.applied]
            if actor == OWNER and events:
                assert any(narration.describe(e, self.state, str(OWNER)) for e in events), command
            if isinstance(command, comments.Comment):
                self.unheard[command.message] = self.state.issues[command.issue].assignment
            # With no subscription fit to take it, a pick may bill, and says so.
            if isinstance(command, dispatch.Assign | queues.Reassign | steering.Retry):
                self.given_to_paid.add(command.issue)

    def step(self):
        self.now += 1
        moves = [*self.services(), *self.agents(), *self.answers()]
        steer = not moves or self.random.random() < 0.15
        self.execute(*self.random.choice(list(self.steering()) if steer else moves))

    def often(self, usual, *rare):
        return usual if self.random.random() < 0.8 else self.random.choice(rare)

    def steering(self):
        key = self.random.choice(KEYS)
        agent = self.random.choice(["", *CONFIG.agents])
        yield dispatch.Assign(key, agent, kind=self.random.choice(self.kinds)), OWNER
        if plan := self.state.reports.get(self.state.issues[key].report or ""):
            yield plans.EditPlan(key, plan.written_at, "", self.items()), OWNER
        yield dispatch.Assign(key, self.random.choice(["", "paid"])), OWNER
        yield self.random.choice(
            [
                (queues.Reassign(key, agent), OWNER),
                (queues.Reorder(key, self.random.randrange(3)), OWNER),
                (queues.Hold(key), OWNER),
                (self.imported(key, self.often(self.random.choice(["", "test"]), "gone")), OWNER),
                (handwork.Take(key), OWNER),
                (reverts.Revert(key, "No", True), OWNER),
                (syncs.RequestSync(f"upstream-{self.now}", "main"), OWNER),
                (queues.Pause(agent, self.often(True, False)), OWNER),
                (queues.Resume(agent), OWNER),
                (consent.SetAutoMerge((key,), self.often(True, False)), OWNER),
            ]
        )
        yield steering.Retry(key, self.often("", "Again")), OWNER
        yield comments.Comment(issue=key, head="head", message=f"<{self.now}>"), OWNER
        yield self.often(
            (reviews.OwnerReview(key, self.often(True, False)), OWNER),
            (
                steering.MoveIssue(key, self.often("canceled", "backlog", "selected", "merged")),
                OWNER,
            ),
            (kill_switch.SetKillSwitch(True), OWNER),
            (runs.StopRun(f"R{len(list(self.state.runs))}"), OWNER),
            (
                strays.ReportBranch(
                    self.often(self.state.project.tip, f"stray-{self.now}"), self.state.project.tip
                ),
                ENGINE,
            ),
        )

    def answers(self):
        if self.state.project.kill_switch:
            yield kill_switch.SetKillSwitch(False), OWNER
        for each in releases.unreleased(self.state):
            step, kind = self.random.choice(releases.STEPS), self.often("", "production", "device")
            yield releases.Release([each.issue], step, kind, kind), OWNER
        for agent in self.state.agents:
            if agent.paused:
                yield queues.Resume(agent.id), OWNER
            if agent.problems:
                yield team.ReportAgent(agent.id, ()), ENGINE
        for assignment in self.state.assignments.live():
            if assignment.taken:
                yield handwork.Submit(assignment.issue, self.work(None), ["x"]), OWNER
        for assignment in waiting.queued(self.state):
            if assignment.terms.held:
                yield queues.Start(assignment.issue), OWNER
        for decision in self.state.decisions.live():
            yield (
                decisions.Decide(decision.id, self.often(True, False), self.often("Why", "")),
                OWNER,
            )
        for alert in self.state.alerts.live():
            yield outcomes.AnswerAlert(alert.id, self.often(True, False)), OWNER

    def agents(self):
        for run in self.state.runs.live():
            verdict = self.often("approve", "request_changes")
            review = Review(verdict=verdict, summary="", criteria=(Criterion(1, True),))
            command = self.often(
                reviews.SubmitReview(review),
                questions.AskHuman(self.often("Which?", "When?")),
                messages.SendTeamMessage(self.random.choice(["a", "b", "all"]), str(self.now)),
            )
            if self.state.assignments[run.assignment].is_study:
                command = self.often(studies.PostReport("Found", "", self.items()), command)
            yield command, Actor("agent", run.agent, "mcp", run.id)

    def items(self):
        after = self.often("one", "two", self.random.choice(KEYS))
        one = PlanItem(id="one", title=str(self.now), criteria=("x",), assignee="b")
        return PlanItem(id="two", title="Two", criteria=("x",), depends_on=(after,)), one

    def filing(self, plan):
        key = f"{plan.id}-{len(plan.keys)}"
        if len(plan.keys) == len(plan.items):
            return plans.QueuePlan(plan.id)
        item = plan.items[len(plan.keys)]
        if self.state.issues.get(key):
            return plans.RecordItem(plans.ItemFiled(plan.id, item.id, key))
        self.given_to_paid.add(key)
        blockers = tuple(plan.keys.get(name, name) for name in item.depends_on)
        return issues.ImportIssue(key, issues.Draft(key, blocked_by=blockers), ("x",), key)

    def services(self):
        state = self.state
        commands = [command for command, at in agenda.commands(state) if at <= self.now]
        if waiting.next_start(state):
            commands.append(dispatch.Dispatch())
        commands += [self.filing(p) for p in state.reports.live() if p.stage == "filing"]
        commands += map(self.supervise, state.runs.live())
        for submission in state.submissions.live():
            if submission.stage == "checking":
                conclusion = proof.ConcludeChecks(submission.id, ["x"], (), {})
                commands.append(self.check(submission.id, submission.sha, conclusion))
            elif self.random.random() < 0.1:
                commands.append(outcomes.Resubmit(submission.id, self.work(blocked=None)))
        if entry := merges.next_in_queue(state):
            commands.append((self.update if entry.table == "updates" else self.merge)(entry))
        if (stray := state.project.stray) and stray.plan == "adopt":
            commands.append(self.check(strays.SUBJECT, stray.sha, strays.Adopt(stray.sha, ["x"])))
        elif stray and stray.plan == "restore":
            commands.append(strays.ReportBranch(state.project.tip, state.project.tip))
        return [(command, ENGINE) for command in commands]

    def supervise(self, run):
        if run.stopping:
            return outcomes.FinishRun(run.id, "stopped")
        if run.status == "starting":
            failure = outcomes.FinishRun(run.id, "failed", "launch_failed")
            if not run.first_head:
                return dispatch.RecordWorktree(run.id, "branch", "base")
            return self.often(dispatch.RecordLaunch(run.id, 1), failure)
        blocker = self.random.choice(
            [
                Blocker("human", "", "?"),
                *(Blocker("issue", k, "?") for k in KEYS),
                Blocker("agent", "b", "?"),
            ]
        )
        is_author = self.state.assignments[run.assignment].kind == "implement"
        work = self.work(self.often(None, blocker)) if is_author else None
        asked = transcript.PermissionAsked(str(self.now), "command", "Bash", "x")
        facts = [transcript.SessionOpened("s"), asked]
        window = transcript.Window("5h", self.random.choice([50, 95]), self.now + 15)
        use = [transcript.Usage(cost_usd=0.7), transcript.QuotaReported((window,))]
        setback = self.random.choice(["usage_limit", "provider_error", "not_logged_in"])
        if run.silence == "nudged" or self.random.random() < 0.3:
            return self.random.choice(
                [
                    stalls.ReportSilence(run.id),
                    approvals.Observe(run.id, use, spoke=True),
                    outcomes.FinishRun(run.id, "failed", setback, resets_at=self.now + 10),
                ]
            )
        return self.often(
            outcomes.FinishRun(
                run.id, "succeeded", work=work, study=outcomes.Study(self.often("So", ""))
            ),
            outcomes.FinishRun(run.id, "failed", self.often("conversation_lost", "crashed")),
            approvals.Observe(run.id, [transcript.Finished()]),
            approvals.Observe(run.id, facts, {asked.request: approvals.Concern("is odd")}),
        )

    def work(self, blocked):
        return outcomes.Work(
            head=f"head-{self.now}",
            base="base",
            changed=self.often(["x"], [], ["acc.toml"]),
            handoff=Handoff("Done", blocked=blocked),
            source=self.often("tool", "skeleton"),
        )

    def check(self, subject, sha, conclusion):
        """A conclusion may also come too early, which must do no harm."""
        check = checks.find(self.state, subject, sha, SPEC)
        if check is None or check.status == "error":
            return self.often(checks.StartCheck(subject, sha, SPEC), conclusion)
        ended = checks.CheckEnded(check.id, self.often("passed", "failed", "error"), "")
        return self.often(checks.EndCheck(ended), conclusion) if check.live else conclusion

    def merge(self, submission):
        id, tip = submission.id, self.state.project.tip
        failure = merges.ReportMergeFailure(id, "no")
        if submission.stage == "landing":
            return self.often(merges.RecordLanding(id), failure)
        if submission.onto == tip:
            return self.check(id, submission.merge, merges.ConcludeMerge(id, ["x"], {}))
        built = merges.RecordMerge(id, f"merge-{self.now}", tip)
        return self.often(
            built, merges.ReportConflict(id, ["x"]), merges.ReportOverlap(id), failure
        )

    def update(self, update):
        id, tip = update.id, self.state.project.tip
        failure = updates.ReportSetback(id, "no", clash=self.often(True, False))
        if update.stage == "landing":
            return self.often(updates.RecordUpdateLanding(id), failure)
        if update.onto == tip:
            return self.check(id, update.merge, updates.ConcludeUpdate(id, ["x"], {}))
        built = updates.UpdateBuilt(id, f"merge-{self.now}", tip)
        return self.often(updates.RecordUpdate(built), failure)

    def keeps_its_promises(self):
        state = self.state
        passed = {check.sha for check in state.checks if check.status == "passed"}
        assert state.project.tip in {"base", *passed}
        approved = {
            d.bound_to for d in state.decisions if (d.kind, d.status) == ("merge", "approved")
        }
        for submission in state.submissions:
            if submission.stage in ("landing", "merged"):
                assert {submission.sha, submission.merge} <= passed
                assert submission.sha in approved or (
                    submission.permission and not submission.flags
                )
                assert submission.stage == "merged" or (
                    submission.reviewer.partition(":")[2]
                    not in state.issues[submission.issue].authors
                )
            if submission.stage in ("deciding", "merging"):
                assert not acceptance.is_outdated(state.issues[submission.issue], submission)
                assert not acceptance.unproved(state, submission)
        for run in state.runs.live():
            assert not (run.listening and run.billing and spending.exhausted(state, run.issue))
        billed = {a.issue for a in state.assignments if a.agent == "paid" and a.kind == "implement"}
        assert billed <= self.given_to_paid
        for agent, count in Counter(run.agent for run in state.runs.live()).items():
            assert count <= CONFIG.agents[agent].concurrency
        assert not state.project.kill_switch or all(run.stopping for run in state.runs.live())
        worktrees = [state.assignments[run.assignment].worktree for run in state.runs.live()]
        assert len(worktrees) == len(set(worktrees))
        for issue in state.issues:
            self.has_a_way_on(issue)
        self.loses_no_comment()

    def loses_no_comment(self):
        """Each is held for the author, until a run that was told it has got somewhere."""
        for words, id in list(self.unheard.items()):
            assignment = self.state.assignments[id]
            run = self.state.runs[assignment.runs[-1]] if assignment.runs else None
            if not any(words in text for text in (assignment.feedback, *(run.told if run else ()))):
                heard = run and (
                    (run.status, run.ended) == ("succeeded", self.now)
                    or (run.live and (run.errands or run.finished or run.silence))
                )
                assert heard or not assignment.live
                del self.unheard[words]

    def has_a_way_on(self, issue):
        state = self.state
        assignments = [a for a in state.assignments.live() if a.issue == issue.id]
        submissions = [s for s in state.submissions.live() if s.issue == issue.id]
        asked = [
            d
            for d in state.decisions.live()
            if d.issue == issue.id and d.kind not in ("approval", "cost")
        ]
        reports = [report for report in state.reports.live() if report.issue == issue.id]
        assert len(submissions + reports) <= 1
        assert len([d for d in asked if d.kind != "question"]) <= 1
        if issue.state in ("backlog", "selected", "canceled") or issue.landed:
            assert not (assignments or submissions or reports or asked)
        elif issue.state == "stalled":
            [assignment] = assignments
            assert assignment.status in ("resting", "running")
        elif issue.state in ("blocked", "failed"):
            [assignment] = assignments
            held = asked or assignment.recalled or assignment.taken
            assert assignment.status == "resting" or held
        else:
            working = any(a.status in ("queued", "running") for a in assignments)
            proving = any(s.stage in ("checking", "merging", "landing") for s in submissions)
            assert working or proving or asked or any(r.stage != "deciding" for r in reports)


@pytest.mark.parametrize("batch", range(4))
def test_random_days_keep_the_promises_and_replay_to_the_same_state(batch):
    reached = set()
    for seed in range(batch * 25, batch * 25 + 25):
        world = World(seed)
        for _ in range(400):
            world.step()
            world.keeps_its_promises()
        replayed = State()
        for stamp, _, data, _ in world.log:
            replay(replayed, stamp, decode_event(data))
        assert replayed.records() == world.state.records(), seed
        reached |= {
            each.event.state for each in world.log if isinstance(each.event, issues.IssueMoved)
        }
        reached |= {report.stage for report in world.state.reports}
    assert reached >= {"verified", "blocked", "failed", "canceled", "changes_requested", "stalled"}
    assert reached >= {"deployed", "under_way", "accepted"}


@pytest.mark.parametrize(
    ("command", "actor"),
    [
        (decisions.Decide("D1", True), Actor("agent", "a", "mcp", "R1")),
        (decisions.Decide("D1", True), Actor("agent", "a", "desk", "R1")),
        (decisions.Decide("D1", True), ENGINE),
        (merges.RecordLanding("S1"), OWNER),
    ],
)
def test_what_is_not_listed_is_refused(command, actor):
    with pytest.raises(Refusal, match="may not use"):
        Transaction(State(), bytes).run(command, actor, 0)
