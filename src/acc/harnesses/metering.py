"""Sums and checks that every vendor's figures on quota and usage go through."""

import json
from collections.abc import Iterable

import msgspec
from msgspec.structs import astuple

from acc.core.transcript import QuotaReported, Usage, Window

_MOST_TOKENS = 1e12
_MOST_PERCENT = 1e4
# From 2001 to 2286, which leaves out durations and milliseconds.
_EPOCHS = (1e9, 1e10)


def finite(line: bytes) -> bytes:
    """With null for each NaN or infinity, one of which would cost us the whole line."""
    if not line.startswith(b"{"):
        return line
    try:
        return msgspec.json.encode(json.loads(line))
    except ValueError:
        return line


def fields(value: object) -> dict[str, object]:
    return value if isinstance(value, dict) else {}


def _within(value: object, least: float, most: float) -> float | None:
    if isinstance(value, int | float) and not isinstance(value, bool) and least <= value <= most:
        return float(value)
    return None


def amount(value: object) -> float:
    return _within(value, 0, _MOST_TOKENS) or 0.0


def tokens(*values: object) -> int:
    return int(sum(map(amount, values)))


def moment(value: object) -> float | None:
    return _within(value, *_EPOCHS)


def window(name: str, used: object, resets_at: object, *, full: int = 100) -> Window | None:
    """`full` is what the vendor calls a window that is used up."""
    percent = _within(used, 0, _MOST_PERCENT * full / 100)
    if percent is None:
        return None
    # Rounding drops the noise of the product: 0.29 * 100 is below 29.
    return Window(name, min(round(percent * 100 / full, 2), 100.0), moment(resets_at))


def news(
    known: dict[str, Window], windows: Iterable[Window]
) -> tuple[dict[str, Window], list[QuotaReported]]:
    """Only what moved by a whole percent or has another reset, since the log keeps every fact."""
    moved = {each.name: each for each in windows if _gist(each) != _gist(known.get(each.name))}
    return known | moved, [QuotaReported(tuple(moved.values()))] if moved else []


def _gist(window: Window | None) -> tuple[int, float | None] | None:
    return (int(window.used_percent), window.resets_at) if window else None


def exhausted(windows: Iterable[Window]) -> list[Window]:
    return [each for each in windows if each.used_percent >= 100]


def last_reset(windows: Iterable[Window]) -> float | None:
    return max((each.resets_at for each in windows if each.resets_at), default=None)


def beyond(total: Usage, counted: Usage) -> Usage:
    """What a total holds that is not counted yet."""
    pairs = zip(astuple(total), astuple(counted), strict=True)
    *counts, cost = (max(whole - part, 0) for whole, part in pairs)
    return Usage(counts[0], counts[1], counts[2], round(float(cost), 9))


def larger(one: Usage, other: Usage) -> Usage:
    return Usage(*map(max, astuple(one), astuple(other), strict=True))
