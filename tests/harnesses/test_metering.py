"""Quota, resets and tokens, as Claude Code and Codex report them."""

import json

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from acc.core.transcript import Finished, Output, QuotaReported, Usage, Window
from acc.harnesses.claude.stream import ClaudeStream, Conversation
from acc.harnesses.claude.usage import Meter
from tests.harnesses.test_claude_stream import read
from tests.harnesses.test_codex_stream import begin, console

SOON, LATER, LATEST = 2_000_000_000, 2_000_100_000, 2_000_200_000
ABSURD = st.sampled_from([float("nan"), float("inf"), -1, 10**400, 1e300, True, "7", None, [], {}])


class Claude:
    def __init__(self, before=None, **state):
        self.state = Conversation(meter=Meter(before), **state)
        self.entries, self.sent, self.aborted = [], [], False

    def hear(self, **line):
        step = ClaudeStream().read(self.state, json.dumps(line).encode())
        # As after a restart, at every line.
        self.state = msgspec.json.decode(msgspec.json.encode(step.state), type=Conversation)
        assert self.state == step.state
        self.entries += step.entries
        self.sent += [json.loads(send.line) for send in step.send]
        self.aborted |= step.abort
        return self

    def limits(self, five=(0.5, SOON), seven=(0.5, LATER), **info):
        windows = {
            name: {"utilization": used, "resetsAt": reset}
            for name, (used, reset) in (("five_hour", five), ("seven_day", seven))
        }
        return self.hear(
            type="rate_limit_event", rate_limit_info={"unifiedWindows": windows} | info
        )

    def fails(self, **error):
        self.hear(type="assistant", **error)
        return self.hear(type="result", is_error=True, terminal_reason="api_error")

    def reply(self, id, input_tokens):
        usage = {"input_tokens": input_tokens, "output_tokens": 1}
        return self.hear(type="assistant", message={"id": id, "usage": usage})

    def answers(self, totals):
        response = {"response": {"session": {"model_usage": models(totals)}}}
        return self.hear(type="control_response", response=response)

    def ends(self, turn, totals):
        usage = {"model_usage_since_last_result": models(turn), "modelUsage": models(totals)}
        return self.hear(type="result", **usage)

    def all(self, kind):
        return [entry for entry in self.entries if isinstance(entry, kind)]


def models(used):
    tokens = {"inputTokens": used.input_tokens, "outputTokens": used.output_tokens}
    return {"m": tokens | {"costUSD": used.cost_usd}}


def codex_limits(talk, five=(50, SOON), seven=(50, LATER), **more):
    windows = {
        slot: {"usedPercent": used, "resetsAt": reset, "windowDurationMins": minutes}
        for slot, minutes, (used, reset) in (("primary", 300, five), ("secondary", 10080, seven))
    }
    return talk.notice("account/rateLimits/updated", rateLimits=windows | more)


def codex_fails(talk, kind):
    turn = {"id": "1", "status": "failed", "error": {"codexErrorInfo": kind}}
    [finished] = talk.notice("turn/completed", turn=turn).all(Finished)
    return finished.failure, finished.resets_at


def test_recorded_limits_have_their_windows_and_resets():
    assert read("usage_limit_429", QuotaReported) == [
        QuotaReported((Window("5h", 100, 1798890080), Window("7d", 30, 1799190080)))
    ]
    assert read("usage_limit_429", Finished)[0].resets_at == 1798890080
    codex = console("429-usage-limit")
    assert codex.all(QuotaReported) == [QuotaReported((Window("5h", 100, 1798890276),))]
    assert codex.all(Finished)[0].resets_at == 1798890276


def test_only_a_whole_percent_or_a_new_reset_is_news():
    claude = Claude()
    for five in ((0.29, SOON), (0.294, SOON), (0.299, SOON), (0.3, SOON), (0.3, LATEST)):
        claude.limits(five)

    assert [report.windows for report in claude.all(QuotaReported)] == [
        (Window("5h", 29, SOON), Window("7d", 50, LATER)),
        (Window("5h", 30, SOON),),
        (Window("5h", 30, LATEST),),
    ]


