"""The copy of a definition that we run: our names, labels and ports, and our copy of the code."""

import copy
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from acc.compose import powers
from acc.compose.copies import Copies
from acc.compose.definition import Definition, Model, path_of
from acc.compose.program import escaped
from acc.core.stacks import StackPort
from acc.errors import Refusal

# Each would clash with another stack, or write to something of the owner's.
DROPPED = ("develop", "logging", "mac_address")
DROPPED_FROM_BUILDS = ("tags", "cache_from", "cache_to")
RESTARTS = {"none": "no", "on-failure": "on-failure"}


def published(definition: Definition) -> list[tuple[str, int, str]]:
    """Each service, port and protocol."""
    found = (
        (name, port["target"], port.get("protocol", "tcp"))
        for name, service in definition.services.items()
        for port in service.get("ports", ())
    )
    return list(dict.fromkeys(found))


def rewritten(
    definition: Definition,
    name: str,
    labels: dict[str, str],
    ports: Sequence[StackPort],
    copies: Copies,
) -> Model:
    model = copy.deepcopy(definition.model)
    services: dict[str, Model] = model["services"]
    # A name, a driver or `external` could make one of the owner's volumes or networks ours.
    ours: Model = {"name": name, "services": services}
    ours["volumes"] = {key: {"labels": labels} for key in model.get("volumes", ())}
    ours["networks"] = {
        key: {"labels": labels, "internal": bool(network.get("internal"))}
        for key, network in model.get("networks", {}).items()
    }
    for kind in ("secrets", "configs"):
        ours[kind] = {k: _file(definition, v, copies) for k, v in model.get(kind, {}).items()}
    images = {key: f"{name}-{key.lower()}" for key, each in services.items() if "build" in each}
    tags = {services[key].get("image"): image for key, image in images.items()}
    for key, service in services.items():
        _rename(service)
        service["labels"] = service.get("labels", {}) | labels
        service["ports"] = [_port(each) for each in ports if each.service == key]
        for mount in service.get("volumes", ()):
            if mount["type"] == "bind":
                _mount(definition, mount, copies, key in definition.config.trusted)
        if "build" in service:
            _build(definition, service["build"], labels, copies)
            _require_own_bases(key, service["build"], tags.keys() - {service.get("image")})
        if image := images.get(key) or tags.get(service.get("image", "")):
            service |= {"image": image, "pull_policy": "never"}
    return ours


def _rename(service: Model) -> None:
    for key in DROPPED:
        service.pop(key, None)
    # Its peers may know it by its fixed name.
    fixed = [service.pop("container_name")] if "container_name" in service else []
    for key, joined in service.get("networks", {}).items():
        service["networks"][key] = {"aliases": [*(joined or {}).get("aliases", ()), *fixed]}
    if (policy := service.get("deploy", {}).pop("restart_policy", None)) is not None:
        service["restart"] = RESTARTS.get(policy.get("condition"), "always")
        if service["restart"] == "on-failure" and policy.get("max_attempts"):
            service["restart"] += f":{policy['max_attempts']}"
    if service.get("restart") == "always":  # Or the engine's next start would undo the kill switch.
        service["restart"] = "unless-stopped"


def _port(port: StackPort) -> Model:
    where = {"host_ip": "127.0.0.1", "published": str(port.port)}
    return where | {"target": port.target, "protocol": port.protocol}


def _mount(definition: Definition, mount: Model, copies: Copies, is_trusted: bool) -> None:
    if (name := definition.in_repository(path_of(mount["source"]))) is not None:
        mount["source"] = _copy_of(definition, name, copies)
    elif not is_trusted:
        mount["read_only"] = True
    if not is_trusted:
        mount.get("bind", {}).pop("propagation", None)


def _file(definition: Definition, entry: Model, copies: Copies) -> Model:
    kept: Model = {key: entry[key] for key in ("file", "content", "environment") if key in entry}
    if "file" in kept and (name := definition.in_repository(path_of(kept["file"]))) is not None:
        kept["file"] = _copy_of(definition, name, copies)
    return kept


def _copy_of(definition: Definition, name: str, copies: Copies) -> str:
    """Docker would mount an empty folder in a missing file's place."""
    if (definition.root / name).is_file() and not copies.to_build(name).exists():
        cause = f"A service mounts {name}, which is in your checkout and not in the code to be run."
        remedy = "Commit it and `acc sync`, or let agents' code read yours, under `stack.share`."
        raise Refusal("stack_not_allowed", cause, remedy)
    return escaped(copies.to_mount(name))


def _require_own_bases(service: str, build: Model, tags: Iterable[str | None]) -> None:
    """A sibling's image has our tag here, so its usual name would give the owner's old build."""
    file = path_of(build.get("dockerfile", ""))
    text = build.get("dockerfile_inline") or (
        file.read_text(errors="replace") if file.is_file() else ""
    )
    bases = re.findall(r"(?im)^\s*FROM\s+(?:--\S+\s+)*(\S+)", text)
    siblings = {tag.removesuffix(":latest") for tag in tags if tag}
    for base in bases:
        if base.removesuffix(":latest") in siblings and base not in build.get(
            "additional_contexts", {}
        ):
            cause = f"The service {service} is built from {base}, which another service builds."
            remedy = f'Say so under its `build`: `additional_contexts: {{{base}: "service:NAME"}}`.'
            raise Refusal("bad_stack", cause, remedy)


def _build(definition: Definition, build: Model, labels: dict[str, str], copies: Copies) -> None:
    def moved(path: Path) -> str:
        name = definition.in_repository(path)
        return escaped(path if name is None else copies.to_build(name))

    for key in DROPPED_FROM_BUILDS:
        build.pop(key, None)
    build["labels"] = build.get("labels", {}) | labels
    for key, context in build.get("additional_contexts", {}).items():
        scheme = "oci-layout://" * context.startswith("oci-layout://")
        if powers.is_local(context := context.removeprefix(scheme)):
            build["additional_contexts"][key] = scheme + moved(path_of(context))
    if powers.is_local(build["context"]):
        context, dockerfile = path_of(build["context"]), powers.dockerfile(build)
        for read_too in (context / ".dockerignore", Path(f"{dockerfile}.dockerignore")):
            moved(read_too)
        build["context"] = moved(context)
        if "dockerfile_inline" not in build:
            build["dockerfile"] = moved(dockerfile)
