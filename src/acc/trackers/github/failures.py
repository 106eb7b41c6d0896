"""GitHub's error replies, as causes and remedies."""

from contextlib import suppress

import msgspec

from acc import gh
from acc.core.quoting import one_line
from acc.errors import Refusal, Unavailable
from acc.kernel import Reply
from acc.trackers.protocol import Gone

GIVE_ACCESS = "Give the token read and write access to the repository's issues."
ENTERPRISE = "For GitHub Enterprise Server, it ends in `/api/v3`."
CHECK_URL = f"If it lasts, check `api_url` under [tracker]. {ENTERPRISE}"


class NotFound(Refusal):
    """GitHub says the same of what is not there and of what the token may not see."""


class _Detail(msgspec.Struct):
    message: str = ""
    field: str = ""
    code: str = ""

    def __str__(self) -> str:
        return self.message or f"{self.field} {self.code}"


class _Error(msgspec.Struct):
    message: str = ""
    errors: list[_Detail | str] | str = []


def message(reply: Reply) -> str:
    with suppress(msgspec.DecodeError, UnicodeError):
        error = msgspec.json.decode(reply.body, type=_Error)
        details = [error.errors] if isinstance(error.errors, str) else error.errors
        return ": ".join([error.message, *map(str, details)])
    return ""


def failure(status: int, words: str, repo: str, url: str) -> Refusal:
    said = f"{status}: {one_line(words)}" if words else status
    if status >= 500 or status == 408:
        return Unavailable("tracker_down", f"GitHub failed ({said}).", "It is tried again.")
    if status == 403:
        return Refusal("forbidden", f"GitHub forbids this in {repo} ({said}).", GIVE_ACCESS)
    if status == 404:
        cause = f"GitHub has no repository {repo}, or the token lacks access to it."
        remedy = f"Check `repo` under [tracker]. {GIVE_ACCESS}"
        if url != gh.API_URL and not url.endswith("/api/v3"):
            remedy = f"Check `api_url`, which is {url}. {ENTERPRISE} {remedy}"
        return NotFound("no_access", cause, remedy)
    if status == 410:
        return issues_disabled(repo) if "disabled" in words.lower() else gone("was deleted")
    remedy = "Correct what it names." if status == 422 else CHECK_URL
    return Refusal("rejected", f"GitHub rejected the request ({said}).", remedy)


def issues_disabled(repo: str) -> Refusal:
    cause = f"Issues are disabled in {repo}."
    return Refusal("issues_disabled", cause, "Turn them on in the repository's settings.")


def gone(how: str) -> Gone:
    return Gone("gone", f"The issue {how} on GitHub.")


def bad_reply(fault: str) -> Unavailable:
    return Unavailable("bad_reply", f"GitHub's reply {fault}.", CHECK_URL)
