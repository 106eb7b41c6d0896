"""Commands for first use. Their imports wait until they run, to keep the others quick."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from acc import layout
from acc.cli import evidence, output
from acc.errors import Refusal


@output.command()
@click.option("--force", is_flag=True, help="Replace an acc.toml that is already there.")
@click.option("--no-checks", is_flag=True, help="Do not run the checks.")
@click.option("--yes", is_flag=True, help="Record tests that already fail without asking.")
def init(force: bool, no_checks: bool, yes: bool) -> None:
    """Find your tools and tests, write acc.toml, and try its checks."""
    import asyncio

    from acc import in_use
    from acc.core.config import CONFIG_FILE
    from acc.onboarding.proposal import propose

    checkout = layout.find_checkout(Path.cwd())
    layout.require_commits(checkout)
    path = checkout.root / CONFIG_FILE
    if path.exists() and not force:
        raise Refusal("exists", f"{path} is already there.", "Edit it, or replace it with --force.")
    proposal = asyncio.run(propose(checkout.root, in_use.read(layout.find_data(checkout))))
    path.write_text(proposal.text, encoding="utf-8")
    rows = [[output.status("ok"), line] for line in proposal.found]
    rows += [[output.status("missing"), line] for line in proposal.missing]
    _tell(*output.table(rows), f"\nWrote {path}.")
    tried: dict[str, Any] = {"checks": [], "recorded": False}
    try:
        if not no_checks:
            tried = _try_checks(checkout, yes, on_head=True)
    except Refusal as refusal:
        click.echo(output.plain(f"The checks were not run. {refusal}"), err=True)
    output.show(
        {"path": str(path), "found": proposal.found, "missing": proposal.missing, **tried},
        f"\nRead {CONFIG_FILE} over, then run: acc up --detach",
    )


@output.command()
@click.option("--yes", is_flag=True, help="Update the known failures without asking.")
def baseline(yes: bool) -> None:
    """Run the checks on the base, and record the tests that already fail."""
    checkout = layout.find_checkout(Path.cwd())
    layout.require_commits(checkout)
    tried = _try_checks(checkout, yes, on_head=False)
    if not tried["checks"]:
        raise Refusal("no_checks", "No checks are set.", "Add one under [checks.required].")
    ending = "To put that into effect, run: acc reload"
    output.show(tried, ending if tried["recorded"] else "acc.toml is unchanged.")


def _try_checks(checkout: layout.Checkout, yes: bool, *, on_head: bool) -> dict[str, Any]:
    import msgspec

    from acc import settings
    from acc.onboarding import baseline

    if "ACC_RUN" in os.environ:
        raise Refusal("forbidden", "Only the owner can record known failures.", "Ask them.")
    config = settings.load(checkout.root)
    branch = None if on_head else config.project.integration_branch
    results = baseline.run(checkout, config, branch, lambda line: click.echo(line, err=True))
    checks = msgspec.to_builtins(results)
    _tell(*(line for check in checks for line in _result(check)))
    recorded = any(each.add or each.drop for each in results) and (yes or _agrees())
    if recorded:
        baseline.record(checkout.root, config, results)
        _tell("\nUpdated the known failures in acc.toml.")
    return {"checks": checks, "recorded": recorded}


def _result(check: dict[str, Any]) -> Iterator[str]:
    yield f"\n{output.status(check['status'])}  {check['name']}: {check['detail']}"
    yield from output.indented(check["log_end"], "  │ ")
    yield from output.indented(check["remedy"], "  ")
    for key, heading in (("add", "To record as known failures:"), ("drop", "No longer failing:")):
        if check[key]:
            yield f"  {heading}"
            yield from (f"    {id}" for id in evidence.shortened(check[key]))


def _agrees() -> bool:
    _tell("\nA known failure does not block work. Any other failure does.")
    if output.can_prompt():
        return click.confirm("Update the known failures in acc.toml?")
    _tell("To update the known failures in acc.toml, run: acc baseline --yes")
    return False


def _tell(*lines: str) -> None:
    """Ahead of the result, which under --json is all that is printed."""
    if lines and not output.wants_json():
        output.say("\n".join(lines))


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
@click.option("--open", "in_dashboard", is_flag=True, help="Show it in the dashboard.")
def demo(yes: bool, keep: bool, in_dashboard: bool) -> None:
    """Watch scripted agents work on a sample project. Needs no login."""
    from acc.cli.demo import perform

    perform(approve=yes, keep=keep, in_dashboard=in_dashboard)


COMMANDS = (init, baseline, doctor, demo)
