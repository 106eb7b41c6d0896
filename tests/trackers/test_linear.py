"""What the Linear adapter does beyond the contract."""

import json
import random
import threading
import uuid

import pytest
from msgspec.structs import replace

from acc.core.issues import Draft
from acc.errors import Refusal, Unavailable
from acc.trackers.linear import queries
from acc.trackers.protocol import Gone
from tests.support.trackers.bench import bench_for
from tests.support.trackers.fake import Reply
from tests.support.trackers.linear import LIMITS, FakeLinear, row, user
from tests.support.trackers.linear_graphql import LinearError, checked, complexity


@pytest.fixture
def fake():
    return FakeLinear()


@pytest.fixture
def bench(fake, tmp_path, monkeypatch):
    with bench_for(fake, tmp_path, monkeypatch) as bench:
        yield bench


def create(bench, title="Do it", **draft):
    return bench.create(Draft(title, **draft), title, 0)


def read(bench, number):
    [ticket] = bench.read([bench.fake.id(number)])
    return ticket


def refused(call, *arguments, **named):
    with pytest.raises(Refusal) as caught:
        call(*arguments, **named)
    return caught.value


def named(operation):
    return lambda request: f" {operation}(" in request.body["query"]


def inputs(fake):
    return [request.body["variables"].get("input") for request in fake.writes()]


def drop_state(fake, name):
    fake.states.rows.remove(fake.state(name))


def send(bench, query, **variables):
    headers, body = {"Authorization": bench.fake.token}, {"query": query, "variables": variables}
    reply = bench.run(bench.egress.request("POST", bench.tracker.source, headers, body))
    return reply.status, json.loads(reply.body)


# The fake


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("{ issues { nodes { titel } } }", "Cannot query field 'titel'"),
        ("{ issues(filter: {estimate: {eq: 1}}) { nodes { id } } }", "no filter estimate"),
        ("{ issues(last: 1) { nodes { id } } }", "'last'"),
        ("{ issues(first: 250) { nodes { labels { nodes { id } } } } }", "too complex"),
        ("{ issues { nodes { title } } }", "non-nullable field Issue.title"),
    ],
)
def test_the_fake_rejects_what_it_cannot_vouch_for(bench, fake, query, words):
    fake.set(fake.add("A"), title=None)

    assert send(bench, query)[0] == 400
    assert words in fake.violations.pop()


def test_the_fake_prices_as_linear_s_documentation_does():
    query = "{ viewer { createdIssues { nodes { id title createdAt } } } }"
    assert complexity(checked(query)[0], {}) == 66


def test_the_fake_refuses_as_linear_does(bench, fake):
    fake.archive(fake.add("Archived"))
    comment = {"issueId": fake.id(1), "body": "Hi", "id": str(uuid.uuid5(uuid.NAMESPACE_DNS, "a"))}

    replies = [
        send(bench, "{ issues(first: 251) { nodes { id } } }"),
        send(bench, queries.CREATE_COMMENT, input=comment),
    ]

    assert {status for status, _ in replies} == {200, 400}
    assert {body["errors"][0]["message"] for _, body in replies} == {"Argument Validation Error"}
    assert send(bench, "{ issues { nodes { id } } }")[1]["data"]["issues"]["nodes"] == []


def test_the_fake_notes_a_request_during_a_limit(bench, fake):
    fake.limited("requests")
    send(bench, queries.WORKSPACE)
    assert not fake.violations
    bench.clock.skipped += 2

    send(bench, queries.WORKSPACE)

    assert "Sent while limited" in fake.violations.pop()


def test_the_fake_tells_which_issue_a_request_is_about(bench, fake):
    ids = [fake.id(fake.add(title)) for title in "AB"]
    bench.read(ids)
    assert not any(fake.touches(each.request, 1) for each in fake.exchanges)

    bench.comment(ids[0], "Hi", "a")

    assert [fake.touches(fake.writes()[0], n) for n in (1, 2)] == [True, False]


