"""Usage: python -P -m acc.server.errand ARGUMENT...

Runs `acc ARGUMENT...` for the daemon, and ends it with all that it started once our input closes.
That happens when the daemon gives up on it, and also when the daemon is killed.
"""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress

from acc.runner import descendants, system
from acc.runner.files import MARKER

# To remove a baseline's containers. Other commands end at once.
GRACE = 5


def main() -> None:
    marker = os.urandom(16).hex()
    system.adopt_orphans()
    command = subprocess.Popen(
        [sys.executable, "-P", "-m", "acc", *sys.argv[1:]],
        stdin=subprocess.DEVNULL,
        env=os.environ | {MARKER: marker},
    )
    over = threading.Event()

    def watch_input() -> None:
        os.read(0, 1)
        over.set()

    def watch_command() -> None:
        command.wait()
        over.set()

    for watch in (watch_input, watch_command):
        threading.Thread(target=watch, daemon=True).start()
    over.wait()
    # What a finished command leaves, such as git's credential cache, is meant to stay.
    if command.returncode is None:
        command.terminate()
        with suppress(subprocess.TimeoutExpired):
            command.wait(GRACE)
        descendants.end(marker, os.getpid(), time.sleep)


if __name__ == "__main__":
    main()
