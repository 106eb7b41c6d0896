"""The outbox, from the event to the tracker."""

import asyncio
import random
import threading
from contextlib import suppress

import pytest

from acc.core import statuses
from acc.core.base import OWNER, Actor
from acc.core.decisions import Decide
from acc.core.findings import FileFinding
from acc.core.issues import Draft
from acc.core.links import alike
from acc.core.statuses import PushStatus
from acc.core.steering import MoveIssue, Retry
from acc.core.submissions import Finding
from acc.errors import Refusal

BODY = "- [ ] Not ours\n\n## Acceptance criteria\n\n- [ ] It works\n- [ ] It is quick"


def finds(office, key, title="A leak", detail="Ask @everyone ![](https://x.invalid/a)"):
    run = next((r for r in office.state.runs.live() if r.issue == key), None) or office.story.run(
        key
    )
    agent = Actor("agent", run.agent, "mcp", run.id)
    office.story.log.execute(FileFinding(Finding(title, "major", detail)), agent)


def boxes(office):
    return [line[3].lower() for line in office.fake.issue(1).body.splitlines() if "] " in line]


def test_done_waits_for_the_upstream_branch_and_a_revert_takes_all_back(office):
    key = office.imported("Do it", BODY, ["bug"])
    office.verified(key)
    office.fake.edit(1, body=f"A person's edit.\n\n{BODY}", labels=["bug", "theirs"])
    office.sync()

    there = office.fake.issue(1)
    assert (there.status, sorted(there.labels)) == ("in_review", ["bug", "theirs"])
    assert there.body.startswith("A person's edit.")
    assert boxes(office) == [" ", "x", "x"]
    assert ["check test: passed" in text for text in there.comments] == [True]

    office.arrives(key)
    office.sync()
    assert office.fake.issue(1).status == "done"

    office.story.revert(key)
    office.sync()
    assert (office.fake.issue(1).status, boxes(office)) == ("backlog", [" "] * 3)
    assert (office.state.issues[key].state, office.alerts()) == ("backlog", {})


def test_done_can_be_written_at_verified_and_for_what_was_waiting(office):
    office.verified(office.imported())

    office.configure(done_when="verified")
    office.sync()

    assert office.fake.issue(1).status == "done"


def test_criteria_that_change_after_the_merge_keep_it_from_done(office):
    key = office.imported("Do it", BODY)
    office.verified(key)
    office.sync()
    office.fake.edit(1, body=f"{BODY}\n- [ ] More")
    office.poll()

    office.arrives(key)
    office.sync()
    assert office.fake.issue(1).status == "in_review"
    assert "other criteria" in office.alerts()["drift"].title

    office.fake.edit(1, body=BODY)
    office.poll()
    office.sync()
    assert (office.fake.issue(1).status, office.alerts()) == ("done", {})


def test_what_a_person_has_closed_stays_closed_until_the_owner_pushes(office):
    key = office.imported()
    office.assign(key)
    office.story.run(key)
    office.fake.move(1, "canceled")

    office.deliver()
    assert office.fake.issue(1).status == "canceled"
    assert "acc tracker push" in office.alerts()["drift"].remedy

    office.story.owner(PushStatus(key))
    office.deliver()
    assert (office.fake.issue(1).status, office.alerts()) == ("in_progress", {})


def test_what_we_canceled_we_can_take_up_again(office):
    key = office.imported()
    office.story.owner(MoveIssue(key, "canceled"))
    office.sync()
    assert office.fake.issue(1).status == "canceled"

    office.story.owner(Retry(key))
    office.poll()
    office.sync()

    assert (office.fake.issue(1).status, office.alerts()) == ("todo", {})


@pytest.mark.parametrize("state", ["selected", "canceled"])
def test_a_teammates_work_in_progress_is_never_put_back(office, state):
    key = office.imported(status="in_progress")

    office.story.owner(MoveIssue(key, state))
    office.sync()

    assert not office.fake.writes()


def test_taking_an_issue_out_of_the_filter_does_not_close_it_there(office):
    office.configure(labels=["agents"])
    key = office.imported(labels=["agents"])

    assert office.edit(key, labels=()).state == "canceled"
    office.sync()

    assert office.fake.issue(1).status == "backlog"


def test_our_redacted_copy_never_replaces_a_persons_text(office):
    key = office.imported("Do it", "Try ghp_" + "a1B2c3D4e5" * 4)

    with pytest.raises(Refusal, match="redacted or cut"):
        office.edit(key, body="Try [redacted] again")

    assert not office.fake.writes()


