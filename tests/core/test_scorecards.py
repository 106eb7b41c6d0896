import asyncio
import json
from contextlib import closing
from pathlib import Path

from msgspec.structs import asdict

from acc.clock import SystemClock
from acc.core import handwork, merges, outcomes, queues
from acc.core.base import Stamp
from acc.core.handoff import Claim
from acc.core.steering import MoveIssue, Retry
from acc.core.transaction import Applied, decode_event
from acc.engine import Engine
from acc.services import scorecards

TRUE, FALSE = Claim("t", "ok", "verified", ""), Claim("t", "ok", "contradicted", "")


def has(card, **figures):
    assert {name: asdict(card)[name] for name in figures} == figures


def begun(story, key="ACC-1"):
    story.write(key=key)
    story.assign(key=key)


def test_every_figure_of_one_clean_issue_and_one_rough_one(story):
    story.merged()
    begun(story, "ACC-2")
    story.hand_off("ACC-2")
    story.prove("ACC-2", claims=(TRUE, FALSE))
    story.hand_off("ACC-2")
    story.prove("ACC-2", claims=(TRUE,))
    story.review({}, "ACC-2", "request_changes")
    story.approved("ACC-2")
    story.merge("ACC-2")

    cards = story.cards()
    assert (list(cards.agents), cards.models) == (["a"], {"m": cards.agents["a"]})
    assert asdict(cards.agents["a"]) == {
        "issues": 2, "merged": 2, "first_pass": 1, "judged": 2, "first_pass_rate": 0.5,
        "claims": 3, "contradicted": 1, "flagged": 1, "handoffs": 4, "review_rounds": 1.5,
        "reverts": 0, "seconds_per_merged": 20, "tokens_per_merged": 200, "shared": 0,
    }  # fmt: skip


def test_work_in_hand_gives_no_rate_and_work_given_up_on_is_a_miss(story):
    assert story.cards().agents == {}
    begun(story)
    story.hand_off()
    story.prove(failing=["test"])
    nothing = {"review_rounds": None, "seconds_per_merged": None, "tokens_per_merged": None}
    has(story.cards().agents["a"], issues=1, first_pass_rate=None, **nothing)

    story.owner(MoveIssue("ACC-1", "canceled"))
    has(story.cards().agents["a"], judged=1, first_pass_rate=0, **nothing)


def test_a_clash_with_other_work_is_no_miss(story):
    begun(story)
    story.approved()
    story.decide()
    story.log.execute(merges.ReportConflict(story.submission().id, ["x"]))
    story.approved()
    story.merge(failing=["test"])
    story.approved()
    story.merge()

    has(story.cards().agents["a"], first_pass_rate=1, review_rounds=1, seconds_per_merged=30)


def test_the_owner_sending_it_back_is_a_miss(story):
    begun(story)
    story.approved()
    story.decide(approve=False, reason="Add a test")
    story.approved()
    story.merge()

    has(story.cards().agents["a"], merged=1, first_pass_rate=0)


def test_each_agent_and_model_answers_for_its_own_runs(story):
    begun(story)
    story.hand_off(model="small")
    story.prove(failing=["test"])
    story.owner(queues.Reassign("ACC-1", "b"))
    story.approved(model="large", tokens=7)
    story.merge()

    cards = story.cards()
    has(cards.agents["a"], issues=1, merged=0, first_pass_rate=0)
    has(cards.agents["b"], merged=1, first_pass_rate=1, tokens_per_merged=7, shared=1)
    assert cards.models == {"small": cards.agents["a"], "large": cards.agents["b"]}


def test_a_run_that_never_got_to_work_and_tokens_never_reported_count_for_nothing(story):
    begun(story)
    run = story.run(model="", tokens=0)
    story.log.execute(outcomes.FinishRun(run.id, "failed", "crashed"))
    story.owner(Retry("ACC-1"))
    story.approved(tokens=0)
    story.merge()

    assert list(story.cards().models) == ["m"]
    has(story.cards().agents["a"], first_pass=1, seconds_per_merged=10, tokens_per_merged=None)


def test_the_owners_handoff_is_neither_credit_nor_blame(story):
    begun(story)
    story.hand_off()
    story.owner(handwork.Submit("ACC-1", story.work("owner"), ["x"]))
    story.prove(failing=["test"])
    story.owner(handwork.Submit("ACC-1", story.work("owner"), ["x"]))
    story.prove()
    story.review()
    story.merge()
    has(story.cards().agents["a"], issues=1, handoffs=1, merged=0, first_pass_rate=None)

    story.revert()
    has(story.cards().agents["a"], reverts=0, first_pass_rate=None)


def test_a_reverted_issue_counts_once_with_the_cost_of_both_tries(story):
    story.merged()
    story.time = 1000
    assert story.cards(since=500).agents == {}
    story.revert()
    has(story.cards(since=500).agents["a"], merged=0, reverts=1, first_pass_rate=0)

    story.merged()
    both = {"seconds_per_merged": 20, "tokens_per_merged": 200}
    has(story.cards().agents["a"], issues=1, merged=1, reverts=1, first_pass=0, **both)


def test_a_log_of_the_first_release(tmp_path):
    lines = (Path(__file__).parents[1] / "store/first_release.jsonl").read_text().splitlines()
    rows = [(Stamp(n, float(t), who), json.dumps(e)) for n, t, who, e in map(json.loads, lines)]
    with closing(Engine(path := tmp_path / "acc.sqlite", SystemClock())) as log:
        log.events.append([Applied(at, decode_event(e), e.encode(), None) for at, e in rows])
        cards = asyncio.run(scorecards.gather(log.events.catch_up(log.state), path))

    has(cards.models["unknown"], issues=4, merged=1, first_pass=1, handoffs=5, flagged=1)
    assert "r" not in cards.agents
