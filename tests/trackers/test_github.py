"""What is peculiar to GitHub, beyond the contract."""

import asyncio
import random
import threading
from contextlib import suppress
from itertools import count, pairwise

import pytest
from msgspec.structs import replace

from acc.core.issues import Draft
from acc.errors import Refusal, Unavailable
from acc.trackers.github import api, labels, markers, naming
from acc.trackers.protocol import Gone
from tests.support.trackers import github_schema
from tests.support.trackers.bench import bench_for
from tests.support.trackers.fake import Reply
from tests.support.trackers.github import IDS_FROM, FakeGitHub


@pytest.fixture
def fake():
    return FakeGitHub()


@pytest.fixture
def bench(fake, tmp_path, monkeypatch):
    with bench_for(fake, tmp_path, monkeypatch) as bench:
        yield bench


@pytest.fixture
def small_pages(monkeypatch):
    monkeypatch.setattr(api, "PAGE", 3)


def id_of(number):
    return f"{number}:{IDS_FROM + number}"


def read(bench, number):
    [ticket] = bench.read([id_of(number)])
    return ticket


def create(bench, title="Do it", **draft):
    return bench.create(Draft(title, **draft), title, bench.clock.now() - 60)


def refusal(call, *arguments, **more):
    with pytest.raises(Refusal) as raised:
        call(*arguments, **more)
    return raised.value


def answer_once(fake, reply):
    """With no check against the schema."""

    def answer(request):
        del fake.answer
        return reply

    fake.answer = answer


def statuses_of(fake, call):
    start = len(fake.exchanges)
    call()
    return [each.status for each in fake.exchanges[start:]]


def tick(body):
    return body.replace("[ ]", "[x]")


# The fake


@pytest.mark.parametrize(
    ("method", "path", "body", "fault"),
    [
        ("GET", "/issues?state=every", None, "'every' is not one of"),
        ("GET", "/issues?label=ui", None, "No such parameter: label"),
        ("GET", "/issues/1/notes", None, "No such operation"),
        ("PATCH", "/issues/1", {"state_reason": "done"}, "'done' is not one of"),
        ("PATCH", "/issues/1", {"titel": "x"}, "No such field: titel"),
        ("POST", "/issues/9/comments", {}, "'body' is a required property"),
        ("GET", "/issues/1", None, "Bad header: X-GitHub-Api-Version"),
    ],
)
def test_the_fake_records_a_bad_request(bench, fake, method, path, body, fault):
    fake.add("One")
    headers = {"Authorization": f"Bearer {fake.token}"}
    bench.run(bench.egress.request(method, f"{fake.url}/repos/team/app{path}", headers, body))

    assert fault in "\n".join(fake.violations)
    fake.violations.clear()


def test_the_fake_records_a_bad_reply_and_a_request_while_limited(bench, fake):
    fake.add("One")
    fake.edit(1, state="closed", reason="bored")
    bench.read([id_of(1)])
    fake.limited("secondary_403")
    bench.clock.skipped += 2
    bench.comment(id_of(fake.add("Two")), "Hello", "a")

    reply, request = fake.violations
    assert "$.state_reason: 'bored' is not one of" in reply
    assert request.startswith("Sent while limited")
    assert github_schema.reply_faults("GET", "/issues", Reply(200, [{"id": 1}]))
    assert github_schema.reply_faults("GET", "/issues", Reply(202, []))
    fake.violations.clear()


# Tokens and addresses


def test_gh_is_asked_once_and_again_after_a_401(bench, fake, tmp_path, monkeypatch):
    script, asked, held = tmp_path / "gh", tmp_path / "asked", tmp_path / "held"
    script.write_text(f'#!/bin/sh\necho "$@" >> {asked}\nread token < {held}\necho "$token"\n')
    script.chmod(0o755)
    monkeypatch.delenv("GITHUB_TOKEN")
    held.write_text(f"{(first := fake.token)}\n")
    bench.poll(bench.poll()[1])
    fake.token = "renewed"
    held.write_text("renewed\n")

    failure = refusal(bench.poll)
    bench.clock.skipped += 2
    bench.poll()

    assert (type(failure), failure.code) == (Unavailable, "bad_token")
    assert "`acc down` and `acc up`" in failure.remedy
    assert asked.read_text() == "auth token --hostname 127.0.0.1\n" * 2
    assert bench.hidden == {first, "renewed"}


