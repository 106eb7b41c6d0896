"""`acc kill-all`. It depends on no daemon: that may be down, or be what has gone wrong."""

from contextlib import suppress
from pathlib import Path

import click

from acc import layout
from acc.cli import output
from acc.cli.client import Client, find_data
from acc.errors import Refusal

DAEMON_PATIENCE = 1


@output.command("kill-all")
@click.option("--release", is_flag=True, help="Let work start again.")
def kill_all(release: bool) -> None:
    """Stop every run, check and stack. Nothing starts until it is released."""
    from acc import killing

    data = find_data()
    if not data.path.exists():
        data.create(layout.find_checkout(Path.cwd()))
    layout.set_marker(data.kill_switch, not release)

    def tell_daemon() -> bool:
        with suppress(Refusal):
            Client(data, DAEMON_PATIENCE).send("POST", "/kill-switch", {"engaged": not release})
            return True
        return False

    if release:
        tell_daemon()
        text = "The kill switch is released. `acc retry KEY` resumes an issue that was stopped."
        output.show({"kill_switch": False}, text)
        return
    stopped = killing.end_everything(data, tell_daemon)
    text = f"Stopped {', '.join(stopped)}." if stopped else "No run was live."
    output.show(
        {"kill_switch": True, "stopped": stopped},
        f"{text} Nothing starts or merges until `acc kill-all --release`.",
    )


COMMANDS = (kill_all,)
