"""The options that set an assignment's terms."""

from pathlib import Path

import click

from acc import layout


def _from_the_top(
    context: click.Context, option: click.Parameter, globs: tuple[str, ...]
) -> tuple[str, ...]:
    """A shell completes paths in full, and a glob would take that for one inside the repository."""
    if not any(glob.startswith("/") for glob in globs):
        return globs
    root = str(layout.find_checkout(Path.cwd()).root)
    return tuple(
        "." + glob.removeprefix(root) if f"{glob}/".startswith(f"{root}/") else glob
        for glob in globs
    )


scope_option = click.option(
    "--scope",
    metavar="GLOB",
    multiple=True,
    callback=_from_the_top,
    help="A path it may change; may be repeated.",
)
check_option = click.option(
    "--check", "checks", metavar="NAME=COMMAND", multiple=True, help="One more check to pass."
)


def named(checks: tuple[str, ...]) -> dict[str, str]:
    return {name: command for name, _, command in (check.partition("=") for check in checks)}
