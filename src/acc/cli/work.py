"""Commands that give out work and steer it."""

from pathlib import Path

import click

from acc import layout
from acc.cli import inputs, output
from acc.cli.client import Client, segment
from acc.cli.issues import show_state
from acc.errors import Refusal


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


@output.command()
@click.argument("key")
@click.argument("agent")
@scope_option
@check_option
@click.option("--hold", is_flag=True, help="Wait for `acc start`, so that you can edit the prompt.")
def assign(
    key: str, agent: str, scope: tuple[str, ...], checks: tuple[str, ...], hold: bool
) -> None:
    """Queue an issue for an agent. It starts when a slot is free."""
    client = Client()
    client.command(
        "assign", issue=key, agent=agent, scope=scope, extra_checks=_named(checks), held=hold
    )
    show_state(client, key)


@output.command()
@click.argument("key")
@click.option("--edit", is_flag=True, help="Open it in your editor.")
@click.option("--file", type=inputs.FILE, help="Replace it with a file, or - for stdin.")
@click.option("--reset", is_flag=True, help="Go back to the template's text.")
@scope_option
@check_option
def prompt(
    key: str,
    edit: bool,
    file: str | None,
    reset: bool,
    scope: tuple[str, ...],
    checks: tuple[str, ...],
) -> None:
    """Show an assignment's prompt, or change it before dispatch."""
    client, path = Client(), f"/issues/{segment(key)}/prompt"
    edits: dict[str, object] = {}
    if scope:
        edits["scope"] = scope
    if checks:
        edits["extra_checks"] = _named(checks)
    if file or reset:
        edits["prompt"] = inputs.read_text(file) if file else None
    if edits:
        client.command("edit_terms", issue=key, **edits)
    if edit:
        if not output.can_prompt():
            raise Refusal("no_terminal", "--edit needs a terminal.", "Use --file instead.")
        if text := click.edit(client.get(path)["prompt"], extension=".md"):
            client.command("edit_terms", issue=key, prompt=text)
    reply = client.get(path)
    output.show(reply, reply["prompt"])


@output.command()
@click.argument("key")
def start(key: str) -> None:
    """Release an assignment that was made with --hold."""
    client = Client()
    client.command("edit_terms", issue=key, held=False)
    show_state(client, key)


@output.command()
@click.argument("key")
@click.option("--message", "-m", default="", help="Something for the agent to know.")
def retry(key: str, message: str) -> None:
    """Get a failed, stopped or blocked issue going again."""
    client = Client()
    client.command("retry", issue=key, message=message)
    show_state(client, key)


@output.command()
@click.argument("key")
@click.argument("verdict", type=click.Choice(["approve", "reject"], case_sensitive=False))
@click.option("--reason", default="", help="What the author should change.")
def review(key: str, verdict: str, reason: str) -> None:
    """Review an issue yourself, in a reviewing agent's place."""
    client = Client()
    client.command("owner_review", issue=key, approve=verdict == "approve", reason=reason)
    show_state(client, key)


def _named(checks: tuple[str, ...]) -> dict[str, str]:
    return {name: command for name, _, command in (check.partition("=") for check in checks)}


COMMANDS = (assign, prompt, start, retry, review)
