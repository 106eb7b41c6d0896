"""One stack on this machine: its folder, and bringing it up and down. Each step can be repeated."""

import asyncio
import json
import os
from collections.abc import Awaitable, Callable, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from acc.compose import containers, program, rewriting
from acc.compose.containers import Container
from acc.compose.copies import Barred, Copies
from acc.compose.definition import Definition, Model
from acc.core.stacks import WELL, Action, StackPort
from acc.errors import Refusal
from acc.files import end_of
from acc.git.export import Source
from acc.git.files import on_disk, remove
from acc.redaction import Redactor
from acc.redaction.values import secrets_in
from acc.runtimes.log import Log, uncoloured
from acc.runtimes.process import pour

LOOK_EVERY = 0.3
COMPOSE_SHOWN = 3000


class Deployment:
    def __init__(self, folder: Path, namespace: str) -> None:
        self.folder = folder
        self.name = f"acc-{namespace}-{folder.name.lower()}"
        self.copies = Copies(folder)
        self._labels = {containers.OF_PROJECT: namespace, containers.OF_STACK: self.name}
        self._log = folder / "compose.log"
        self._images = folder / "images"
        self._discarded = folder / "discarded"

    async def look(self) -> list[Container]:
        return await containers.of_stack(self.name)

    async def start(
        self,
        action: Action,
        definition: Definition,
        ports: Sequence[StackPort],
        source: Source,
        secrets: set[str],
    ) -> None:
        self._log.unlink(missing_ok=True)
        await self.copies.begin(source)
        model = rewriting.rewritten(definition, self.name, self._labels, ports, self.copies)
        has_builds = any("build" in each for each in definition.services.values())
        is_fresh = action in ("up", "rebuild")
        with closing(Log(self._log, Redactor(secrets))) as log:
            if has_builds and is_fresh:
                await self._compose(definition, model, log, "build")
            found = await self.look()
            await containers.remove([c for c in found if c.service not in definition.services])
            if action == "restart":
                await containers.stop(await self.look())
            fill = partial(self.copies.fill, source, anew=action == "rebuild")
            anew = ["--force-recreate"] * (await self._with_access(fill) and is_fresh)
            await self._compose(definition, model, log, "up", "--detach", "--no-build", *anew)
        await containers.remove_images(self.name, only_replaced=True)
        await self._until_well(definition.config.health_timeout)

    async def follow(self, source: Source) -> None:
        await self._with_access(partial(self.copies.follow, source))

    async def take_down(self) -> None:
        """Its volumes, its images and what it wrote to its mounts stay."""
        await containers.stop(found := await self.look())
        await self._remove_containers(found)

    async def remove(self) -> None:
        await self._remove_containers(await self.look())
        await containers.remove_all("volume", self.name)
        await on_disk(self._discard_mounts)
        for image in self._images_used():
            with suppress(Refusal):
                await on_disk(remove, self._discarded)
                break
            await containers.as_root(self._discarded, image, self._labels, "rm", "-rf")
        await containers.remove_images(self.name)

    async def logs(self, secrets: set[str], service: str, lines: int) -> str:
        found = await self.look()
        # They may have been started with other values than the files have now.
        env = [dict([each.partition("=")[::2]]) for container in found for each in container.env]
        text = await containers.logs([c for c in found if service in ("", c.service)], lines)
        return Redactor(secrets | secrets_in(json.dumps(env))).text(uncoloured(text))

    def compose_log(self) -> str:
        return uncoloured(end_of(self._log, COMPOSE_SHOWN))

    async def _with_access[T](self, write: Callable[[], Awaitable[T]]) -> T:
        """Entry points often `chown` their mount. The folder above it is still ours alone."""
        opened = set()
        while True:
            try:
                return await write()
            except Barred as barred:
                if barred.copy in opened:
                    raise
                opened.add(barred.copy)
                for image in {*self._images_used(), *(each.image for each in await self.look())}:
                    await containers.as_root(
                        barred.copy, image, self._labels, "chmod", "-R", "a+rwX"
                    )

    async def _remove_containers(self, found: list[Container]) -> None:
        if found:
            self._images.write_text(" ".join({*self._images_used(), *(c.image for c in found)}))
        await containers.remove(found)
        await containers.remove_all("network", self.name)

    def _discard_mounts(self) -> None:
        if self.copies.mounts.exists():
            self._discarded.mkdir(exist_ok=True)
            self.copies.mounts.rename(self._discarded / os.urandom(8).hex())

    def _images_used(self) -> list[str]:
        return end_of(self._images, 100_000).split()

    async def _compose(self, definition: Definition, model: Model, log: Log, *step: str) -> None:
        options = ("--file=-", f"--env-file={os.devnull}", f"--project-directory={self.folder}")
        argv = [*(await program.find()).argv, *options, "--ansi=never", "--progress=plain", *step]
        limit, env = definition.config.build_timeout, program.environment(definition.env)
        doing = "built" if step[0] == "build" else "started"
        try:
            with program.as_input(model) as stdin:
                async with asyncio.timeout(limit):
                    is_done = await pour(argv, log.write, stdin=stdin, env=env)
        except TimeoutError:
            cause = f"The stack was not {doing} within {limit:g} s."
            raise Refusal("stack_failed", cause, "Raise `stack.build_timeout`.") from None
        if not is_done:
            why = self.compose_log().rpartition("\n")[2].strip().rstrip(".")
            raise Refusal("stack_failed", f"The stack could not be {doing}: {why}.")

    async def _until_well(self, limit: float) -> None:
        """Compose's own `--wait` takes a job that has finished for a failure."""
        deadline = asyncio.get_running_loop().time() + limit
        while True:
            await asyncio.sleep(LOOK_EVERY)  # first, since most that crash do so at once
            unwell = [each for each in await self.look() if each.health not in WELL]
            if not unwell:
                return
            for each in unwell:
                if each.health != "starting":
                    how = f"exited with {each.exit_code}" if each.exit_code else f"is {each.health}"
                    raise Refusal("stack_failed", f"The service {each.service} {how}.")
            if asyncio.get_running_loop().time() > deadline:
                cause = f"The service {unwell[0].service} was not healthy within {limit:g} s."
                raise Refusal("stack_failed", cause, "Mend it, or raise `stack.health_timeout`.")
