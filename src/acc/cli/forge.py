"""Pull requests on GitHub, made with the owner's own token, from their own command."""

import re
from typing import Any, NamedTuple

import httpx

from acc import gh
from acc.errors import Refusal

START, END = "<!-- one-connect -->", "<!-- /one-connect -->"
_REMOTE = re.compile(
    r"(?:\w+://)?(?:[^@/]+@)?(?P<host>[^/:]+)(?::\d+/|[:/])(?P<repo>[^/]+/[^/]+?)(?:\.git)?/?"
)


class GitHub(NamedTuple):
    api_url: str
    repo: str
    token: str

    def open_or_update(self, branch: str, base: str, title: str, body: str) -> str:
        """Returns its URL. What people have added to its title or body stays."""
        ours = f"{START}\n{body.replace(END, '')}\n{END}"
        head = f"{self.repo.partition('/')[0]}:{branch}"
        found = self._call("GET", "", params={"head": head, "base": base, "state": "open"})
        if not found:
            draft = {"title": title, "head": branch, "base": base, "body": ours}
            return str(self._call("POST", "", json=draft)["html_url"])
        before, _, rest = (found[0]["body"] or "").partition(START)
        text = f"{before}{ours}{rest.partition(END)[2]}" if rest else f"{before}\n\n{ours}".lstrip()
        if text != found[0]["body"]:
            self._call("PATCH", f"/{found[0]['number']}", json={"body": text})
        return str(found[0]["html_url"])

    def _call(self, method: str, path: str, **content: Any) -> Any:
        headers = gh.HEADERS | {"Authorization": f"Bearer {self.token}"}
        url = f"{self.api_url}/repos/{self.repo}/pulls{path}"
        remedy = "The branch is pushed. Check the token and `[upstream]`, then try again."
        try:
            reply = httpx.request(method, url, headers=headers, timeout=30, **content)
            if reply.is_success:
                return reply.json()
        except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
            cause = f"GitHub gave no usable answer ({type(error).__name__})."
        else:
            cause = (
                f"GitHub answered {reply.status_code}: {reply.text.replace(self.token, '')[:400]}"
            )
        raise Refusal("forge_failed", cause, remedy)


def find(remote_url: str, settings: dict[str, Any]) -> GitHub | None:
    """None for a remote that is elsewhere."""
    remote = _REMOTE.fullmatch(remote_url)
    on_github = remote and remote["host"].lower() in ("github.com", "ssh.github.com")
    if not (on_github or settings["api_url"] or settings["repo"]):
        return None
    repo = settings["repo"] or (remote and remote["repo"])
    if not repo:
        cause = "The remote's URL names no repository on GitHub."
        raise Refusal("no_repo", cause, 'Set `repo = "owner/name"` under [upstream], and reload.')
    api_url, variable = settings["api_url"].rstrip("/") or gh.API_URL, settings["token_env"]
    if not (token := gh.token(api_url, variable)):
        remedy = f"Run `gh auth login`, or set {variable} (for the dashboard, before `acc up`)."
        raise Refusal("no_token", "There is no token for GitHub.", remedy)
    return GitHub(api_url, repo, token)
