"""`acc graph`."""

from collections.abc import Iterator
from typing import Any

import click

from acc.cli import output
from acc.cli.client import Client


@output.command()
@click.argument("query", nargs=-1)
@click.option("--budget", type=int, metavar="N", help="At most so many characters of results.")
def graph(query: tuple[str, ...], budget: int | None) -> None:
    """Find where code is defined, and what calls it. With no query, how the graph stands."""
    if words := " ".join(query).strip():
        answer = Client().get("/graph/query", q=words, budget=budget, wait=True)
        parts = answer["listing"], answer["remark"], answer["provenance"]
        output.show(answer, "\n\n".join(filter(None, parts)))
    else:
        standing = Client().get("/graph")
        output.show(standing, _standing(standing))


def _standing(standing: dict[str, Any]) -> Iterator[str]:
    yield standing["text"]
    if edition := standing["edition"]:
        counts = (f"{name}: {edition[name]:,}" for name in ("files", "symbols", "links"))
        yield f"Read {output.when(edition['began'])}. {', '.join(counts).capitalize()}."
    if standing["problem"]:
        yield output.styled(standing["problem"], "yellow")


COMMANDS = (graph,)