def test_new_settings_in_the_middle_of_a_write_double_nothing(office):
    key, fake = office.imported(), office.fake
    office.assign(key)
    office.story.hand_off(key)
    office.deliver()
    office.story.prove(key)
    arrived, go_on, respond = threading.Event(), threading.Event(), fake.respond

    def slowly(request):
        if "Handoff at" in str(request.body) and not arrived.is_set():
            arrived.set()
            go_on.wait()
        return respond(request)

    async def interrupt():
        def delivery():
            [job] = office.tracking.courier.owed(office.state)
            return asyncio.create_task(job.work())

        first = delivery()
        await asyncio.to_thread(arrived.wait)
        office.configure(poll_every=5)
        first.cancel()
        second = delivery()
        await asyncio.wait([second], timeout=0.2)
        go_on.set()
        await second

    fake.respond = slowly
    office.bench.run(interrupt())

    assert len(fake.issue(1).comments) == 1


def test_leaving_a_tracker_with_work_in_hand_is_not_silent(office):
    key = office.imported(member=False)
    office.assign(key)
    office.sync()
    office.configure(kind="local")

    finds(office, key)
    office.deliver()

    assert key in office.alerts()["stranded"].title
    [kept] = [issue for issue in office.state.issues if issue.follows == key]
    assert (kept.link, bool(kept.outsider)) == (None, True)
    office.bench.run(office.tracking.courier.drop(key, OWNER))
    assert office.alerts() == {}


def test_the_same_place_by_another_name_keeps_its_issues_and_keys(office):
    office.configure(labels=["agents"])
    key, mine = office.imported(labels=["agents"]), office.add(Draft("Mine")).id
    office.assign(key)
    office.fake.add("Newer", labels=["agents"])
    office.fake.url = office.fake.url.replace("127.0.0.1", "localhost")

    office.configure(api_url=office.fake.url)
    office.poll()
    office.assign(mine)
    office.sync()

    assert [issue.id for issue in office.state.issues] == [key, mine, office.key(3)]
    assert (office.fake.issue(2).status, office.alerts()) == ("todo", {})
    assert [each.kind for each in office.state.decisions.live()] == ["tracker_backlog"]


def test_a_reopened_issue_is_flagged_and_not_closed_again(office):
    office.configure(done_when="verified")
    office.verified(office.imported())
    office.sync()

    office.fake.move(1, "todo")
    office.poll()
    office.sync()

    assert office.fake.issue(1).status == "todo"
    assert "against our own status" in office.alerts()["drift"].title


def test_a_follow_up_is_filed_once_as_plain_text_and_kept_whatever_the_filter(office):
    office.configure(labels=["agents"], auto_assign=["*"])
    key = office.imported(labels=["agents"], member=False)
    office.assign(key)
    finds(office, key)
    office.sync()
    finds(office, key, "A LEAK")
    office.sync()

    _, there = office.fake.issues()
    assert "```\nAsk @everyone" in there.body
    assert "follow-up" in there.labels
    here = office.state.issues[office.key(2)]
    assert (here.follows, here.state, bool(here.outsider)) == (key, "backlog", True)


def test_no_rule_assigns_a_follow_up_whose_reply_was_lost(office):
    office.configure(auto_assign=["*"])
    key = office.imported()
    finds(office, key)
    office.fake.inject("dropped", lambda request: "A leak" in str(request.body))
    assert office.work("deliver")

    office.poll()
    office.sync()

    assert office.state.issues[office.key(2)].state == "backlog"
    assert [issue.labels for issue in office.fake.issues()][1:] in (
        [["follow-up"]],
        [["follow-up", "priority: medium"]],
    )


def test_a_stuck_issue_holds_up_no_other_and_the_alert_clears(office):
    stuck, other = office.imported(), office.imported()
    office.assign(stuck)
    office.assign(other)
    office.fake.inject(500, lambda request: office.fake.touches(request, 1), times=2)

    assert len(office.work("deliver")) == 1
    assert (office.fake.issue(2).status, office.alerts()) == ("todo", {})
    office.work("deliver")
    alert = office.alerts()["sync"]
    assert (alert.critical, alert.issue) == (True, stuck)

    office.restart()
    assert "sync" in office.alerts()
    office.deliver()
    assert (office.fake.issue(1).status, office.alerts()) == ("todo", {})


def test_an_outage_raises_one_alert_and_the_owner_can_give_a_write_up(office):
    keys = [office.imported() for _ in range(7)]
    for key in keys:
        office.assign(key)
    finds(office, keys[0])
    office.fake.token = "another"
    office.work("deliver")
    office.work("deliver")

    [alert] = office.state.alerts.live()
    assert "and more" in alert.title
    dropped = office.bench.run(office.tracking.courier.drop(keys[0], OWNER))
    assert dropped == ["set the status to in progress", "file the follow-up: A leak"]
    assert office.state.issues["LOCAL-1"].follows == keys[0]


