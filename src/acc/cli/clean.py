"""`acc clean`."""

import click

COMMANDS: tuple[click.Command, ...] = ()
