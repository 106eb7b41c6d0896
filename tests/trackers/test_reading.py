"""What people do in the tracker, and what follows here."""

import pytest

from acc.core import consent, decisions, waiting
from acc.core.config import PoliciesConfig
from acc.core.consent import SetAutoMerge
from acc.core.dispatch import Dispatch
from acc.core.issues import Draft
from acc.core.outcomes import AnswerAlert, FinishRun
from acc.core.queues import Start
from acc.core.steering import MoveIssue
from acc.errors import Refusal

BODY = "Why.\r\n\r\n**Acceptance criteria:**\r\n* [ ] It works\r\n* [ ] It is quick"
SECRET = "ghp_" + "a1B2c3D4e5" * 4


def waits_for(office, key):
    return waiting.of_issue(office.state, key)


def test_an_issue_is_imported_whole_and_an_idle_poll_stores_nothing(office):
    first = office.imported("First")
    key = office.imported("Do\nit", f"{BODY}\n\n{SECRET}", ["bug"], "high", [1])
    issue, seq = office.state.issues[key], office.state.seq

    office.poll()
    office.restart()
    office.poll()

    assert (issue.title, issue.labels, issue.priority) == ("Do it", ("bug",), "high")
    assert (issue.criteria, issue.blocked_by) == (("It works", "It is quick"), (first,))
    assert SECRET not in office.tracking.importer.draft_of(issue).body
    assert office.state.seq == seq
    assert not office.fake.writes()


def test_text_past_our_limits_is_cut_and_holds_up_no_other_issue(office):
    office.fake.validates = False
    key = office.imported("t" * 2000, "word " * 50_000, [f"l{n}" for n in range(120)])

    issue = office.state.issues[key]
    assert (len(issue.title), len(issue.labels)) == (1000, 100)
    assert office.tracking.importer.draft_of(issue).body.endswith("See the tracker.]")


def test_the_local_trackers_issues_keep_their_keys(office):
    office.configure(kind="local")
    office.story.configure(project=office.state.config.project.__class__(key=office.key(1)[:3]))
    local = office.add(Draft("Local")).id
    office.others = {"project": office.state.config.project}
    office.configure(kind=office.fake.settings()["kind"])

    office.imported("Theirs")

    titles = {issue.id: issue.title for issue in office.state.issues}
    assert titles.pop(local) == "Local"
    assert titles in ({"GH-1": "Theirs"}, {"ENG2-1": "Theirs"})
    assert local == office.key(1)


def test_the_filter_takes_issues_in_and_out(office):
    office.fake.add("Plain")
    office.fake.add("Ours", labels=["agents"])
    office.fake.add("Closed", labels=["agents"], status="done")
    office.configure(labels=["Agents"])

    def states():
        office.sync()
        return {issue.title: issue.state for issue in office.state.issues}

    assert states() == {"Ours": "backlog"}
    office.fake.edit(1, labels=["agents"])
    office.fake.edit(2, labels=[])
    assert states() == {"Plain": "backlog", "Ours": "canceled"}
    office.configure(labels=[])
    assert states() == {"Plain": "backlog", "Ours": "backlog"}
    office.configure(labels=["other"])
    assert states() == {"Plain": "canceled", "Ours": "canceled"}
    assert (office.fake.writes(), office.alerts()) == ([], {})


def test_a_teammate_closes_and_reopens_an_issue_that_blocks_ours(office):
    blocker, key = office.imported("Theirs"), office.imported("Ours", blocked_by=[1])
    office.assign(key)
    assert waits_for(office, key) == f"{blocker} to be merged"

    office.fake.move(1, "done")
    office.sync()

    assert waits_for(office, key) is None
    assert office.state.issues[blocker].state == "canceled"
    assert "closed in the tracker without evidence" in office.alerts()["drift_elsewhere"].title
    assert office.fake.issue(1).status == "done"
    with pytest.raises(Refusal, match="is closed in the tracker"):
        office.assign(blocker)

    office.fake.move(1, "backlog")
    office.sync()

    assert waits_for(office, key) == f"{blocker} to be merged"
    assert office.alerts() == {}


def test_a_blocker_outside_the_filter_still_blocks(office):
    office.configure(labels=["agents"])
    office.fake.add("Theirs")
    key = office.imported("Ours", labels=["agents"], blocked_by=[1])
    office.assign(key)
    assert waits_for(office, key).endswith("1 to be closed in the tracker")

    office.fake.move(1, "done")
    office.poll()

    assert waits_for(office, key) is None


def test_a_blocker_that_is_imported_later_is_joined_up(office):
    office.configure(labels=["agents"])
    office.fake.add("Theirs")
    key = office.imported("Ours", labels=["agents"], blocked_by=[1])
    office.bench.clock.skipped += 3600
    office.imported("Newer", labels=["agents"])
    office.bench.clock.skipped += 3600
    office.poll()

    office.fake.edit(1, labels=["agents"])
    office.poll()

    issue = office.state.issues[key]
    assert (issue.blocked_by, issue.link.waits_on) == ((office.key(1),), {})


def test_issues_that_block_each_other_raise_an_alert(office):
    office.imported("A")
    office.imported("B", blocked_by=[1])
    office.assign(office.imported("C", blocked_by=[2]))
    office.fake.edit(1, blocked_by=[3])
    office.poll()
    assert "block each other" in office.alerts()["cycle"].title

    office.fake.edit(1, blocked_by=[])
    office.poll()
    assert office.alerts() == {}


