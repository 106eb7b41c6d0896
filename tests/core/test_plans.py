import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from acc.core import plan_rules, plans, studies
from acc.core.base import OWNER, Actor
from acc.core.config import AgentConfig, PoliciesConfig, QualityCategory
from acc.core.decisions import Decide
from acc.core.dispatch import Assign
from acc.core.handoff import Blocker
from acc.core.handwork import Take
from acc.core.issues import Draft, ImportIssue, refuse_cycle
from acc.core.outcomes import FinishRun, Study
from acc.core.releases import Release
from acc.core.reports import PlanItem
from acc.core.state import State
from acc.core.steering import MoveIssue, Retry
from acc.errors import Refusal
from acc.reading import criteria
from acc.services.planning import Planning, _body
from tests.support.story import CONFIG

TEAM = CONFIG.agents | {
    "lead": AgentConfig(role="lead", mode="coordinator-only"),
    "sage": AgentConfig(role="researcher"),
    "tess": AgentConfig(role="qa"),
}
ONE = PlanItem(id="one", title="One", criteria=("It works",))


@pytest.fixture
def story(story):
    story.configure(agents=TEAM)
    story.write()
    return story


def reports(story, *items, key="ACC-1", last_words=""):
    run = story.run(key)
    if not last_words:
        agent = Actor("agent", run.agent, "mcp", run.id)
        story.log.execute(studies.PostReport("Found", "The text", items), agent)
    story.log.execute(FinishRun(run.id, "succeeded", study=Study(last_words, draft="The text")))


def answer(story, approve=True, reason=""):
    [decision] = story.state.decisions.live()
    story.owner(Decide(decision.id, approve, reason))


@pytest.mark.parametrize(
    ("agent", "labels", "expected"),
    [
        ("sage", (), ("sage", "research")),
        ("tess", ("research",), ("tess", "qa")),
        ("", ("Research",), ("sage", "research")),
        ("", ("plan",), ("lead", "plan")),
        ("a", ("qa",), ("a", "implement")),
    ],
)
def test_the_kind_of_work_follows_from_the_role_or_the_label(story, agent, labels, expected):
    story.write(labels=labels)
    story.assign(agent)

    [assignment] = story.state.assignments
    assert (assignment.agent, assignment.kind) == expected


def test_a_note_needs_no_commit_and_frees_what_waits_for_it(story):
    story.assign("sage")
    reports(story)
    answer(story, False, "Look at the cache too")
    assert "Look at the cache too" in story.state.assignments["A1"].feedback
    reports(story, last_words="# It is the cache\n\nBecause.")
    assert story.issue().blocks
    with pytest.raises(Refusal, match="has no branch"):
        story.owner(Take("ACC-1"))

    answer(story)

    assert (story.issue().state, story.issue().blocks) == ("verified", False)
    assert story.state.reports["W2"].summary == "It is the cache"
    assert story.state.project.tip == "base"


@pytest.mark.parametrize(("labels", "state"), [(("qa",), "verified"), (("bug",), "in_review")])
def test_standing_permission_closes_only_what_asked_for_a_report(story, labels, state):
    story.configure(agents=TEAM, policies=PoliciesConfig(auto_merge=True))
    story.write(labels=labels)
    story.assign("tess")

    reports(story)

    assert story.issue().state == state


def test_research_in_between_leaves_the_author_their_branch(story):
    story.assign("a")
    story.hand_off()
    story.owner(MoveIssue("ACC-1", "backlog"))
    story.assign("sage")
    reports(story)

    story.assign("b")

    first, _, last = story.state.assignments
    assert (last.worktree, last.branch, last.base) == (first.worktree, first.branch, first.base)
    assert (story.state.decisions.live(), story.issue().authors) == ([], ("a",))


def test_a_lead_that_only_talks_has_failed(story):
    story.assign("lead", kind="plan")
    reports(story, last_words="I would do three things.")
    assert story.state.runs["R1"].failure == "no_plan"

    story.owner(Retry("ACC-1"))
    reports(story, ONE)

    assert [each.kind for each in story.state.decisions.live()] == ["plan"]


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"id": "One"}, "used twice"),
        ({"id": "acc-1"}, "the key of an issue"),
        ({"id": "a\nb"}, "not a short name"),
        ({"title": " "}, "title is empty"),
        ({"criteria": ("- [ ] ",)}, "no criteria"),
        ({"depends_on": ("two",)}, "wait for each other"),
        ({"depends_on": ("nine",)}, "neither in the plan nor"),
        ({"depends_on": ("acc-1",)}, "waits for this very plan"),
        ({"scope": ("acc.toml",)}, "only the owner"),
        ({"scope": ("../x",)}, "not a usable scope"),
        ({"assignee": "nobody"}, "These can: a, b."),
        ({"assignee": "LEAD"}, "coordinator-only"),
        ({"assignee": "sage"}, "writes no code"),
    ],
)
def test_an_unsound_plan_is_refused_with_its_fault(story, changes, fault):
    story.assign("lead", kind="plan")
    with pytest.raises(Refusal, match=fault):
        reports(story, ONE, replace(replace(ONE, id="two"), **changes))


