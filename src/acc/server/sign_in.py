"""What a browser needs before anything else: a session, and to know whose engine this is."""

from importlib.metadata import version
from typing import Annotated, Any

from litestar import delete, get, post
from msgspec import Meta, Struct

from acc.daemon import Daemon
from acc.server import pages


class SignInLink(Struct):
    url: str


class SignIn(Struct, forbid_unknown_fields=True):
    code: Annotated[str, Meta(max_length=100)]


class Session(Struct):
    token: str


class About(Struct):
    name: str
    repository: str
    data_folder: str
    version: str
    build: str
    """Changes with the dashboard's files."""


def routes(daemon: Daemon) -> list[Any]:
    @post("/sign-in-links")
    async def sign_in_link() -> SignInLink:
        pages.require_built()
        # A fragment is never sent to a server, nor in a Referer.
        return SignInLink(f"{daemon.url}/#code={daemon.sessions.new_code()}")

    @post("/sessions", request_max_body_size=1000)
    async def sign_in(data: SignIn) -> Session:
        return Session(daemon.sessions.begin(data.code))

    @delete("/sessions", status_code=200)
    async def sign_out() -> dict[str, bool]:
        daemon.sessions.end_all()
        return {"signed_out": True}

    @get("/about")
    async def about() -> About:
        root, data = daemon.checkout.root, daemon.data.path
        return About(root.name, str(root), str(data), version("one-connect"), pages.build())

    return [sign_in_link, sign_in, sign_out, about]