# Keys, errors and limits


def test_the_source_is_the_endpoint(bench, fake):
    for given, source in [
        ("", "https://api.linear.app/graphql"),
        (f"{fake.url}/", f"{fake.url}/graphql"),
        (f"{fake.url}/proxy", f"{fake.url}/proxy"),
    ]:
        bench.restart(api_url=given)
        assert bench.tracker.source == source
    assert not fake.exchanges


def test_only_an_oauth_token_is_a_bearer(bench, fake, monkeypatch):
    key = fake.token
    bench.probe()
    fake.token = "lin_oauth_made_up"
    monkeypatch.setenv("OTHER", f"{fake.token}\n")
    bench.restart(token_env="OTHER")

    bench.probe()

    sent = {each.request.headers["Authorization"] for each in fake.exchanges}
    assert sent == {key, "Bearer lin_oauth_made_up"}


@pytest.mark.parametrize("token", ["two\nlines", "curly”", "Bearer word"])
def test_a_token_that_fits_no_header_is_not_sent(bench, fake, monkeypatch, token):
    monkeypatch.setenv("LINEAR_API_KEY", token)

    error = refused(bench.probe)

    assert (type(error), error.code, fake.exchanges) == (Unavailable, "bad_token", [])
    assert "LINEAR_API_KEY" in error.remedy and "`acc down` and `acc up`" in error.remedy
    assert token not in str(error) and bench.hidden == {token}


def test_errors_go_by_the_body_whatever_the_status(bench, fake):
    for type, code, waits in [
        ("authentication error", "bad_token", True),
        ("internal error", "tracker_error", True),
        ("lock timeout", "tracker_error", True),
        ("forbidden", "forbidden", False),
        ("invalid input", "invalid_input", False),
        ("usage limit exceeded", "plan_limit", False),
        ("graphql error", "api_changed", False),
    ]:
        for status in (200, 400, 500):
            reply = Reply(status, LinearError(f"No, {fake.token}", type, None).body)
            fake.answer = lambda request, reply=reply: reply
            bench.restart()

            error = refused(bench.probe)

            assert (error.code, isinstance(error, Unavailable)) == (code, waits)
            assert error.remedy and fake.token not in str(error)


def test_a_reply_that_makes_no_sense_is_waited_out(bench, fake):
    id, answer = fake.id(fake.add("A")), fake.answer
    for reply in [
        Reply(200, "<html>"),
        Reply(200, []),
        Reply(200, {"data": None}),
        Reply(200, {"errors": ["No"]}),
        Reply(200, {"data": {"issueUpdate": {"success": "maybe"}}}),
        Reply(200, {"data": {"issueUpdate": {"success": False}}}),
        Reply(503, {"data": {"issueUpdate": {"success": True}}}),
    ]:
        fake.answer = lambda asked, reply=reply: reply if fake.is_write(asked) else answer(asked)
        assert type(refused(bench.set_status, id, "done")) is Unavailable


@pytest.mark.parametrize("skew", [-900, 900])
def test_each_limit_is_waited_out_by_linear_s_clock(bench, fake, skew):
    fake.now = lambda: bench.clock.now() + skew
    for form, (_, _, seconds, told_by) in LIMITS.items():
        fake.inject(form)
        began = bench.clock.skipped
        if seconds > 90:
            assert refused(bench.probe).code == "rate_limited"
            bench.clock.skipped += seconds - 5

        bench.probe()

        assert bench.clock.skipped - began == pytest.approx(seconds if told_by else 60, abs=1.5)


def test_the_last_request_of_the_hour_holds_the_next(bench, fake):
    fake.hourly["requests"] = 2

    assert refused(bench.probe).code == "rate_limited"
    assert [each.status for each in fake.exchanges] == [200, 200]


# What is gone, and what only looks so


