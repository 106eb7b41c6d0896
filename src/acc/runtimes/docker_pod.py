"""A check's services, in one network namespace that has only loopback, as in a pod.

An `--internal` network would still reach the host, and what closes it is the host's firewall.
"""

import asyncio
import json
import os
import re
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from acc.errors import Refusal
from acc.redaction import Redactor
from acc.runtimes import archives
from acc.runtimes.docker_cli import SLOW, ask, do, printed
from acc.runtimes.log import uncoloured
from acc.runtimes.network import PROXIES
from acc.runtimes.process import uninterrupted
from acc.runtimes.protocol import UID, Job, Sidecar

OF_JOB = "one-connect.job"
LOOK_EVERY = 0.2
LINES_SHOWN = 20
# Shell built-ins only, since we ask so little of a check's image.
SOCKETS = 'for f in /proc/net/tcp*; do while read -r line; do echo "$line"; done <"$f"; done'
_LISTENING = re.compile(r":([0-9A-F]{4}) \S+ 0A ")


@asynccontextmanager
async def around(job: Job, label: str) -> AsyncIterator[Sequence[str]]:
    """Gives the options with which a container joins the services, once all are ready."""
    pod = _Pod(job, label)
    await pod.remove()  # An engine that died in an earlier attempt could not be told to.
    try:
        await pod.start()
        yield pod.joining
    finally:
        await uninterrupted(pod.remove())


