"""What every tracker must do."""

import sqlite3

import pytest
from msgspec.structs import replace

from acc.core.issues import Draft
from acc.errors import Refusal, Unavailable
from acc.trackers.protocol import Gone
from tests.support.trackers import FAKES, REMOTE
from tests.support.trackers.bench import bench_for

BODY = "Why.\n\n## Acceptance criteria\n\n- [ ] It works"
CATEGORIES = ["todo", "in_progress", "in_review", "done", "backlog", "canceled", "todo", "done"]
every = pytest.mark.parametrize("bench", ["local", *REMOTE], indirect=True)
remote = pytest.mark.parametrize("bench", REMOTE, indirect=True)


@pytest.fixture
def bench(request, tmp_path, monkeypatch):
    with bench_for(FAKES[request.param](), tmp_path, monkeypatch) as bench:
        yield bench


def create(bench, title="Do it", once=None, **draft):
    return bench.create(Draft(title, **draft), once or title, bench.clock.now() - 60)


def now(bench, ticket):
    [found] = bench.read([ticket.id])
    return found


def comments(bench):
    if bench.tracker.source == "local":
        rows = sqlite3.connect(bench.folder / "local-tracker.sqlite").execute(
            "SELECT * FROM comments"
        )
        return [text for *_, text in rows]
    return bench.fake.issue(1).comments


@every
def test_an_issue_comes_back_as_it_was_filed(bench):
    first = create(bench, "First")
    made = create(
        bench, "Zweite ✓", body=BODY, labels=("ui",), priority="high", blocked_by=(first.id,)
    )

    found, _ = bench.poll()

    assert bench.probe() is None
    assert found.keys() == {first.key, made.key}
    assert found[made.key].draft == Draft("Zweite ✓", BODY, ("ui",), "high", (first.id,))
    assert found[made.key] == now(bench, made) == made
    assert (made.status, made.wanted, made.member) == ("backlog", True, True)


@every
def test_polling_brings_what_changed_and_then_comes_to_rest(bench):
    old, changed = create(bench, "Old"), create(bench, "Changed")
    bench.clock.skipped += 3600
    create(bench, "Newer")
    bench.clock.skipped += 3600
    _, cursor = bench.poll()
    bench.update(changed.id, changed.draft, replace(changed.draft, title="New title"))

    found, cursor = bench.poll(cursor)

    assert found[changed.key].draft.title == "New title"
    assert old.key not in found
    _, cursor = bench.poll(cursor)
    bench.clock.skipped += 3600
    assert bench.poll(cursor)[1] == cursor


@every
def test_every_status_can_be_written_and_read(bench):
    made = create(bench, labels=("bug",))
    for category in CATEGORIES:
        bench.set_status(made.id, category)
        assert (now(bench, made).status, now(bench, made).draft) == (category, made.draft)
    bench.set_status(made.id, "canceled")
    assert now(bench, made).status == "canceled"


@every
def test_a_write_that_is_repeated_by_another_process_has_one_effect(bench):
    made = create(bench)
    bench.comment(made.id, "Handoff", "a")
    bench.restart()

    assert create(bench, "Other words", once="Do it").id == made.id
    bench.comment(made.id, "Handoff", "a")
    bench.comment(made.id, "Handoff", "b")

    assert len(bench.poll()[0]) == 1
    assert [text.startswith("Handoff") for text in comments(bench)] == [True, True]


@every
def test_an_update_leaves_what_others_changed_meanwhile(bench):
    a, b = create(bench, "A"), create(bench, "B")
    made = create(bench, body="Mine", labels=("old",), priority="low", blocked_by=(a.id,))
    seen = made.draft
    bench.update(made.id, seen, replace(seen, body="Theirs", labels=("old", "theirs")))

    bench.update(made.id, seen, Draft("Ours", "Mine", ("new",), "urgent", (b.id,)))

    found = now(bench, made).draft
    assert replace(found, labels=()) == Draft("Ours", "Theirs", (), "urgent", (b.id,))
    assert set(found.labels) == {"new", "theirs"}


