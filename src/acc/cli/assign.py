"""Giving out work: `acc assign`, its pre-flight, and standing permission to merge."""

import re
import sys
from collections.abc import Iterator
from typing import Any

import click

from acc.cli import output, terms
from acc.cli.client import Client, segment
from acc.cli.issues import PRIORITIES, standing
from acc.core.lifecycle import LANDED, UNASSIGNED
from acc.core.quoting import listed
from acc.errors import Refusal

KEY = re.compile(r"[A-Za-z][A-Za-z0-9]*-\d+")


@output.command()
@click.argument("names", nargs=-1, metavar="KEY... [AGENT]")
@click.option("--all", "everything", is_flag=True, help="Every unassigned issue, by priority.")
@click.option("--label", help="Every unassigned issue with that label.")
@click.option(
    "--as",
    "kind",
    type=click.Choice(["implement", "research", "qa", "plan"], case_sensitive=False),
    help="The kind of work. By default it follows from the agent's role.",
)
@terms.scope_option
@terms.check_option
@click.option("--hold", is_flag=True, help="Wait for `acc start`, so that you can edit the prompt.")
@click.option(
    "--auto-merge", is_flag=True, help="Let these merge unasked, if proved and unflagged."
)
def assign(
    names: tuple[str, ...],
    everything: bool,
    label: str | None,
    kind: str | None,
    scope: tuple[str, ...],
    checks: tuple[str, ...],
    hold: bool,
    auto_merge: bool,
) -> None:
    """Queue issues for an agent, or for the one that suits each. They start as slots are free."""
    client, from_backlog = Client(), everything or label is not None
    keys, agent = _split(client, names, from_backlog)
    if bool(keys) == from_backlog:
        raise click.UsageError("Name issues, or give --all or --label.")
    keys = keys or _unassigned(client, label)
    is_batch, queued, refused = from_backlog or len(keys) > 1, [], []
    for key in keys:
        try:
            extra = terms.named(checks)
            client.command(
                "assign",
                issue=key,
                agent=agent,
                scope=scope,
                extra_checks=extra,
                held=hold,
                kind=kind,
            )
            queued.append(key)
        except Refusal as refusal:
            if not is_batch:
                raise
            refused.append({"key": key, "error": refusal.as_json()})
            output.progress(output.plain(f"acc: {key}: {refusal}"))
    if auto_merge:
        client.command("set_auto_merge", issues=queued, in_bulk=from_backlog)
    found = [client.get(f"/issues/{segment(key)}") for key in queued]
    output.show(found + refused if is_batch else found[0], _queued(found, auto_merge))
    if found:
        _advise(client, found)
    if refused:
        sys.exit(1)


def _split(client: Client, names: tuple[str, ...], from_backlog: bool) -> tuple[list[str], str]:
    """The keys, and the agent. An agent's name may look like a key, as `dev-1` does."""
    if names[1:] or (names and from_backlog):
        *keys, last = names
        if not KEY.fullmatch(last) or last in [a["name"] for a in client.get("/status")["agents"]]:
            return list(dict.fromkeys(keys)), last
    return list(dict.fromkeys(names)), ""


def _unassigned(client: Client, label: str | None) -> list[str]:
    found = [i for i in client.get("/issues", label=label) if i["state"] in UNASSIGNED]
    if not found:
        cause = (
            f"No unassigned issue has the label {label}." if label else "No issue is unassigned."
        )
        raise Refusal("nothing_to_assign", cause, "See `acc issue list`.")
    reasons = {"outsider": "by people who are not on the team", "drift": "flagged for drift"}
    for field, reason in (reasons | ({} if label else {"claimed": "taken or in triage"})).items():
        if keys := [issue["key"] for issue in found if issue[field]]:
            output.progress(f"Left for you to read and name, as {reason}: {listed(keys)}")
            found = [issue for issue in found if not issue[field]]
    if not found:
        raise Refusal("nothing_to_assign", "No other issue is left.", "Run `acc assign KEY`.")
    return [issue["key"] for issue in sorted(found, key=lambda i: PRIORITIES.index(i["priority"]))]


def _queued(found: list[dict[str, Any]], auto_merge: bool) -> Iterator[str]:
    for issue in found:
        yield standing(issue)
        if news := issue["drift"] or issue["claimed"]:
            yield f"  {output.status('note')}: it is {news}."
        if issue["why"]:
            yield f"  Picked {issue['agent']}: {issue['why']}."
        if auto_merge and not issue["auto_merge"]:
            yield "  You have excepted it, so its merge will still wait for you."


def _advise(client: Client, found: list[dict[str, Any]]) -> None:
    """What would hold the batch up while the owner is away."""
    if output.wants_json():
        return
    for note in client.get(f"/issues/{found[0]['key']}/preflight")["notes"]:
        output.say(f"{output.status('note')}: {note['cause']} {note['remedy']}")
    gates = list(dict.fromkeys(key for issue in found for key in issue["gates"]))
    if not gates:
        return
    behind = ", ".join(issue["key"] for issue in found if issue["gates"])
    output.say(f"\n{behind} will wait on your merge Decision for {', '.join(gates)}.")
    offer = f"let {'those' if gates[1:] else 'it'} merge unasked, if proved, reviewed and unflagged"
    if not output.can_prompt():
        output.say(f"To give standing permission and {offer}: acc auto-merge {' '.join(gates)}")
    elif click.confirm(f"Give standing permission, and {offer}?"):
        client.command("set_auto_merge", issues=gates)


@output.command()
@click.argument("key")
@click.argument("agent", required=False)
def preflight(key: str, agent: str | None) -> None:
    """Say all that stands between an issue and its run. It changes nothing."""
    report = Client().get(f"/issues/{segment(key)}/preflight", agent=agent)
    rows = [[output.status("failed"), f"{p['cause']} {p['remedy']}"] for p in report["problems"]]
    rows += [["waits", f"for {text}"] for text in report["waits_for"]]
    rows += [[output.status("note"), f"{n['cause']} {n['remedy']}"] for n in report["notes"]]
    if report["gates"]:
        text = f"It will wait on your merge Decision for {', '.join(report['gates'])}."
        rows.append([output.status("note"), text])
    verdict = "fails" if report["problems"] else "passes"
    who = f" for {report['agent']}" if report["agent"] else ""
    why = f" ({report['why']})" if report["why"] else ""
    lead = f"{report['issue']} {verdict} pre-flight{who}{why}."
    output.show(report, [lead, *output.table(rows, "  ")])
    sys.exit(bool(report["problems"]))


@output.command("auto-merge")
@click.argument("keys", nargs=-1, required=True, metavar="KEY...")
@click.option("--revoke", is_flag=True, help="Ask me after all, whatever the policy says.")
def auto_merge(keys: tuple[str, ...], revoke: bool) -> None:
    """Let these issues merge unasked, once they are proved, reviewed and free of flags."""
    client = Client()
    client.command("set_auto_merge", issues=keys, allowed=not revoke)
    found = [client.get(f"/issues/{segment(key)}") for key in keys]
    then = "will wait for your merge Decision" if revoke else "may merge unasked"
    lines = (
        f"{i['key']} is merged." if i["state"] in LANDED else f"{i['key']} {then}." for i in found
    )
    output.show(found, lines)


COMMANDS = (assign, preflight, auto_merge)