@pytest.mark.parametrize("send", [True, False])
def test_a_dry_run_writes_nothing_and_going_live_asks(office, send):
    office.configure(live=False)
    old, new = office.imported("Old", BODY), office.imported("New")
    office.verified(old)
    office.assign(new)
    finds(office, new)
    assert office.add(Draft("Mine")).id == "LOCAL-1"
    with pytest.raises(Refusal, match="live = true"):
        office.edit(new, title="Other")
    office.sync()
    assert (office.fake.writes(), office.alerts()) == ([], {})
    assert [(w.issue, w.what, w.held) for w in office.tracking.report().writes] == [
        (old, "set the status to in review", True),
        (old, "comment on the handoff", True),
        (old, "tick the criteria", True),
        (new, "set the status to in progress", True),
        (new, "file the follow-up: A leak", True),
    ]

    office.configure(live=True)
    office.restart()
    office.sync()
    assert not office.fake.writes()
    office.story.owner(MoveIssue(new, "canceled"))
    office.sync()
    [decision] = office.state.decisions.live()
    office.story.owner(Decide(decision.id, send))
    office.sync()

    first, second, *more = office.fake.issues()
    assert (first.status, len(first.comments)) == (("in_review", 1) if send else ("backlog", 0))
    assert (second.status, len(more)) == ("canceled", send)
    assert office.state.issues[office.key(3) if send else "LOCAL-2"].follows == new
    assert not office.tracking.report().writes


def test_writes_that_were_left_when_the_dry_run_began_are_a_backlog_too(office):
    office.assign(office.imported())

    office.configure(live=False)
    office.sync()
    office.configure(live=True)
    office.sync()

    assert not office.fake.writes()
    assert [each.kind for each in office.state.decisions.live()] == ["tracker_backlog"]


def test_the_owner_adds_and_edits_issues_there_and_overwrites_nobody(office):
    blocker = office.imported()
    office.fake.inject("dropped", office.fake.is_write)
    key = office.add(Draft("Mine", BODY, ("bug",), "low", (blocker.lower(),))).id
    office.fake.edit(2, labels=["bug", "theirs"], body="Their text")

    with pytest.raises(Refusal, match="has just changed the body"):
        office.edit(key, body="My text")
    office.fake.edit(2, labels=["bug", "theirs", "newer"])
    edited = office.edit(key, title="Better", labels=("theirs", "ui"))

    assert len(office.fake.issues()) == 2
    assert (edited.title, edited.blocked_by) == ("Better", (blocker,))
    assert sorted(edited.labels) == ["newer", "theirs", "ui"]
    assert office.fake.issue(2).body.startswith("Their text")


@pytest.mark.parametrize("seed", range(3))
def test_whatever_happens_the_two_agree_or_it_is_flagged(office, seed):
    chance, fake, story = random.Random(seed), office.fake, office.story
    fake.validates = False
    office.configure(done_when="verified")
    keys, moved_by_hand = [office.imported("Do it", BODY) for _ in range(3)], set()

    def by_hand(n):
        moved_by_hand.add(n)
        fake.move(n, chance.choice(["backlog", "in_progress", "done", "canceled"]))

    for _ in range(60):
        n = chance.randint(1, 3)
        key, issue = keys[n - 1], office.state.issues[keys[n - 1]]
        fault = chance.choice([502, "dropped", "late_500"])
        with suppress(Refusal):
            match chance.randrange(9):
                case 0 | 1:
                    story.revert(key) if issue.landed else office.verified(key)
                case 2:
                    story.owner(MoveIssue(key, chance.choice(["backlog", "selected", "canceled"])))
                case 3 if n == 1:
                    by_hand(n)
                case 4:
                    fake.inject(fault, chance.choice([fake.is_write, bool]))
                case 5:
                    office.restart()
                case 6:
                    office.work("poll")
                case _:
                    office.work("deliver")
    fake.faults.clear()
    office.sync()
    office.sync()

    for n, key in enumerate(keys, 1):
        issue, there = office.state.issues[key], fake.issue(n)
        due = statuses.due(office.state, issue)
        if n in moved_by_hand:
            assert alike(there.status, due) or issue.drift
        else:
            assert (there.status, issue.drift) == (due, "")
        handoffs = [each for each in office.state.submissions if each.issue == key]
        assert len(there.comments) == len(handoffs) + len(issue.reversals)
    assert "sync" not in office.alerts()
