"""The Agent Client Protocol's messages: the fields that we read, and the lines that we write."""

from typing import Any

import msgspec
from msgspec import Raw, Struct

from acc.harnesses.protocol import Send

Id = int | str


class _Loose(Struct, gc=False, rename="camel"):
    """Everything has a default, since the format is not ours."""


class Error(_Loose):
    code: int = 0
    message: str = ""
    data: Any = None


class Envelope(_Loose):
    """The body is decoded apart, so that a request with an odd one can still be refused."""

    id: Id | None = None
    method: str = ""
    params: Raw = Raw(b"{}")
    result: Raw = Raw(b"{}")
    error: Error | None = None


class Update(_Loose):
    """A session's update of any kind, or the tool call in a permission request."""

    session_update: str = ""
    message_id: str | None = None
    content: Any = None
    tool_call_id: str = ""
    kind: str | None = None
    title: str | None = None
    status: str | None = None
    locations: Any = None
    raw_input: Any = None
    raw_output: Any = None
    cost: Any = None
    meta: Any = msgspec.field(default=None, name="_meta")


class Notice(_Loose):
    update: Update


class Option(_Loose):
    option_id: str
    kind: str


class Permission(_Loose):
    tool_call: Update
    options: list[Option]


def dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text(value: Any, *keys: str) -> str:
    found = dig(value, *keys)
    return found if isinstance(found, str) else ""


def items(value: Any, *keys: str) -> list[Any]:
    found = dig(value, *keys)
    return found if isinstance(found, list) else []


def amount(value: Any, *keys: str) -> float:
    found = dig(value, *keys)
    return found if isinstance(found, int | float) and 0 < found < 1e15 else 0


def call(id: str, method: str, **params: object) -> Send:
    """The id says what was asked, so a console can read the answer without having asked."""
    return _send(id, id=id, method=method, params=params)


def reply(number: str, id: Id, result: object) -> Send:
    return _send(f"answer-{number}", id=id, result=result)


def refuse(number: str, id: Id) -> Send:
    return _send(f"answer-{number}", id=id, error={"code": -32601, "message": "Not supported."})


def _send(once: str, **message: object) -> Send:
    return Send(once, msgspec.json.encode({"jsonrpc": "2.0", **message}).decode())
