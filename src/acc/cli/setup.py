"""Commands for first use. Their imports wait until they run, to keep the others quick."""

import sys
from pathlib import Path

import click

from acc import layout
from acc.cli import output
from acc.errors import Refusal


@output.command()
@click.option("--force", is_flag=True, help="Replace an acc.toml that is already there.")
def init(force: bool) -> None:
    """Find your tools and tests, and write acc.toml."""
    import asyncio

    from acc.core.config import CONFIG_FILE
    from acc.onboarding.proposal import propose

    checkout = layout.find_checkout(Path.cwd())
    layout.require_commits(checkout)
    path = checkout.root / CONFIG_FILE
    if path.exists() and not force:
        raise Refusal("exists", f"{path} is already there.", "Edit it, or replace it with --force.")
    proposal = asyncio.run(propose(checkout.root))
    path.write_text(proposal.text, encoding="utf-8")
    rows = [[output.status("ok"), line] for line in proposal.found]
    rows += [[output.status("missing"), line] for line in proposal.missing]
    output.show(
        {"path": str(path), "found": proposal.found, "missing": proposal.missing},
        [*output.table(rows), f"\nWrote {path}. Read it over, then run: acc up --detach"],
    )


@output.command()
def doctor() -> None:
    """Say what is missing, and how to get it."""
    import asyncio

    from acc.onboarding.doctor import examine

    findings = asyncio.run(examine(Path.cwd()))
    rows = [[output.status(each.status), each.topic, each.text] for each in findings]
    output.show([each._asdict() for each in findings], output.table(rows))
    sys.exit(any(each.status == "missing" for each in findings))


@output.command()
@click.option("--yes", is_flag=True, help="Approve the merges without asking.")
@click.option("--keep", is_flag=True, help="Leave it running afterwards, to look around.")
def demo(yes: bool, keep: bool) -> None:
    """Watch scripted agents work on a sample project. Needs no login."""
    from acc.cli.demo import perform

    perform(approve=yes, keep=keep)


COMMANDS = (init, doctor, demo)
