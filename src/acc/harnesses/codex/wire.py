"""The lines of Codex's app server: the fields that we read, and what they mean."""

import re
import shlex
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from acc.core.transcript import Usage
from acc.harnesses.metering import finite
from acc.harnesses.protocol import http_failure

SHELL = re.compile(r"(?:/usr|/usr/local|/opt/homebrew)?/bin/(?:ba|z|da)?sh")
FAILURES = {
    "unauthorized": "not_logged_in",
    "modelNotFound": "model_not_found",
    "rateLimitExceeded": "rate_limited",
    "usageLimitExceeded": "usage_limit",
    "apiKeySpendLimitExceeded": "out_of_credit",
    "projectSpendLimitExceeded": "out_of_credit",
    "organizationSpendLimitExceeded": "out_of_credit",
    "internalServerError": "provider_error",
    "serverOverloaded": "provider_error",
    "flexUnavailable": "provider_error",
    "policyCapacityUnavailable": "provider_error",
}
# A total that is absurd is passed over whole, and the next one makes up for it.
Count = Annotated[int, Meta(ge=0, le=10**12)]


class _Wire(Struct, frozen=True, gc=False, rename="camel"):
    pass


class Http(_Wire, frozen=True):
    http_status_code: int | None = None


class Error(_Wire, frozen=True):
    code: int = 0
    message: str = ""
    codex_error_info: str | dict[str, Http] | None = None

    @property
    def failure(self) -> str:
        kind = self.codex_error_info
        if isinstance(kind, dict):
            return http_failure(next(iter(kind.values()), Http()).http_status_code)
        # A broken stream is of the kind "other", as is a request that can never succeed.
        broken = self.message.startswith("stream disconnected")
        return FAILURES.get(kind or "", "provider_error" if broken else "agent_error")


class ChangeKind(Struct, frozen=True):
    type: str = ""
    move_path: str | None = None


class Change(_Wire, frozen=True):
    path: str = ""
    kind: ChangeKind = ChangeKind()
    diff: str = ""
    """For a file that is added or deleted, its plain text."""


class Item(_Wire, frozen=True):
    type: str = ""
    id: str = ""
    status: str | None = None
    client_id: str | None = None
    text: str = ""
    content: list[str | dict[str, Any]] = []
    command: str = ""
    cwd: str = ""
    exit_code: int | None = None
    aggregated_output: str | None = None
    changes: list[Change] = []
    server: str = ""
    tool: str = ""
    arguments: Any = None
    error: Error | None = None

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(p for each in self.changes for p in (each.path, each.kind.move_path) if p)


class Turn(_Wire, frozen=True):
    id: str = ""
    status: str = ""
    error: Error | None = None


class Tokens(_Wire, frozen=True):
    input_tokens: Count = 0
    cached_input_tokens: Count = 0
    output_tokens: Count = 0

    @property
    def usage(self) -> Usage:
        cached = self.cached_input_tokens
        return Usage(self.input_tokens - cached, self.output_tokens, cached)


class TokenUsage(_Wire, frozen=True):
    total: Tokens = Tokens()


class Host(_Wire, frozen=True):
    host: str = ""


class Params(_Wire, frozen=True):
    thread_id: str | None = None
    turn_id: str | None = None
    item_id: str = ""
    request_id: int | str | None = None
    item: Item = Item()
    turn: Turn = Turn()
    token_usage: TokenUsage = TokenUsage()
    rate_limits: Any = None
    error: Error | str | None = None
    message: str | None = None
    summary: str | None = None
    to_model: str = ""
    kind: str = "command"
    command: str | None = None
    cwd: str | None = None
    network_approval_context: Host | None = None
    additional_permissions: Any = None
    grant_root: str | None = None


class Thread(_Wire, frozen=True):
    id: str = ""


class Model(_Wire, frozen=True):
    model: str = ""


class Result(_Wire, frozen=True):
    auth_method: str | None = None
    data: list[Model] = []
    thread: Thread | None = None
    model: str = ""
    cwd: str = ""


class Line(_Wire, frozen=True):
    id: int | str | None = None
    method: str = ""
    params: Params = Params()
    result: Result = Result()
    error: Error | None = None


_decode = msgspec.json.Decoder(Line).decode


def decode(raw: bytes) -> Line:
    try:
        return _decode(raw)
    except msgspec.DecodeError:
        return _decode(finite(raw))


def script(command: str, cwd: str | None, worktree: str) -> str:
    """The command as the model wrote it, and as it would read if it began in the worktree."""
    try:
        shell, option, inner = shlex.split(command)
    except ValueError:
        pass
    else:
        if SHELL.fullmatch(shell) and option in ("-c", "-lc"):
            command = inner
    return f"cd {shlex.quote(cwd)} && {command}" if cwd and cwd != worktree else command


def newest(family: str, models: list[Model]) -> str | None:
    """`astra` and `gpt-6` are both families of `gpt-6.3-astra`. Codex's order settles a tie."""

    def version(name: str) -> list[int]:
        number = re.search(r"[0-9]{1,9}(?:\.[0-9]{1,9})*", name)
        return [int(part) for part in number[0].split(".")] if number else []

    member = re.compile(rf"(?:^|-){re.escape(family)}(?:$|[-.])", re.IGNORECASE)
    return max(filter(member.search, (each.model for each in models)), key=version, default=None)
