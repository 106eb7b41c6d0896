"""Commands for the engine itself."""

import json
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from acc import layout
from acc.cli import launch, output, release, tracker
from acc.cli.client import Client, find_data
from acc.errors import Refusal

NEXT_SHOWN = 3
UNRELEASED_SHOWN = 10
KILL_SWITCH = output.styled("The kill switch is engaged. Release: acc kill-all --release", "red")


@output.command()
@click.option("--detach", "-d", is_flag=True, help="Return once it answers, and leave it running.")
def up(detach: bool) -> None:
    """Start this project's engine."""
    checkout = layout.find_checkout(Path.cwd())
    if not detach:
        launch.become_daemon(checkout, *(["--json"] if output.wants_json() else []))
    data = layout.find_data(checkout)
    with output.waiting("Starting the engine"):
        reply = launch.spawn_daemon(checkout, data)
    text = f"One Connect is up at {reply['url']} (pid {reply['pid']})."
    output.show(reply, [text, *[KILL_SWITCH] * data.kill_switch.exists()])


@output.command()
def down() -> None:
    """Stop the engine. Runs carry on until it is back."""
    reply = launch.stop_daemon(Client())
    runs = f" Live runs ({reply['live_runs']}) carry on; `acc up` picks them up."
    output.show(reply, f"The engine has stopped.{runs if reply['live_runs'] else ''}")


@output.command()
def reload() -> None:
    """Put the edits in acc.toml into effect."""
    reply = Client().send("POST", "/reload")
    output.show(reply, "The new settings are in effect." if reply["changed"] else "No change.")


@output.command()
def status() -> None:
    """Show who is doing what."""
    reply = Client().get("/status")
    output.show(reply, _status(reply))


def _status(reply: dict[str, Any]) -> Iterator[str]:
    yield f"Up at {reply['url']} (pid {reply['pid']}), for {reply['repository']}"
    yield f"Branch {reply['integration_branch']}: {reply['tip'][:8]}{_distance(reply['upstream'])}"
    if reply["tracker"]["kind"] != "local":
        yield tracker.standing(reply["tracker"])
    if reply["merge_queue"]:
        held = f". It waits: {reply['merging_waits_for']}" if reply["merging_waits_for"] else ""
        yield f"Merge queue: {', '.join(reply['merge_queue'])}{held}"
    if reply["kill_switch"]:
        yield KILL_SWITCH
    yield output.styled("\nAgents", "bold")
    rows = []
    for agent in reply["agents"]:
        work = [
            f"{run['issue']} in run {run['id']}" + ", setting up" * (run["status"] == "starting")
            for run in agent["now"]
        ]
        work += [output.styled(agent["held"], "yellow")] if agent["held"] else []
        work = work or ["idle"]
        work += [f"next {each['issue']}{_waiting(each)}" for each in agent["next"][:NEXT_SHOWN]]
        if more := agent["next"][NEXT_SHOWN:]:
            work.append(f"then {', '.join(each['issue'] for each in more)}")
        rows.append([agent["name"], f"{agent['role']}, {agent['harness']}", work[0]])
        rows += [["", "", line] for line in work[1:]]
    yield from output.table(rows, "  ") or ["  None. Run `acc init`, then `acc reload`."]
    if quotas := [login for login in reply["logins"] if login["windows"]]:
        yield output.styled("\nQuota", "bold")
        yield from output.table([[each["id"], *_windows(each)] for each in quotas], "  ")
    if day := reply["day"]:
        yield f"\nBilled in the last 24 hours: ${day['spent']:.2f} of ${day['limit']:.2f}"
    queued = {each["issue"] for agent in reply["agents"] for each in agent["next"]}
    if in_hand := [
        issue
        for issue in reply["in_hand"]
        if issue["state"] != "next" or issue["issue"] not in queued
    ]:
        yield output.styled("\nIssues in hand", "bold")
        rows = []
        for issue in in_hand:
            rows.append([issue["issue"], output.status(issue["state"]), issue["title"][:70]])
            if issue["state"] in ("blocked", "stalled", "failed"):
                rows.append(["", "", " ".join(issue["reason"].split())[:100]])
        yield from output.table(rows, "  ")
    if unreleased := reply["unreleased"]:
        yield output.styled("\nTo release (`acc release`)", "bold")
        rows = [[i["issue"], i["state"], release.needs(i), i["title"][:60]] for i in unreleased]
        yield from output.table(rows[:UNRELEASED_SHOWN], "  ")
        if rows[UNRELEASED_SHOWN:]:
            yield f"  and {len(rows) - UNRELEASED_SHOWN} more, which --json lists"
    if reply["inbox"]:
        yield output.styled(f"\nWaiting for you: {reply['inbox']}. See `acc inbox`.", "yellow")


def _distance(upstream: dict[str, Any] | None) -> str:
    if upstream is None:
        return ""
    name, behind, count = upstream["name"], upstream["behind"], len(upstream["unshipped"])
    lag = f"{behind} commit{'s' * (behind > 1)} behind {name} (`acc sync`)"
    command = "acc pr" if upstream["remote"] else "acc land"
    lead = f"; {count} issue{'s' * (count > 1)} to deliver (`{command}`)" if count else ""
    return f", {lag if behind else f'not behind {name}'}{lead}"


def _waiting(queued: dict[str, Any]) -> str:
    what = "" if queued["kind"] == "implement" else f" ({queued['kind']})"
    return f"{what}, waiting for {queued['waits_for']}" if queued["waits_for"] else what


def _windows(login: dict[str, Any]) -> Iterator[str]:
    yield "; ".join(
        f"{each['name']}: {each['used_percent']:.0f}% used"
        + (f", resets {output.when(each['resets_at'])}" if each["resets_at"] else "")
        for each in login["windows"]
    )


@output.command()
def rebuild() -> None:
    """Verify the event log's hashes, and replay all of it."""
    data = find_data()
    reply = _rebuild(data)
    result = "The state differed, and is now the log's." if reply["differed"] else "Same state."
    output.show(reply, f"Replayed {reply['events']} events; every hash is right. {result}")


def _rebuild(data: layout.DataFolder) -> Any:
    if data.is_served():
        return Client(data).send("POST", "/rebuild")
    if not data.database.exists():
        raise Refusal("no_log", "This project has no event log yet.", "Run `acc up` first.")
    with output.waiting("Replaying the log"):
        return launch.spawn_daemon(layout.find_checkout(Path.cwd()), data, "--rebuild")


@output.command()
@click.argument("key", required=False)
@click.option("--follow", "-f", is_flag=True, help="Keep printing as things happen.")
def events(key: str | None, follow: bool) -> None:
    """Show what has happened, to one issue or to all."""
    for lines in Client().lines("/events", issue=key, follow=follow):
        for line in lines:
            event = json.loads(line)
            if output.wants_json():
                print(line.decode(), flush=True)
            elif event["text"]:
                when = time.strftime("%b %d %H:%M:%S", time.localtime(event["time"]))
                who = event["actor"].partition(":")[2]
                output.say(f"{when}  {event['issue'] or '':7} {who:9} {event['text']}")


COMMANDS = (up, down, reload, status, rebuild, events)