@every
def test_a_rewrite_starts_from_the_body_as_it_is(bench):
    made = create(bench, body="- [ ] a")
    bench.update(made.id, made.draft, replace(made.draft, body=BODY))

    bench.rewrite(made.id, lambda body: body.replace("[ ]", "[x]"))

    assert now(bench, made).draft.body.lower() == BODY.replace("[ ]", "[x]").lower()
    assert create(bench).id == made.id


@remote
def test_people_s_issues_are_read_across_pages_and_filtered(bench):
    fake = bench.fake
    for n in range(1, 261):
        fake.add(f"Issue {n}", labels=["Agents"] if n % 2 else ["other"])
    closed = fake.add("Closed", labels=["Agents"], status="done")
    last = fake.add("Last", None, ["ui"], "urgent", [2, closed], "in_progress", member=False)
    bench.restart(labels=["agents", "UI"])

    found, cursor = bench.poll()

    wanted = {key for key, t in found.items() if t.wanted and t.status != "done"}
    assert wanted == {fake.key(n) for n in [*range(1, 261, 2), last]}
    ticket = found[fake.key(last)]
    assert (ticket.draft.body, ticket.draft.priority) == ("", "urgent")
    assert (ticket.status, ticket.member) == ("in_progress", False)
    assert (len(ticket.draft.blocked_by), len(ticket.open_blockers)) == (2, 1)

    fake.edit(1, labels=[])
    fake.move(3, "canceled")
    found, _ = bench.poll(cursor)

    assert not found[fake.key(1)].wanted
    assert found[fake.key(3)].status == "canceled"


@remote
def test_a_close_at_the_last_moment_is_not_undone(bench):
    made = create(bench)
    bench.fake.move(1, "canceled")

    bench.set_status(made.id, "in_progress", True)

    assert bench.fake.issue(1).status == "canceled"


@remote
def test_a_deleted_issue_is_gone(bench):
    kept, deleted = create(bench, "Kept"), create(bench, "Deleted")
    bench.fake.delete(2)

    assert bench.read([deleted.id, kept.id]) == [kept]


@remote
def test_a_write_to_a_deleted_issue_says_so(bench):
    made = create(bench)
    bench.fake.delete(1)

    with pytest.raises(Gone):
        bench.comment(made.id, "Handoff", "a")


@remote
@pytest.mark.parametrize("fault", ["dropped", "late_500", 502])
def test_a_write_that_fails_halfway_is_not_doubled(bench, fault):
    def twice(write):
        bench.fake.inject(fault, bench.fake.is_write)
        with pytest.raises(Unavailable):
            write()
        bench.restart()
        return write()

    made = twice(lambda: create(bench))
    twice(lambda: bench.comment(made.id, "Handoff", "a"))
    twice(lambda: bench.set_status(made.id, "done"))

    [issue] = bench.fake.issues()
    assert (issue.status, len(issue.comments)) == ("done", 1)


@remote
def test_nothing_is_sent_until_a_rate_limit_is_over(bench):
    """The fake counts a request in that time as a violation."""
    made = create(bench)
    for form in bench.fake.RATE_LIMITS:
        bench.fake.inject(form, bench.fake.is_write)
        for _ in range(100):
            try:
                bench.comment(made.id, form, form)
                break
            except Unavailable as failure:
                assert failure.code == "rate_limited"
                bench.clock.skipped += 60

    assert len(comments(bench)) == len(bench.fake.RATE_LIMITS)


@remote
def test_a_token_that_is_refused_or_missing_is_named_and_never_shown(bench, monkeypatch):
    made, token = create(bench), bench.fake.token
    bench.fake.token = "another"

    with pytest.raises(Refusal) as refused:
        bench.read([made.id])
    monkeypatch.delenv(bench.fake.TOKEN_ENV)
    bench.restart()
    with pytest.raises(Refusal) as missing:
        bench.changes("")

    assert (refused.value.code, missing.value.code) == ("bad_token", "no_token")
    assert bench.fake.TOKEN_ENV in str(refused.value)
    assert token not in str(refused.value)
    assert bench.hidden == {token}
