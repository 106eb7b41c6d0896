"""Checks in containers, on whichever engine the `docker` or `podman` command talks to.

Files are streamed in and out, so the engine may be in a virtual machine or on another host.
"""

import asyncio
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from pathlib import Path, PurePosixPath
from weakref import WeakValueDictionary

from acc.errors import Unavailable
from acc.runtimes import archives, folders
from acc.runtimes.docker_cli import SLOW, ask, do, program
from acc.runtimes.network import PROXIES
from acc.runtimes.process import run_job, uninterrupted
from acc.runtimes.protocol import HOME, INCOMING, UID, WORKSPACE, Base, Job

LABEL = "one-connect.checks"
CONFINED = (
    *("--user", f"{UID}:{UID}", "--cap-drop", "ALL", "--security-opt", "no-new-privileges"),
    *("--pids-limit", "8192", "--shm-size", "1g", "--no-healthcheck"),
    *("--stop-timeout", "0"),  # Or Podman's forced removal waits ten seconds first.
    *("--log-driver", "none"),  # The engine's own copy of the output would not be redacted.
)
# Both CLIs hand the user's proxy settings to a container that does not set its own.
OFFLINE = ("--network", "none", *(f"--env={name}=" for name in PROXIES))
# The folders stay packed on the host, whose file system may not tell `a` from `A`.
KEPT = {"work.tar": WORKSPACE, "home.tar": HOME}


class Docker:
    runs_sidecars = True

    def __init__(self) -> None:
        self._loading: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def probe(self) -> None:
        result = await ask("ps", "--quiet", "--filter", f"label={LABEL}")
        if not result.ok:
            raise Unavailable(
                "runtime_unusable",
                f"The container engine does not answer: {result.complaint}.",
                "Start it (Docker Desktop, OrbStack, `colima start`, `podman machine start` or "
                "`sudo systemctl start docker`), and make sure that your user may use it.",
            )

    async def resolve(self, image: str, toolchain: tuple[str, ...], /) -> Base:
        if not image:
            raise Unavailable(
                "no_image",
                "No image is set for this check.",
                'Under [checks] in acc.toml, set `image`, for example to "python:3.12".',
            )
        if not (id := await _image_id(image)):
            await self.probe()
            pulled = await ask("pull", "--quiet", "--", image, timeout=SLOW)
            if not (id := await _image_id(image)):
                raise Unavailable(
                    "image_unavailable",
                    f"The image {image} could not be pulled: {pulled.complaint}.",
                    "Correct `image` in acc.toml, log in to its registry, or build it.",
                )
        return Base(id)

    async def prepare(self, job: Job, result: Path) -> int:
        await ask("rmi", _tag(job.namespace, result.name))  # It would shadow the new result.
        async with _container(job, job.base.id, await _online(job)):
            code = await _run(job, WORKSPACE)
            if code == 0:
                for name, folder in KEPT.items():
                    with open(result / name, "wb") as tar:
                        await do("cp", f"{job.name}:{folder}", "-", stdout=tar, timeout=SLOW)
        return code

    async def check(self, job: Job, prepared: Path | None) -> int:
        image = await self._load(job, prepared) if prepared else job.base.id
        async with _offline(job) as network, _container(job, image, network):
            return await _run(job, INCOMING if prepared else WORKSPACE)

    async def prune(self, namespace: str, keep: Collection[str]) -> None:
        keys = await do("images", "--format", "{{.Tag}}", _repository(namespace))
        if stale := set(keys.split()) - set(keep):
            await ask("rmi", *(_tag(namespace, key) for key in stale))

    async def recover(self, namespace: str) -> None:
        left = await do("ps", "--all", "--quiet", "--filter", f"label={LABEL}={namespace}")
        if left:
            await _remove(*left.split())

    async def _load(self, job: Job, prepared: Path) -> str:
        """Keep a result in the engine as a layer, so that it is streamed there only once."""
        tag = _tag(job.namespace, prepared.name)
        async with self._loading.setdefault(tag, asyncio.Lock()):
            if not await _image_id(tag):
                async with _container(job, job.base.id, OFFLINE):
                    await _send(job, folders.make(job.scratch / "empty"), WORKSPACE)
                    for name, folder in KEPT.items():
                        await _unpack(job, prepared / name, str(PurePosixPath(folder).parent))
                    await do("commit", job.name, tag, timeout=SLOW)
        return tag


@asynccontextmanager
async def _container(job: Job, image: str, network: Sequence[str]) -> AsyncIterator[None]:
    await _remove(job.name)  # An engine that died in an earlier attempt could not be told to.
    try:
        # If this were cut short, the container might appear after its removal.
        await uninterrupted(
            do(
                *("create", "--name", job.name, "--label", f"{LABEL}={job.namespace}"),
                *(*CONFINED, *network, "--pull", "never", "--interactive", "--workdir", "/"),
                *("--entrypoint", "sh", image, "-s"),
            )
        )
        yield
    finally:
        await uninterrupted(_remove(job.name))


def _offline(job: Job) -> AbstractAsyncContextManager[Sequence[str]]:
    if not job.sidecars:
        return nullcontext(OFFLINE)
    from acc.runtimes import docker_pod

    return docker_pod.around(job, LABEL)


async def _online(job: Job) -> Sequence[str]:
    if await do("network", "ls", "--quiet", "--filter", "driver=bridge"):
        return ()
    await job.output(b"[acc] The engine has no bridge network, so prepare shares its host's.\n")
    return ("--network", "host")


async def _run(job: Job, target: str) -> int:
    await _send(job, job.source, target)
    return await run_job(job, [program(), "start", "--attach", "--interactive", job.name])


async def _send(job: Job, source: Path, target: str) -> None:
    archive = job.scratch / "in.tar"
    await uninterrupted(asyncio.to_thread(archives.pack, archive, source, target))
    await _unpack(job, archive, "/")


async def _unpack(job: Job, archive: Path, folder: str) -> None:
    with open(archive, "rb") as tar:
        await do("cp", "-", f"{job.name}:{folder}", stdin=tar, timeout=SLOW)


async def _remove(*containers: str) -> None:
    await ask("rm", "--force", "--volumes", *containers)


async def _image_id(image: str) -> str:
    result = await ask("image", "inspect", "--format", "{{.Id}}", "--", image)
    return result.out if result.ok else ""


def _repository(namespace: str) -> str:
    return f"localhost/acc-{namespace}"


def _tag(namespace: str, key: str) -> str:
    return f"{_repository(namespace)}:{key}"