@pytest.mark.parametrize("how", ["delete", "purge"])
def test_a_write_to_a_deleted_issue_says_so(bench, fake, how):
    made = create(bench)
    getattr(fake, how)(1)

    errors = [
        refused(bench.comment, made.id, "Handoff", "a"),
        refused(bench.set_status, made.id, "done"),
        refused(bench.rewrite, made.id, str.upper),
        refused(bench.update, made.id, made.draft, Draft("New")),
        refused(create, bench),
    ]

    assert {type(error) for error in errors} == {Gone}
    assert bench.read([made.id]) == []


def test_an_issue_that_goes_between_read_and_write_is_gone(bench, fake):
    for write, *arguments in [(bench.comment, "Hi", "a"), (bench.set_status, "done")]:
        number = fake.add("A")
        fake.inject(lambda request, number=number: fake.purge(number), named("Issue"))
        assert type(refused(write, fake.id(number), *arguments)) is Gone


@pytest.mark.parametrize("team", ["ENG", ""])
@pytest.mark.parametrize("other_workspace", [False, True])
def test_a_key_without_access_makes_nothing_look_deleted(bench, fake, team, other_workspace):
    bench.restart(team=team)
    id = fake.id(fake.add("A"))
    bench.poll()
    fake.unseen.add("ENG")
    if other_workspace:
        fake.workspace = row(name="Other")
        fake.team("OPS")["name"] = "eng"

    for _ in range(2):
        errors = [refused(bench.read, [id]), refused(bench.comment, id, "Hi", "a")]
        assert {error.code for error in errors} <= {"no_access", "no_team"}
        bench.restart(team=team)


def test_polling_says_that_the_team_is_out_of_reach_and_misses_nothing(bench, fake):
    fake.add("A")
    bench.clock.skipped += 3600
    _, cursor = bench.poll()
    fake.edit(1, title="B")
    bench.clock.skipped += 3600
    fake.inject(lambda request: fake.unseen.add("ENG"), named("Stamps"))

    assert refused(bench.changes, cursor).code == "no_team"
    fake.unseen.clear()
    found, cursor = bench.poll(cursor)
    fake.unseen.add("ENG")

    assert found["ENG-1"].draft.title == "B"
    assert refused(bench.changes, cursor).code == "no_team"


def test_another_workspace_is_read_once_the_owner_gives_up_the_first(bench, fake):
    fake.add("A")
    _, cursor = bench.poll()
    fake.workspace = row(name="Other")

    error = refused(bench.changes, cursor)
    (bench.folder / "linear-origin.json").unlink()

    assert "linear-origin.json" in error.remedy
    assert bench.probe() is None


# Reading


def test_the_filter_is_team_project_and_any_label_in_any_case(bench, fake):
    fake.add("In", labels=["Agents"], project="Launch")
    fake.add("No label", project="Launch")
    fake.add("No project", labels=["Agents"])
    fake.add("Other team", labels=["Agents"], project="Launch", team="OPS")
    for team, keys in [("eng", []), ("ENGINEERING", []), ("", ["OPS-4"])]:
        bench.restart(team=team, project="LAUNCH", labels=["x", "agents"])

        assert sorted(bench.poll()[0]) == ["ENG-1", *keys]
        assert [read(bench, n).wanted for n in (1, 2, 3, 4)] == [True, False, False, bool(keys)]


@pytest.mark.parametrize(("kind", "there"), [("team", "OPS (Operations)"), ("project", "Launch")])
def test_an_unknown_team_or_project_is_refused_with_those_there_are(bench, kind, there):
    bench.restart(**{kind: "Typo"})
    for error in (refused(bench.probe), refused(bench.changes, "")):
        assert (type(error), error.code) == (Refusal, f"no_{kind}")
        assert '"Typo"' in error.cause and there in error.cause


