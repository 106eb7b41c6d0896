"""Looking at an issue's work, and editing it by hand."""

import shlex

import click

from acc.cli import output
from acc.cli.client import Client, segment
from acc.cli.issues import standing

COLOURS = {"+++": "bold", "---": "bold", "diff ": "bold", "@@": "yellow", "+": "green", "-": "red"}


@output.command()
@click.argument("key")
@click.option("--stat", is_flag=True, help="Only the files, and how much each changed.")
def diff(key: str, stat: bool) -> None:
    """Show an issue's work: as merged, as handed off, or as it is in its worktree now."""
    found = Client().get(f"/issues/{segment(key)}/diff", form="stat" if stat else "patch")
    if output.wants_json() or not found["text"]:
        output.show(found, "No change so far.")
    else:
        output.page(found["text"], _coloured)


def _coloured(line: str) -> str:
    colour = next((colour for start, colour in COLOURS.items() if line.startswith(start)), None)
    return output.styled(line, colour) if colour else line


@output.command()
@click.argument("key")
def take(key: str) -> None:
    """Stop the agent, so that you can edit its worktree by hand."""
    client, path = Client(), f"/issues/{segment(key)}"
    client.command("take", issue=key)
    for run in client.get(path)["runs"]:
        if run["ended"] is None:
            client.get(f"/runs/{run['id']}", wait=True)
    client.send("POST", f"{path}/worktree")
    found = client.get(path)
    lines = [
        f"{found['key']} is yours. Edit it in:",
        f"  cd {shlex.quote(found['worktree'])}",
        f"Then `acc submit {found['key']}` hands in all that is there, committed or not. "
        f"`acc retry {found['key']}` gives it back to {found['agent']}.",
    ]
    output.show(found, lines)


@output.command()
@click.argument("key")
@click.option("--message", "-m", default="", help="What you did: the commit's message.")
def submit(key: str, message: str) -> None:
    """Commit your edits as your own, and have them checked and reviewed."""
    client, path = Client(), f"/issues/{segment(key)}"
    made = client.send("POST", f"{path}/submit", {"message": message})
    found = client.get(path)
    lines = [
        f"{made['sha'][:8]} is handed in as yours{', with:' if made['paths'] else '.'}",
        *(f"  {name}" for name in made["paths"]),
        "Checks and review follow. Any later edit needs another `acc submit`.",
    ]
    output.show(found, [*lines, *[standing(found)] * (found["state"] == "next")])


COMMANDS = (diff, take, submit)
