"""What the real tools report of quota, limits and tokens."""

import signal
import time

import psutil
import pytest

from tests.real.beds import claude
from tests.real.beds.base import NO_RULES, Limit, Metered, Reply, Run
from tests.real.test_contract import make_bed  # noqa: F401
from tests.support.project import until

pytestmark = pytest.mark.real

RESET = int(time.time()) + 7200
REPLY = {
    "claude": {"input_tokens": 110, "output_tokens": 20, "cached_tokens": 50},
    "codex": {"input_tokens": 60, "output_tokens": 20, "cached_tokens": 40},
}
CLAUDE_REPLY_USD = 0.00086


@pytest.fixture
def bed(project, make_bed, name):  # noqa: F811
    project.config["policies"]["rules"] = NO_RULES
    return make_bed(name)


def entries(project, kind):
    return [entry for entry in project.lines("logs", "R1") if entry["type"] == kind]


def ended(project, count):
    def runs():
        issue = project.issue()
        over = issue["state"] == "failed" or issue["waits_for"]
        return over and len(issue["runs"]) == count and issue["runs"]

    return until(runs)


def tokens(*runs):
    return {kind: sum(run["usage"].get(kind, 0) for run in runs) for kind in REPLY["codex"]}


def replies(name, count):
    return {kind: amount * count for kind, amount in REPLY[name].items()}


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_limit_has_its_reset_and_the_conversation_goes_on_after_it(project, bed, name):
    steps = [Metered(Run(f"echo {word}"), 29, RESET) for word in ("herons", "otters")]
    bed.subscriber("dev", [*steps, Limit(RESET), Reply("Back.")])
    project.config["policies"]["rules"] = {}
    project.fake_clock().up().start()

    [first] = ended(project, 1)

    [finished] = entries(project, "finished")
    assert (first["failure"], finished["resets_at"]) == ("usage_limit", RESET)
    assert [entry["windows"] for entry in entries(project, "quota")] == [
        [{"name": "5h", "used_percent": percent, "resets_at": RESET}] for percent in (29, 100)
    ]
    assert tokens(first) == replies(name, 2)

    assert "usage limit to reset" in project.issue()["waits_for"]
    assert "5h: 100% used" in project.text("status")
    project.skip(RESET - time.time())

    _, second = ended(project, 2)
    assert (second["session"], project.said("R2")) == (first["session"], ["Back."])
    assert "herons" in bed.requests("dev")[-1]
    assert tokens(second) == replies(name, 1)


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_run_that_goes_over_to_paid_usage_is_ended(project, bed, name):
    paid = [Metered(step, 100, RESET) for step in (Run("ls"), Reply("Paid for.", delay=20))]
    bed.subscriber("dev", paid)
    project.up().start()

    [run] = ended(project, 1)

    [finished] = entries(project, "finished")
    assert (run["failure"], finished["resets_at"]) == ("usage_limit", RESET)
    assert project.said("R1") == []
    assert tokens(run)["input_tokens"] == REPLY[name]["input_tokens"]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["gemini", "opencode"])
def test_an_acp_agents_limit_has_a_name_but_no_reset(project, bed):
    bed.agent("dev", [Limit(RESET)])
    project.up().start()

    [run] = ended(project, 1)

    [finished] = entries(project, "finished")
    assert (run["failure"], finished.get("resets_at")) == ("usage_limit", None)


def killed_and_resumed(project, bed, step, how):
    """Two replies, a signal while it waits for the third, and one more in the next run."""
    bed.agent("dev", [step, step, Reply("Never.", delay=20), Reply("Back.")])
    project.up().start()
    until(lambda: len(bed.requests("dev")) == 3)
    [tool] = psutil.Process(project.issue()["runs"][0]["pid"]).children()
    tool.send_signal(how)
    ended(project, 1)
    project.acc("retry", "ACC-1")
    return ended(project, 2)


@pytest.mark.parametrize("name", ["codex"])
def test_a_killed_codex_has_its_tokens_and_the_next_run_only_its_own(project, bed, name):
    """Field case 23."""
    first, second = killed_and_resumed(project, bed, Run("ls"), signal.SIGKILL)

    assert (tokens(first), tokens(second)) == (replies(name, 2), replies(name, 1))


@pytest.mark.parametrize("name", ["claude"])
@pytest.mark.parametrize(("how", "whole"), [(signal.SIGTERM, 3), (signal.SIGKILL, 2)])
def test_a_killed_claude_has_its_cost_up_to_the_last_reply(project, bed, name, how, whole):
    """Field case 23. Only after SIGTERM do the tool's own totals hold that reply."""
    step = claude.translate(Run("ls")) | {"delay": 0.5}

    first, second = killed_and_resumed(project, bed, step, how)

    assert tokens(first) == replies(name, 2) | {"output_tokens": 20}
    assert first["usage"]["cost_usd"] == pytest.approx(CLAUDE_REPLY_USD)
    assert tokens(first, second) == replies(name, 3) | {"output_tokens": 20 * whole}
    cost = first["usage"]["cost_usd"] + second["usage"]["cost_usd"]
    assert cost == pytest.approx(whole * CLAUDE_REPLY_USD)


@pytest.mark.parametrize("name", ["claude"])
def test_an_empty_balance_is_not_taken_for_a_passing_error(project, bed):
    bed.agent("dev", [{"status": 400, "message": "Your credit balance is too low to go on."}])
    project.up().start()

    assert [run["failure"] for run in ended(project, 1)] == ["out_of_credit"]