def test_a_probe_names_a_label_that_is_not_there(bench, fake):
    fake.add_label("Agents"), fake.add_label("Shared", team=None), fake.add_label("agent", "OPS")
    bench.restart(labels=["AGENTS", "shared"])
    assert bench.probe() is None
    bench.restart(labels=["shared", "agent"])

    missing = bench.probe()

    assert missing.code == "no_such_label"
    assert '"agent"' in missing.cause and '"Agents"' in missing.remedy


def test_a_probe_says_when_new_issues_have_no_home(bench):
    bench.restart(team="")
    assert (bench.probe().code, "ENG, OPS" in bench.probe().remedy) == ("no_team", True)
    bench.restart(team="", project="Launch")
    assert bench.probe() is None


def test_an_issue_in_triage_or_with_another_assignee_is_claimed(bench, fake):
    fake.add("Free"), fake.add("New", status="Triage")
    fake.set(fake.add("Theirs"), assignee=user("member"))
    fake.set(fake.add("Ours"), assignee=user("owner", isMe=True))

    claims = [read(bench, number).claimed for number in (1, 2, 3, 4)]

    assert claims == ["", "in triage", "assigned to member", ""]


def test_a_page_has_the_oldest_first(bench, fake):
    keys = [fake.key(fake.add("A")) for _ in range(11)]
    assert [*bench.poll()[0]] == keys


def test_only_members_count_as_members(bench, fake):
    outsider, bot = {"displayName": "member"}, {"name": "GitHub"}
    cases = [
        ({}, "member", True),
        ({"botActor": bot}, "member", True),
        ({"creator": None, "asksRequester": user("asker")}, "asker", True),
        ({"creator": user("us", app=True, isMe=True)}, "us", True),
        ({"creator": user("app", app=True)}, "app", False),
        ({"creator": user("guest", guest=True)}, "guest", False),
        ({"creator": None}, "", False),
        ({"creator": None, "botActor": bot}, "GitHub", False),
        ({"externalUserCreator": outsider}, "member (external)", False),
        ({"asksExternalUserRequester": outsider}, "member (external)", False),
        ({"integrationSourceType": "email"}, "member (by e-mail)", False),
    ]
    for fields, author, member in cases:
        fake.set(number := fake.add("A"), **fields)
        ticket = read(bench, number)
        assert (ticket.author, ticket.member) == (author, member)


def test_long_texts_and_lists_come_whole(bench, fake):
    blockers = [fake.add("Blocker") for _ in range(120)]
    labels = [f"label {n:03}" for n in range(120)]
    number = fake.add("T" * 2000, "b" * 300_000, labels, blocked_by=blockers)
    fake.delete(1)
    fake.archive(2)
    fake.move(3, "Duplicate")

    ticket = read(bench, number)

    assert (len(ticket.draft.title), len(ticket.draft.body)) == (2000, 300_000)
    assert ticket.draft.labels == tuple(labels)
    assert set(ticket.draft.blocked_by) == {fake.id(n) for n in blockers[1:]}
    assert ticket.open_blockers == {fake.id(n): fake.key(n) for n in blockers[3:]}


# Polling


def test_polling_brings_what_was_archived_or_left_the_filter(bench, fake):
    for _ in range(5):
        fake.add("A", project="Launch")
    fake.add("Theirs", team="OPS")
    bench.restart(project="Launch")
    bench.clock.skipped += 3600
    _, cursor = bench.poll()
    fake.move(1, "done")
    fake.archive(1)
    fake.archive(2)
    fake.set(3, project=None)
    fake.transfer(4, "OPS")
    fake.delete(5)
    fake.edit(6, title="Still theirs")

    found, _ = bench.poll(cursor)

    assert {key: (t.status, t.wanted) for key, t in found.items()} == {
        "ENG-1": ("done", True),
        "ENG-2": ("backlog", False),
        "ENG-3": ("backlog", False),
        "OPS-4": ("backlog", False),
    }
    assert found["OPS-4"].id == fake.id(4)


