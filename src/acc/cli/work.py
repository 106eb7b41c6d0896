"""Commands that steer one assignment."""

import click

from acc.cli import inputs, output, terms
from acc.cli.client import Client, segment
from acc.cli.issues import show_state
from acc.errors import Refusal


@output.command()
@click.argument("key")
@click.option("--edit", is_flag=True, help="Open it in your editor.")
@click.option("--file", type=inputs.FILE, help="Replace it with a file, or - for stdin.")
@click.option("--reset", is_flag=True, help="Go back to the template's text.")
@terms.scope_option
@terms.check_option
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
        edits["extra_checks"] = terms.named(checks)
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
    """Release an assignment that is held, or that waits since the refill rule is off."""
    client = Client()
    client.command("start", issue=key)
    show_state(client, key)


@output.command()
@click.argument("key")
@click.option("--message", "-m", default="", help="Something for the agent to know.")
def retry(key: str, message: str) -> None:
    """Get a failed, stalled, blocked or canceled issue going again."""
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


COMMANDS = (prompt, start, retry, review)
