"""`acc messages`."""

from collections.abc import Iterator
from typing import Any

import click

from acc.cli import output
from acc.cli.client import Client


@output.command()
@click.argument("text", required=False)
@click.option("--to", metavar="NAME", help="Write TEXT to this agent, or to `all`.")
@click.option("--limit", type=click.IntRange(1, 500), default=20, help="How many to show.")
@click.option("--before", type=int, metavar="SEQ", help="Show those older than this one.")
def messages(text: str | None, to: str | None, limit: int, before: int | None) -> None:
    """Read the team's messages, newest first, or write one."""
    if (text is None) != (to is None):
        raise click.UsageError("To write a message, give both --to NAME and its text.")
    if to is None:
        page = Client().get("/messages", limit=limit, before=before)
        output.show(page, _page(page))
    else:
        sent = Client().command("write_to_team", to=to, text=text)["messages"]
        fates = {True: "has it now", False: "will read it when it is next at work"}
        output.show(sent, (f"{each['to']} {fates[each['read']]}." for each in sent))


def _page(page: dict[str, Any]) -> Iterator[str]:
    for each in page["messages"]:
        sender = "You" if each["sender"] is None else f"{each['sender']} ({each['issue']})"
        to = ", ".join(one["agent"] + " (unread)" * (not one["read"]) for one in each["to"])
        yield f"{output.when(each['time'])}  {output.styled(sender, 'bold')} to {to}"
        yield from output.indented(each["text"], "  │ ")
    if not page["messages"]:
        yield 'No messages. To write one: acc messages --to all "TEXT"'
    if page["next"]:
        yield f"\nOlder ones: acc messages --before {page['next']}"


COMMANDS = (messages,)
