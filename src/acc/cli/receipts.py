"""Proof that travels. These work with no daemon, so their imports wait until they run."""

import re
import sys
from pathlib import Path
from typing import IO

import click

from acc import layout
from acc.cli import inputs, output
from acc.cli.client import find_data
from acc.errors import Refusal

COLOURS = {"ok": "green", "failed": "red", "warning": "yellow"}


@output.command()
@click.argument("key")
@click.option("-o", "--output", "path", metavar="FILE", help="Where to write; - prints it.")
@click.option("--statement", is_flag=True, help="Only the in-toto statement, as JSON.")
def receipt(key: str, path: str | None, statement: bool) -> None:
    """Write an issue's proof as one file that anyone can verify."""
    from acc.receipts import commands

    name, text, document = commands.receipt(layout.find_checkout(Path.cwd()), key, bare=statement)
    status = document["predicate"]["status"]
    if path != "-":
        target = Path(path or name)
        target = target / name if target.is_dir() else target
        target.write_bytes(text.encode())
        reply = {"name": name, "path": str(target.absolute()), "status": status}
        output.show(reply, f"Wrote {target}. The work is {status.replace('_', ' ')}.")
    elif output.wants_json():
        output.show({"name": name, "text": text, "status": status}, "")
    else:
        sys.stdout.buffer.write(text.encode())


@output.command()
@click.argument("file", type=inputs.FILE)
@click.option("--rerun", is_flag=True, help="Also repeat its checks, offline.")
@click.option("--yes", is_flag=True, help="Give its checks what your acc.toml does not grant.")
def verify(file: str, rerun: bool, yes: bool) -> None:
    """Check a receipt against this repository."""
    import msgspec

    from acc.receipts import commands

    def allow(needs: list[str]) -> bool:
        if yes or not output.can_prompt():
            return yes
        output.say("Beyond what your acc.toml grants, the receipt's checks would:")
        output.say("\n".join(f"  {output.plain(need)}" for need in needs))
        return click.confirm("Allow that?")

    with _opened(file) as source:
        found = commands.verify(
            Path.cwd(), source, again=rerun, allow=allow, progress=output.progress
        )
    rows = [[output.styled(f.status, COLOURS[f.status]), f.topic, f.text] for f in found.findings]
    if failures := [each.text for each in found.findings if each.status == "failed"]:
        ending = f"The receipt does not hold. {failures[0]}"
    else:
        count = sum(each.status == "warning" for each in found.findings)
        ending = f"The receipt holds{f', with {count} warning' * bool(count)}{'s' * (count > 1)}."
    output.show(msgspec.to_builtins(found), [*output.table(rows), "", ending])
    sys.exit(not found.ok)


def _opened(path: str) -> IO[bytes]:
    try:
        return click.open_file(path, "rb")
    except OSError as error:
        cause = f"{path} cannot be read: {error.strerror}."
        raise Refusal("bad_file", cause, "Give a file, or - for standard input.") from None


def _hash(context: click.Context, option: click.Parameter, value: str | None) -> str:
    if value is not None and not re.fullmatch("[0-9a-f]{64}", value := value.strip().lower()):
        raise click.BadParameter("a head is 64 hexadecimal digits")
    return value or ""


@output.command()
@click.argument("file", type=inputs.FILE, required=False)
@click.option("--export", "path", type=Path, metavar="FILE", help="Write the log as JSON lines.")
@click.option("--head", metavar="HASH", callback=_hash, help="A head that must still be in it.")
def audit(file: str | None, path: Path | None, head: str) -> None:
    """Verify the hash chain of the event log, or of an export of it."""
    from acc.receipts import commands

    if file and path:
        raise click.UsageError("Give a FILE to check, or --export, but not both.")
    with output.waiting("Reading the log"):
        if file:
            with _opened(file) as source:
                report = commands.audit_export(source, head)
        elif path:
            report = commands.export(find_data(), path, head)
        else:
            report = commands.audit(find_data(), head)
    lines = [f"The chain holds over {report.events:,} events. Its head: {report.head}"]
    lines += ["The head that you noted is in it."] * bool(head) + [f"Wrote {path}."] * bool(path)
    output.show({"events": report.events, "head": report.head}, lines)


COMMANDS = (receipt, verify, audit)
