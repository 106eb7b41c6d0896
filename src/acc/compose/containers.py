"""What a stack has in the engine. It is found by our label alone, never by a name."""

import asyncio
import json
import time
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from acc.core.stacks import Health
from acc.runtimes.docker_cli import SLOW, ask, do, printed

OF_PROJECT, OF_STACK = "one-connect.stacks", "one-connect.stack"
# A container that the owner starts from one of our images inherits our labels, but not this.
BY_COMPOSE = "--filter=label=com.docker.compose.config-hash"
STEADY_AFTER = 3


class Container(NamedTuple):
    id: str
    service: str
    image: str
    health: Health
    exit_code: int
    env: list[str]


async def of_stack(name: str) -> list[Container]:
    ids = await _ids(f"{OF_STACK}={name}", "--all")
    # One may go in between. The others are still printed.
    found = json.loads((await ask("container", "inspect", *ids)).out or "[]") if ids else []
    return sorted(map(_container, found), key=lambda each: (each.service, each.id))


async def halt(namespace: str) -> None:
    """All the project's stacks, at once. Their data stays."""
    if ids := await _ids(f"{OF_PROJECT}={namespace}"):
        await do("stop", "-t", "0", *ids)


async def stop(found: list[Container]) -> None:
    if found:
        await do("stop", *(each.id for each in found), timeout=SLOW)


async def remove(found: list[Container]) -> None:
    if found:
        await do("rm", "--force", "--volumes", *(each.id for each in found))


async def remove_all(kind: str, name: str) -> None:
    """A stack's networks or volumes."""
    if ids := await do(kind, "ls", "--quiet", f"--filter=label={OF_STACK}={name}"):
        await do(kind, "rm", *ids.split())


async def remove_images(name: str, *, only_replaced: bool = False) -> None:
    label = f"--filter=label={OF_STACK}={name}"
    if not only_replaced:
        tags = await do("images", "--format={{.Repository}}:{{.Tag}}", label)
        # A tag that the owner has added keeps the image.
        if ours := [tag for tag in tags.split() if tag.startswith(f"{name}-")]:
            await ask("rmi", *ours)
    await ask("image", "prune", "--force", label)


async def as_root(folder: Path, image: str, labels: dict[str, str], *command: str) -> None:
    """Only a container can change what one has written as another user.

    The image may be an agent's, so it must be a folder whose content we never trust.
    """
    await ask(
        *("run", "--rm", "--pull=never", "--network=none", "--user=0", "--no-healthcheck"),
        *(f"--label={key}={value}" for key, value in labels.items()),
        *(f"--volume={folder}:/acc", f"--entrypoint={command[0]}", image, *command[1:], "/acc"),
        timeout=SLOW,
    )


async def logs(found: list[Container], lines: int) -> str:
    """Each one's last lines, in the order of their times."""
    query = ("logs", "--timestamps", f"--tail={lines}")
    texts = await asyncio.gather(*(printed(*query, each.id) for each in found))
    width = max((len(each.service) for each in found), default=0)
    stamped = [
        (line.partition(" ")[0], f"{each.service:{width}} | {line.partition(' ')[2]}")
        for each, text in zip(found, texts, strict=True)
        for line in text.splitlines()
    ]
    return "\n".join(line for _, line in sorted(stamped, key=lambda pair: pair[0]))


async def _ids(label: str, *options: str) -> list[str]:
    return (await do("ps", "--quiet", f"--filter=label={label}", BY_COMPOSE, *options)).split()


def _container(record: dict[str, Any]) -> Container:
    state, config = record["State"], record["Config"]
    health: Health = "stopped"
    if state["Status"] == "running":
        health = (state.get("Health") or {}).get("Status") or "running"
        # One that crashes again and again is running now and then.
        age = time.time() - datetime.fromisoformat(state["StartedAt"]).timestamp()
        if health == "running" and record["RestartCount"] and age < STEADY_AFTER:
            health = "starting"
    elif state["Status"] == "restarting":  # as it may well do until its database is up
        health = "starting"
    elif state["Status"] == "exited":
        health = "exited" if state["ExitCode"] else "finished"
    service = config["Labels"]["com.docker.compose.service"]
    env = config["Env"] or []
    return Container(record["Id"], service, record["Image"], health, state["ExitCode"], env)
