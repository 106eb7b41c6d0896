"""What the commands print: plain text for people, or JSON with `--json`."""

import json
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import click

from acc.errors import Refusal
from acc.terminal import printable

COLOURS = {
    **dict.fromkeys(["passed", "verified", "succeeded", "approve", "met", "ok"], "green"),
    **dict.fromkeys(["failed", "contradicted", "orphaned", "error", "not met", "missing"], "red"),
    **dict.fromkeys(["blocked", "claimed", "stalled", "request_changes", "note"], "yellow"),
}

_as_json = False


def _choose_json(context: click.Context, option: click.Parameter, value: bool) -> None:
    global _as_json
    _as_json = _as_json or value


json_option = click.option(
    "--json", is_flag=True, expose_value=False, callback=_choose_json, help="Print JSON."
)


def command(name: str | None = None) -> Callable[[Callable[..., None]], click.Command]:
    return lambda function: click.command(name)(json_option(function))


def wants_json() -> bool:
    return _as_json


def can_prompt() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty() and not _as_json


def show(value: Any, text: str | Iterable[str]) -> None:
    """`text` may be a generator, which then costs nothing under --json."""
    if _as_json:
        click.echo(json.dumps(value, indent=2))
    else:
        say(text if isinstance(text, str) else "\n".join(text))


def say(text: str) -> None:
    click.echo(printable(text).translate(_STYLES))


def progress(text: str) -> None:
    """On standard error, so that it is no part of the result."""
    click.echo(printable(text).translate(_STYLES), err=True)


@contextmanager
def waiting(text: str) -> Iterator[None]:
    """On a terminal, counts the seconds of anything that takes more than one."""
    if not sys.stderr.isatty():
        yield
        return
    import threading

    done = threading.Event()

    def count() -> None:
        seconds = 0
        while not done.wait(1):
            seconds += 1
            click.echo(f"\r{text}… {seconds} s", err=True, nl=False)
        click.echo("\r\x1b[K" * bool(seconds), err=True, nl=False)

    counter = threading.Thread(target=count)
    counter.start()
    try:
        yield
    finally:
        done.set()
        counter.join()


def page(text: str, style: Callable[[str], str]) -> None:
    """Into a pipe it goes as it is, so that a patch still applies."""
    if sys.stdout.isatty():
        lines = map(style, printable(text).split("\n"))
        click.echo_via_pager("\n".join(lines).translate(_STYLES))
    else:
        sys.stdout.buffer.write(text.encode())


def confirming[T](attempt: Callable[[bool], T], confirmed: bool) -> T:
    """Asks, on a terminal, if the engine wants a second confirmation."""
    try:
        return attempt(confirmed)
    except Refusal as refusal:
        if refusal.code != "confirmation_needed" or not can_prompt():
            raise
        say(refusal.cause)
    click.confirm("Go ahead?", abort=True)
    return attempt(True)


def plain(text: str) -> str:
    return " ".join(printable(text).split())


def refuse(refusal: Refusal) -> None:
    click.echo(plain(f"acc: {refusal.cause} {refusal.remedy or 'Try `acc doctor`.'}"), err=True)
    if _as_json:
        with suppress(OSError):
            click.echo(json.dumps({"error": refusal.as_json()}))


# Our styles travel as non-characters, so that every escape code in a text can be taken for foreign.
_MARKS = {"green": "\ufdd0", "red": "\ufdd1", "yellow": "\ufdd2", "bold": "\ufdd3", "end": "\ufdd4"}
_STYLES = {
    ord(mark): f"\x1b[{code}m"
    for mark, code in zip(_MARKS.values(), (32, 31, 33, 1, 0), strict=True)
}


def styled(text: str, style: str) -> str:
    return f"{_MARKS[style]}{text}{_MARKS['end']}"


def status(word: str) -> str:
    return styled(word, COLOURS[word]) if word in COLOURS else word


def table(rows: Sequence[Sequence[str]], indent: str = "") -> list[str]:
    def width(cell: str) -> int:
        return sum(ord(character) not in _STYLES for character in cell)

    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
    return [
        indent
        + "  ".join(
            cell + " " * (most - width(cell))
            for cell, most in zip(row, widths, strict=True)
            if most
        ).rstrip()
        for row in rows
    ]


def indented(text: str, indent: str = "    ") -> list[str]:
    return [indent + line for line in text.strip("\n").split("\n")] if text.strip() else []


def when(moment: float) -> str:
    near = abs(moment - time.time()) < 6 * 86400
    return time.strftime("%a %H:%M" if near else "%d %b %H:%M", time.localtime(moment))


def used(total: dict[str, Any]) -> str:
    tokens = total["input_tokens"] + total["cached_tokens"] + total["output_tokens"]
    billed = f"${total['billed']:.2f} billed" if total["billed"] else "nothing billed"
    return f"{total['runs']} run{'s' * (total['runs'] != 1)}, {tokens:,} tokens, {billed}"
