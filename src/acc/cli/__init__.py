"""The `acc` command. It talks to the daemon, and imports none of the engine."""

import io
import os
import sys

import click

from acc.cli import (
    assign,
    clean,
    deliver,
    digest,
    do,
    engine,
    handwork,
    inbox,
    issues,
    kill,
    notify,
    output,
    queues,
    runs,
    setup,
    updates,
    work,
)
from acc.errors import Refusal


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="one-connect", message="%(version)s")
@output.json_option
def acc() -> None:
    """Run a team of coding agents, and merge only what is proved.

    \b
    acc init && acc up --detach
    acc issue add "Fix the login timeout"
    acc assign ACC-1 claude
    acc inbox
    """


AREAS = (setup, engine, issues, do, assign, work, queues, runs, inbox, handwork, updates, deliver)
for area in (*AREAS, digest, notify, clean, kill):
    for command in area.COMMANDS:
        acc.add_command(command)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        acc(prog_name="acc")
    except OSError as error:
        output.refuse(Refusal("system", f"{error}.", "Check the working folder and the disk."))
        os._exit(1)  # or Python would try the failed write once more, and say so
    except Refusal as refusal:
        output.refuse(refusal)
        sys.exit(1)
