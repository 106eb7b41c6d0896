"""Claude Code's tokens and cost, each counted once.

A reply shows its input, but hardly any of its output and no cost. Those are in the conversation's
totals, which come with a result or when we ask. They join the next fact, so a reply makes only one.
"""

from msgspec import Struct
from msgspec.structs import astuple, replace

from acc.core.transcript import Usage
from acc.harnesses.metering import amount, beyond, fields, larger, tokens

ASK = {"subtype": "get_usage", "skip_behaviors": True}
# Subagents' replies interleave, so the last id alone would not do.
REPLIES_KEPT = 32


class Meter(Struct, frozen=True):
    before: Usage | None = None
    """How much of the totals was on record when the turn began. A console does not know."""
    turn: Usage = Usage()
    """What is on record since."""
    totals: Usage = Usage()
    replies: tuple[str, ...] = ()

    @property
    def owed(self) -> Usage:
        """This also finds what an earlier run was stopped too soon to report."""
        return Usage() if self.before is None else beyond(self.totals, self.before + self.turn)


def of_reply(meter: Meter, id: str, usage: object) -> tuple[Meter, list[Usage]]:
    given = fields(usage)
    used = Usage(
        input_tokens=tokens(given.get("input_tokens"), given.get("cache_creation_input_tokens")),
        output_tokens=tokens(given.get("output_tokens")),
        cached_tokens=tokens(given.get("cache_read_input_tokens")),
    )
    if id in meter.replies or used == Usage():
        return meter, []
    # The totals may already hold this reply, so they are not simply added.
    used = larger(used, replace(meter.owed, input_tokens=0, cached_tokens=0))
    replies = (*meter.replies, id)[-REPLIES_KEPT:]
    return replace(meter, turn=meter.turn + used, replies=replies), [used]


def of_answer(meter: Meter, response: object) -> Meter:
    session = fields(fields(fields(response).get("response")).get("session"))
    if meter.before is None or not session:
        return meter
    totals = _sum(session.get("model_usage"))
    # After a SIGKILL the totals lack the killed run, and so may be below our record.
    pairs = zip(astuple(meter.before), astuple(totals), strict=True)
    before = Usage(*(min(ours, theirs or ours) for ours, theirs in pairs))
    return replace(meter, before=before, totals=totals)


def of_result(meter: Meter, turn: object, totals: object) -> tuple[Meter, list[Usage]]:
    used = larger(beyond(_sum(turn), meter.turn), replace(meter, totals=_sum(totals)).owed)
    before = None if meter.before is None else meter.before + meter.turn + used
    return Meter(before, replies=meter.replies), [] if used == Usage() else [used]


def _sum(models: object) -> Usage:
    return sum((_of_model(fields(each)) for each in fields(models).values()), Usage())


def _of_model(given: dict[str, object]) -> Usage:
    return Usage(
        input_tokens=tokens(given.get("inputTokens"), given.get("cacheCreationInputTokens")),
        output_tokens=tokens(given.get("outputTokens")),
        cached_tokens=tokens(given.get("cacheReadInputTokens")),
        cost_usd=amount(given.get("costUSD")),
    )
