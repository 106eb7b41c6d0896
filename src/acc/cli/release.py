"""`acc release`: the owner's word, or their deploy script's, on merged work."""

import subprocess
from collections.abc import Iterator
from typing import Any

import click

from acc.cli import output
from acc.cli.client import Client, segment
from acc.errors import Refusal

STATES = ("release_candidate", "deployed", "verified")


class State(click.Choice):  # type: ignore[type-arg]
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        word = str(value).lower().replace("-", "_")
        return super().convert(STATES[0] if word in ("rc", "candidate") else word, param, ctx)


@output.command()
@click.argument("keys", nargs=-1, metavar="[KEY]...")
@click.argument("state", type=State(STATES))
@click.option("--all", "every", is_flag=True, help="Every waiting issue that --commit holds.")
@click.option(
    "--kind",
    type=click.Choice(["production", "device"], case_sensitive=False),
    help="Makes --source evidence of that kind.",
)
@click.option("--source", default="", help="A URL, or what was seen and where.")
@click.option("--note", default="")
@click.option("--commit", default="", help="What was released. It must hold each issue's merge.")
def release(keys: tuple[str, ...], every: bool, kind: str | None, commit: str, **said: str) -> None:
    """Record that merged work is a release candidate, deployed, or verified."""
    if bool(keys) == every:
        raise click.UsageError("Name issues, or give --all.")
    if every and not commit:
        raise click.UsageError("--all needs --commit, which tells what was released.")
    client = Client()
    fields = {**said, "kind": kind or "", "commit": commit and _resolved(commit)}
    if keys:
        client.command("release", issues=keys, **fields)
    done = [*dict.fromkeys(keys)] or list(_each_held(client, fields))
    found = [client.get(f"/issues/{segment(key)}") for key in done]
    output.show(found, list(map(standing, found)) or "That commit holds no issue that waits.")


def _resolved(name: str) -> str:
    """HEAD is this folder's, which need not be the engine's."""
    query = ["git", "rev-parse", "-q", "--verify", "--end-of-options", f"{name}^{{commit}}"]
    return subprocess.run(query, capture_output=True, text=True).stdout.strip() or name


def _each_held(client: Client, fields: dict[str, str]) -> Iterator[str]:
    for each in client.get("/status")["unreleased"]:
        try:
            client.command("release", issues=[each["issue"]], **fields)
        except Refusal as refusal:
            if refusal.code not in ("not_held", "being_reverted"):
                raise
            output.progress(f"Left out: {refusal.cause}")
        else:
            yield each["issue"]


def standing(issue: dict[str, Any]) -> str:
    text = f"{issue['key']} is {output.status(issue['state'])}"
    if issue["state"] not in ("merged", *STATES[:2]):
        return f"{text}."
    command = f"acc release {issue['key']} verified"
    if not issue["needs"]:
        return f"{text}. It lacks no evidence: {command}"
    return f"{text}, and {needs(issue)}: {command} --kind {issue['needs'][0]} --source URL"


def needs(issue: dict[str, Any]) -> str:
    return f"needs {' and '.join(issue['needs'])} evidence" if issue["needs"] else "needs your word"


def records(releases: list[dict[str, Any]]) -> list[str]:
    rows = [
        [
            output.when(each["time"]),
            each["actor"].partition(":")[2],
            f"{each['kind']} evidence" if each["kind"] else each["state"],
            each["commit"][:8],
            output.plain("; ".join(filter(None, [each["source"], each["note"]]))),
        ]
        for each in releases
    ]
    return output.table(rows, "  ")


COMMANDS = (release,)
