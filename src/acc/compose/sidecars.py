"""Compose services as a check can have them: offline, and all on one loopback."""

import graphlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from acc.compose import powers
from acc.compose.definition import Definition, Model, path_of
from acc.compose.program import plain
from acc.errors import Refusal
from acc.runtimes.protocol import Sidecar

HOMES = {"secrets": "/run/secrets", "configs": "/"}


def of(definition: Definition) -> list[Sidecar]:
    """Each after those that it depends on."""
    if problems := list(_problems(definition)):
        raise Refusal(
            "bad_service",
            f"A check cannot have these services: {'; '.join(problems)}.",
            "Change the Compose file in your checkout, or the check's `services`.",
        )
    needs = {name: _needs(definition, name) for name in sorted(definition.services)}
    return [_sidecar(definition, name) for name in graphlib.TopologicalSorter(needs).static_order()]


def _needs(definition: Definition, name: str) -> list[str]:
    return sorted(definition.services[name].get("depends_on", {}).keys() & definition.services)


def _problems(definition: Definition) -> Iterator[str]:
    users = defaultdict(list)
    for name, service in definition.services.items():
        if "build" in service:
            yield f"{name} has `build`, and only ready images are used"
        if found := powers.of(definition, name) + ["`volumes_from`"] * ("volumes_from" in service):
            yield f"{name} has {', '.join(found)}"
        volumes = {m.get("source") for m in service.get("volumes", ()) if m["type"] == "volume"}
        for volume in filter(None, volumes):
            users[f"the volume {volume}, and each gets its own"].append(name)
        for port in _ports(service):
            users[f"port {port}, and they share one address"].append(name)
    yield from (f"{' and '.join(who)} use {what}" for what, who in users.items() if who[1:])


def _sidecar(definition: Definition, name: str) -> Sidecar:
    service = definition.services[name]
    mounts = service.get("volumes", ())
    joined = [each or {} for each in service.get("networks", {}).values()]
    links = [link for each in definition.services.values() for link in each.get("links", ())]
    hosts = [name, service.get("container_name"), service.get("hostname")]
    hosts += [alias for each in joined for alias in each.get("aliases", ())]
    hosts += [link.partition(":")[2] for link in links if link.partition(":")[0] == name]
    waits = (each.get("depends_on", {}).get(name, {}) for each in definition.services.values())
    env = service.get("environment", {})
    return Sidecar(
        name=name,
        hosts=tuple(dict.fromkeys(filter(None, hosts))),
        image=service["image"],
        entrypoint=_words(service.get("entrypoint")),
        command=_words(service.get("command")),
        env={key: plain(value) for key, value in env.items() if value is not None},
        user=service.get("user", ""),
        folder=service.get("working_dir", ""),
        files=dict(_files(definition, service)),
        volumes=tuple(each["target"] for each in mounts if each["type"] != "bind")
        + tuple(each.partition(":")[0] for each in service.get("tmpfs", ())),
        ports=_ports(service),
        health=_health(service.get("healthcheck", {})),
        finishes=any(w.get("condition") == "service_completed_successfully" for w in waits),
        after=tuple(_needs(definition, name)),
        timeout=definition.config.health_timeout,
        secrets=tuple(sorted(definition.secrets)),
    )


def _files(definition: Definition, service: Model) -> Iterator[tuple[str, str | Path | bytes]]:
    def origin(text: str) -> str | Path:
        return definition.in_repository(path_of(text)) or path_of(text)

    for mount in service.get("volumes", ()):
        if mount["type"] == "bind":
            yield mount["target"], origin(mount["source"])
    for kind, home in HOMES.items():
        for use in service.get(kind, ()):
            entry = definition.model[kind][use["source"]]
            text = definition.env.get(entry.get("environment")) or plain(entry.get("content", ""))
            target = str(Path(home, use.get("target") or use["source"]))
            yield target, origin(entry["file"]) if "file" in entry else text.encode()


def _ports(service: Model) -> tuple[int, ...]:
    exposed = (str(each).removesuffix("/tcp") for each in service.get("expose", ()))
    published = (p["target"] for p in service.get("ports", ()) if p.get("protocol") != "udp")
    return tuple(sorted({*published, *(int(each) for each in exposed if each.isdigit())}))


def _health(check: Model) -> tuple[str, ...] | None:
    return ("NONE",) if check.get("disable") else _words(check.get("test"))


def _words(words: list[str] | None) -> tuple[str, ...] | None:
    return None if words is None else tuple(map(plain, words))
