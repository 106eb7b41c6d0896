"""`acc demo`: the main job on a sample project, told as it happens."""

import asyncio
import json
import os
import shutil
import signal
import textwrap
import time
from contextlib import suppress
from typing import Any

import click

from acc import layout
from acc.cli import inbox, launch, output
from acc.cli.client import Client
from acc.cli.following import QUIET_STATES
from acc.demo import sample
from acc.errors import Refusal
from acc.onboarding.runtime import why_unusable

INTRODUCTION = """\
Three scripted agents work on a sample project. No model is behind them, so no
login is needed, but the processes, worktrees, MCP calls, checks (in {runtime})
and merges are real. Keep an eye on scripted-hasty: it will claim a pass that it
has not earned.
"""


def perform(*, approve: bool, keep: bool) -> None:
    # Bubblewrap first: it has no image to fetch.
    runtime = next((n for n in ("bubblewrap", "docker") if not asyncio.run(why_unusable(n))), None)
    if runtime is None:
        remedy = "Start a Docker engine, or on Linux run `sudo apt-get install bubblewrap`."
        raise Refusal("no_runtime", "The demo's checks have nowhere to run.", remedy)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that we still clean up
    chosen = layout.chosen_data()
    folder = (chosen.path if chosen else layout.state_home()) / f"demo-{os.urandom(3).hex()}"
    layout.refuse_temp(folder)
    data = layout.DataFolder(folder / "data")
    try:
        sample.create(folder / "sample", runtime)
        launch.spawn_daemon(layout.find_checkout(folder / "sample"), data)
        _tell(INTRODUCTION.format(runtime=runtime))
        issues = _work(Client(data), approve)
    finally:
        if not keep:
            _clear_away(data)
            shutil.rmtree(folder, ignore_errors=True)
    ending = "To use real agents, go to your own repository and run `acc init`."
    if keep:
        ending = (
            f"Look around, then `acc down`:\n  cd {folder}/sample; export ACC_DATA_DIR={data.path}"
        )
    merged = sum(issue["state"] == "verified" for issue in issues)
    output.show(
        issues, f"\n{merged} of {len(issues)} issues are proved, reviewed and merged. {ending}"
    )


def _work(client: Client, approve: bool) -> list[dict[str, Any]]:
    started, unfinished = time.monotonic(), set()
    for agent, (title, body) in sample.ISSUES.items():
        key = client.send("POST", "/issues", {"title": title, "body": body})["key"]
        client.command("assign", issue=key, agent=agent)
        unfinished.add(key)
    for lines in client.lines("/events", follow=True):
        for event in map(json.loads, lines):
            data = event["data"]
            if event["issue"] and event["text"] and data.get("state") not in QUIET_STATES:
                lead = f"{time.monotonic() - started:5.1f} s  {event['issue']}  "
                text = _coloured(event)
                width = shutil.get_terminal_size((200, 0)).columns
                _tell(
                    textwrap.fill(
                        text, width, initial_indent=lead, subsequent_indent=" " * len(lead)
                    )
                )
            if data["type"] == "alert_raised":
                raise Refusal("demo_failed", data["alert"]["title"], data["alert"]["remedy"])
            if data["type"] == "decision_opened":
                _decide(client, data["decision"], approve)
            if data.get("state") in ("verified", "blocked", "canceled"):
                unfinished.discard(event["issue"])
        if not unfinished:
            break
    issues: list[dict[str, Any]] = client.get("/issues")
    return issues


def _decide(client: Client, decision: dict[str, Any], approve: bool) -> None:
    if decision["kind"] != "merge":
        raise Refusal("demo_failed", f"The demo did not expect this: {decision['title']}.")
    if not approve:
        [item] = (item for item in client.get("/inbox") if item["id"] == decision["id"])
        _tell("\n".join(["", *list(inbox.describe(item))[:-1]]))
        if not output.can_prompt():
            answer = f"ACC_DATA_DIR={client.data.path} acc decide {item['id']} approve"
            click.echo(f"Waiting for your answer (--yes would give it):\n  {answer}", err=True)
            return
        approve = click.confirm("Merge it?", default=True)
    client.command("decide", id=decision["id"], approve=approve)


def _coloured(event: dict[str, Any]) -> str:
    data, text = event["data"], str(event["text"])
    if data["type"] == "flagged" or data.get("status") == "failed":
        return output.styled(text, "red")
    good = data.get("state") == "verified" or data.get("status") == "passed"
    return output.styled(text, "green") if good else text


def _tell(text: str) -> None:
    if not output.wants_json():
        output.say(text)


def _clear_away(data: layout.DataFolder) -> None:
    with suppress(Refusal):
        client = Client(data)
        for issue in client.get("/status")["in_hand"]:
            with suppress(Refusal):
                client.command("move_issue", issue=issue["issue"], state="canceled")
        for agent in client.get("/status")["agents"]:
            for run in agent["now"]:
                client.get(f"/runs/{run['id']}", wait=True)
        launch.stop_daemon(client)
