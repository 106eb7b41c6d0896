"""The token: found once, and looked for again when GitHub refuses it."""

import asyncio
import re
from collections.abc import Callable

from acc import gh
from acc.errors import Unavailable


class Credentials:
    def __init__(self, api_url: str, variable: str, hide: Callable[[str], None]) -> None:
        self._api_url = api_url
        self._variable = variable
        self._hide = hide
        self._token = ""
        self._asking = asyncio.Lock()

    async def token(self) -> str:
        async with self._asking:
            self._token = self._token or await self._find()
            return self._token

    def refused(self) -> Unavailable:
        self._token = ""
        return self._failure("bad_token", "GitHub refused the token, which may have expired.")

    async def _find(self) -> str:
        token = await asyncio.to_thread(gh.token, self._api_url, self._variable)
        if not token:
            raise self._failure("no_token", "There is no token for GitHub.")
        self._hide(token)
        if not re.fullmatch(r"[!-~]+", token):
            cause = "The token for GitHub holds a space, a line break or a character outside ASCII."
            raise self._failure("bad_token", cause)
        return token

    def _failure(self, code: str, cause: str) -> Unavailable:
        remedy = (
            f"Put a valid token in {self._variable}, or leave that unset and run `gh auth login`. "
            "A changed variable needs `acc down` and `acc up`."
        )
        return Unavailable(code, cause, remedy)
