"""Commands for Now and Next."""

import click

from acc.cli import output
from acc.cli.assign import KEY
from acc.cli.client import Client, segment
from acc.cli.issues import show_state, standing


@output.command()
@click.argument("key")
@click.argument("position", default="first", metavar="[first|last|NUMBER]")
def reorder(key: str, position: str) -> None:
    """Move an issue within its agent's Next: by default, to the front."""
    place = {"first": "1", "last": str(2**31)}.get(position.lower(), position)
    if not (place.isascii() and place.isdecimal() and len(place) <= 10):
        raise click.BadParameter("give first, last, or a number from 1.", param_hint="POSITION")
    client = Client()
    moved = client.command("reorder", issue=key, position=int(place))["assignments"]
    keys = [each["issue"] for each in sorted(moved, key=lambda each: each["position"])]
    name = moved[0]["agent"]
    output.show({"agent": name, "next": keys}, f"Next for {name}: {', '.join(keys)}")


@output.command()
@click.argument("key")
@click.argument("agent", default="")
def reassign(key: str, agent: str) -> None:
    """Give an issue to another agent, with its worktree and a summary of the work so far."""
    client = Client()
    client.command("reassign", issue=key, agent=agent)
    show_state(client, key)


@output.command()
@click.argument("target", default="", metavar="[AGENT|KEY]")
@click.option("--now", is_flag=True, help="End an agent's live runs too; they resume with it.")
def pause(target: str, now: bool) -> None:
    """Start nothing more for an agent, or for any. For an issue, end its run and hold it."""
    client = Client()
    if _is_issue(client, target):
        client.command("hold", issue=target)
        found = client.get(f"/issues/{segment(target)}")
        output.show(found, f"{found['key']} is paused until `acc resume {found['key']}`.")
        return
    client.command("pause", agent=target, now=now)
    runs = "" if now else " Live runs carry on."
    undo = f"acc resume {target}".strip()
    _show_agents(client, target, f"{target or 'Every agent'} is paused until `{undo}`.{runs}")


@output.command()
@click.argument("target", default="", metavar="[AGENT|KEY]")
def resume(target: str) -> None:
    """Undo a pause. An agent that waits for a limit or a login tries again at once."""
    client = Client()
    if _is_issue(client, target):
        client.command("start", issue=target)
        show_state(client, target)
        return
    client.command("resume", agent=target)
    _show_agents(client, target, f"{target or 'No agent'} is {'not ' * bool(target)}paused.")


def _is_issue(client: Client, target: str) -> bool:
    if not KEY.fullmatch(target):
        return False
    return target not in [agent["name"] for agent in client.get("/status")["agents"]]


def _show_agents(client: Client, name: str, text: str) -> None:
    agents = [each for each in client.get("/status")["agents"] if name in ("", each["name"])]
    held = [
        f"{each['name']}: {each['held']}" for each in agents if each["held"] and not each["paused"]
    ]
    output.show(agents, [text, *held])


@output.command()
@click.argument("keys", nargs=-1, required=True, metavar="KEY...")
@click.option("--reason", default="")
def cancel(keys: tuple[str, ...], reason: str) -> None:
    """Stop all work on issues. Their branches stay, and `acc retry` takes one up again.

    A live tracker closes them too. To only stop our work, move them to the backlog.
    """
    client = Client()
    paths = [f"/issues/{client.get(f'/issues/{segment(key)}')['key']}" for key in keys]
    for key in keys:
        client.command("move_issue", issue=key, state="canceled", reason=reason)
    found = [client.get(path) for path in paths]
    lines = list(map(standing, found))
    if any(each["url"] for each in found) and client.get("/tracker/standing")["live"]:
        lines.append("That goes for the tracker too, unless a teammate has started or closed it.")
    output.show(found if keys[1:] else found[0], lines)


COMMANDS = (reorder, reassign, pause, resume, cancel)
