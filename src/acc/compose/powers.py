"""What in a service would give its code the host. A key that we do not know counts as such."""

from collections.abc import Iterator
from pathlib import Path

from acc.compose.definition import Definition, Model, path_of
from acc.errors import Refusal

HARMLESS = frozenset(
    """
    annotations attach build cap_drop command configs container_name cpu_count cpu_percent
    cpu_period cpu_quota cpu_shares cpus cpuset depends_on deploy develop dns dns_opt dns_search
    domainname entrypoint environment expose extra_hosts group_add healthcheck hostname image init
    labels links logging mac_address mem_limit mem_reservation mem_swappiness memswap_limit networks
    pids_limit platform ports pull_policy read_only restart scale secrets shm_size stdin_open
    stop_grace_period stop_signal sysctls tmpfs tty ulimits user volumes working_dir
    """.split()  # noqa: SIM905
)
HARMLESS_IN_BUILDS = frozenset(
    """
    additional_contexts args cache_from cache_to context dockerfile dockerfile_inline extra_hosts
    labels no_cache platforms provenance pull sbom secrets shm_size tags target ulimits
    """.split()  # noqa: SIM905
)
NAMESPACES = ("network_mode", "pid", "ipc", "cgroup")


def require_granted(definition: Definition, data: Path) -> None:
    asked = {
        name: found
        for name in definition.services
        if name not in definition.config.trusted and (found := of(definition, name, data))
    }
    if asked:
        wants = "; ".join(f"{name} has {', '.join(found)}" for name, found in asked.items())
        raise Refusal(
            "stack_not_allowed",
            f"The stack would give agents' code a way into this machine: {wants}.",
            "Remove that, or in acc.toml list a path under `stack.share` to lend it read-only, or "
            "the service under `stack.trusted`. Then run `acc reload`.",
        )


def of(definition: Definition, name: str, data: Path | None = None) -> list[str]:
    service = definition.services[name]
    keys = [key for key, value in service.items() if value and _is_power(definition, key, value)]
    keys += [
        f"build.{key}"
        for key, value in service.get("build", {}).items()
        if value and not (key in HARMLESS_IN_BUILDS or key.startswith("x-"))
        if (key, value) not in (("network", "default"), ("network", "none"))
    ]
    outside = [path for path in _paths(definition, service) if not _is_lent(definition, path, data)]
    return [f"`{key}`" for key in keys] + [f"the path {path}" for path in dict.fromkeys(outside)]


def is_local(context: str) -> bool:
    """Compose has made paths absolute. The rest are URLs, images and other services."""
    return context.startswith("/")


def _is_power(definition: Definition, key: str, value: object) -> bool:
    # To share with a trusted service is to have what it has.
    peers = definition.services.keys() - definition.config.trusted
    match key, value:
        case _, str() if key in NAMESPACES:
            return value not in ("none", "private", "shareable", *(f"service:{p}" for p in peers))
        case "volumes_from", list() as others:
            return any(each.split(":")[0] not in peers for each in others)
        case "security_opt", list() as options:
            return not all(each.startswith("no-new-privileges") for each in options)
        case "post_start" | "pre_stop", list() as hooks:
            return any(hook.get("privileged") for hook in hooks)
        case "deploy", dict() as deploy:
            return bool(deploy.get("resources", {}).get("reservations", {}).get("devices"))
        case "volumes", list() as mounts:
            return any(each["type"] not in ("bind", "volume", "tmpfs") for each in mounts)
    return not (key in HARMLESS or key.startswith("x-"))


def _paths(definition: Definition, service: Model) -> Iterator[Path]:
    build = service.get("build", {})
    yield from (path_of(m["source"]) for m in service.get("volumes", ()) if m["type"] == "bind")
    for kind in ("secrets", "configs"):
        for use in (*service.get(kind, ()), *build.get(kind, ())):
            if file := definition.model[kind][use["source"]].get("file"):
                yield path_of(file)
    for context in build.get("additional_contexts", {}).values():
        if is_local(context := context.removeprefix("oci-layout://")):
            yield path_of(context)
    if is_local(context := build.get("context", "")):
        yield path_of(context)
        yield dockerfile(build)


def dockerfile(build: Model) -> Path:
    return path_of(str(Path(build["context"], build.get("dockerfile", "Dockerfile"))))


def _is_lent(definition: Definition, path: Path, data: Path | None) -> bool:
    if definition.in_repository(path) is not None:
        return True
    # Reading is all that it takes to use a socket, or our tokens.
    real = path.resolve()
    has_tokens = data and (real.is_relative_to(data) or data.is_relative_to(real))
    has_socket = any(each.is_socket() for each in (real, *real.glob("*")))
    return definition.shares(path) and not (has_tokens or has_socket)
