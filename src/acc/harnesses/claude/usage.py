"""Claude Code's tokens and cost, each counted once."""

from msgspec import Struct
from msgspec.structs import replace

from acc.core.transcript import Usage
from acc.harnesses.metering import amount, beyond, fields, larger, tokens

# Subagents' replies interleave, so the last id alone would not do.
REPLIES_KEPT = 32


class Meter(Struct, frozen=True):
    conversation: Usage | None = None
    """What is on record for the conversation up to the last result, if we know."""
    turn: Usage = Usage()
    """What is on record since."""
    replies: tuple[str, ...] = ()


def of_reply(meter: Meter, id: str, usage: object) -> tuple[Meter, list[Usage]]:
    """Each line of a reply repeats its opening figures, which lack most of the output."""
    given = fields(usage)
    used = Usage(
        input_tokens=tokens(given.get("input_tokens"), given.get("cache_creation_input_tokens")),
        output_tokens=tokens(given.get("output_tokens")),
        cached_tokens=tokens(given.get("cache_read_input_tokens")),
    )
    if id in meter.replies or used == Usage():
        return meter, []
    replies = (*meter.replies, id)[-REPLIES_KEPT:]
    return replace(meter, turn=meter.turn + used, replies=replies), [used]


def of_result(meter: Meter, turn: object, conversation: object) -> tuple[Meter, list[Usage]]:
    owed, before = beyond(_total(turn), meter.turn), meter.conversation
    if before is not None:
        # The conversation's totals also hold what a stopped run had no result to report.
        owed = larger(owed, beyond(_total(conversation), before + meter.turn))
        before += meter.turn + owed
    return Meter(before, replies=meter.replies), [] if owed == Usage() else [owed]


def _total(models: object) -> Usage:
    return sum((_of_model(fields(each)) for each in fields(models).values()), Usage())


def _of_model(given: dict[str, object]) -> Usage:
    return Usage(
        input_tokens=tokens(given.get("inputTokens"), given.get("cacheCreationInputTokens")),
        output_tokens=tokens(given.get("outputTokens")),
        cached_tokens=tokens(given.get("cacheReadInputTokens")),
        cost_usd=amount(given.get("costUSD")),
    )
