"""`acc demo`: the main job on a sample project, told as it happens."""

import asyncio
import json
import os
import shutil
import signal
import textwrap
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import click

from acc import layout
from acc.cli import browser, inbox, launch, output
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
NEXT_STEP = "To use real agents, go to your own repository and run `acc init`."


def perform(*, approve: bool, keep: bool, in_dashboard: bool) -> None:
    # Bubblewrap first: it has no image to fetch.
    runtime = next((n for n in ("bubblewrap", "docker") if not asyncio.run(why_unusable(n))), None)
    if runtime is None:
        remedy = "Start a Docker engine, or on Linux run `sudo apt-get install bubblewrap`."
        raise Refusal("no_runtime", "The demo's checks have nowhere to run.", remedy)
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)  # so that we still clean up
    chosen = layout.chosen_data()
    folder = (chosen.path if chosen else layout.state_home()) / f"demo-{os.urandom(3).hex()}"
    layout.refuse_temp(folder)
    data = layout.DataFolder(folder / "data")
    try:
        sample.create(folder / "sample", runtime)
        launch.spawn_daemon(layout.find_checkout(folder / "sample"), data)
        _tell(INTRODUCTION.format(runtime=runtime))
        client = Client(data)
        unfinished = _hand_out(client)
        if in_dashboard:
            _show_dashboard(client)
        if in_dashboard and not keep:
            _stay(client, approve)
            return
        issues = _work(client, unfinished, approve)
    finally:
        if not keep:
            _clear_away(data)
            shutil.rmtree(folder, ignore_errors=True)
    ending = NEXT_STEP
    if keep:
        ending = (
            f"Look around, then `acc down`:\n  cd {folder}/sample; export ACC_DATA_DIR={data.path}"
        )
    merged = sum(issue["state"] == "verified" for issue in issues)
    output.show(
        issues, f"\n{merged} of {len(issues)} issues are proved, reviewed and merged. {ending}"
    )


def _hand_out(client: Client) -> set[str]:
    keys = set()
    for agent, (title, body) in sample.ISSUES.items():
        key = client.send("POST", "/issues", {"title": title, "body": body})["key"]
        client.command("assign", issue=key, agent=agent)
        keys.add(key)
    return keys


def _show_dashboard(client: Client) -> None:
    for draft in sample.BACKLOG:
        client.send("POST", "/issues", draft)
    again = f"For another link: ACC_DATA_DIR={client.data.path} acc open"
    output.progress(f"{browser.offer(browser.sign_in_link(client))}\n{again}\n")


def _stay(client: Client, approve: bool) -> None:
    """Until the owner has seen enough, and says so here or by stopping the engine."""
    output.progress("Decide in its inbox, and drag more issues to the agents. Ctrl-C ends it.\n")
    with suppress(KeyboardInterrupt, Refusal):
        for event in _narrated(client):
            if approve and _is_merge(event["data"]):
                _decide(client, event["data"]["decision"], approve)
    _tell(f"\n{NEXT_STEP}")


def _is_merge(data: dict[str, Any]) -> bool:
    return bool(data["type"] == "decision_opened" and data["decision"]["kind"] == "merge")


def _work(client: Client, keys: set[str], approve: bool) -> list[dict[str, Any]]:
    unfinished = set(keys)
    for event in _narrated(client):
        data = event["data"]
        if event["issue"] not in keys:
            continue
        if data["type"] == "alert_raised":
            raise Refusal("demo_failed", data["alert"]["title"], data["alert"]["remedy"])
        if data["type"] == "decision_opened":
            _decide(client, data["decision"], approve)
        if data.get("state") in ("verified", "blocked", "canceled"):
            unfinished.discard(event["issue"])
        if not unfinished:
            break
    return [issue for issue in client.get("/issues") if issue["key"] in keys]


def _narrated(client: Client) -> Iterator[dict[str, Any]]:
    started = time.monotonic()
    for lines in client.lines("/events", follow=True):
        for event in map(json.loads, lines):
            if event["issue"] and event["text"] and event["data"].get("state") not in QUIET_STATES:
                lead = f"{time.monotonic() - started:5.1f} s  {event['issue']}  "
                width, indent = shutil.get_terminal_size((200, 0)).columns, " " * len(lead)
                text = _coloured(event)
                _tell(textwrap.fill(text, width, initial_indent=lead, subsequent_indent=indent))
            yield event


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
