"""Commands that send a commit of our own through the merge queue."""

import click

from acc.cli import following, output
from acc.cli.client import Client, segment
from acc.cli.issues import standing
from acc.errors import Refusal

ENDS = ("merged", "failed", "handed_over")
no_fetch_option = click.option("--no-fetch", is_flag=True, help="Use what was last fetched.")


@output.command()
@no_fetch_option
def sync(no_fetch: bool) -> None:
    """Bring the upstream branch into the integration branch. A conflict becomes an issue."""
    client = Client()
    after = client.get("/status")["seq"]
    output.progress("Looking at the upstream branch")
    reply = client.send("POST", "/sync", {"fetch": not no_fetch})
    name, text = reply["upstream"], f"The integration branch has all of {reply['upstream']}."
    if reply["update"]:
        update = following.settled(client, f"/updates/{reply['update']['id']}", after, ENDS)
        reply["update"] = update
        if update["stage"] == "failed":
            cause = f"The sync failed: {update['problem']}"
            raise Refusal("sync_failed", cause, "Mend that, and run `acc sync` again.")
        text = f"{name} is merged and checked; the integration branch is at {update['merge'][:8]}."
        if key := update["issue"]:
            lead = (
                f"{name} cannot be merged as it is: {update['problem']}. {key} is to resolve that."
            )
            text = f"{lead}\n{standing(client.get(f'/issues/{key}'))}"
    output.show(reply, text)


@output.command()
@click.argument("key")
@click.option("--reason", required=True, help="Goes in the commit, and to whoever tries again.")
@click.option("--yes", is_flag=True, help="Go ahead although other issues depend on it.")
def revert(key: str, reason: str, yes: bool) -> None:
    """Undo a merged issue through the merge queue, and reopen it."""
    client, path = Client(), f"/issues/{segment(key)}/revert"
    after = client.get("/status")["seq"]
    reply = output.confirming(
        lambda confirmed: client.send("POST", path, {"reason": reason, "confirmed": confirmed}), yes
    )
    update = following.settled(client, f"/updates/{reply['update']['id']}", after, ENDS)
    key, others = update["issue"], ", ".join(reply["dependents"])
    if update["stage"] == "failed":
        remedy = f"Revert what builds on it first ({others})" if others else "See `acc inbox`"
        cause = f"{key} is not reverted: {update['problem']}."
        raise Refusal(
            "revert_failed", cause, f"{remedy}, try again, or add an issue that undoes it."
        )
    lines = [f"{key} is reverted in {update['merge'][:8]}, and is open again: acc assign {key}"]
    lines += [f"These depend on it: {others}"] * bool(others)
    for place in reply["offered_in"]:
        lines.append(f"{place} still offers it. Close that, or renew it with `acc pr`.")
    output.show(reply | {"update": update}, lines)


COMMANDS = (sync, revert)
