"""Shell completion, with the keys, agents and Decisions that there are now."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

import click

from acc.cli import output
from acc.cli.client import Client
from acc.errors import Refusal

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

PATIENCE = 1
Source = Callable[[Client], Iterable[tuple[str, str]]]


@output.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that makes your shell complete acc's commands."""
    from click.shell_completion import get_completion_class

    completer = get_completion_class(shell)
    assert completer
    script = completer(context.find_root().command, {}, "acc", "_ACC_COMPLETE").source()
    output.show({"script": script}, script)


def _issues(client: Client) -> Iterable[tuple[str, str]]:
    return ((each["key"], each["title"]) for each in client.get("/issues"))


def _agents(client: Client) -> Iterable[tuple[str, str]]:
    return ((each["name"], each["role"]) for each in client.get("/status")["agents"])


def _runs(client: Client) -> Iterable[tuple[str, str]]:
    return ((run["id"], run["issue"]) for a in client.get("/status")["agents"] for run in a["now"])


def _decisions(client: Client) -> Iterable[tuple[str, str]]:
    return [*((e["id"], e["title"]) for e in client.get("/inbox")), ("approve", ""), ("reject", "")]


BY_NAME: dict[str, list[Source]] = {
    **{name: [_issues] for name in ("key", "keys", "blocked_by")},
    **{name: [_issues, _agents] for name in ("names", "target")},
    "agent": [_agents],
    "run": [_runs, _issues],
    "ids": [_decisions],
}


def teach(group: click.Group) -> None:
    for command in group.commands.values():
        if isinstance(command, click.Group):
            teach(command)
        for parameter in command.params:
            if sources := BY_NAME.get(parameter.name or ""):
                parameter.shell_complete = partial(_complete, sources)  # type: ignore[method-assign]


def _complete(sources: list[Source], _: click.Context, typed: str) -> list[CompletionItem]:
    from click.shell_completion import CompletionItem

    with suppress(Refusal):
        client = Client(timeout=PATIENCE)
        return [
            CompletionItem(word, help=output.plain(words)[:60] or None)
            for source in sources
            for word, words in source(client)
            if word.lower().startswith(typed.lower())
        ]
    return []


COMMANDS = (completion,)
