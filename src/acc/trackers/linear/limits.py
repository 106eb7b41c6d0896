"""How long Linear's rate-limit headers ask us to wait."""

import math
from collections.abc import Mapping

UNTOLD = 60
DEAREST_QUERY = 10_000


def wait_after_success(headers: Mapping[str, str], now: float) -> float | None:
    buckets = ("requests", "endpoint-requests", "complexity")
    waits = (_until_reset(headers, bucket, 1, now) for bucket in buckets)
    return max((wait for wait in waits if wait), default=None)


def wait_after_refusal(headers: Mapping[str, str], now: float) -> float:
    """Every reply has the resets of all buckets, so only an empty one's counts."""
    return (
        _number(headers, "retry-after")
        or wait_after_success(headers, now)
        or _until_reset(headers, "complexity", DEAREST_QUERY, now)
        or UNTOLD
    )


def _until_reset(headers: Mapping[str, str], bucket: str, need: int, now: float) -> float | None:
    left = _number(headers, f"x-ratelimit-{bucket}-remaining")
    if left is None or left >= need:
        return None
    milliseconds = _number(headers, f"x-ratelimit-{bucket}-reset")
    return max(milliseconds / 1000 - now, 1) if milliseconds else UNTOLD


def _number(headers: Mapping[str, str], name: str) -> float | None:
    try:
        number = float(headers[name])
    except KeyError, ValueError:
        return None
    return number if math.isfinite(number) else None
