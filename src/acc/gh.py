"""The owner's token for GitHub: from a variable, or else from `gh`."""

import os
import subprocess
from contextlib import suppress
from urllib.parse import urlsplit

API_URL = "https://api.github.com"
HEADERS = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}


def token(api_url: str, variable: str) -> str:
    """Empty if there is none. `gh` is asked only for the host that will get it."""
    if found := os.environ.get(variable, "").strip():
        return found
    host = (urlsplit(api_url).hostname or "").removeprefix("api.")
    with suppress(OSError, subprocess.TimeoutExpired):
        ask = ["gh", "auth", "token", "--hostname", host]
        ran = subprocess.run(ask, input="", capture_output=True, text=True, timeout=20)
        return "" if ran.returncode else ran.stdout.strip()
    return ""