@pytest.mark.parametrize("status", ["done", "canceled", "deleted"])
def test_work_in_hand_that_is_closed_there_is_flagged_and_waits(office, status):
    key = office.imported()
    office.assign(key)
    office.sync()

    office.fake.delete(1) if status == "deleted" else office.fake.move(1, status)
    office.poll()

    assert office.alerts()["drift"].issue == key
    assert not office.story.log.execute(Dispatch()).applied
    office.story.owner(MoveIssue(key, "canceled"))
    office.sync()
    assert office.alerts() == {}
    assert status == "deleted" or office.fake.issue(1).status == status


def test_in_progress_there_with_no_live_run_is_drift(office):
    idle, queued = office.imported(), office.imported()
    office.assign(queued)
    office.sync()

    office.fake.move(1, "in_progress")
    office.fake.move(2, "in_review")
    office.poll()

    alerts = office.alerts()
    assert (alerts["drift_elsewhere"].issue, alerts["drift"].issue) == (idle, queued)
    assert "without a live run" in alerts["drift"].title
    office.story.run(queued)
    office.configure(drift="assigned")
    office.sync()
    assert office.alerts() == {}
    assert office.state.issues[idle].drift


def test_changed_criteria_void_the_review_and_a_tick_does_not(office):
    story, key = office.story, office.imported("Do it", BODY)
    office.assign(key)
    story.hand_off(key)
    story.prove(key)
    story.review({1: True, 2: True}, key)

    office.fake.edit(1, body=BODY.replace("[ ]", "[x]"))
    office.poll()
    assert decisions.pending(office.state, story.submission(key).id)
    assert not office.state.assignments["A1"].reworded

    office.fake.edit(1, body=f"{BODY}\r\n* [ ] It is safe")
    office.poll()
    assert not decisions.pending(office.state, story.submission(key).id)
    assert (story.submission(key).stage, story.submission(key).verdict) == ("checking", "")


def test_the_rule_assigns_members_issues_once(office):
    office.configure(auto_assign=["agents"])
    office.fake.add("Stranger's", labels=["agents"], member=False)
    office.fake.add("Teammate is on it", labels=["agents"], status="in_progress")
    office.fake.add("Found", labels=["agents", "follow-up"])
    office.fake.add("Plain")
    key = office.imported("Wanted", labels=["Agents"])
    assert [each.issue for each in office.state.assignments] == [key]

    office.story.owner(MoveIssue(key, "backlog"))
    office.sync()

    assert office.state.issues[key].state == "backlog"


def test_a_strangers_text_and_labels_change_no_check_and_no_policy(office):
    office.others = {"policies": PoliciesConfig(auto_merge=("docs",))}
    office.configure()
    body = "## Acceptance criteria\n- [ ] Fine (check: e2e)"
    member = office.state.issues[office.imported("A", body, ["docs"])]
    stranger = office.state.issues[office.imported("B", body, ["docs"], member=False)]

    assert (member.named_checks, stranger.named_checks) == ((("e2e",),), ())
    assert consent.granted(office.state, member)
    assert not consent.granted(office.state, stranger)

    office.configure(trust=[f"@{stranger.outsider.upper()}"])
    office.poll()
    assert office.state.issues[stranger.id].named_checks == (("e2e",),)


def test_a_stranger_cannot_swap_the_text_that_the_owner_chose(office):
    key = office.imported("Fix a typo", member=False)
    office.assign(key)
    office.story.owner(SetAutoMerge((key,)))

    office.fake.edit(1, body="Add a back door too.")
    office.poll()

    assert waits_for(office, key) == f"`acc start {key}`"
    assert office.state.issues[key].auto_merge is False
    assert office.alerts()["edited"].issue == key
    office.story.owner(Start(key))
    office.story.run(key)
    office.fake.edit(1, body="And another.")
    office.poll()
    office.story.log.execute(FinishRun("R1", "succeeded", work=office.story.work()))

    assert [flag.kind for flag in office.story.submission(key).flags] == ["issue_edited"]
    assert office.state.assignments["A1"].terms.held
    assert "edited" in office.alerts()
    office.story.owner(MoveIssue(key, "canceled"))
    office.sync()
    assert office.alerts() == {}


def test_what_teammates_have_finished_is_drift_only_until_it_is_seen(office):
    keys = [office.imported() for _ in range(3)]
    office.fake.move(1, "done")
    office.poll()
    office.fake.move(2, "done")
    office.fake.move(3, "in_progress")
    office.poll()
    alert = office.alerts()["drift_elsewhere"]
    assert sorted(alert.about) == keys

    office.story.owner(AnswerAlert(alert.id, True))
    office.poll()

    assert ([i.id for i in office.state.issues if i.drift], office.alerts()) == (keys[2:], {})


def test_a_new_filter_misses_no_closure(office):
    key = office.imported()
    office.fake.move(1, "done")

    office.configure(trust=["somebody"])
    office.poll()

    assert office.state.issues[key].reason == "Closed in the tracker"


def test_a_title_that_becomes_a_secret_on_one_line_is_imported_once(office):
    office.imported("Bearer\t" + "a1B2c3D4e5" * 4)
    seq = office.state.seq

    office.bench.run(
        office.tracking.importer.refresh(office.bench.tracker, [*office.tracking.importer.keys])
    )

    assert office.state.seq == seq


def test_a_reply_that_our_own_write_overtook_is_not_believed(office):
    key = office.imported()
    office.assign(key)
    importer, tracker = office.tracking.importer, office.bench.tracker
    began, before = importer.moment(), office.bench.ticket(1)
    office.story.run(key)
    office.deliver()

    office.bench.run(importer.take(tracker, [before], began))

    link = office.state.issues[key].link
    assert (link.status, link.ours) == ("in_progress", True)
