"""Hours, days and weeks in this machine's time zone, where a day may have 23 hours or 25."""

from datetime import datetime, timedelta
from typing import Literal, get_args

Period = Literal["hour", "day", "week"]
MOST = 1000


def covering(first: float, last: float, wanted: Period) -> tuple[Period, list[float]]:
    """The periods' length and their starts, oldest first.

    If there would be too many, they are the next longer ones; of weeks, only the latest.
    """
    lengths = get_args(Period)
    for length in lengths[lengths.index(wanted) :]:
        starts = [_start(last, length)]
        while starts[-1] > first and len(starts) < MOST:
            starts.append(_start(starts[-1] - 1, length))
        if starts[-1] <= first:
            break
    return length, starts[::-1]


def _start(moment: float, length: Period) -> float:
    # `fold` tells the two passes of a repeated hour apart. A day starts at the first.
    local = datetime.fromtimestamp(int(moment)).replace(minute=0, second=0)
    if length != "hour":
        days = local.weekday() if length == "week" else 0
        local = local.replace(hour=0, fold=0) - timedelta(days=days)
    return local.timestamp()
