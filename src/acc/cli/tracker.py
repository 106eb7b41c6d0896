"""`acc tracker`."""

import time
from collections.abc import Iterator
from typing import Any

import click

from acc.cli import output
from acc.cli.client import Client, segment
from acc.errors import Refusal

SHOWN = 30
PROGRESS_EVERY = 1000


@click.group(invoke_without_command=True)
@click.option("--full", is_flag=True, help="Every write, with its text, and all drift.")
@output.json_option
@click.pass_context
def tracker(context: click.Context, full: bool) -> None:
    """Show how GitHub or Linear stands: what waits to be written, and drift."""
    if not context.invoked_subcommand:
        report = Client().get("/tracker")
        output.show(report, _report(report, full))


def standing(found: dict[str, Any]) -> str:
    parts = [f"Tracker: {found['name']} {found['place']}".strip()]
    parts.append("live" if found["live"] else output.styled("in dry run", "yellow"))
    if found["importing"] is not None:
        parts.append(f"importing ({found['importing']:,} read so far)")
    elif found["polled_at"]:
        parts.append(f"last read {output.when(found['polled_at'])}")
    if count := found["unwritten"]:
        parts.append(f"writes for {count:,} issue{'s' * (count > 1)} not sent (`acc tracker`)")
    problem = found["problem"] and f"\n  {output.styled(found['problem'], 'red')}"
    return ", ".join(parts) + problem


def _report(report: dict[str, Any], full: bool) -> Iterator[str]:
    if report["kind"] == "local":
        yield "Issues are in the local tracker. For GitHub or Linear, add [tracker] to acc.toml."
    else:
        yield standing(report | {"unwritten": 0})
        yield f"Issues from it: {report['issues']:,}"
        if report["labels"] and report["polled_at"] and not report["issues"]:
            yield f"No open issue has a label of these: {', '.join(report['labels'])}"
    if keys := report["awaiting_upstream"]:
        yield f"Done once the upstream branch has them (`acc pr`, or a push): {', '.join(keys)}"
    sections = {
        "Waiting to be written": [each for each in report["writes"] if not each["held"]],
        "Held back" if report["live"] else "Would be written, with `live = true`": [
            each for each in report["writes"] if each["held"]
        ],
    }
    for title, writes in sections.items():
        yield from _section(title, [list(_write(each, full)) for each in writes], full)
    rows = [[each["issue"], each["drift"], each["title"][:50]] for each in report["drift"]]
    yield from _section("Drift", [[line] for line in output.table(rows, "  ")], full)
    if not full and any(each["text"] for each in report["writes"]):
        yield "\nTheir texts: acc tracker --full"


def _write(write: dict[str, Any], full: bool) -> Iterator[str]:
    yield f"  {write['issue']}  {write['what']}"
    if write["failure"]:
        yield f"    {output.styled(write['failure'], 'red')}"
    yield from output.indented(write["text"], "    │ ") if full else ()


def _section(title: str, entries: list[list[str]], full: bool) -> Iterator[str]:
    if entries:
        yield output.styled(f"\n{title}", "bold")
        yield from (line for entry in (entries if full else entries[:SHOWN]) for line in entry)
    if entries[SHOWN:] and not full:
        yield f"  and {len(entries) - SHOWN:,} more, which --full lists"


@output.command()
def pull() -> None:
    """Read the tracker now, and try again what could not be written."""
    client, told = Client(), 0
    found = client.send("POST", "/tracker/pull")
    with output.waiting("Reading the tracker"):
        while found["busy"]:
            time.sleep(0.05)
            found = client.get("/tracker/standing")
            if (found["importing"] or 0) >= told + PROGRESS_EVERY:
                told = found["importing"]
                output.progress(f"Importing: {told:,} read so far")
    if found["problem"]:
        raise Refusal("tracker", found["problem"], "See `acc doctor`.")
    report = client.get("/tracker")
    output.show(report, _report(report, full=False))


@output.command()
@click.argument("key")
def push(key: str) -> None:
    """Write an issue's status to the tracker, whatever a person has set there."""
    client = Client()
    client.command("push_status", issue=key)
    found = client.get("/tracker/standing")
    then = "is on its way" if found["live"] else "is held back, since this is a dry run"
    output.show(found, f"The status of {key.upper()} {then}.")


@output.command()
@click.argument("key")
def drop(key: str) -> None:
    """Give up the writes that wait for an issue. Its follow-ups are filed on this machine."""
    reply = Client().send("DELETE", f"/tracker/writes/{segment(key)}")
    output.show(reply, (f"Dropped: {what}" for what in reply["writes"]))


for each in (pull, push, drop):
    tracker.add_command(each)

COMMANDS = (tracker,)