def test_importing_reading_and_idling_stay_far_below_the_limits(bench, fake):
    ids = [fake.id(fake.add("A", labels=["x"])) for _ in range(500)]
    first = bench.changes("")
    _, cursor = bench.poll(first.cursor)
    assert (len(first.tickets), first.more) == (100, True)
    assert max(fake.costs) < 8000
    assert len(fake.costs) * 20 < 2500 / 5 and sum(fake.costs) * 20 < 3_000_000 / 3

    bench.clock.skipped += 120
    cursor = bench.changes(cursor).cursor  # That was a bulk edit, which it now leaves behind.
    fake.edit(1, title="B")
    found, cursor = bench.poll(cursor)
    fake.costs.clear()
    for _ in range(3):
        assert bench.changes(cursor) == ([], cursor, False)
        bench.clock.skipped += 30
    assert found.keys() == {"ENG-1"}
    assert len(fake.costs) == 3 and max(fake.costs) < 700

    assert [ticket.id for ticket in bench.read(ids[:150])] == ids[:150]
    assert len(fake.costs) == 5


def test_a_pass_starts_again_if_its_place_is_gone(bench, fake, monkeypatch):
    monkeypatch.setattr(queries, "PAGE", 2)
    for _ in range(5):
        fake.add("A")
    cursor = bench.changes("").cursor
    fake.purge(4)

    assert sorted(bench.poll(cursor)[0]) == ["ENG-1", "ENG-2", "ENG-3", "ENG-5"]


def test_a_place_that_is_always_refused_makes_no_endless_pass(bench, fake, monkeypatch):
    monkeypatch.setattr(queries, "PAGE", 1)
    fake.add("A"), fake.add("B")
    answer, no = fake.answer, Reply(400, LinearError("Bad cursor").body)
    fake.answer = lambda asked: no if asked.body["variables"].get("after") else answer(asked)

    assert "Bad cursor" in refused(bench.poll).cause


def test_another_tracker_s_cursor_starts_a_first_pass(bench, fake):
    fake.add("A")
    assert bench.poll("17")[0].keys() == {"ENG-1"}


@pytest.mark.parametrize("seed", range(3))
def test_no_edit_is_missed_however_it_falls_between_requests(bench, fake, monkeypatch, seed):
    monkeypatch.setattr(queries, "PAGE", 3)
    rng, time, mirror, cursor = random.Random(seed), [bench.clock.now() - 5000], {}, ""
    fake.now = lambda: time[0]  # It mostly stands still, so that many times are equal.
    numbers = [fake.add("A", labels=["go"]) for _ in range(15)]
    time[0] += 3600

    def meddle(request):
        time[0] += rng.choice([0, 0, 0, 1, 45, 200])
        number = rng.choice(numbers)
        rng.choice(
            [
                lambda: fake.edit(number, title=str(rng.random())),
                lambda: fake.set(number, ago=rng.uniform(0, 55), title=str(rng.random())),
                lambda: fake.edit(number, labels=rng.choice([[], ["go"], ["go"]])),
                lambda: fake.move(number, rng.choice(["todo", "in_review", "done"])),
                lambda: fake.transfer(number, rng.choice(["ENG", "ENG", "OPS"])),
                lambda: numbers.append(fake.add("New", labels=["go"])),
            ]
        )()

    def work(tickets):
        return {t.id: t for t in tickets if t.wanted and t.status != "done"}

    bench.restart(labels=["go"])
    for _ in range(5):
        fake.inject(meddle, times=rng.randint(2, 9))
        while fake.faults:
            page = bench.changes(cursor)
            if rng.random() < 0.15:  # The process ends before it has stored the page.
                bench.restart(labels=["go"])
            else:
                mirror |= {ticket.id: ticket for ticket in page.tickets}
                cursor = page.cursor
        for _ in range(2):  # One to end a pass that is under way.
            found, cursor = bench.poll(cursor)
            mirror |= {ticket.id: ticket for ticket in found.values()}

        truth = [fake.id(n) for n in numbers]
        monkeypatch.setattr(queries, "PAGE", 100)
        assert work(mirror.values()) == work(bench.read(truth)) != {}
        monkeypatch.setattr(queries, "PAGE", 3)


