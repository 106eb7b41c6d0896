"""Commands that look back."""

import re
import time
from collections.abc import Iterator
from typing import Any

import click

from acc.cli import output
from acc.cli.client import Client

UNITS = {"m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
SECTIONS = {
    "waiting": "Waiting for you",
    "stuck": "Stuck",
    "merged": "Merged",
    "reported": "Done with a report",
    "unreleased": "To release",
    "under_way": "Under way",
    "filed": "New issues",
}
GROUPED = ("unreleased", "under_way")
INCIDENTS_SHOWN = 20


def _ago(context: click.Context, option: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    found = re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?([mhdw])", text.strip().lower())
    if not found:
        raise click.BadParameter("give a number and m, h, d or w, as in 12h.")
    return max(0, time.time() - float(found[1]) * UNITS[found[2]])


since_option = click.option("--since", metavar="AGE", callback=_ago, help="As in 90m, 12h or 7d.")


@output.command()
@since_option
def digest(since: float | None) -> None:
    """Tell what has happened since you left."""
    found = Client().get("/digest", since=since)
    output.show(found, _digest(found))


def _digest(found: dict[str, Any]) -> Iterator[str]:
    counts = [f"{len(found[key])} {name.lower()}" for key, name in SECTIONS.items() if found[key]]
    since = output.when(found["since"]) if found["since"] else "the start"
    yield f"Since {since}: {', '.join(counts) or 'nothing'}."
    for key, name in SECTIONS.items():
        if found[key]:
            lines = _grouped(found[key]) if key in GROUPED else _rows(found[key], key)
            yield from [output.styled(f"\n{name}", "bold"), *output.table(list(lines), "  ")]
    if incidents := found["incidents"]:
        yield output.styled("\nOn the way", "bold")
        rows = [[output.when(i["time"]), i["issue"] or "", i["text"]] for i in incidents]
        if rows[INCIDENTS_SHOWN:]:
            yield f"  ({len(rows) - INCIDENTS_SHOWN} earlier; --json has them)"
        yield from output.table(rows[-INCIDENTS_SHOWN:], "  ")
    if found["usage"]["runs"]:
        yield f"\nUsed: {output.used(found['usage'])}."
    if found["inbox"]:
        yield output.styled(f"In your inbox: {found['inbox']}. See `acc inbox`.", "yellow")


def _rows(lines: list[dict[str, Any]], section: str) -> Iterator[list[str]]:
    for line in lines:
        yield [line["issue"], line["title"][:90]]
        if section != "merged":
            yield ["", output.plain(line["text"])[:200]]


def _grouped(lines: list[dict[str, Any]]) -> Iterator[list[str]]:
    groups: dict[str, list[str]] = {}
    for line in lines:
        groups.setdefault(line["text"] or line["state"], []).append(line["issue"])
    return ([f"{', '.join(keys)}: {text}"] for text, keys in groups.items())


@output.command()
@since_option
def usage(since: float | None) -> None:
    """Show tokens and cost, by agent and by issue."""
    found = Client().get("/usage", since=since)
    rows = [["", "runs", "tokens in", "cached", "out", "billed", "list price"]]
    for group in (found["agents"], found["issues"], {"all": found["total"]}):
        rows += [[""] * 7, *(_row(name, total) for name, total in group.items())]
    del rows[1]
    output.show(found, output.table(rows) if found["total"]["runs"] else "No run yet.")


def _row(name: str, total: dict[str, Any]) -> list[str]:
    counts = (total[key] for key in ("runs", "input_tokens", "cached_tokens", "output_tokens"))
    return [
        name,
        *(f"{n:,}" for n in counts),
        *(f"${total[k]:.2f}" for k in ("billed", "list_price")),
    ]


COMMANDS = (digest, usage)
