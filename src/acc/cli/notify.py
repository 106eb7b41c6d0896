"""`acc notify`."""

import sys

from acc.cli import output
from acc.cli.client import Client


@output.command()
def notify() -> None:
    """Send a test notification on every channel."""
    attempts = Client().send("POST", "/notify")
    rows = [
        [each["channel"], output.status("ok" if each["sent"] else "failed"), each["problem"]]
        for each in attempts
    ]
    output.show(attempts, output.table(rows))
    if not all(each["sent"] for each in attempts):
        sys.exit(1)


COMMANDS = (notify,)
