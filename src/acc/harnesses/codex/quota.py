"""What Codex's `account/rateLimits/updated` says of a subscription."""

from msgspec import Struct

from acc.core.transcript import QuotaReported, Window
from acc.harnesses.metering import amount, exhausted, fields, last_reset, news, window

MAIN_LIMIT = "codex"
HOUR, DAY = 60, 24 * 60
DEPLETED = ("workspace_owner_credits_depleted", "workspace_member_credits_depleted")


class Quota(Struct, frozen=True):
    reported: dict[str, Window] = {}
    spent: tuple[Window, ...] = ()
    """The last update's exhausted windows. Before a refusal, that is of the limit that refused."""
    binding: bool = False
    """That update was of a limit that our model counts against."""
    has_credits: bool = False
    depleted: bool = False

    @property
    def resets_at(self) -> float | None:
        return last_reset(self.spent)

    @property
    def is_billed(self) -> bool:
        """With credits at hand, Codex goes past the limit without a word."""
        return bool(self.spent) and self.binding and self.has_credits

    def refusal(self, on_subscription: bool) -> str:
        """Codex calls an empty balance a usage limit too, though no reset will end it."""
        waits = self.spent or (on_subscription and not self.depleted)
        return "usage_limit" if waits else "out_of_credit"


def updated(quota: Quota, update: object, model: str) -> tuple[Quota, list[QuotaReported]]:
    given = fields(update)
    limit = _text(given.get("limitId")) or MAIN_LIMIT
    suffix = limit.removeprefix(MAIN_LIMIT).replace("_", " ").strip()[:24]
    found = (_window(slot, fields(given.get(slot)), suffix) for slot in ("primary", "secondary"))
    windows = [each for each in found if each]
    reported, reports = news(quota.reported, windows)
    models = (_text(given.get(name)).lower() for name in ("limitName", "normalModelSlug"))
    credits = fields(given.get("credits"))
    has_credits = credits.get("hasCredits") is True or credits.get("unlimited") is True
    quota = Quota(
        reported=reported,
        spent=tuple(exhausted(windows)),
        binding=limit == MAIN_LIMIT or model.lower() in filter(None, models),
        has_credits=has_credits if credits else quota.has_credits,  # updates are sparse
        depleted=given.get("rateLimitReachedType") in DEPLETED,
    )
    return quota, reports


def _window(slot: str, given: dict[str, object], suffix: str) -> Window | None:
    name = f"{_span(int(amount(given.get('windowDurationMins')))) or slot} {suffix}".strip()
    return window(name, given.get("usedPercent"), given.get("resetsAt"))


def _span(minutes: int) -> str:
    """Rounded, so that a window that is a minute short keeps its name."""
    if minutes >= DAY - 1:
        return f"{round(minutes / DAY)}d"
    if minutes >= HOUR - 1:
        return f"{round(minutes / HOUR)}h"
    return f"{minutes}m" if minutes else ""


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""