# States


def test_each_state_has_its_category_and_each_category_its_first_plain_state(bench, fake):
    id = fake.id(fake.add("A"))
    for name, category in [
        ("Triage", "backlog"),
        ("Blocked", "in_progress"),
        ("Duplicate", "canceled"),
    ]:
        fake.move(1, name)
        bench.set_status(id, category)
        assert (read(bench, 1).status, fake.writes()) == (category, [])

    fake.state("Blocked")["position"] = -1
    for category, name in [
        ("backlog", "Backlog"),
        ("canceled", "Canceled"),
        ("in_progress", "Blocked"),
    ]:
        bench.set_status(id, category)
        assert fake.raw(1)["state"]["name"] == name


def test_the_owner_s_names_hold_for_writing_and_reading(bench, fake):
    bench.restart(statuses={"in_review": "done", "done": "BLOCKED"})
    id = fake.id(fake.add("A"))

    bench.set_status(id, "in_review")
    assert (fake.raw(1)["state"]["name"], bench.ticket(1).status) == ("Done", "in_review")
    bench.set_status(id, "done")
    assert (fake.raw(1)["state"]["name"], read(bench, 1).status) == ("Blocked", "done")


def test_an_unknown_state_is_refused_with_the_team_s(bench, fake):
    bench.restart(statuses={"done": "Shipped"})
    for error in (bench.probe(), refused(bench.set_status, fake.id(fake.add("A")), "done")):
        assert '"Shipped"' in error.cause and "In Review, Done" in error.remedy


def test_states_are_of_the_issue_s_team_and_kept_until_stale(bench, fake):
    ids = [fake.id(fake.add("A", team="OPS")) for _ in range(3)]
    bench.set_status(ids[0], "done")
    bench.set_status(ids[1], "done")
    assert sum(named("States")(each.request) for each in fake.exchanges) == 1
    fake.state("Done", "OPS")["id"] = str(uuid.uuid4())

    bench.set_status(ids[2], "done")

    assert fake.raw(3)["state"] is fake.state("Done", "OPS")


def test_a_team_without_review_or_backlog_gets_the_nearest_state(bench, fake):
    review = fake.state("In Review")
    drop_state(fake, "In Review")
    drop_state(fake, "Backlog")
    made = create(bench)

    bench.set_status(made.id, "in_review")
    assert (made.status, read(bench, 1).status) == ("todo", "in_progress")
    fake.move(1, "Blocked")
    bench.set_status(made.id, "in_review")
    assert fake.raw(1)["state"]["name"] == "Blocked"

    fake.states.rows.append(review)
    bench.clock.skipped += 601
    bench.set_status(made.id, "in_review")
    assert read(bench, 1).status == "in_review"


# Writing


def test_priorities_have_linear_s_numbers(bench, fake):
    for number, priority in enumerate(["none", "urgent", "high", "medium", "low"]):
        assert create(bench, priority, priority=priority).draft.priority == priority
        assert fake.raw(number + 1)["priority"] == number


def test_a_new_issue_finds_its_team_and_project(bench, fake):
    origin = fake.id(fake.add("Origin", team="OPS"))
    bench.restart(team="")
    assert "ENG, OPS" in refused(create, bench).remedy
    assert create(bench, "Follow-up", follows=origin).key == "OPS-2"
    assert fake.relations(2) == [(1, "related")]

    bench.restart(team="", project="launch")
    made = create(bench, "In the project", follows=origin)
    assert (made.key, made.wanted, fake.raw(3)["project"]["name"]) == ("ENG-3", True, "Launch")
    bench.restart(team="OPS", project="launch")
    assert refused(create, bench).code == "no_team"

    fake.unseen.add("ENG")
    bench.restart(team="")
    assert create(bench).key == "OPS-4"


