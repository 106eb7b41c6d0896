"""Getting merged work out. The engine builds and checks it; only these commands move it."""

import os
import subprocess
from collections.abc import Iterator
from typing import Any

import click

from acc.cli import following, output
from acc.cli.client import Client, segment
from acc.cli.updates import no_fetch_option
from acc.errors import Refusal

keys_argument = click.argument("keys", nargs=-1, metavar="[KEY]...")
# For the dashboard, whose owner has looked at an offer that the engine has found still fit.
offer_option = click.option("--offer", "ready", hidden=True)


@output.command()
@keys_argument
@click.option("--yes", is_flag=True, help="Push without asking.")
@no_fetch_option
@offer_option
def pr(keys: tuple[str, ...], yes: bool, no_fetch: bool, ready: str | None) -> None:
    """Push merged issues, checked on the upstream branch, and open or update a pull request."""
    from acc.cli import forge

    client = Client()
    offer = _prepared(client, {"issues": keys, "fetch": not no_fetch}, ready)
    request = client.get(f"/offers/{offer['id']}/pull-request")
    remote, branch = request["remote"], offer["branch"]
    github = forge.find(_git("config", "--get", f"remote.{remote}.url"), request["settings"])
    for line in _summary(offer):
        output.progress(line)
    if not yes:
        action = f"push {branch} to {remote}"
        action += f", for a pull request in {github.repo}" if github else ""
        if not output.can_prompt():
            raise Refusal("confirmation_needed", f"This would {action}.", "Add --yes to go ahead.")
        click.confirm(f"Go ahead and {action}?", abort=True)
    _push(remote, branch, offer["head"], request["pushed"])
    client.command("record_push", offer=offer["id"])
    if github:
        url = github.open_or_update(branch, request["base"], request["title"], request["body"])
        client.command("record_push", offer=offer["id"], url=url)
        text = f"The pull request is at {url}"
    else:
        text = f"Pushed {branch} to {remote}. It is not GitHub, so open the pull request yourself."
    words = {"title": request["title"], "body": request["body"], "text": text}
    if not github:
        text += " --json has its title and body. With no forge at all, use `acc land`."
    output.show(client.get(f"/offers/{offer['id']}") | words, text)


@output.command()
@keys_argument
@offer_option
def land(keys: tuple[str, ...], ready: str | None) -> None:
    """Put merged issues on the branch that you have checked out, checked on top of it."""
    if not (branch := _git("branch", "--show-current")):
        raise Refusal("no_branch", "No branch is checked out.", "Switch to the one for this work.")
    offer = _prepared(Client(), {"issues": keys, "branch": branch}, ready)
    target, base = offer["target"], offer["base"]
    if (_git("branch", "--show-current"), _git("rev-parse", "HEAD")) != (target, base):
        cause = f"Your checkout has left {target} at {base[:8]}, on which the work was checked."
        raise Refusal("branch_moved", cause, "Nothing was changed. Start the landing again.")
    _git("merge", "--ff-only", "--quiet", offer["head"])
    text = f"{', '.join(offer['issues'])} landed on {target}, now at {offer['head'][:8]}."
    output.show(offer | {"text": text}, text)


def _prepared(client: Client, request: dict[str, object], ready: str | None) -> dict[str, Any]:
    if ready:
        found: dict[str, Any] = client.get(f"/offers/{segment(ready)}")
        if found["stage"] != "ready":
            raise Refusal("not_ready", f"{found['id']} has not passed its checks.", "Try again.")
        return found
    after = client.get("/status")["seq"]
    output.progress("Putting the work together")
    id = client.send("POST", "/offers", request)["id"]
    offer = following.settled(client, f"/offers/{id}", after, ("ready", "failed"))
    if offer["problem"]:
        raise Refusal("not_proved", offer["problem"], offer["remedy"])
    return offer


def _summary(offer: dict[str, Any]) -> Iterator[str]:
    proof = "its checks passed" if offer["checks"] else "unproved, since no check applies"
    yield f"\n{', '.join(offer['issues'])} on top of {offer['target']}; {proof}:"
    yield _git("diff-tree", "-r", "--stat", offer["base"], offer["head"], "--")


def _push(remote: str, branch: str, head: str, ours: list[str]) -> None:
    """It replaces only a commit of ours, never one that somebody added."""
    ref = f"refs/heads/{branch}"
    there = _git("ls-remote", "--", remote, ref).partition("\t")[0]
    if there and there not in ours:
        cause = f"{remote}/{branch} has commits that we did not push, at {there[:8]}."
        raise Refusal("not_ours", cause, "Merge that pull request as it is, or delete its branch.")
    if there != head:
        output.progress(f"Pushing {branch}")
        options = ("--quiet", "--no-follow-tags", f"--force-with-lease={ref}:{there}")
        _git("push", *options, "--", remote, f"{head}:{ref}")


def _git(*arguments: str) -> str:
    """The owner's own git, with their hooks and credentials."""
    unattended = {} if output.can_prompt() else {"GIT_TERMINAL_PROMPT": "0"}
    ran = subprocess.run(
        ["git", *arguments],
        env=os.environ | unattended,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if ran.returncode:
        from acc.redaction import Redactor

        cause = f"git {arguments[0]} failed: {Redactor().text(ran.stderr or ran.stdout)[-1000:]}"
        raise Refusal("git_failed", cause, "Mend that, and try again.")
    return ran.stdout.rstrip("\n")


COMMANDS = (pr, land)
