import asyncio


class Signal:
    """Wakes all who wait. Take `next()` before looking, and no ring can slip by unseen."""

    def __init__(self) -> None:
        self._event = asyncio.Event()

    def next(self) -> asyncio.Event:
        return self._event

    def ring(self) -> None:
        self._event.set()
        self._event = asyncio.Event()