@pytest.mark.parametrize("token", ["two\nlines", "“quoted”"])
def test_a_token_that_fits_no_header_is_named(bench, fake, monkeypatch, token):
    monkeypatch.setenv("OUR_TOKEN", token)
    bench.restart(token_env="OUR_TOKEN")

    failure = refusal(bench.probe)

    assert (failure.code, fake.exchanges) == ("bad_token", [])
    assert "OUR_TOKEN" in failure.remedy and token not in str(failure)


def test_the_token_goes_to_no_other_origin(bench, fake):
    with FakeGitHub() as other:
        url = f"{other.url}/repos/team/app/issues"
        for reply in (
            Reply(200, [], {"Link": f'<{url}?after=00>; rel="next"'}),
            Reply(301, {}, {"Location": url}),
            Reply(301, {}, {"Location": url.removeprefix("http:")}),
            Reply(301, {}, {"Location": url.replace("//", f"//{fake.url[7:]}@")}),
        ):
            answer_once(fake, reply)
            assert refusal(bench.poll).code == "foreign_link"
        assert other.exchanges == []


def test_an_enterprise_server_is_served_below_its_path(bench, fake, small_pages):
    fake.root = "/api/v3"
    bench.restart(repo="Team/App", api_url=f"{fake.url}/api/v3/")
    for n in range(4):
        fake.add(f"Issue {n}")

    assert bench.tracker.source == f"{fake.url}/api/v3/repos/team/app"
    assert len(bench.poll()[0]) == 4


def test_a_renamed_repository_is_followed_and_a_transferred_issue_is_gone(bench, fake):
    fake.add("Stays"), fake.add("Leaves")
    fake.delete(2, "transferred")
    assert bench.read([id_of(2)]) == []

    def rename(request):
        fake.repo = "team/renamed"

    fake.inject(rename)
    bench.set_status(id_of(1), "done")
    assert 307 in [each.status for each in fake.exchanges]
    assert statuses_of(fake, lambda: read(bench, 1)) == [200]
    bench.restart()

    assert [ticket.status for ticket in bench.read([id_of(2), id_of(1)])] == ["done"]
    assert bench.probe() is None


# Failures


@pytest.mark.parametrize(
    "reply",
    [Reply(503, ""), Reply(200, "<html>"), Reply(200, {}), Reply(200, [{"id": 1}]), Reply(304)],
)
def test_a_reply_that_makes_no_sense_is_tried_again(bench, fake, reply):
    answer_once(fake, reply)
    assert isinstance(refusal(bench.poll), Unavailable)


def test_a_refusal_has_github_s_words_cut_short_and_no_token(bench, fake):
    answer_once(fake, Reply(403, {"message": f"Not for {fake.token}\n" + "x" * 5000}))
    forbidden = refusal(bench.poll)
    rejected = refusal(create, bench, labels=("x" * 51,))

    assert (type(forbidden), forbidden.code) == (Refusal, "forbidden")
    assert "Not for" in forbidden.cause and fake.token not in forbidden.cause
    assert len(forbidden.cause) < 300 and "write access" in forbidden.remedy
    assert type(rejected) is Refusal and "maximum is 50 characters" in rejected.cause


def test_only_an_issue_that_is_really_gone_looks_so(bench, fake):
    fake.add("Kept"), fake.add("Hidden")
    fake.delete(2, "hidden")
    for gone in (id_of(2), "1:5"):
        assert bench.read([gone]) == []
        assert isinstance(refusal(bench.rewrite, gone, tick), Gone)
        assert isinstance(refusal(bench.set_status, gone, "done"), Gone)

    fake.has_issues = False
    assert refusal(bench.read, [id_of(1)]).code == "issues_disabled"
    assert refusal(create, bench).code == "issues_disabled"
    fake.access = "none"
    assert refusal(bench.read, [id_of(1)]).code == "no_access"
    assert refusal(bench.rewrite, id_of(1), tick).code == "no_access"


