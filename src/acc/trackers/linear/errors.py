"""What Linear's errors mean. The body tells: the same error comes with HTTP 200 or 400."""

from msgspec import Struct

from acc.core.quoting import one_line
from acc.errors import Refusal, Unavailable

RESTART = "A changed variable needs `acc down` and `acc up`."
AGAIN = "It is tried again."


class Invalid(Refusal):
    """Linear does not take what we sent."""


class NotFound(Invalid):
    """Linear says the same of what is deleted and of what the key may not see."""


class Exists(Invalid):
    """The id that we chose is taken, so an earlier try went through."""


class Extensions(Struct, rename="camel"):
    type: str | None = None
    code: str | int | None = None
    user_presentable_message: str | None = None


class Error(Struct):
    message: str = ""
    extensions: Extensions | None = None

    def is_any(self, *kinds: str) -> bool:
        """Some errors have only a type, and some only a code."""
        more = self.extensions or Extensions()
        return more.type in kinds or more.code in kinds

    @property
    def words(self) -> str:
        detail = self.extensions and self.extensions.user_presentable_message
        return one_line(f"{self.message}: {detail}" if detail else self.message, 300).rstrip(".")


def refusal(error: Error, variable: str) -> Refusal:
    words = error.words
    if error.is_any("authentication error", "AUTHENTICATION_ERROR"):
        return bad_token(f"Linear does not accept the key in {variable}.", variable)
    if error.is_any("forbidden", "FORBIDDEN"):
        remedy = f"Give the key in {variable} the Read and Write permissions, for this team."
        return Refusal("forbidden", f"Linear forbids this ({words}).", remedy)
    if error.is_any("feature not accessible", "usage limit exceeded"):
        cause = f"The workspace's plan in Linear does not allow this ({words})."
        return Refusal("plan_limit", cause, "Make room in Linear, or change the plan.")
    if error.is_any("graphql error", "GRAPHQL_VALIDATION_FAILED", "BAD_USER_INPUT"):
        cause = f"Linear does not understand our request ({words})."
        return Refusal("api_changed", cause, "Upgrade One Connect, since the API may have changed.")
    if error.is_any("invalid input", "user error", "INPUT_ERROR", "INVALID_INPUT"):
        remedy = "Correct that in Linear, in the issue or in the [tracker] settings."
        return _kind_of_invalid(words)("invalid_input", f"Linear refuses this ({words}).", remedy)
    return Unavailable("tracker_error", f"Linear failed ({words or 'no reason given'}).", AGAIN)


def bad_token(cause: str, variable: str, code: str = "bad_token") -> Unavailable:
    return Unavailable(code, cause, f"Set {variable} to a Linear API key. {RESTART}")


def _kind_of_invalid(words: str) -> type[Invalid]:
    if words.startswith("Entity not found"):
        return NotFound
    return Exists if words.startswith("conflict on insert") else Invalid