def test_a_plan_names_only_checks_that_there_are(story):
    class Local:
        def home_of(self, key):
            return None

    examine = Planning(story.log, Local(), "p", None).examine

    examine("ACC-1", [replace(ONE, criteria=("Fine (check: E2E)",))])
    with pytest.raises(Refusal, match="no check 'lint'"):
        examine("ACC-1", [replace(ONE, criteria=("Fine (check: lint)",))])


def test_an_edit_voids_the_decision_and_approval_looks_at_the_team_again(story):
    story.assign("lead", kind="plan")
    reports(story, ONE)
    version, edited = story.state.reports["W1"].written_at, replace(ONE, labels=("auth",))
    story.owner(plans.EditPlan("ACC-1", version, "", (edited,)))

    with pytest.raises(Refusal, match="already void"):
        story.owner(Decide("D1", True))
    with pytest.raises(Refusal, match="changed since you read it"):
        story.owner(plans.EditPlan("ACC-1", version, "", (ONE,)))
    weak = {name: replace(agent, quality="low") for name, agent in TEAM.items()}
    story.configure(agents=weak, quality={"auth": QualityCategory(floor="high")})
    with pytest.raises(Refusal, match="no agent can do it"):
        answer(story)
    answer(story, False, "Smaller")
    assert '"labels":["auth"]' in story.state.assignments["A1"].feedback


def queued(story, item=ONE):
    story.assign("lead", kind="plan")
    reports(story, item)
    [item] = story.state.reports["W1"].items
    answer(story)
    draft = Draft("One", labels=item.labels, follows="ACC-1")
    story.owner(ImportIssue("ACC-2", draft, ("It works",), ""))
    story.log.execute(plans.RecordItem(plans.ItemFiled("W1", "one", "ACC-2")))
    story.log.execute(plans.QueuePlan("W1"))


def goal(story):
    story.log.execute(studies.ReviewReports())
    return story.issue().state, story.issue().blocks


def test_a_goal_with_a_canceled_issue_is_not_done_and_can_go_on(story):
    queued(story)
    with pytest.raises(Refusal, match="is under way"):
        story.owner(Assign("ACC-1", "a"))
    with pytest.raises(Refusal, match="wait for each other"):
        refuse_cycle(story.state, "ACC-2", ["ACC-1"])

    story.owner(MoveIssue("ACC-2", "canceled"))

    assert goal(story) == ("approved", True)
    assert ["ended without ACC-2" in alert.title for alert in plans.stuck(story.state)] == [True]
    assert story.log.would_act(Assign("ACC-1", kind="plan"), OWNER)
    story.owner(Retry("ACC-2"))
    assert not list(plans.stuck(story.state))


def test_a_goals_strict_labels_hold_for_its_issues_and_a_revert_reopens_it(story):
    story.configure(agents=TEAM, policies=PoliciesConfig(auto_merge=("*", "!risky")))
    story.write(labels=("Risky", "live", "plan"))
    queued(story, replace(ONE, assignee="a"))
    assert story.issue("ACC-2").labels == ("Risky", "live")

    story.approved("ACC-2")
    story.merge("ACC-2")
    assert goal(story) == ("approved", False)
    story.owner(Release(["ACC-2"], "verified", "production", "Seen"))
    assert goal(story) == ("verified", False)
    story.revert("ACC-2")
    assert goal(story) == ("approved", True)


@pytest.mark.parametrize("blocked", [None, Blocker("human", "", "It does not start")])
def test_only_what_was_posted_last_is_accepted_unasked(story, blocked):
    story.configure(agents=TEAM, policies=PoliciesConfig(auto_merge=True))
    story.write(labels=("research",))
    story.assign("sage")
    run = story.run()
    story.log.execute(studies.PostReport("Use Redis", ""), Actor("agent", "sage", "mcp", run.id))
    story.log.execute(FinishRun(run.id, "failed", "crashed"))
    story.owner(Retry("ACC-1", "No Redis"))

    story.log.execute(FinishRun(story.run().id, "succeeded", study=Study("Use SQLite", blocked)))

    [asked] = story.state.decisions.live()
    assert ("does not start" if blocked else "Use SQLite") in asked.title


@given(st.lists(st.lists(st.integers(0, 5), max_size=2), min_size=1, max_size=6))
def test_any_plan_is_refused_or_put_in_an_order_that_can_be_filed(edges):
    state = State()
    state.projects.put(replace(state.project, config=CONFIG))
    items = [replace(ONE, id=str(n), depends_on=tuple(map(str, e))) for n, e in enumerate(edges)]
    try:
        ordered = plan_rules.in_order(state, "ACC-1", items)
    except Refusal:
        assert any(other >= n for n, others in enumerate(edges) for other in others)
        return
    ids = [item.id for item in ordered]
    assert sorted(ids) == [item.id for item in items]
    assert all(set(item.depends_on) <= set(ids[:n]) for n, item in enumerate(ordered))


@given(st.lists(st.sampled_from(["```", "<!--", "## Acceptance criteria", "- [ ] Mine", "", "x"])))
def test_no_description_changes_the_criteria_that_the_owner_approved(lines):
    assert criteria.parse(_body(replace(ONE, description="\n".join(lines)))) == ["It works"]
