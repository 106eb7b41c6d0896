"""What Claude Code's `rate_limit_info` says of a subscription."""

from acc.core.transcript import Window
from acc.harnesses.metering import exhausted, fields, last_reset, moment, window

_SPANS = {"five_hour": "5h", "seven_day": "7d"}


def windows(info: object) -> list[Window]:
    given = fields(info)
    found = {
        kind: _window(kind, fields(each))
        for kind, each in fields(given.get("unifiedWindows")).items()
    }
    # The top level speaks of one window, which may be a model's own and missing from the others.
    kind = given.get("rateLimitType")
    if isinstance(kind, str) and (claimed := _window(kind, given)):
        listed = found.get(kind)
        if listed is None or given.get("status") == "rejected":
            resets_at = claimed.resets_at or (listed.resets_at if listed else None)
            found[kind] = Window(claimed.name, claimed.used_percent, resets_at)
    return [each for each in found.values() if each]


def resets_at(info: object) -> float | None:
    """When the subscription can be used again."""
    given = fields(info)
    # Extra usage has a reset of its own, up to a month away, which is not the one to wait for.
    refused = given.get("status") == "rejected" and given.get("rateLimitType") != "overage"
    other = moment(given.get("resetsAt")) if refused else None
    return last_reset(exhausted(windows(info))) or other


def is_billed(info: object) -> bool:
    """The request was served as paid extra usage."""
    return any(fields(info).get(flag) is True for flag in ("isUsingOverage", "overageInUse"))


def _window(kind: str, given: dict[str, object]) -> Window | None:
    span = next((span for span in _SPANS if kind.startswith(span)), None)
    if span is None:
        return None
    name = (_SPANS[span] + kind.removeprefix(span).replace("_", " "))[:32]
    used = 1 if given.get("status") == "rejected" else given.get("utilization")
    return window(name, used, given.get("resetsAt"), full=1)
