"""Reading and editing `acc.toml`."""

from typing import Annotated, Any

from litestar import get, patch, put
from msgspec import Meta, Struct

from acc.daemon import Daemon
from acc.services.settings_editor import SettingEdit, SettingsFile


class SettingsPatch(Struct, forbid_unknown_fields=True):
    version: str
    changes: Annotated[list[SettingEdit], Meta(max_length=200)]


class SettingsText(Struct, forbid_unknown_fields=True):
    version: str
    text: str


def routes(daemon: Daemon) -> list[Any]:
    @get("/settings")
    async def show_settings() -> SettingsFile:
        return await daemon.editor.show()

    @patch("/settings")
    async def change_settings(data: SettingsPatch) -> SettingsFile:
        return await daemon.editor.change(data.version, data.changes)

    @put("/settings")
    async def replace_settings(data: SettingsText) -> SettingsFile:
        return await daemon.editor.replace(data.version, data.text)

    return [show_settings, change_settings, replace_settings]