@pytest.mark.parametrize(
    ("info", "resets_at"),
    [
        ({"five": (1, SOON)}, SOON),
        ({"five": (1.02, SOON), "seven": (1, LATER), "rateLimitType": "five_hour"}, LATER),
        ({"rateLimitType": "five_hour"}, SOON),
        ({"rateLimitType": "seven_day_opus", "resetsAt": LATEST}, LATEST),
        ({"rateLimitType": "of_a_new_kind", "resetsAt": LATEST}, LATEST),
        ({"five": (1, SOON), "rateLimitType": "overage", "resetsAt": LATEST}, SOON),
        ({"rateLimitType": "overage", "resetsAt": LATEST}, None),
        ({}, None),
    ],
)
def test_claudes_reset_is_of_the_window_that_was_hit(info, resets_at):
    claude = Claude().limits(status="rejected", **info)

    claude.fails(error="rate_limit", api_error="usage_limit_reached")

    assert claude.all(Finished) == [Finished("", "usage_limit", resets_at)]


def test_a_models_own_window_has_its_name():
    claude = Claude().limits(status="rejected", rateLimitType="seven_day_opus", resetsAt=LATEST)
    codex = codex_limits(begin().opened(), limitId="codex_spark")

    assert claude.all(QuotaReported)[0].windows[-1] == Window("7d opus", 100, LATEST)
    assert [each.name for each in codex.all(QuotaReported)[0].windows] == ["5h spark", "7d spark"]


@pytest.mark.parametrize("flag", ["isUsingOverage", "overageInUse"])
def test_extra_usage_ends_the_run_once(flag):
    claude = Claude().limits(overageStatus="allowed", **{flag: False})
    assert not claude.aborted

    claude.limits((1, SOON), **{flag: True}).limits((1, SOON), **{flag: True}).hear(type="result")

    assert claude.aborted
    assert [(each.failure, each.resets_at) for each in claude.all(Finished)] == [
        ("usage_limit", SOON)
    ]


@pytest.mark.parametrize(
    ("update", "ends"),
    [
        ({"five": (100, SOON)}, True),
        ({"five": (99, SOON)}, False),
        ({"five": (100, SOON), "credits": {"hasCredits": False}}, False),
        ({"five": (100, SOON), "limitId": "codex_other", "limitName": "Other"}, False),
        ({"five": (100, SOON), "limitId": "codex_m", "limitName": "M"}, True),
    ],
)
def test_codex_is_ended_when_it_would_spend_credits(update, ends):
    talk = codex_limits(begin().opened(), credits={"hasCredits": True})

    codex_limits(talk, **update)

    assert [(each.failure, each.resets_at) for each in talk.all(Finished)] == [
        ("usage_limit", SOON)
    ] * ends


@pytest.mark.parametrize(
    ("update", "outcome"),
    [
        ({"five": (100, SOON)}, ("usage_limit", SOON)),
        ({"five": (100, SOON), "seven": (100, LATER)}, ("usage_limit", LATER)),
        ({}, ("usage_limit", None)),
        ({"rateLimitReachedType": "workspace_owner_credits_depleted"}, ("out_of_credit", None)),
    ],
)
def test_codexs_reset_is_of_the_window_that_was_hit(update, outcome):
    assert codex_fails(codex_limits(begin().opened(), **update), "usageLimitExceeded") == outcome


@pytest.mark.parametrize(
    ("kind", "failure"),
    [
        ("serverOverloaded", "provider_error"),
        ({"responseStreamDisconnected": {}}, "provider_error"),
        ({"responseTooManyFailedAttempts": {"httpStatusCode": 429}}, "rate_limited"),
        ({"httpConnectionFailed": {"httpStatusCode": 402}}, "out_of_credit"),
        ({"httpConnectionFailed": {"httpStatusCode": 413}}, "agent_error"),
        ("projectSpendLimitExceeded", "out_of_credit"),
        ("badRequest", "agent_error"),
        ("cyberPolicy", "agent_error"),
    ],
)
def test_codexs_failures_are_transient_only_if_they_can_pass(kind, failure):
    assert codex_fails(begin().opened(), kind) == (failure, None)


