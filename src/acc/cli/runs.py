"""Commands for one run."""

import json
import re
import sys
from collections.abc import Iterator
from typing import Any

import click

from acc.cli import output
from acc.cli.client import Client, segment

PROMPT_LINES_SHOWN = 12
PATCH_LINES_SHOWN = 20
OUTPUT_KEPT = 1000


@output.command()
@click.argument("run")
@click.option("--follow", "-f", is_flag=True, help="Keep printing until the run ends.")
@click.option("--stderr", is_flag=True, help="Show what its tool wrote to standard error.")
def logs(run: str, follow: bool, stderr: bool) -> None:
    """Show a run's transcript. RUN is R1, an issue's key for its latest run, or a check: C1."""
    client = Client()
    is_check = re.fullmatch(r"[Cc]\d+", run)
    if is_check or stderr:
        path = f"/checks/{run}/log" if is_check else f"/runs/{segment(run)}/stderr"
        text = b"".join(client.chunks("GET", path)).decode(errors="replace")
        output.show({"text": text}, click.unstyle(text).removesuffix("\n"))
        return
    found = client.get(f"/runs/{segment(run)}")
    if found["status"] == "starting":
        output.progress(
            f"{found['id']} is being set up. Any output so far: acc logs {found['id']} --stderr"
        )
    worktree = f"/{found['worktree']}/"
    for lines in filter(None, client.lines(f"/runs/{found['id']}/transcript", follow=follow)):
        if output.wants_json():
            sys.stdout.buffer.write(b"\n".join([*lines, b""]))
            sys.stdout.flush()
            continue
        entries = json.loads(b"[%b]" % b",".join(lines))
        if shown := [text for entry in entries if (text := _entry(entry, worktree))]:
            output.say("\n".join(shown))


def _entry(entry: dict[str, Any], worktree: str) -> str:
    match entry["type"]:
        case "message" if entry.get("speaker") == "user":
            lines = output.indented(entry["text"], "> ")
            hidden = len(lines) - PROMPT_LINES_SHOWN
            more = [f"> ({hidden} more lines; --json has them)"] if hidden > 0 else []
            return "\n".join(lines[:PROMPT_LINES_SHOWN] + more)
        case "message" | "output":
            return str(entry["text"])
        case "tool_called":
            tool = entry["tool"].removeprefix("mcp__acc__")
            subject = entry["subject"]
            subject = subject.rpartition(worktree)[2] if subject.startswith("/") else subject
            return f"{output.styled(tool, 'bold')} {subject[:2000]}"
        case "command":
            code = entry["exit_code"]
            ending = f"exit {'unknown' if code is None else code}"
            end = entry.get("output", "")
            printed = output.indented(click.unstyle(f"…{end}" if len(end) >= OUTPUT_KEPT else end))
            return "\n".join([*printed, output.styled(f"    {ending}", "red" if code else "green")])
        case "patch":
            return "\n".join(_patch(entry["diff"], entry.get("cut", False)))
        case "question":
            return f"{output.styled('Asks you:', 'yellow')} {entry['text']}"
        case "tests":
            return ""  # the command's own summary is just above
        case "denied":
            return output.styled("    denied", "red")
        case "finished":
            failure = entry.get("failure")
            return output.styled(f"Failed: {failure}", "red") if failure else "Finished."
    return ""


def _patch(diff: str, cut: bool) -> Iterator[str]:
    lines = output.indented(diff, "")
    for line in lines[:PATCH_LINES_SHOWN]:
        colour = {"+": "green", "-": "red"}.get(line[:1])
        yield f"    {output.styled(line[:200], colour) if colour else line[:200]}"
    if cut:
        yield "    (the edit is too long to show whole)"
    elif (hidden := len(lines) - PATCH_LINES_SHOWN) > 0:
        yield f"    ({hidden} more lines; --json has them)"


@output.command()
@click.argument("run")
@click.argument("text")
def say(run: str, text: str) -> None:
    """Send a message to a running agent."""
    client = Client()
    id = client.get(f"/runs/{segment(run)}")["id"]
    client.command("send_message", run=id, text=text)
    output.show({"run": id}, f"Sent to {id}.")


@output.command()
@click.argument("run")
def stop(run: str) -> None:
    """Stop a run, with every process that it started. Its work is kept."""
    client = Client()
    id = client.get(f"/runs/{segment(run)}")["id"]
    client.command("stop_run", run=id)
    ended = client.get(f"/runs/{id}", wait=True)
    output.show(ended, f"{id} has stopped. `acc retry {ended['issue']}` takes the work up again.")


COMMANDS = (logs, say, stop)
