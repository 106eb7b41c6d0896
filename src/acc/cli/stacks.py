"""`acc stack`."""

from collections.abc import Iterator
from typing import Any

import click

from acc.cli import output
from acc.cli.client import Client, segment
from acc.errors import Refusal

COLOURS = {
    **dict.fromkeys(["up", "healthy", "running", "finished"], "green"),
    **dict.fromkeys(["failed", "unhealthy", "exited"], "red"),
    **dict.fromkeys(["degraded", "halted"], "yellow"),
}
which = click.argument("key", default="project", metavar="[KEY]")


@click.group()
def stack() -> None:
    """Run the project's Compose services, on the proved tip or on an issue's work."""


@output.command()
@which
@click.option("--rebuild", is_flag=True, help="Replace every container, changed or not.")
def up(key: str, rebuild: bool) -> None:
    """Build and start the project's stack, or an issue's, and wait until it is healthy."""
    found = _order(key, "rebuild" if rebuild else "up")
    if found["status"] != "up":
        if found["log_end"]:
            output.progress(found["log_end"])
        cause = found["problem"] or f"The stack is {found['status']}."
        named = f" {found['issue']}" if found["issue"] else ""
        raise Refusal("stack_failed", cause, f"See `acc stack logs{named}`.")
    output.show(found, _described(found))


@output.command()
@which
@click.option("--volumes", is_flag=True, help="Delete its data and its images too.")
def down(key: str, volumes: bool) -> None:
    """Stop a stack, and remove its containers."""
    found = _order(key, "remove" if volumes else "down")
    if found["status"] == "stopping":
        raise Refusal("stack_failed", found["problem"], "It is tried again; see `acc inbox`.")
    output.show(found, f"{_title(found)} is {found['status']}.")


@output.command("list")
@click.argument("key", required=False)
def list_(key: str | None) -> None:
    """Show each stack's services, their health and their ports."""
    client = Client()
    found = [client.get(f"/stacks/{segment(key)}")] if key else client.get("/stacks")["stacks"]
    text = "\n\n".join("\n".join(_described(each)) for each in found)
    output.show(found, text or "Your checkout has no Compose file, so there are no stacks.")


@output.command()
@which
@click.option("--service", default="", help="Only that one's.")
@click.option("--lines", type=click.IntRange(1, 10_000), default=200, help="Of each service.")
def logs(key: str, service: str, lines: int) -> None:
    """Show the end of what a stack's services have printed."""
    found = Client().get(f"/stacks/{segment(key)}/logs", service=service, lines=lines)
    output.show(found, found["text"] or "Nothing has been printed.")


def _order(key: str, action: str) -> Any:
    client, path = Client(), f"/stacks/{segment(key)}"
    client.send("POST", path, {"action": action})
    return client.get(path, wait=True)


def _title(found: dict[str, Any]) -> str:
    return f"The stack of {found['issue']}" if found["issue"] else "The project's stack"


def _coloured(word: str) -> str:
    return output.styled(word, COLOURS[word]) if word in COLOURS else word


def _described(found: dict[str, Any]) -> Iterator[str]:
    is_shown = found["preview"] and found["status"] in ("up", "degraded")
    where = f", at {found['preview']}" if is_shown else ""
    yield f"{_title(found)}: {_coloured(found['status'])}{where}"
    rows = [
        [
            each["name"],
            _coloured(each["health"] or "-"),
            ", ".join(f"127.0.0.1:{port['port']} → {port['target']}" for port in each["ports"]),
        ]
        for each in found["services"]
    ]
    yield from output.table(rows, "  ")
    yield from output.indented(found["problem"], "  ")


for each in (up, down, list_, logs):
    stack.add_command(each)

COMMANDS = (stack,)
