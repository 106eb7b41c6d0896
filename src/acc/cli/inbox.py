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
    kind = output.styled("critical alert", "red") if item["critical"] else item["kind"]
    heading = "  ".join(filter(None, [output.styled(item["id"], "bold"), kind, item["issue"]]))
    yield f"{heading}  {item['title']}"
    if item["detail"] not in item["title"] or item["kind"] != "question":
        yield from output.indented(item["detail"], "    │ ")
    if found := item["evidence"]:
        yield from evidence.lines(found, "    ")
        yield f"    The change: git diff {found['base'][:10]} {found['sha'][:10]}"
    if item["remedy"]:
        yield f"    {item['remedy']}"
    decide = f"    acc decide {item['id']}"
    if item["kind"] == "question":
        yield f"{decide} approve|reject --reason ANSWER"
    elif item["takes_answer"]:
        options = " --yes" * item["irreversible"] + " [--always]" * item["can_always_allow"]
        yield f"{decide} approve{options} | reject [--reason TEXT]"
    else:
        yield f"{decide} approve  dismisses it"


@output.command()
@click.argument("id")
@click.argument("answer", type=click.Choice(["approve", "reject"], case_sensitive=False))
@click.option("--reason", default="", help="Goes to the agent, and into the log.")
@click.option("--yes", is_flag=True, help="The second confirmation, for what cannot be undone.")
@click.option("--always", is_flag=True, help="Allow this exact request for the whole project.")
def decide(id: str, answer: str, reason: str, yes: bool, always: bool) -> None:
    """Answer a Decision, or dismiss an alert."""
    client, fields = (
        Client(),
        {"id": id, "approve": answer == "approve", "reason": reason, "always": always},
    )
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
    text = f"{answered['id']} is {answered.get('status', 'cleared')}."
    moved = (f" {issue['id']} is {issue['state']}." for issue in changed.get("issues", []))
    output.show(answered, text + "".join(moved))


@output.command()
@click.option("--revoke", metavar="ID", help="Ask about that request again.")
def allowed(revoke: str | None) -> None:
    """List the requests that you have allowed for the whole project."""
    client = Client()
    if revoke:
        client.command("revoke", id=revoke)
    found = client.get("/allowances")
    rows = output.table([[each["id"], each["rule"]] for each in found])
    output.show(found, rows or "None. `acc decide ID approve --always` adds one.")


COMMANDS = (inbox, decide, allowed)