class _Pod:
    def __init__(self, job: Job, label: str) -> None:
        self._job = job
        self._tests: dict[str, Sequence[str]] = {}
        self._ports: dict[str, Sequence[int]] = {}
        self._holder = f"{job.name}.net"
        self._common = (
            *(f"--label={label}={job.namespace}", f"--label={OF_JOB}={job.name}", "--pull=never"),
            *("--security-opt=no-new-privileges", "--no-healthcheck", "--stop-timeout=0"),
        )
        no_proxies = (f"--env={name}=" for name in PROXIES)
        self.joining = (f"--network=container:{self._holder}", *no_proxies)

    async def start(self) -> None:
        await self._learn_images()
        hosts = {"check", *(host for each in self._job.sidecars for host in each.hosts)}
        # A shell that waits for input holds the namespace, whichever service may end.
        await uninterrupted(
            do(
                *("run", "--detach", "--interactive", f"--name={self._holder}", *self._common),
                *("--network=none", "--hostname=check", f"--user={UID}", "--cap-drop=ALL"),
                *(f"--add-host={host}:127.0.0.1" for host in sorted(hosts)),
                *("--workdir=/", "--entrypoint=sh", self._job.base.id),
            )
        )
        tasks: dict[str, asyncio.Task[None]] = {}
        try:
            async with asyncio.TaskGroup() as group:
                for each in self._job.sidecars:
                    before = [tasks[name] for name in each.after]
                    tasks[each.name] = group.create_task(self._bring_up(each, before))
        except* (Refusal, OSError) as failures:
            raise failures.exceptions[0] from None

    async def remove(self) -> None:
        left = await ask("ps", "--all", "--quiet", f"--filter=label={OF_JOB}={self._job.name}")
        if left.out:
            await ask("rm", "--force", "--volumes", *left.out.split())

    async def _learn_images(self) -> None:
        """Of two services on one port, the first to listen would answer for both."""
        users: dict[int, str] = {}
        for each in self._job.sidecars:
            config = await do("image", "inspect", "--format={{json .Config}}", each.image)
            image = json.loads(config) or {}
            test = each.health or (image.get("Healthcheck") or {}).get("Test")
            exposed = (port.partition("/") for port in image.get("ExposedPorts") or ())
            ports = each.ports or [int(port) for port, _, kind in exposed if kind != "udp"]
            self._tests[each.name], self._ports[each.name] = test or ("NONE",), ports
            for port in () if each.finishes else ports:
                if (other := users.setdefault(port, each.name)) != each.name:
                    cause = f"{other} and {each.name} use port {port}, and they share one address."
                    remedy = "Have one listen on another, and name that under its `expose`."
                    raise Refusal("bad_service", cause, remedy)

    async def _bring_up(self, sidecar: Sidecar, before: list[asyncio.Task[None]]) -> None:
        id = await uninterrupted(self._create(sidecar))
        if sidecar.files:
            archive = self._job.scratch / f"{sidecar.name}.service.tar"
            packing = asyncio.to_thread(archives.pack_files, archive, sidecar, self._job.source)
            await uninterrupted(packing)
            with open(archive, "rb") as tar:
                await do("cp", "-", f"{id}:/", stdin=tar, timeout=SLOW)
        await asyncio.gather(*before)
        started = await uninterrupted(ask("start", id))
        if why := await self._wait(sidecar, id) if started.ok else started.complaint:
            end = uncoloured(await printed("logs", f"--tail={LINES_SHOWN}", id)).strip()
            hide = Redactor(sidecar.secrets).text
            cause = hide(f"The service {sidecar.name} did not come up: {why}.")
            await self._job.output(f"[acc] {cause}\n{hide(end)}\n".encode())
            last = " ".join(hide(end).split())[-500:]
            raise Refusal(
                "service_failed",
                f"{cause} Its log ends: {last}" if last else cause,
                "Mend the Compose file in your checkout. If the commit broke a file that the "
                "service mounts, send the work back with a comment on its diff.",
            )

    async def _create(self, sidecar: Sidecar) -> str:
        program, *words = sidecar.entrypoint or [""]
        options = [f"--entrypoint={program}"] * (sidecar.entrypoint is not None)
        options += [f"--user={sidecar.user}"] * bool(sidecar.user)
        options += [f"--workdir={sidecar.folder}"] * bool(sidecar.folder)
        options += [f"--volume={target}" for target in sidecar.volumes]
        # No value goes on a command line. A file of variables cannot hold a line break.
        long = {name: value for name, value in sidecar.env.items() if "\n" in value}
        with tempfile.TemporaryFile() as env:
            env.writelines(f"{k}={v}\n".encode() for k, v in sidecar.env.items() if k not in long)
            env.seek(0)
            return await do(
                *("create", f"--name={self._job.name}.{sidecar.name}.service", *self._common),
                *(*self.joining, *options, "--pids-limit=8192", "--shm-size=1g"),
                *("--log-driver=json-file", "--log-opt=max-size=10m", "--env-file=/dev/stdin"),
                *(f"--env={name}" for name in long),
                *(sidecar.image, *words, *(sidecar.command or ())),
                stdin=env,
                env=os.environ | long,
            )

    async def _wait(self, sidecar: Sidecar, id: str) -> str:
        """Why it is not ready, or nothing."""
        test, ports = self._tests[sidecar.name], self._ports[sidecar.name]
        why = "it gave no answer"
        try:
            async with asyncio.timeout(sidecar.timeout):
                while True:
                    state = json.loads(await do("inspect", "--format={{json .State}}", id))
                    if not state["Running"]:
                        code = state["ExitCode"]
                        return f"it exited with {code}" if code or not sidecar.finishes else ""
                    why = (
                        "it had not ended" if sidecar.finishes else await self._try(id, test, ports)
                    )
                    if not why:
                        return ""
                    await asyncio.sleep(LOOK_EVERY)
        except TimeoutError:
            return f"after {sidecar.timeout:g} s (`stack.health_timeout`), {why}"

    async def _try(self, id: str, test: Sequence[str], ports: Sequence[int]) -> str:
        """The port too: a database that is still running its init files may call itself well."""
        if ports:
            sockets = await do("exec", self._holder, "sh", "-c", SOCKETS)
            if not {int(port, 16) for port in _LISTENING.findall(sockets)}.intersection(ports):
                return f"nothing listened on port {' or '.join(map(str, ports))}"
        shell = ("/bin/sh", "-c") if test[0] == "CMD-SHELL" else ()
        if test[0] != "NONE" and not (await ask("exec", id, *shell, *test[1:])).ok:
            return "its health check still failed"
        return ""
