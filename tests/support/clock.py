"""A daemon whose clock a test can put forward: `python clock.py FILE ARGUMENT...`.

FILE holds the seconds that have been skipped, so the time survives a restart.
"""

import asyncio
import sys
import time
from pathlib import Path

from acc.server.__main__ import main


class FakeClock:
    def __init__(self, path):
        self.path = path

    def now(self):
        return time.time() + float(self.path.read_text())

    uptime = now

    async def sleep(self, seconds):
        end = self.now() + seconds
        while self.now() < end:
            await asyncio.sleep(0.05)


if __name__ == "__main__":
    sys.exit(main(FakeClock(Path(sys.argv.pop(1)))))
