"""The `acc` command. It talks to the daemon, and imports none of the engine."""

import io
import json
import os
import sys

import click

from acc.cli import (
    assign,
    browser,
    clean,
    completion,
    context,
    deliver,
    digest,
    do,
    engine,
    graph,
    handwork,
    inbox,
    issues,
    kill,
    manual,
    messages,
    notify,
    output,
    plan,
    queues,
    receipts,
    release,
    runs,
    scorecards,
    setup,
    stacks,
    tracker,
    updates,
    work,
)
from acc.errors import Refusal


@click.group(
    cls=manual.Sectioned,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="one-connect", message="%(version)s")
@output.json_option
def acc() -> None:
    """Run a team of coding agents, and merge only what is proved.

    \b
    acc init
    acc do "Fix the login timeout"
    """


AREAS = (
    *(setup, engine, issues, do, assign, work, queues, runs, inbox, handwork, updates, deliver),
    context,
    *(tracker, release, receipts, browser, digest, scorecards, notify, clean, kill, completion),
    *(plan, graph, messages, stacks),
)
for area in AREAS:
    for command in area.COMMANDS:
        acc.add_command(command)
manual.add_examples(acc)
completion.teach(acc)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        sys.exit(acc(prog_name="acc", standalone_mode=False))
    except click.UsageError as error:
        error.show()
        if "--json" in sys.argv:
            remedy = f"See `{error.ctx.command_path if error.ctx else 'acc'} --help`."
            click.echo(
                json.dumps({"error": Refusal("usage", error.format_message(), remedy).as_json()})
            )
        sys.exit(error.exit_code)
    except click.ClickException as error:
        output.refuse(Refusal("failed", error.format_message(), "See `acc --help`."))
        sys.exit(1)
    except click.Abort:
        sys.exit("Stopped.")
    except OSError as error:
        output.refuse(Refusal("system", f"{error}.", "Check the working folder and the disk."))
        os._exit(1)  # or Python would try the failed write once more, and say so
    except Refusal as refusal:
        output.refuse(refusal)
        sys.exit(1)
