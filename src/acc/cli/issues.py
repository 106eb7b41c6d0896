"""`acc issue`."""

from collections.abc import Iterator
from typing import Any, get_args

import click

from acc.cli import acceptance, context, evidence, inputs, output, release
from acc.cli.client import Client, segment
from acc.core.lifecycle import IssueState

PRIORITIES = ("urgent", "high", "medium", "low", "none")
PRIORITY = click.Choice(PRIORITIES, case_sensitive=False)
STATE = click.Choice(get_args(IssueState), case_sensitive=False)


@click.group()
@output.json_option
def issue() -> None:
    """Add, list, show, edit and move issues."""


@output.command()
@click.argument("title")
@click.option("--body", default="", help="Markdown, with a checklist under 'Acceptance criteria'.")
@click.option("--body-file", type=inputs.FILE, help="The same from a file, or - for stdin.")
@click.option("--label", "labels", multiple=True, help="May be repeated.")
@click.option("--priority", type=PRIORITY, default="none")
@click.option("--blocked-by", metavar="KEY", multiple=True, help="It starts once KEY is merged.")
def add(body: str, body_file: str | None, **draft: object) -> None:
    """Add an issue."""
    draft["body"] = _body(body, body_file) or ""
    added = Client().send("POST", "/issues", draft)
    lines = [f"{added['key']}  {added['title']}", added["url"], added["note"]]
    output.show(added, filter(None, [*lines, f"Next: acc assign {added['key']} AGENT"]))


@output.command()
@click.argument("key")
@click.option("--title")
@click.option("--body")
@click.option("--body-file", type=inputs.FILE)
@click.option("--label", "labels", multiple=True, help="Replaces its labels; '' clears them.")
@click.option("--priority", type=PRIORITY)
@click.option("--blocked-by", metavar="KEY", multiple=True, help="Replaces them; '' clears them.")
def edit(key: str, body: str | None, body_file: str | None, **fields: object) -> None:
    """Change an issue's text, labels, priority or blockers."""
    fields["body"] = _body(body, body_file)
    changes = {name: value for name, value in fields.items() if value not in (None, ())}
    if not changes:
        raise click.UsageError("Say what to change.")
    edited = Client().send("PATCH", f"/issues/{segment(key)}", changes)
    output.show(edited, f"{edited['key']}  {edited['title']}")


def _body(body: str | None, body_file: str | None) -> str | None:
    if body and body_file:
        raise click.UsageError("Give --body or --body-file, not both.")
    return inputs.read_text(body_file) if body_file else body


@output.command("list")
@click.option("--state", type=STATE, metavar="STATE")
@click.option("--label")
def list_issues(state: str | None, label: str | None) -> None:
    """List issues."""
    found = Client().get("/issues", state=state, label=label)
    output.show(found, _list(found))


def _list(found: list[dict[str, Any]]) -> Iterator[str]:
    rows = [
        [
            each["key"],
            output.status(each["state"]),
            "" if each["priority"] == "none" else each["priority"],
            each["agent"] or "",
            each["title"][:70] + "".join(f" [{label}]" for label in each["labels"]),
            output.styled("drift", "yellow")
            if each["drift"]
            else "outsider" * bool(each["outsider"]),
        ]
        for each in found
    ]
    yield from output.table(rows) or ['No issues. Add one: acc issue add "TITLE"']


@output.command()
@click.argument("key")
def show(key: str) -> None:
    """Show an issue, with its runs and its evidence."""
    found = Client().get(f"/issues/{segment(key)}")
    output.show(found, _show(found))


def _show(found: dict[str, Any]) -> Iterator[str]:
    yield output.styled(f"{found['key']}  {found['title']}", "bold")
    reason = f": {found['reason']}" if found["reason"] else ""
    facts = {
        "state": output.status(found["state"]) + reason,
        "tracker": ", ".join(filter(None, [found["url"], found["claimed"]])),
        "drift": found["drift"] and output.styled(found["drift"], "yellow"),
        "from": found["outsider"] and f"{found['outsider']}, who is not on the team",
        "waits for": found["waits_for"],
        "needs": found["needs"] and f"{' and '.join(found['needs'])} evidence, after its merge",
        "priority": found["priority"] != "none" and found["priority"],
        "labels": ", ".join(found["labels"]),
        "blocked by": ", ".join(found["blocked_by"] + found["blocked_outside"]),
        "follows": found["follows"],
        "follow-ups": ", ".join(found["follow_ups"]),
        "agent": found["agent"] and found["agent"] + f" ({found['why']})" * bool(found["why"]),
        "auto-merge": found["auto_merge"],
        "used": found["runs"] and output.used(found["usage"]),
        "scope": " ".join(found["scope"]),
        "context": context.versions(found),
        "branch": found["branch"],
        "worktree": found["worktree"],
    }
    yield from output.table([[name, value] for name, value in facts.items() if value], "  ")
    if found["body"].strip():
        yield from ["", *output.indented(found["body"], "  ")]
    yield output.styled("\nCriteria", "bold")
    yield from acceptance.lines(found["acceptance"], "  ")
    if report := found["report"]:
        yield output.styled(f"\nIts {report['kind']} ({report['stage'].replace('_', ' ')})", "bold")
        more = f"See `acc plan {found['key']}`." * (report["kind"] == "plan")
        yield from output.indented(
            "\n".join(filter(None, [report["summary"], report["text"], more])), "  "
        )
    if found["runs"]:
        yield output.styled("\nRuns", "bold")
        yield from output.table([_run(run) for run in found["runs"]], "  ")
    if found["sha"]:
        yield output.styled("\nEvidence", "bold")
        yield from evidence.lines(found, "  ")
    if found["releases"] or "verified" in found["options"]:
        yield output.styled("\nRelease", "bold")
        yield from release.records(found["releases"])
        yield f"  {release.standing(found)}"


def _run(run: dict[str, Any]) -> list[str]:
    failure = f"{run['failure']}. {run['detail']}" if run["failure"] else ""
    took = f"{run['ended'] - run['started']:.0f} s" if run["ended"] else ""
    return [run["id"], run["agent"], output.status(run["status"]), took, run["model"], failure]


@output.command()
@click.argument("key")
@click.argument("state", type=STATE, metavar="STATE")
@click.option("--reason", default="")
def move(key: str, state: str, reason: str) -> None:
    """Move an issue to backlog, selected or canceled. Work on it stops; its branch stays."""
    client = Client()
    client.command("move_issue", issue=key, state=state, reason=reason)
    show_state(client, key)


def show_state(client: Client, key: str) -> None:
    """Where an issue stands after a command."""
    found = client.get(f"/issues/{segment(key)}")
    output.show(found, standing(found))


def standing(found: dict[str, Any]) -> str:
    key, text = found["key"], f"{found['key']} is {output.status(found['state'])}"
    if found["waits_for"]:
        whose = f" for {found['agent']}" if found["state"] == "next" else ""
        return f"{text}{whose}, and waits for {found['waits_for']}"
    if found["state"] in ("next", "now", "running"):
        return f"{found['agent']} is on {key}. Watch: acc logs {key} --follow"
    return text


for each in (add, edit, list_issues, show, move):
    issue.add_command(each)

COMMANDS = (issue,)
