"""`acc open`: the dashboard, signed in."""

import os
import subprocess
import sys
from pathlib import Path

import click

from acc import host, layout
from acc.cli import launch, output
from acc.cli.client import Client, find_data, segment


@output.command("open")
@click.argument("key", required=False)
@click.option("--no-browser", is_flag=True, help="Only print the link.")
@click.option("--sign-out", is_flag=True, help="Sign every browser out instead.")
def open_dashboard(key: str | None, no_browser: bool, sign_out: bool) -> None:
    """Open the dashboard, or an issue in it. It starts the engine if need be."""
    data = find_data()
    if sign_out:
        if data.is_served():
            Client(data).send("DELETE", "/sessions")
        else:
            data.session_key.unlink(missing_ok=True)
        output.show({"signed_out": True}, "Every browser is signed out.")
        return
    if not data.is_served():
        with output.waiting("Starting the engine"):
            launch.spawn_daemon(layout.find_checkout(Path.cwd()), data)
    client = Client(data)
    page = f"/issues/{client.get(f'/issues/{segment(key)}')['key']}" if key else "/"
    url = sign_in_link(client, page)
    output.show({"url": url}, offer(url, in_browser=not no_browser))


def sign_in_link(client: Client, page: str = "/") -> str:
    return str(client.send("POST", "/sign-in-links")["url"]).replace("/#", f"{page}#")


def offer(url: str, *, in_browser: bool = True) -> str:
    """Hand the link to the owner's browser, and return what to tell them."""
    opens = in_browser and (host.has_desktop() or "BROWSER" in os.environ)
    if opens:
        # In a process of its own: some browsers do not return, and others write to the terminal.
        subprocess.Popen(
            [sys.executable, "-P", "-m", "webbrowser", "-t", url],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
    lead = "Opening the dashboard. If no browser shows it, open" if opens else "Open"
    return f"{lead} this link, which works once and for five minutes:\n  {url}"


COMMANDS = (open_dashboard,)
