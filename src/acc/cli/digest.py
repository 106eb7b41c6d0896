"""`acc digest`."""

import click

COMMANDS: tuple[click.Command, ...] = ()
