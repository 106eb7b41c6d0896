"""What waits for the owner, and answering it."""

import sys
from collections.abc import Iterator
from typing import Any

import click

from acc.cli import acceptance, evidence, output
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
    if item["drift"]:
        yield "    " + output.styled(f"It is {item['drift']}.", "yellow")
    if found := item["evidence"]:
        yield from evidence.lines(found, "    ")
        yield "    Criteria"
        yield from acceptance.lines(found["acceptance"], "      ")
        yield f"    The change: acc diff {item['issue']}"
    if item["kind"] == "plan":
        yield f"    To edit it first: acc plan {item['issue']} --edit"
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
@click.argument("ids", nargs=-1, metavar="ID...")
@click.argument("answer", type=click.Choice(["approve", "reject"], case_sensitive=False))
@click.option("--merges", is_flag=True, help="Every merge Decision that has no flag.")
@click.option("--reason", default="", help="Goes to the agent, and into the log.")
@click.option("--yes", is_flag=True, help="The second confirmation, for what cannot be undone.")
@click.option("--always", is_flag=True, help="Allow this exact request for the whole project.")
def decide(
    ids: tuple[str, ...], answer: str, merges: bool, reason: str, yes: bool, always: bool
) -> None:
    """Answer Decisions, or dismiss alerts."""
    if bool(ids) == merges:
        raise click.UsageError("Name Decisions, or give --merges.")
    client, is_batch = Client(), merges or len(ids) > 1
    answered, lines = [], []
    for id in dict.fromkeys(id.strip().upper() for id in ids) or _plain_merges(client):
        try:
            record, text = _answer(client, id, answer == "approve", reason, yes, always)
        except Refusal as refusal:
            if not is_batch:
                raise
            output.progress(output.plain(f"acc: {refusal}"))
            answered.append({"id": id, "error": refusal.as_json()})
        else:
            answered.append(record)
            lines.append(text)
    output.show(answered if is_batch else answered[0], lines)
    sys.exit(len(lines) < len(answered))


def _plain_merges(client: Client) -> list[str]:
    merges = [item for item in client.get("/inbox") if item["kind"] == "merge"]
    flagged = [item["id"] for item in merges if item["evidence"]["flags"] or item["drift"]]
    if len(flagged) == len(merges):
        raise Refusal("no_merges", "No merge Decision without a flag waits.", "See `acc inbox`.")
    if flagged:
        output.progress(f"Left for you to look at, since they are flagged: {', '.join(flagged)}")
    return [item["id"] for item in merges if item["id"] not in flagged]


def _answer(
    client: Client, id: str, approve: bool, reason: str, yes: bool = False, always: bool = False
) -> tuple[dict[str, Any], str]:
    fields = {"id": id, "approve": approve, "reason": reason, "always": always}
    changed = output.confirming(
        lambda sure: client.command("decide", **fields, confirmed=sure), yes
    )
    records = [*changed.get("decisions", []), *changed.get("alerts", [])]
    record = next(record for record in records if record["id"] == id)
    moved = (f" {issue['id']} is {issue['state']}." for issue in changed.get("issues", []))
    return record, f"{id} is {record.get('status', 'cleared')}.{''.join(moved)}"


def put_to_owner(client: Client, item: dict[str, Any]) -> bool:
    """Show it, and on a terminal take the answer. Returns whether there was one."""
    output.progress("\n".join(["", *describe(item), ""]))
    if not (item["takes_answer"] and output.can_prompt()):
        return False
    choices = click.Choice(["approve", "reject", "later"], case_sensitive=False)
    choice = click.prompt("Your word", type=choices, default="later")
    if choice == "later":
        return False
    wants_words = choice == "reject" or item["kind"] == "question"
    reason = click.prompt("What should the agent know?", default="") if wants_words else ""
    try:
        output.say(_answer(client, item["id"], choice == "approve", reason)[1])
    except Refusal as refusal:
        if refusal.code != "decision_closed":
            raise
        output.say(refusal.cause)
    return True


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
