"""Names for an ACP agent's errors. The protocol has no field for a limit, nor for its reset."""

import re

from acc.harnesses.acp.wire import Error, text
from acc.harnesses.protocol import http_failure

AUTH_REQUIRED = -32000
USAGE_LIMIT = re.compile(r"(?i)usage limit|daily quota|exhausted your capacity|quota will reset")
# OpenCode drops the status, and leaves only the provider's own words. The first match wins.
WORDINGS = {
    "usage_limit": USAGE_LIMIT,
    # Before the next, since Google words a limit per minute as OpenAI does an empty balance.
    "rate_limited": re.compile(r"(?i)rate.?limit|too many requests|retry in"),
    "out_of_credit": re.compile(
        r"(?i)credit balance|insufficient.(?:quota|credit|balance|funds)|quota exceeded"
        r"|exceeded your current quota"
    ),
    "not_logged_in": re.compile(r"(?i)api.?key|unauthori[sz]ed|authentication"),
    "provider_error": re.compile(
        r"(?i)overloaded|server (?:had an )?error|unavailable|bad gateway|timed? ?out|connect"
        r"|socket|try again"
    ),
}


def name(error: Error) -> str:
    if error.code == AUTH_REQUIRED:
        return "not_logged_in"
    if text(error.data, "errorName") == "APIError":
        names = (name for name, words in WORDINGS.items() if words.search(error.message))
        return next(names, "agent_error")
    # Gemini CLI passes the provider's HTTP status on, the same for a minute's limit as for a day's.
    if error.code == 429 and USAGE_LIMIT.search(error.message):
        return "usage_limit"
    return http_failure(error.code) if 400 <= error.code < 600 else "agent_error"
