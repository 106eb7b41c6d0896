"""The receipt as a file: Markdown that ends in its statement, or the statement alone."""

import json
from collections.abc import Callable
from itertools import zip_longest
from typing import IO, Any, NamedTuple

import msgspec

from acc.errors import Refusal
from acc.receipts import markdown
from acc.receipts.statement import PREDICATE_TYPE, STATEMENT_TYPE, Document, Statement

MAX_BYTES = 16_000_000
# JSON has no line that starts with a backtick, so no text can open or close this block.
OPENING, CLOSING = "```json", "```"


class Receipt(NamedTuple):
    document: Document
    statement: Statement
    lines: list[str] | None
    """The whole file, unless it is a bare statement."""


def bare(document: Document) -> str:
    # In ASCII, so that nothing in it is invisible.
    return json.dumps(document, indent=2, allow_nan=False) + "\n"


def with_markdown(document: Document) -> str:
    words = markdown.render(msgspec.convert(document, Statement).predicate)
    return f"{words}\n\n## The in-toto statement\n\n{OPENING}\n{bare(document)}{CLOSING}\n"


def read(file: IO[bytes]) -> Receipt:
    data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise _bad(f"has over {MAX_BYTES // 10**6} MB")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise _bad("is not UTF-8 text") from None
    if "\0" in text:
        raise _bad("is not UTF-8 text")
    lines = _lines(text)
    if lines[0].startswith("{"):
        return Receipt(*_statement("\n".join(lines), _whole), None)
    if OPENING not in lines:
        raise _bad("holds no statement, so it is cut short or is no receipt")
    block = lines[lines.index(OPENING) + 1 :]
    if CLOSING not in block:
        raise _bad("is cut short: its statement does not end")
    return Receipt(*_statement("\n".join(block[: block.index(CLOSING)])), lines)


def first_difference(receipt: Receipt) -> int | None:
    """The number of the first line that its statement would not give."""
    pairs = zip_longest(receipt.lines or (), _lines(with_markdown(receipt.document)))
    return next((number for number, (a, b) in enumerate(pairs, 1) if a != b), None)


def _lines(text: str) -> list[str]:
    """Without what editors and git do to the ends of lines."""
    lines = text.replace("\r\n", "\n").replace("\r", "\n").strip(" \t\n").split("\n")
    return [line.rstrip(" \t") for line in lines]


def _whole(text: str) -> float:
    """In-toto's own libraries hold every number as a float, and write 1 as 1.0."""
    number = float(text)
    return int(number) if number.is_integer() else number


def _statement(text: str, number: Callable[[str], float] = float) -> tuple[Document, Statement]:
    try:
        document = json.loads(text, object_pairs_hook=_unique, parse_float=number)
        # Python takes NaN and half a surrogate pair, which are no JSON to others.
        json.dumps(document, allow_nan=False, ensure_ascii=False, indent=0).encode()
    except (ValueError, RecursionError) as error:
        raise _bad(f"has a statement that is not valid JSON: {str(error)[:200]}") from None
    if not isinstance(document, dict) or document.get("_type") != STATEMENT_TYPE:
        raise _bad("is not an in-toto Statement v1")
    if document.get("predicateType") != PREDICATE_TYPE:
        raise _bad("is an attestation of another kind, or from a newer One Connect")
    try:
        return document, msgspec.convert(document, Statement)
    except msgspec.ValidationError as error:
        raise _bad(f"has a malformed statement: {str(error)[:200]}") from None


def _unique(pairs: list[tuple[str, Any]]) -> Document:
    """Of two values for a key, another reader might believe the other."""
    if len(found := dict(pairs)) != len(pairs):
        raise ValueError("an object has a key twice")
    return found


def _bad(problem: str) -> Refusal:
    return Refusal("bad_receipt", f"The file {problem}.", "Give it as `acc receipt` wrote it.")
