"""What waits for the owner, and answering it."""

from collections.abc import Iterator
from typing import Any

import click

from acc.cli import evidence, output
from acc.cli.client import Client
from acc.errors import Refusal


@output.command()
def inbox() -> None:
    """Show the Decisions and alerts that wait for you."""
    items = Client().get("/inbox")
    text = "\n\n".join("\n".join(describe(item)) for item in items)
    output.show(items, text or "Nothing waits for you.")


def describe(item: dict[str, Any]) -> Iterator[str]:
    heading = "  ".join(filter(None, [item["id"], item["kind"], item["issue"]]))
    yield f"{output.styled(heading, 'bold')}  {item['title']}"
    if item["detail"] not in item["title"] or item["kind"] == "approval":
        yield from output.indented(item["detail"], "    │ ")
    if found := item["evidence"]:
        yield from evidence.lines(found, "    ")
        yield f"    The change: git diff {found['base'][:10]} {found['sha'][:10]}"
    if item["remedy"]:
        yield f"    {item['remedy']}"
    if item["kind"] != "alert":
        confirm = " --yes" if item["irreversible"] else ""
        yield f"    acc decide {item['id']} approve{confirm} | reject [--reason TEXT]"


@output.command()
@click.argument("id")
@click.argument("answer", type=click.Choice(["approve", "reject"], case_sensitive=False))
@click.option("--reason", default="", help="Goes to the agent, and into the log.")
@click.option("--yes", is_flag=True, help="The second confirmation, for what cannot be undone.")
def decide(id: str, answer: str, reason: str, yes: bool) -> None:
    """Answer a Decision, or dismiss an alert."""
    client, fields = Client(), {"id": id, "approve": answer == "approve", "reason": reason}
    try:
        changed = client.command("decide", **fields, confirmed=yes)
    except Refusal as refusal:
        if refusal.code != "confirmation_needed" or not output.can_prompt():
            raise
        output.say(refusal.cause)
        click.confirm("Go ahead?", abort=True)
        changed = client.command("decide", **fields, confirmed=True)
    records = [*changed.get("decisions", []), *changed.get("alerts", [])]
    answered = next(record for record in records if record["id"] == id.strip().upper())
    output.show(answered, f"{answered['id']} is {answered.get('status', 'cleared')}.")


COMMANDS = (inbox, decide)
