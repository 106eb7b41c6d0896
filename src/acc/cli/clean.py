"""`acc clean`."""

from collections.abc import Iterator
from typing import Any

import click

from acc.cli import output
from acc.cli.client import Client


@output.command()
@click.option("--dry-run", is_flag=True, help="Only show what would be removed.")
def clean(dry_run: bool) -> None:
    """Remove what closed issues left. Uncommitted work is saved to a ref first."""
    report = Client().send("POST", "/clean", dry_run=dry_run)
    output.show(report, _lines(report))


def _lines(report: dict[str, Any]) -> Iterator[str]:
    removed = report["removed"]
    if removed:
        total = _size(sum(each["size"] for each in removed))
        yield output.styled(f"{'Would remove' if report['dry_run'] else 'Removed'} {total}", "bold")
        rows = [[e["kind"], e["name"], _note(e)] for e in removed if e["kind"] != "scratch"]
        if scratch := [each["size"] for each in removed if each["kind"] == "scratch"]:
            rows.append(["scratch", f"hooks and temp folders: {len(scratch)}", _size(sum(scratch))])
        yield from output.table(rows, "  ")
    else:
        yield "Nothing to remove."
    if refs := [ref for each in removed for ref in each["saved"]]:
        yield output.styled("Saved first", "bold")
        yield from (f"  {ref}" for ref in refs)
        yield "  To get one back as a folder: git worktree add --detach FOLDER REF"
    if skipped := report["skipped"]:
        yield output.styled("Skipped", "bold")
        yield from output.table([[e["kind"], e["name"], e["reason"]] for e in skipped], "  ")
    if report["dry_run"] and any(each["kind"] == "worktree" for each in removed):
        yield "Work in a worktree is saved to a ref first. If it cannot be, the worktree stays."


def _note(removed: dict[str, Any]) -> str:
    return f"merged, at {removed['sha'][:8]}" if removed["sha"] else _size(removed["size"])


def _size(size: float) -> str:
    for unit in ("kB", "MB"):
        size /= 1000
        if size < 1000:
            return f"{size:.1f} {unit}"
    return f"{size / 1000:.1f} GB"


COMMANDS = (clean,)
