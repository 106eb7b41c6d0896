"""`acc context`."""

from collections.abc import Iterator
from typing import Any

import click

from acc.cli import output
from acc.cli.client import Client, segment


@click.group(invoke_without_command=True)
@output.json_option
@click.pass_context
def context(invoked: click.Context) -> None:
    """Show what agents share: the contract, the brief, skills and the vault's notes."""
    if not invoked.invoked_subcommand:
        invoked.invoke(list_context)


@output.command("list")
def list_context() -> None:
    """List the contract, the brief and the skills, with the versions that new work gets."""
    client = Client()
    found = client.get("/context")
    found["notes"] = None if found["problems"] else client.get("/context/search")["notes"]
    output.show(found, _list(found))


def _list(found: dict[str, Any]) -> Iterator[str]:
    rows = [
        [_name(part), part["version"], part["description"][:70] or part["path"]]
        for part in found["parts"]
    ]
    none = "No contract, brief or skills. They go in .acc/contract.md, brief.md and skills/."
    yield from output.table(rows) or [none] * (not found["problems"])
    count = found["notes"]
    notes = "" if count is None else f", {count:,} note{'s' * (count != 1)}"
    yield f"Vault: {found['vault']}{notes}"
    for problem in found["problems"]:
        yield f"{output.styled(problem['cause'], 'red')} {problem['remedy']}"


@output.command()
@click.argument("name")
@click.option("--issue", metavar="KEY", help="The version that is frozen for that issue.")
def show(name: str, issue: str | None) -> None:
    """Print the contract, the brief, a skill, SKILL/FILE, or a note by its path or title."""
    found = Client().get("/context/text", name=name, issue=issue)
    output.show(found, _show(found))


def _show(found: dict[str, Any]) -> Iterator[str]:
    yield found["text"].replace("\r\n", "\n").strip("\n")
    facts = {
        "note": [found["name"]] * (found["kind"] == "note"),
        "tags": found["tags"],
        "links to": [link["path"] for link in found["links"] if link["path"]],
        "linked from": found["backlinks"] + ["…"] * found["more_backlinks"],
        "files": found["files"],
        "not frozen": [f"{path} ({why})" for path, why in found["left_out"].items()],
    }
    if rows := [[name, ", ".join(values)] for name, values in facts.items() if values]:
        yield from ["", *output.table(rows, "  ")]


@output.command()
@click.argument("words", nargs=-1, required=True)
@click.option("--limit", type=click.IntRange(1, 200), default=10, show_default=True)
def search(words: tuple[str, ...], limit: int) -> None:
    """Search the vault's notes."""
    hits = Client().get("/context/search", query=" ".join(words), limit=limit)["hits"]
    lines = [f"{output.styled(hit['path'], 'bold')}\n  {hit['snippet']}" for hit in hits]
    output.show(hits, lines or "No note matches.")


@output.command()
@click.argument("key")
def renew(key: str) -> None:
    """Give an issue that has not been dispatched the current versions."""
    client = Client()
    client.command("renew_context", issue=key)
    found = client.get(f"/issues/{segment(key)}")
    output.show(found, f"{found['key']} has {versions(found) or 'no contract, brief or skills'}.")


def versions(issue: dict[str, Any]) -> str:
    def one(part: dict[str, str]) -> str:
        since = part["since"] and output.styled(f"({part['since']} since)", "yellow")
        return " ".join(filter(None, [_name(part), part["version"], since]))

    text = ", ".join(map(one, issue["context"]))
    can_renew = "renew_context" in issue["options"] and any(p["since"] for p in issue["context"])
    return text + f"; `acc context renew {issue['key']}`" * can_renew


def _name(part: dict[str, str]) -> str:
    return f"{'skill ' * (part['kind'] == 'skill')}{part['name']}"


for each in (list_context, show, search, renew):
    context.add_command(each)

COMMANDS = (context,)
