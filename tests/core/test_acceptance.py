import pytest

from acc.core import acceptance, checks, reviews, waiting
from acc.core.config import ChecksConfig
from acc.core.steering import Retry
from acc.errors import Refusal
from acc.services.tracking.filing import _are_fixed

BOTH = ("Logins expire (check: e2e)", "It is documented")
WITHOUT_E2E = ChecksConfig(required={"test": "true"})


def handed_off(story, *criteria, **terms):
    story.write(*criteria)
    story.assign(**terms)
    story.hand_off()


def verdicts(story):
    return [(each.met, each.by, each.source) for each in story.acceptance()]


def test_a_named_check_runs_whatever_its_paths_and_the_reviewer_judges_only_the_rest(story):
    handed_off(story, *BOTH)
    assert verdicts(story) == [(None, "check", ""), (None, "", "")]
    story.prove()
    with pytest.raises(Refusal, match="may be left out"):
        story.review({1: True})
    story.review({2: True})
    story.merge()

    assert verdicts(story) == [(True, "check", "C2"), (True, "review", "r")]
    assert [check.name for check in story.state.checks] == ["test", "e2e"] * 2
    assert story.issue().state == "verified"


def test_the_owner_vouches_only_for_what_no_check_does(story):
    handed_off(story, *BOTH)
    story.prove(known=("test_mail",))
    story.owner(reviews.OwnerReview("ACC-1", True))

    assert verdicts(story) == [(None, "check", "C2"), (True, "owner", "owner")]
    assert [flag.kind for flag in story.submission().flags] == ["excused_failures"]
    assert "only with known failures excused: test_mail" in story.acceptance()[0].note


def test_a_reviewer_may_say_that_a_passing_check_does_not_meet_it(story):
    handed_off(story, *BOTH)
    story.prove()
    with pytest.raises(Refusal, match="misses a criterion"):
        story.review({1: False, 2: True})
    story.review({1: False}, verdict="request_changes")

    assert verdicts(story) == [(False, "review", "r"), (None, "", "")]


def test_a_failure_on_the_commit_or_on_its_merge_is_not_met(story):
    handed_off(story, "Both (checks: test, e2e)")
    story.prove(failing=["e2e"])
    assert (verdicts(story), story.issue().state) == ([(False, "check", "C2")], "next")

    story.approved()
    story.merge(failing=["e2e"])
    assert (verdicts(story), story.issue().state) == ([(False, "check", "C6")], "next")


def test_a_probe_meets_nothing(story):
    handed_off(story, *BOTH)
    each, spec = story.submission(), story.state.config.checks.specs()[1]
    story.log.execute(checks.StartCheck(each.id, each.sha, spec, "again"))
    story.log.execute(checks.EndCheck(checks.CheckEnded("C1", "passed", "")))

    assert acceptance.unproved(story.state, story.submission()) == ["e2e"]


def test_an_unknown_name_is_refused_unless_the_assignment_brings_that_check(story):
    story.write("Logins expire (check: e2ee)")
    with pytest.raises(Refusal, match="Did you mean e2e"):
        story.assign()
    assert "Did you mean e2e" in acceptance.results(story.state, story.issue())[0].note

    handed_off(story, "Logins expire (check: e2ee)", extra_checks={"E2EE": "true"})
    story.prove()
    assert verdicts(story) == [(True, "check", "C2")]


def test_queued_work_waits_when_its_check_is_removed(story):
    story.write(*BOTH)
    story.assign()
    story.configure(checks=WITHOUT_E2E)

    assert waiting.next_start(story.state) is None
    assert "names the check 'e2e'" in waiting.of_issue(story.state, "ACC-1")


@pytest.mark.parametrize("mend", ["settings", "criteria"])
def test_a_check_removed_during_the_run_holds_the_work_until_it_is_mended(story, mend):
    handed_off(story, *BOTH)
    story.configure(checks=WITHOUT_E2E)
    story.prove()
    assert (story.issue().state, len(story.state.alerts.live())) == ("blocked", 1)
    assert not _are_fixed(story.state, "ACC-1", ("Another",))
    for command in (Retry("ACC-1"), reviews.OwnerReview("ACC-1", True)):
        with pytest.raises(Refusal):
            story.owner(command)

    if mend == "settings":
        story.configure()
        story.owner(Retry("ACC-1"))
    else:
        story.write("Logins expire (check: test)")
    story.prove()

    assert (story.issue().state, story.acceptance()[0].met) == ("in_review", True)
    assert _are_fixed(story.state, "ACC-1", ("Another",))
    assert (story.state.alerts.live(), len(list(story.state.runs))) == ([], 1)


def test_new_criteria_void_the_review_and_the_decision_but_new_labels_do_not(story):
    story.write()
    story.assign()
    story.approved()
    story.write(labels=("bug",))
    assert story.issue().state == "approved"

    story.write(*BOTH)
    assert (story.issue().state, story.state.decisions["D1"].status) == ("handoff_received", "void")
    assert verdicts(story) == [(None, "check", ""), (None, "", "")]

    story.prove()
    story.review({2: True})
    story.merge()
    assert story.issue().state == "verified"


def test_old_verdicts_are_not_shown_beside_new_criteria(story):
    handed_off(story, "One", "Two")
    story.prove()
    story.review({1: True, 2: False}, verdict="request_changes")
    story.write("Another")

    [result] = story.acceptance()
    assert (result.met, result.by) == (None, "")
    assert "have changed" in result.note