def test_a_create_that_was_cut_off_is_finished(bench, fake):
    a, b, c = (fake.id(fake.add(title)) for title in "ABC")
    draft = {"blocked_by": (a, b), "follows": c, "labels": ("new",)}
    for operation in ("CreateIssue", "CreateLabel", "CreateRelation"):
        fake.inject("dropped", named(operation))
        assert type(refused(create, bench, **draft)) is Unavailable
        bench.restart()

    made = create(bench, **draft)

    assert fake.relations(4) == [(1, "blocks"), (2, "blocks"), (3, "related")]
    assert (len(fake.issues()), made.draft.labels) == (4, ("new",))
    assert set(made.draft.blocked_by) == {a, b}


def test_a_create_that_arrives_late_is_not_doubled(bench, fake):
    fake.inject(502, named("CreateIssue"))
    refused(create, bench)
    fake.inject(lambda request: fake.respond(fake.writes()[0]), named("Issue"))

    assert create(bench).key == "ENG-1"
    assert (len(fake.issues()), len(fake.writes())) == (1, 3)


def test_a_blocker_outranks_a_relation_and_one_that_is_gone_is_left_out(bench, fake):
    a, b = fake.id(fake.add("A")), fake.id(fake.add("B"))
    fake.purge(2)

    assert create(bench, blocked_by=(b, a), follows=a).draft.blocked_by == (a,)


def test_labels_are_the_team_s_or_the_workspace_s_and_go_by_id(bench, fake):
    ours, shared = fake.add_label("Bug"), fake.add_label("Shared", team=None)
    fake.add_label("bug", team="OPS")
    id = fake.id(fake.add("A", labels=["Old", "theirs"]))
    old = fake.raw(1)["labels"].rows[0]
    before = Draft("A", labels=("old", "removed already"))

    for _ in range(2):
        bench.update(id, before, replace(before, labels=("BUG", "shared")))

    assert inputs(fake) == [
        {"addedLabelIds": [ours["id"], shared["id"]], "removedLabelIds": [old["id"]]}
    ]


def test_a_label_that_cannot_be_had_stops_an_update_but_no_new_issue(bench, fake):
    group = fake.add_label("Size", group=True)
    fake.add_label("Small", parent=group), fake.add_label("Large", parent=group)
    fake.forbidden.add("issueLabelCreate")

    made = create(bench, labels=("size", "small", "large", "new"))
    error = refused(bench.update, made.id, made.draft, replace(made.draft, labels=("new",)))

    assert made.draft.labels == ("Small",)
    assert (error.code, '"new"' in error.cause) == ("no_label", True)


def test_a_label_that_another_write_has_just_made_is_used(bench, fake):
    fake.inject(lambda request: fake.add_label("New"), named("Labels"))
    assert create(bench, labels=("new",)).draft.labels == ("New",)


def test_a_comment_that_a_person_deleted_stays_deleted(bench, fake):
    id = fake.id(fake.add("A"))
    bench.comment(id, "Handoff", "a")
    fake.delete_comments(1)

    bench.comment(id, "Handoff", "a")

    assert fake.issue(1).comments == []
    assert refused(bench.comment, id, " ", "b").code == "invalid_input"


def test_a_rewrite_changes_the_text_off_the_event_loop(bench, fake):
    bench.rewrite(fake.id(fake.add("A")), lambda body: threading.current_thread().name)
    assert fake.issue(1).body not in ("", threading.current_thread().name)


def test_a_rewrite_reads_and_then_writes_only_the_description(bench, fake):
    id = fake.id(fake.add("A", "- [ ] a"))

    bench.rewrite(id, lambda body: body.replace("[ ]", "[x]"))
    assert (len(fake.exchanges), inputs(fake)) == (2, [{"description": "- [x] a"}])
    bench.rewrite(id, lambda body: body.replace("[ ]", "[x]"))

    assert (len(fake.writes()), fake.issue(1).body) == (1, "- [X] a")
