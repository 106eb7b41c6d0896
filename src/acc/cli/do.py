"""`acc do`: one task, from its words to its merge Decision."""

import time
from pathlib import Path
from typing import Any

import click

from acc import layout
from acc.cli import following, inbox, launch, output, release, terms
from acc.cli.client import Client
from acc.core.lifecycle import LANDED
from acc.errors import Refusal

LONGEST_TITLE = 120
LAST_WORDS = ("merge", "review", "report", "plan")


@output.command()
@click.argument("text")
@click.option("--agent", default="", help="By default, the one that suits it.")
@click.option("--label", "labels", multiple=True, help="May be repeated.")
@terms.scope_option
def do(text: str, agent: str, labels: tuple[str, ...], scope: tuple[str, ...]) -> None:
    """Add an issue, assign it, and follow it to its merge Decision."""
    client = engine()
    after = client.get("/status")["seq"]
    key = client.send("POST", "/issues", _draft(text) | {"labels": labels})["key"]
    try:
        client.command("assign", issue=key, agent=agent, scope=scope)
    except Refusal as refusal:
        remedy = f"{refusal.remedy} The task is kept: then run `acc assign {key}`."
        raise Refusal(refusal.code, refusal.cause, remedy) from None
    with following.leaving_it_to_the_engine(f"acc issue show {key}"):
        issue, item = follow(client, key, after)
    text = release.standing(issue)
    output.show(issue | {"decision": item}, ["", *inbox.describe(item)] if item else text)


def engine() -> Client:
    checkout = layout.find_checkout(Path.cwd())
    data = layout.find_data(checkout)
    if not data.is_served():
        if not (checkout.root / "acc.toml").exists():
            raise Refusal("no_settings", "This project has no acc.toml.", "Run `acc init` first.")
        output.progress("Starting the engine")
        launch.spawn_daemon(checkout, data)
    return Client(data)


def _draft(text: str) -> dict[str, object]:
    title, _, body = text.strip().partition("\n")
    if len(title) <= LONGEST_TITLE:
        return {"title": title, "body": body.strip()}
    # With no list of criteria the title is the criterion, and a cut one would ask for less.
    criteria = "" if body else f"\n\n## Acceptance criteria\n\n- [ ] {title}"
    return {"title": f"{title[: LONGEST_TITLE - 1]}…", "body": text.strip() + criteria}


def follow(client: Client, key: str, after: int) -> tuple[dict[str, Any], dict[str, Any] | None]:
    """The issue, and the Decision that it has stopped at, if any."""
    started, shown = time.monotonic(), set[str | None]([None])
    for batch in following.batches(client, after, key):
        for event in batch:
            if event["data"]["type"] not in ("decision_opened", "alert_raised"):
                following.tell(event, started)
        issue = client.get(f"/issues/{key}")
        items = [item for item in client.get("/inbox") if item["issue"] == key]
        if issue["state"] in LANDED or (issue["state"], issue["kind"]) == ("approved", "plan"):
            return issue, None
        if issue["waits_for"] not in shown:
            shown.add(issue["waits_for"])
            output.progress(f"It waits for {issue['waits_for']}.")
        for item in (item for item in items if item["id"] not in shown):
            shown.add(item["id"])
            if item["kind"] in LAST_WORDS and not output.can_prompt():
                return issue, item
            if not inbox.put_to_owner(client, item) and item["kind"] in LAST_WORDS:
                return issue, None
        asked = any(item["takes_answer"] for item in items)
        if issue["state"] in ("failed", "stalled", "canceled", "backlog", "blocked") and not asked:
            cause = f"{key} is {issue['state']}. {issue['reason']}".strip(" .") + "."
            raise Refusal(issue["state"], cause, f"See `acc issue show {key}`.")
    raise AssertionError("batches never ends")


COMMANDS = (do,)
