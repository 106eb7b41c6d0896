import pytest

from acc import settings
from acc.core import releases, waiting
from acc.core.base import ENGINE, Actor
from acc.core.config import ReleaseConfig
from acc.core.issues import Draft, ImportIssue
from acc.core.releases import Release
from acc.core.reverts import Revert
from acc.core.steering import MoveIssue
from acc.errors import Refusal
from acc.services import options

KEY = ["ACC-1"]


def needs(story):
    return releases.needs(story.state, story.issue())


def test_other_issues_are_verified_at_once_and_stay_so(story):
    story.merged(labels=("bug",))
    story.write(labels=("live",))

    assert story.moves()[-2:] == ["merged", "verified"]
    assert (needs(story), story.owner(Release(KEY, "deployed")).applied) == ([], [])


def test_each_kind_of_evidence_is_needed_and_nothing_waits_in_the_inbox(story):
    story.merged(labels=("APP",))
    assert (story.issue().state, needs(story)) == ("merged", ["production", "device"])
    assert options.of_issue(story.log, "ACC-1") == ["revert", *releases.STEPS]
    assert not (story.state.decisions.live() or story.state.alerts.live())
    for bare in (
        Release(KEY, "verified"),
        Release(KEY, "verified", "device", " "),
        Release(KEY, "verified", source="Which kind?"),
        MoveIssue("ACC-1", "verified"),
    ):
        with pytest.raises(Refusal):
            story.owner(bare)

    seen = Release(KEY, "verified", "production", "The graph", "In eu-1", "abc")
    story.owner(seen)
    assert (story.issue().state, needs(story)) == ("deployed", ["device"])
    assert not story.owner(seen).applied
    assert not story.owner(Release(KEY, "release_candidate")).applied
    done = story.owner(Release(KEY, "verified", "device", "A phone"))

    assert story.moves()[-4:] == ["merged", *releases.STEPS]
    assert [(r.actor, r.kind, r.source, r.note, r.commit) for r in story.issue().releases] == [
        ("human:owner", "production", "The graph", "In eu-1", "abc"),
        ("human:owner", "device", "A phone", "", ""),
    ]
    assert [write.category for write in done.writes] == ["done"]


@pytest.mark.parametrize("actor", [ENGINE, Actor("agent", "a", "mcp", "R1")])
def test_only_the_owner_records_it(story, actor):
    story.merged(labels=("live",))
    with pytest.raises(Refusal, match="may not use"):
        story.log.execute(Release(KEY, "verified", "production", "Trust me"), actor)


@pytest.mark.parametrize("dropped", ["label", "setting"])
def test_dropping_the_need_verifies_nothing_until_the_owner_says_so(story, dropped):
    story.merged(labels=("live",))
    story.write() if dropped == "label" else story.configure(release=ReleaseConfig())
    assert (story.issue().state, needs(story)) == ("merged", [])

    story.owner(Release(KEY, "verified"))
    assert story.moves()[-2:] == ["merged", "verified"]


def test_a_label_added_on_the_way_counts(story):
    story.merged(labels=("live",))
    story.write(labels=("live", "app"))
    story.owner(Release(KEY, "verified", "production", "The graph"))

    assert (story.issue().state, needs(story)) == ("deployed", ["device"])


@pytest.mark.parametrize("step", releases.STEPS)
def test_a_revert_works_from_each_state_and_old_evidence_does_not_carry_over(story, step):
    story.merged(labels=("live",))
    story.owner(Release(KEY, step, "production", "The graph"))
    assert story.issue().state == step
    story.revert()
    story.merged(labels=("live",))

    assert (story.issue().state, needs(story)) == ("merged", ["production"])


def test_one_bad_issue_refuses_them_all(story):
    story.merged(labels=("live",))
    story.write(key="ACC-2")
    with pytest.raises(Refusal, match="ACC-2 is backlog"):
        story.owner(Release(["ACC-1", "ACC-2"], "deployed"))
    story.owner(Revert("ACC-1", "It broke"))
    with pytest.raises(Refusal, match="being reverted"):
        story.owner(Release(KEY, "deployed"))

    assert (story.issue().state, story.issue().releases) == ("merged", ())


def test_what_it_blocks_starts_at_the_merge(story):
    story.merged(labels=("live",))
    story.owner(ImportIssue("ACC-2", Draft("Next", blocked_by=("ACC-1",)), ("Next",), ""))
    story.assign(key="ACC-2")

    assert waiting.next_start(story.state)


def test_criteria_that_changed_after_the_merge_are_not_verified(story):
    story.merged(labels=("live",))
    story.write("More", labels=("live",))
    with pytest.raises(Refusal, match="changed since its review"):
        story.owner(Release(KEY, "verified", source="The graph"))
    story.write(labels=("live",))
    story.owner(Release(KEY, "verified", source="The graph"))

    assert (story.issue().state, story.issue().releases[0].kind) == ("verified", "production")


@pytest.mark.parametrize(
    ("value", "words"), [('"prodution"', 'Did you mean "production"'), ('["x"]', "list of those")]
)
def test_a_wrong_kind_in_the_settings_is_named(value, words):
    with pytest.raises(Refusal, match=words):
        settings.parse(f"[release]\nevidence = {{ live = {value} }}")
