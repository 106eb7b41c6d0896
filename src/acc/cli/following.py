"""Telling what the engine does while a command waits for it."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from acc.cli import output
from acc.cli.client import Client
from acc.errors import Refusal

QUIET_STATES = ("selected", "next", "now", "running", "handoff_received", "merged")
Event = dict[str, Any]


def batches(client: Client, after: int, issue: str | None = None) -> Iterator[list[Event]]:
    """An empty one first, so that the caller looks before it waits."""
    yield []
    for lines in client.lines("/events", after=after, issue=issue, follow=True):
        yield [json.loads(line) for line in lines]
    raise Refusal("daemon_gone", "The engine has stopped.", "`acc up` carries on with the work.")


def tell(event: Event, started: float) -> None:
    if event["text"] and event["data"].get("state") not in QUIET_STATES:
        output.progress(f"{time.monotonic() - started:5.1f} s  {event['text']}")


@contextmanager
def leaving_it_to_the_engine(how_to_look: str) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt, click.Abort:
        output.progress(f"\nThe engine carries on. See `{how_to_look}`.")
        raise SystemExit(130) from None


def settled(client: Client, path: str, after: int, stages: tuple[str, ...]) -> dict[str, Any]:
    """The update or the offer at `path`, once it is in one of those stages."""
    id, started = path.rpartition("/")[2], time.monotonic()
    ours = {id}
    with leaving_it_to_the_engine("acc status"):
        for batch in batches(client, after):
            for event in batch:
                data = event["data"]
                if data["type"] == "check_started" and data["check"]["subject"] == id:
                    ours.add(data["check"]["id"])
                    tell(event, started)
                elif data["type"] in ("check_ended", "update_built") and ours & {
                    data.get("check"),
                    data.get("update"),
                }:
                    tell(event, started)
            record: dict[str, Any] = client.get(path)
            if record["stage"] in stages:
                return record
            if held := path.startswith("/updates") and client.get("/status")["merging_waits_for"]:
                cause = f"{id} is in the merge queue, which waits: {held}"
                raise Refusal(
                    "queue_waits", cause, "It goes on by itself afterwards. See `acc inbox`."
                )
    raise AssertionError("batches never ends")