def test_a_probe_says_what_is_in_the_way(bench, fake):
    fake.access = "triage"
    assert bench.probe() is None
    fake.access = "pull"
    assert bench.probe().code == "read_only"
    fake.archived = True
    assert bench.probe().code == "archived"
    fake.has_issues = False
    assert refusal(bench.probe).code == "issues_disabled"
    fake.access = "none"
    assert refusal(bench.probe).code == "no_access"


def test_a_probe_names_a_label_that_is_not_there(bench, fake, small_pages):
    fake.add("One", labels=["a", "b", "c", "Agents"])
    bench.restart(labels=["AGENTS"])
    assert bench.probe() is None
    bench.restart(labels=["a", "agnets"])

    missing = bench.probe()

    assert missing.code == "no_such_label"
    assert '"agnets"' in missing.cause and '"Agents"' in missing.remedy


def test_an_address_without_its_path_is_suspected(bench, fake):
    fake.root, fake.validates = "/api/v3", False
    assert "ends in `/api/v3`" in refusal(bench.probe).remedy
    bench.restart(repo="team/typo")
    assert "api_url" not in refusal(bench.probe).remedy


# Rate limits


@pytest.mark.parametrize("skew", [-7200, 7200])
def test_each_limit_is_waited_out_by_the_server_s_clock(bench, fake, skew):
    fake.now = lambda: bench.clock.now() + skew
    for form, (_, seconds, _) in fake.RATE_LIMITS.items():
        fake.inject(form)
        start = bench.clock.now()
        while True:
            try:
                bench.poll()
                break
            except Unavailable:
                bench.clock.skipped += 30
        assert seconds - 1 <= bench.clock.now() - start < seconds + 5, form