@pytest.mark.parametrize(
    ("error", "status", "failure"),
    [
        ("server_error", None, "provider_error"),
        ("server_error", 500, "provider_error"),
        ("rate_limit", 429, "rate_limited"),
        ("billing_error", 400, "out_of_credit"),
        ("unknown", 402, "out_of_credit"),
        ("unknown", 400, "agent_error"),
        ("invalid_request", None, "agent_error"),
    ],
)
def test_claudes_failures_are_transient_only_if_they_can_pass(error, status, failure):
    claude = Claude().limits((1, SOON)).fails(error=error, api_error_status=status)

    assert claude.all(Finished) == [Finished("", failure)]


@given(ABSURD, ABSURD)
def test_an_absurd_figure_costs_only_itself(used, reset):
    claude = Claude().limits((used, SOON), (0.5, reset))
    codex = codex_limits(begin().opened(), (used, SOON), (50, reset))
    claude.reply("a", used).ends(Usage(used, 5, 0, reset), Usage())

    assert claude.all(QuotaReported) == codex.all(QuotaReported)
    assert claude.all(QuotaReported) == [QuotaReported((Window("7d", 50),))]
    assert claude.all(Usage | Finished | Output) == [Usage(0, 1), Usage(0, 4), Finished()]


@pytest.mark.parametrize("on_subscription", [True, False])
def test_the_cost_is_asked_for_only_where_it_is_billed(on_subscription):
    claude = Claude(on_subscription=on_subscription).reply("a", 5).hear(type="user")

    asked = [line["request"]["subtype"] for line in claude.sent]
    assert asked == ([] if on_subscription else ["get_usage"])


def test_the_cost_of_a_reply_is_on_record_with_the_next():
    claude = Claude(Usage()).reply("a", 5).answers(Usage(5, 30, 0, 0.25)).reply("b", 7)

    assert claude.all(Usage) == [Usage(5, 1), Usage(7, 29, 0, 0.25)]


def test_a_record_above_the_tools_totals_does_not_hide_new_cost():
    """As after a SIGKILL, when the tool forgets what the killed run used."""
    claude = Claude(Usage(900, 900, 0, 9.0))

    for count, id in enumerate("abc", 1):
        claude.reply(id, 5).answers(Usage(5 * count, 30 * count, 0, 0.25 * count))

    assert sum(claude.all(Usage), Usage()).cost_usd == 0.25


amounts = st.integers(1, 10**6)
costs = st.integers(0, 1000).map(lambda part: part / 64)
# For each reply: what it used, and whether the totals are heard before it, after it, or not at all.
turns = st.lists(
    st.tuples(st.builds(Usage, amounts, amounts, cost_usd=costs), st.sampled_from("<>-")),
    max_size=5,
)


@given(st.lists(st.tuples(turns, st.booleans()), max_size=4), turns)
def test_the_facts_of_all_runs_add_up_to_claudes_totals(earlier, last):
    recorded = totals = Usage()
    for replies, has_result in [*earlier, (last, True)]:
        claude = Claude(recorded)
        for number, (used, heard) in enumerate(replies):
            totals += used
            if heard == "<":
                claude.answers(totals)
            # Lines of this reply and of the one before it, as from two subagents.
            for each in (number, max(number - 1, 0), number):
                claude.reply(f"m{each}", replies[each][0].input_tokens)
            if heard == ">":
                claude.answers(totals)
        if has_result:
            claude.ends(sum((used for used, _ in replies), Usage()), totals)
        assert len(claude.all(Usage)) <= len(replies) + 1
        recorded = sum(claude.all(Usage), recorded)
        assert recorded.input_tokens == totals.input_tokens

    assert recorded == totals
