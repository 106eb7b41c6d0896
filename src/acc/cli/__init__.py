"""The `acc` command. It talks to the daemon, and imports none of the engine."""

import sys

import click

from acc.cli import engine, inbox, issues, output, runs, setup, work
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


for area in (setup, engine, issues, work, runs, inbox):
    for command in area.COMMANDS:
        acc.add_command(command)


def main() -> None:
    try:
        acc(prog_name="acc")
    except Refusal as refusal:
        output.refuse(refusal)
        sys.exit(1)
