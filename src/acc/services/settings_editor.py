"""Every edit that the engine makes to `acc.toml`. One is written and takes effect, or neither."""

import asyncio
import hashlib
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from acc import plugins, settings, settings_edits
from acc.core.base import OWNER
from acc.core.config import CONFIG_FILE, AgentConfig
from acc.core.project import Configure
from acc.core.proposals import SettingsChange
from acc.errors import Refusal
from acc.kernel import Log

NO_SECRETS = "Remove it. A key belongs in an environment variable; give only its name here."


class SettingsFile(Struct):
    text: str
    version: str
    in_effect: bool
    problem: str
    editable: bool
    """Whether `text` is the file's own, and so may replace it. Single keys can still be changed."""
    harnesses: list[str]
    runtimes: list[str]
    exists: bool
    new_agent: AgentConfig = AgentConfig()
    """Its defaults."""


class SettingEdit(Struct, forbid_unknown_fields=True):
    key: Annotated[list[str], Meta(min_length=1, max_length=10)]
    value: Any
    """Null removes the key."""


class KnownFailuresEdit(Struct):
    name: str
    add: list[str] = []
    drop: list[str] = []


class SettingsEditor:
    def __init__(self, log: Log, root: Path, configure: Callable[[], Awaitable[None]]) -> None:
        self._log = log
        self._root = root
        self._path = root / CONFIG_FILE
        self._configure = configure
        self._turn = asyncio.Lock()

    def text(self) -> str:
        return settings.read(self._root)

    async def show(self) -> SettingsFile:
        async with self._turn:
            return await self._show()

    async def reload(self) -> None:
        """In turn with the edits, or a slow reload could put older settings back."""
        async with self._turn:
            await self._configure()

    @asynccontextmanager
    async def creating(self) -> AsyncIterator[None]:
        """For something else to write the first file, which then takes effect."""
        async with self._turn:
            if self._path.exists():
                raise Refusal("exists", f"{CONFIG_FILE} is already there.", "Edit it instead.")
            yield
            await self._configure()

    async def apply(self, change: SettingsChange) -> None:
        await self._edit(lambda text: settings_edits.apply(text, change, self._log.state.config))

    async def change(self, version: str, edits: Sequence[SettingEdit]) -> SettingsFile:
        def edit(text: str) -> str:
            self._require_in_effect(text)
            return settings_edits.with_values(text, [(tuple(e.key), e.value) for e in edits])

        return await self._edit(edit, version)

    async def record(self, version: str | None, edits: Sequence[KnownFailuresEdit]) -> SettingsFile:
        def edit(text: str) -> str:
            self._require_in_effect(text)
            for each in edits:
                if each.add or each.drop:
                    text = settings_edits.with_known_failures(text, each.name, each.add, each.drop)
            return text

        return await self._edit(edit, version)

    async def replace(self, version: str, new: str) -> SettingsFile:
        def edit(text: str) -> str:
            if self._log.redactor.text(text) != text:
                cause = f"{CONFIG_FILE} holds what looks like a secret, so you saw it redacted."
                raise Refusal("redacted", cause, "Remove that from the file in your own editor.")
            if self._log.redactor.text(new) != new:
                raise Refusal("bad_config", "The text holds what looks like a secret.", NO_SECRETS)
            return settings_edits.like(text, new)

        return await self._edit(edit, version)

    async def _edit(self, edit: Callable[[str], str], version: str | None = None) -> SettingsFile:
        async with self._turn:
            old = self._content()
            if version not in (None, _version(old)):
                raise _stale()
            text = await asyncio.to_thread(lambda: self._valid(edit(self.text())))
            new = settings_edits.encoded(old or b"", text)
            if self._content() != old:
                raise _stale()
            before = self._log.state.project
            if new != (old or b""):
                settings_edits.save(self._path, new)
            try:
                await self._configure()
            except Exception:
                self._put_back(old, new)
                # It may have failed late, as when git cannot make the new integration branch.
                self._log.execute(Configure(before.config, before.tip), OWNER)
                raise
            return await self._show()

    def _valid(self, text: str) -> str:
        if len(text.encode("utf-8-sig")) > settings.MAX_BYTES:
            cause = f"{CONFIG_FILE} would be over 1 MB."
            raise Refusal("bad_config", cause, "Keep only settings in it.")
        # The parser knows the shapes of secrets, but not the values that we have been given.
        logged = msgspec.json.encode(settings.parse(text))
        if self._log.redactor.json(logged) != logged:
            raise Refusal("bad_config", "A value holds what looks like a secret.", NO_SECRETS)
        return text

    def _require_in_effect(self, text: str) -> None:
        if settings.parse(text) != self._log.state.config:
            cause = f"{CONFIG_FILE} holds edits by hand that are not in effect yet."
            remedy = "Read them, then reload the settings or undo them, and try again."
            raise Refusal("not_in_effect", cause, remedy)

    def _put_back(self, old: bytes | None, new: bytes) -> None:
        if new == old or self._content() != new:  # An edit by hand since then stays.
            return
        if old is None:
            self._path.resolve().unlink()
        else:
            settings_edits.save(self._path, old)

    def _content(self) -> bytes | None:
        """`settings.read` says what is wrong with a file that is too long, or cannot be read."""
        with suppress(OSError), self._path.open("rb") as file:
            return file.read(settings.MAX_BYTES + 1)
        return None

    async def _show(self) -> SettingsFile:
        # The version comes first: should the file change under us, it is stale, and not the text.
        version, text, config, problem = _version(self._content()), None, None, ""
        try:
            text = self.text()
            config = await asyncio.to_thread(settings.parse, text)
        except Refusal as refusal:
            problem = str(refusal)
        shown = self._log.redactor.text(text or "")
        return SettingsFile(
            text=shown,
            version=version,
            in_effect=config == self._log.state.config,
            problem=self._log.redactor.text(problem),
            editable=shown == text,
            harnesses=sorted(plugins.installed("harnesses")),
            runtimes=sorted(plugins.installed("runtimes")),
            exists=self._path.exists(),
        )


def _version(content: bytes | None) -> str:
    return hashlib.sha256(content or b"").hexdigest()


def _stale() -> Refusal:
    cause = f"{CONFIG_FILE} has been edited since you read it."
    return Refusal("stale", cause, "Read it again, and make your change there.")