def test_a_limit_with_no_header_backs_off_though_reads_work(bench, fake):
    fake.add("One", "- [ ] a")
    fake.inject("secondary_403", fake.is_write, times=2)

    assert refusal(bench.rewrite, id_of(1), tick).code == "rate_limited"
    bench.clock.skipped += 60
    bench.rewrite(id_of(1), tick)

    times = [each.time for each in fake.exchanges if fake.is_write(each.request)]
    assert [(b - a) // 10 for a, b in pairwise(times)] == [6, 12]


def test_the_last_request_of_the_hour_holds_the_next(bench, fake):
    fake.remaining = 1
    bench.poll()

    assert refusal(bench.poll).code == "rate_limited"
    bench.clock.skipped += 602
    bench.poll()
    assert [each.status for each in fake.exchanges] == [200, 200]


def test_writes_go_a_second_apart_and_one_that_hangs_holds_up_none(bench, fake):
    for n in range(3):
        fake.add(f"Issue {n}")
    hangs, release = threading.Event(), threading.Event()
    fake.inject(lambda request: (hangs.set(), release.wait(20)), fake.is_write)

    async def story():
        first = asyncio.create_task(bench.tracker.comment(id_of(1), "Hello", "a"))
        await asyncio.to_thread(hangs.wait, 20)
        for number in (2, 3):
            await bench.tracker.comment(id_of(number), "Hello", "b")
        assert not first.done()
        release.set()
        await first

    bench.run(story())

    times = [each.time for each in fake.exchanges if fake.is_write(each.request)]
    assert [b - a > 0.7 for a, b in pairwise(times)] == [True, True]


def test_a_write_that_waits_its_turn_heeds_a_limit_that_began_meanwhile(bench, fake):
    fake.add("One"), fake.add("Two")
    bench.comment(id_of(1), "Hello", "a")
    sleep = bench.clock.sleep

    async def meet_a_limit(seconds):
        del bench.clock.sleep
        fake.inject("primary_403")
        with pytest.raises(Unavailable):
            await bench.tracker.changes("")
        await sleep(seconds + 2)

    bench.clock.skipped -= 60  # so that the next write has to wait, however slow this machine is
    bench.clock.sleep = meet_a_limit

    assert refusal(bench.comment, id_of(2), "Hello", "b").code == "rate_limited"
    assert len(fake.writes()) == 1


# Reading


def test_an_issue_with_only_the_fields_that_are_promised_is_read(bench, fake):
    issue = {"id": 5, "number": 1, "title": "T", "state": "closed", "user": None}
    issue |= {"updated_at": "2026-01-01T00:00:00Z", "labels": ["P1", {}, {"name": "ui"}]}
    answer_once(fake, Reply(200, issue))

    [ticket] = bench.read(["1:5"])

    assert (ticket.draft, ticket.status) == (Draft("T", "", ("P1", "ui"), "high"), "done")
    assert (ticket.member, ticket.author) == (False, "")


def test_a_read_is_conditional_within_a_bounded_cache(bench, fake, monkeypatch):
    monkeypatch.setattr(api, "MOST_CACHED", 2)
    bench.restart()
    for n in range(3):
        fake.add(f"Issue {n}")

    def reads(*numbers):
        return statuses_of(fake, lambda: bench.read([*map(id_of, numbers)]))

    assert reads(1, 2, 1, 3, 1, 2) == [200, 200, 304, 200, 304, 200]
    fake.edit(2, title="New")
    assert read(bench, 2).draft.title == "New"


def test_an_idle_poll_is_one_304_and_still_sees_an_edit_in_the_same_second(bench, fake):
    now = fake.now()
    fake.now = lambda: now
    fake.add("Old")
    cursor = bench.poll(bench.poll()[1])[1]
    bench.restart()

    assert bench.poll(cursor) == ({}, cursor)
    assert statuses_of(fake, lambda: bench.poll(cursor)) == [304]
    fake.edit(1, title="New")
    assert bench.poll(cursor)[0]["ACC-1"].draft.title == "New"


@pytest.mark.parametrize("issues", [3, 7])
def test_a_change_behind_an_unchanged_first_page_is_seen(bench, fake, small_pages, issues):
    _, cursor = bench.poll()
    for n in range(issues):
        fake.add(f"Issue {n}")
    cursor = bench.poll(bench.poll(cursor)[1])[1]
    last = fake.add("Last")

    found, cursor = bench.poll(cursor)
    assert fake.key(last) in found
    bench.clock.skipped += 120
    cursor = bench.poll(bench.poll(cursor)[1])[1]
    assert statuses_of(fake, lambda: bench.poll(cursor)) == [304]


def test_a_page_of_pull_requests_is_passed_over(bench, fake, small_pages):
    for n in range(3):
        fake.add(f"Pull {n}", is_pull=True)
    fake.add("Issue")

    tickets, cursor, more = bench.changes("")

    assert (tickets, more, len(fake.exchanges)) == ([], True, 1)
    assert [*bench.poll(cursor)[0]] == ["ACC-4"]


@pytest.mark.parametrize("has_cursors", [True, False])
def test_an_issue_closed_in_the_first_pass_hides_no_other(bench, fake, small_pages, has_cursors):
    fake.has_cursors = has_cursors
    for n in range(4):
        fake.add(f"Issue {n}")
    bench.clock.skipped += 3600
    cursor = bench.changes("").cursor
    fake.move(1, "done")

    assert "ACC-4" in bench.poll(cursor)[0]


def test_a_new_filter_finds_old_issues_and_misses_no_closure(bench, fake):
    fake.add("A", labels=["a"]), fake.add("B", labels=["b, c"])
    bench.clock.skipped += 3600
    bench.restart(labels=["a"])
    found, cursor = bench.poll()
    assert [*found] == ["ACC-1"] and "labels=a&" in fake.exchanges[0].request.target
    fake.move(1, "done")
    bench.clock.skipped += 3600
    bench.restart(labels=["a", "B, C"])

    found, cursor = bench.poll(cursor)

    assert found["ACC-2"].wanted
    assert bench.poll(cursor)[0]["ACC-1"].status == "done"


@pytest.mark.parametrize("seed", range(4))
def test_edits_between_pages_are_never_missed(bench, fake, small_pages, seed):
    dice, now, titles = random.Random(seed), [1_800_000_000], map(str, count())
    fake.now, fake.validates, fake.has_cursors = lambda: now[0], False, seed < 2
    bench.restart(labels=["a", "b"] if seed % 2 else [])

    def add():
        fake.add(next(titles), labels=dice.sample("abc", 1), is_pull=dice.random() < 0.2)

    def meddle():
        number = dice.choice([*fake.stored])
        match dice.randrange(5):
            case 0:
                add()
            case 1:
                fake.edit(number, title=next(titles))
            case 2:
                fake.edit(number, labels=dice.sample("abc", dice.randrange(3)))
            case 3:
                fake.move(number, dice.choice(["done", "canceled", "todo"]))
            case 4:
                now[0] += dice.choice([0, 1, 59, 61, 500])

    for _ in range(25):
        add()
    now[0] += 1000
    seen, cursor = {}, ""
    for _ in range(4):
        for _ in range(8):
            tickets, cursor, _ = bench.changes(cursor)
            seen |= {ticket.key: ticket for ticket in tickets}
            for _ in range(dice.randrange(6)):
                meddle()
        for _ in ("the pass that is under way", "one that begins after the last edit"):
            found, cursor = bench.poll(cursor)
            seen |= found

        for issue in fake.issues():
            is_wanted = not seed % 2 or {"a", "b"} & {*issue.labels}
            if fake.key(issue.number) in seen or (is_wanted and issue.status in labels.OPEN):
                ticket = seen[fake.key(issue.number)]
                shown = (ticket.draft.title, [*ticket.draft.labels], ticket.status)
                assert shown == (issue.title, issue.labels, issue.status)


def test_a_first_import_takes_a_request_for_each_hundred_issues(bench, fake):
    fake.validates = False
    for n in range(1000):
        fake.add(f"Issue {n}", f"Blocked by #{n // 2 + 1}")

    found, _ = bench.poll()

    assert (len(found), len(fake.exchanges)) == (1000, 10)
    assert found["ACC-1000"].open_blockers == {id_of(500): "#500"}


def test_an_issue_with_an_assignee_is_claimed(bench, fake):
    assert read(bench, fake.add("One")).claimed == ""
    fake.edit(1, assignees=["member", "other"])
    assert read(bench, 1).claimed == "assigned to member, other"


# Status


def test_a_server_without_reasons_tells_canceled_by_a_label(bench, fake):
    fake.has_reasons = False
    fake.add("One")
    for status in ("canceled", "done", "canceled", "backlog", "done"):
        bench.set_status(id_of(1), status)
        assert (read(bench, 1).status, read(bench, 1).draft.labels) == (status, ())
        assert fake.stored[1].labels == ["acc:canceled"] * (status == "canceled")


def test_a_person_s_label_gives_the_status_unless_one_of_ours_does(bench, fake):
    usual = {
        "In Progress": "in_progress",
        "status: in-progress": "in_progress",
        "🚧 WIP": "in_progress",
        "Status/In Review": "in_review",
        "to do": "todo",
        "progress bar": "backlog",
    }
    for name, status in usual.items():
        ticket = read(bench, fake.add(name, labels=[name]))
        assert (ticket.status, ticket.draft.labels) == (status, (name,))

    bench.set_status(id_of(1), "in_progress")
    assert fake.writes() == []
    bench.set_status(id_of(1), "todo")
    assert (read(bench, 1).status, fake.issue(1).labels) == ("todo", ["In Progress"])


def test_closed_as_a_duplicate_is_canceled_already(bench, fake):
    fake.edit(fake.add("Again"), state="closed", reason="duplicate")
    bench.set_status(id_of(1), "canceled")

    assert (read(bench, 1).status, fake.writes()) == ("canceled", [])


def test_the_owner_s_names_for_statuses_are_used(bench, fake):
    fake.add("One", labels=["bug", "Stage/Doing"])
    bench.restart(statuses={"in_progress": "stage/doing", "done": "shipped", "backlog": "."})
    assert (read(bench, 1).status, read(bench, 1).draft.labels) == ("in_progress", ("bug",))

    for status, label in [("backlog", "."), ("done", "shipped")]:
        bench.set_status(id_of(1), status)
        assert fake.stored[1].labels == ["bug", label]
    fake.move(1, "backlog")
    assert (read(bench, 1).status, read(bench, 1).draft.labels) == ("backlog", ("bug",))


@pytest.mark.parametrize(
    ("start", "goal"),
    [
        ("in_review", "in_progress"),
        ("in_review", "backlog"),
        ("in_review", "done"),
        ("done", "in_progress"),
        ("done", "canceled"),
    ],
)
def test_a_status_that_is_cut_off_anywhere_is_the_old_or_the_new(bench, fake, start, goal):
    for writes in count():
        number = fake.add("One", labels=["bug", "acc:in-review", "acc:todo"])
        if start == "done":
            fake.move(number, start)
        fake.inject(lambda request: None, fake.is_write, times=writes)
        fake.inject(502, fake.is_write)
        with suppress(Unavailable):
            bench.set_status(id_of(number), goal)
        if fake.faults:
            break
        assert read(bench, number).status in (start, goal)

        bench.set_status(id_of(number), goal)

        assert fake.issue(number).status == goal
        assert fake.stored[number].labels == ["bug", *["acc:in-progress"] * (goal == "in_progress")]

    bench.set_status(id_of(number), goal)
    assert writes >= 2 and fake.faults  # Once it is right, nothing is written.


def test_dropped_labels_fail_a_status_but_not_a_create(bench, fake):
    fake.access = "pull"
    made = create(bench, labels=("ui",))
    assert create(bench, labels=("ui",)) == made and made.draft.labels == ()
    assert refusal(bench.set_status, made.id, "todo").code == "labels_dropped"
    fake.move(1, "todo")
    assert refusal(bench.set_status, made.id, "backlog").code == "labels_dropped"

    fake.access = "triage"
    assert create(bench, "Other", labels=("ui",)).draft.labels == ("ui",)


# Priority


def test_priorities_are_read_as_people_name_them():
    names = {
        "urgent": ["P0", "URGENT", "priority: critical", "🔥 Priority: Urgent"],
        "high": ["priority: high", "priority/high", "High Priority", "p1", "P-high", "prio:1"],
        "medium": ["P2", "priority::medium", "priority/P2"],
        "low": ["P3", "low-priority", "priority_low"],
        "none": ["high", "1", "risk: high", "p10", "not urgent", "priority"],
    }
    for priority, examples in names.items():
        assert {labels.priority_of([name]) for name in examples} == {priority}


def test_a_new_priority_removes_only_the_labels_in_its_way(bench, fake):
    fake.add("One", labels=["P0", "urgent", "priority: high", "P3", "bug"])
    before = read(bench, 1).draft
    assert (before.priority, before.labels) == ("urgent", ("P0", "urgent", "P3", "bug"))

    bench.update(id_of(1), before, replace(before, priority="medium"))

    assert fake.issue(1).labels == ["P3", "bug", "priority: medium"]


# Blockers


@pytest.mark.parametrize(
    ("body", "numbers"),
    [
        ("Text\r\nBlocked by #12\r\nMore #13", [12]),
        ("- [ ] **Depends on:** #12 (not #5), #13 and #14. See #15", [12, 13, 14]),
        ("```\nBlocked by #1\n```\n\n    Blocked by #2\n\n<!--\nBlocked by #3\n-->", []),
        ("Not blocked by #1\nBlocked by other/repo#2\nDepends on #3d printers", []),
        ("## Blocked by\n- #1\n- Login (#2), see #8\n- ~~#7~~\n## Related\n- #9", [1, 2]),
        ("### Blocked by\n\n#12\n\nRelated:\n- #9", [12]),
        ("### Blocked by\n\nNone, but see #9", []),
        ("### Blockers\nThese first:\n- #1\n- No longer blocked by #9", [1]),
        ("Depends on:\n- [ ] #12\n- [x] #13\n\nLike #8:\n- #9", [12, 13]),
        ("- **Blocked by**\n  - #1\n- #9", [1]),
        ("```[tasklist]\n### Blocked by\n- [ ] #1\n```", [1]),
        ("Blocked by https://github.com/team/app/issues/1#issuecomment-7, Team/App#2", [1, 2]),
        ("Blocked by [it](https://github.com/team/app/pull/1), a/b#9 and **#2**", [1, 2]),
        ("Blocked by <https://github.com/team/app2/issues/9>, my-team/app#9", []),
        ("⛔ Blocked by #1\n:no_entry: _Blocked on_ PR #2", [1, 2]),
        ("This is blocked by #12. Not ready, depends on #13", [12, 13]),
        ("- [ ] It works\nBlocked by #3", [3]),
        ("It is no longer blocked by #1, **not** blocked by #2, isn't blocked by #3", []),
        ("~~Blocked by #1~~\n<del>Blocked by #2</del>\nBlocked by ~~#3~~, #4", [4]),
        ("Unblocked by #1. #5 is blocked by #2. Write `Blocked by #3`.", []),
        ("Blocked by " + " ".join(f"#{n}" for n in range(1, 999)), [*range(1, 51)]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_blockers_are_found_in_the_body(body, numbers):
    assert naming.named_in(body, ["team/app"]) == numbers


def test_blockers_come_from_links_and_lines_and_are_read_afresh(bench, fake):
    linked, pull = fake.add("Linked"), fake.add("Pull", is_pull=True)
    fake.add("Waits", "Depends on: #1, #2, #3, #99", blocked_by=[linked])

    ticket = bench.ticket(3)
    assert ticket.open_blockers == {id_of(1): "#1", id_of(2): "#2"}
    assert sum("dependencies" in each.request.target for each in fake.exchanges) == 1
    fake.move(linked, "done"), fake.move(pull, "done")
    assert read(bench, 3) == replace(ticket, open_blockers={})

    unblocked = replace(ticket.draft, blocked_by=())
    assert refusal(bench.update, ticket.id, ticket.draft, unblocked).code == "named_blocker"
    bench.update(ticket.id, ticket.draft, replace(unblocked, body=""))
    assert read(bench, 3).draft.blocked_by == ()


def test_a_blocker_that_the_token_may_not_read_blocks_and_stops_no_poll(bench, fake):
    fake.add("Pull", is_pull=True, status="done"), fake.add("Waits", "Blocked by #1")
    fake.inject(403, lambda request: fake.touches(request, 1))

    assert [*bench.ticket(2).open_blockers.values()] == ["#1 (which the token may not read)"]


@pytest.mark.parametrize("status", [403, 404, 422, 500])
@pytest.mark.parametrize("path", ["/dependencies", "/issues/1"])
def test_an_unreadable_blocker_is_open_and_holds_up_no_other_issue(bench, fake, status, path):
    fake.add("A", labels=["other"]), fake.add("B", "Blocked by #1", ["go"], blocked_by=[1])
    fake.add("C", labels=["go"])
    bench.restart(labels=["go"])
    fake.inject(status, lambda request: path in request.target, times=9)
    if status == 500:  # It may pass.
        assert isinstance(refusal(bench.poll), Unavailable)

    found, _ = bench.poll()

    is_gone = (status, path) == (404, "/issues/1")
    assert [len(each.open_blockers) for each in found.values()] == [1 if is_gone else 2, 0]
    fake.faults.clear()
    assert read(bench, 2).open_blockers == {id_of(1): "#1"}


def test_a_server_without_dependencies_gets_a_line_of_text(bench, fake):
    fake.has_dependencies = False
    one, two = id_of(fake.add("One")), id_of(fake.add("Two"))
    for _ in range(2):
        made = create(bench, body="Text", blocked_by=(one,))
    assert (made.key, made.draft.body) == ("ACC-3", "Blocked by #1\n\nText")

    bench.update(made.id, made.draft, replace(made.draft, blocked_by=(one, two)))
    assert read(bench, 3).open_blockers == {one: "#1", two: "#2"}
    bench.update(made.id, read(bench, 3).draft, Draft("Do it"))
    assert read(bench, 3).open_blockers == {}
    assert create(bench, "Long", body="x" * 70_000, blocked_by=(two,)).open_blockers == {two: "#2"}


def test_a_link_that_is_forbidden_fails_no_create(bench, fake):
    fake.add("One")
    fake.inject(403, lambda request: fake.is_write(request) and "dependencies" in request.target)

    assert create(bench, blocked_by=(id_of(1),)).open_blockers == {id_of(1): "#1"}


def test_no_text_is_parsed_on_the_event_loop(bench, fake, monkeypatch):
    threads = []

    def noted(result):
        return lambda *arguments: threads.append(threading.current_thread()) or result

    monkeypatch.setattr(naming, "named_in", noted([]))
    read(bench, fake.add("One", "Blocked by #2"))
    bench.rewrite(id_of(1), noted("New"))

    assert len(threads) == 2 and threading.current_thread() not in threads


def test_a_second_try_at_a_create_links_the_blockers_that_are_left(bench, fake):
    ids = tuple(id_of(fake.add(f"Blocker {n}")) for n in range(3))
    fake.inject("dropped", lambda r: fake.is_write(r) and "dependencies" in r.target)
    assert isinstance(refusal(create, bench, blocked_by=ids), Unavailable)
    fake.delete(2)

    assert create(bench, blocked_by=ids).draft.blocked_by == (ids[0], ids[2])
    assert len(fake.issues()) == 3


# Markers and texts


def test_markers_are_found_across_pages_though_our_clock_is_ahead(bench, fake, small_pages):
    fake.now = lambda: bench.clock.now() - 86400
    for n in range(4):
        fake.add(f"Issue {n}")
    fake.edit(1, comments=["Me too"] * 4)
    for _ in range(2):
        bench.restart()
        made = create(bench, body="Text")
        bench.comment(id_of(1), "Handoff", "--> once")
        fake.add("A copy", fake.issue(5).body)

    assert (made.key, len(fake.issues()), len(fake.issue(1).comments)) == ("ACC-5", 7, 5)
    assert "once" not in fake.issue(1).comments[-1]


def test_long_texts_are_cut_and_keep_their_marker(bench, fake):
    long = "é" * 70_000
    made = create(bench, "T" * 300, body=long)
    bench.update(made.id, made.draft, replace(made.draft, body=f"New {long}"))
    for _ in range(2):
        bench.comment(made.id, long, "a")

    [comment] = fake.issue(1).comments
    again = create(bench, "T" * 300)
    assert again.id == made.id and again.draft.body.startswith("New é")
    assert markers.CUT in comment and again.draft.body.endswith(markers.CUT)


@pytest.mark.parametrize(
    "body",
    [" - [ ] a \r\n\r\n{}", "- [ ] a\n\n{}\r\n- [ ] b\r\n", "{}- [ ] a\r", "[ ]\n{} [ ]", "[ ]\n"],
)
def test_a_rewrite_keeps_every_other_byte(bench, fake, body):
    body = body.format(markers.marker("a"))
    fake.add("One", body)
    assert "<!--" not in read(bench, 1).draft.body

    bench.rewrite(id_of(1), tick)
    bench.rewrite(id_of(1), tick)
    assert [request.body for request in fake.writes()] == [{"body": tick(body)}]

    bench.rewrite(id_of(1), lambda text: "Other words\n")
    assert read(bench, 1).draft.body == "Other words\n"
    assert fake.issue(1).body.count("<!--") == body.count("<!--")


def test_a_rewrite_never_waits_between_its_read_and_its_write(bench, fake):
    fake.add("One", "- [ ] a")
    bench.comment(id_of(1), "Hello", "a")
    fake.inject("secondary_403_retry_after", fake.is_write)
    sleep, edits = bench.clock.sleep, []

    async def sleep_while_a_person_types(seconds):
        edits.append("!")
        fake.edit(1, body=fake.issue(1).body + "!")
        await sleep(seconds)

    bench.clock.skipped -= 60  # so that it has to wait for its turn
    bench.clock.sleep = sleep_while_a_person_types
    bench.rewrite(id_of(1), tick)

    assert len(edits) >= 2
    assert fake.issue(1).body == "- [x] a" + "".join(edits)
