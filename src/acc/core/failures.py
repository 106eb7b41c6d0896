"""The ways in which a run can fail: what each means, and what the owner can do."""

from typing import Literal, NamedTuple


class Failure(NamedTuple):
    meaning: str
    remedy: str
    retries: int = 0
    """How often we try again by ourselves."""
    fault: Literal["run", "agent", "provider"] = "run"
    """Unless it is the run's alone, other work would fail in the same way."""


_RETRY = "`acc retry {key}`"

FAILURES = {
    "launch_failed": Failure("The run could not start", f"Run `acc doctor`, then {_RETRY}."),
    "setup_failed": Failure(
        "The worktree's set-up command failed",
        f"Mend `worktrees.setup`, `acc reload`, then {_RETRY}.",
    ),
    "stack_failed": Failure(
        "The issue's stack did not come up", f"Read `acc stack logs {{key}}`, then {_RETRY}."
    ),
    "not_logged_in": Failure(
        "The coding tool has no working login or key",
        f"`acc doctor` says how to log in; then {_RETRY}.",
        fault="agent",
    ),
    "billing_mismatch": Failure(
        "The coding tool would have billed an API key instead of the subscription",
        f"Remove the key or name a provider in acc.toml, then {_RETRY}.",
        fault="agent",
    ),
    "usage_limit": Failure(
        "The subscription's limit is reached", f"After the reset, {_RETRY}.", 50
    ),
    "out_of_credit": Failure(
        "The provider's account has no credit", f"Add some, then {_RETRY}.", fault="agent"
    ),
    "rate_limited": Failure(
        "The provider refused more requests", f"Wait a little, then {_RETRY}.", 5, "provider"
    ),
    "model_not_found": Failure(
        "The provider does not have that model",
        f"Fix `model`, `acc reload`, then {_RETRY}.",
        fault="agent",
    ),
    "provider_error": Failure(
        "The provider answered with an error", f"Try again: {_RETRY}.", 5, "provider"
    ),
    "conversation_lost": Failure("The conversation no longer exists", f"Start anew: {_RETRY}."),
    "agent_error": Failure("The coding tool gave up", f"Read `acc logs {{run}}`, then {_RETRY}."),
    "crashed": Failure(
        "The coding tool ended without a result", f"Its work is kept; to carry on, {_RETRY}."
    ),
    "orphaned": Failure(
        "The run's supervisor died without a trace", f"Its work is kept; to carry on, {_RETRY}."
    ),
    "tools_denied": Failure(
        "Everything that the agent tried was denied",
        f"See what it asked for in `acc logs {{run}}`, then {_RETRY}.",
    ),
    "no_commits": Failure(
        "The agent finished without committing a change",
        "Read `acc logs {run}`, then `acc retry {key} --message TEXT`.",
    ),
    "no_plan": Failure(
        "The agent finished without proposing a plan",
        "Read `acc logs {run}`, then `acc retry {key} --message TEXT`.",
    ),
    "no_report": Failure(
        "The agent finished without a report", f"Read `acc logs {{run}}`, then {_RETRY}."
    ),
    "git_failed": Failure("The agent's branch could not be read", f"Mend it, then {_RETRY}."),
}


def describe(name: str) -> Failure:
    """A plugin may name a failure that we do not know."""
    return FAILURES.get(name, FAILURES["agent_error"])
