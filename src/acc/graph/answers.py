"""What a query returns, and how that is worded and kept within a budget."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from acc.graph.index import Edition

# In characters.
LEAST_BUDGET, BUDGET, MOST_BUDGET = 300, 6000, 24_000
LINKS_SHOWN = (200, 100, 60, 40, 25, 15, 10, 6, 3)


class GraphPlace(Struct, frozen=True):
    name: str
    file: str
    line: int
    inferred: bool


class GraphRelation(Struct, frozen=True):
    title: str
    total: int
    places: list[GraphPlace]


class GraphSymbol(Struct, frozen=True):
    name: str
    kind: str
    file: str
    line: int
    doc: str
    relations: list[GraphRelation]


class GraphFinds(Struct, frozen=True):
    symbols: list[GraphSymbol]
    total: int
    exact: bool
    """Whether the query named them. If not, they are the nearest to its words."""
    cut: bool = False


def fit(finds: GraphFinds, budget: int) -> GraphFinds:
    """Long lists are shortened first, and then the last symbols go."""
    count = len(finds.symbols)
    steps = [(count, links) for links in LINKS_SHOWN]
    steps += [(fewer, LINKS_SHOWN[-1]) for fewer in range(count - 1, 0, -1)] + [
        (1, 1),
        (1, 0),
        (0, 0),
    ]
    for count, links in steps:
        symbols = [
            replace(
                each,
                relations=[replace(r, places=r.places[:links]) for r in each.relations if links],
            )
            for each in finds.symbols[:count]
        ]
        if len(listing(symbols)) <= budget:
            break
    is_short = any(r.total > len(r.places) for each in symbols for r in each.relations)
    return replace(
        finds,
        symbols=symbols,
        cut=is_short or symbols != finds.symbols or len(symbols) < finds.total,
    )


def listing(symbols: list[GraphSymbol]) -> str:
    return "\n\n".join("\n".join(_lines(symbol)) for symbol in symbols)


def provenance(edition: Edition, tip: str, refreshing: bool) -> str:
    text = f"The graph is of {edition.commit[:8]}"
    if edition.commit == tip:
        text += ", the integration branch's tip."
    else:
        text += f", which is behind the integration branch's tip, {tip[:8]}."
    if edition.linked != edition.commit:
        text += f" Calls and imports between files are still those of {edition.linked[:8]}."
    return text + " A refresh is under way." * refreshing


def remark(finds: GraphFinds, budget: int) -> str:
    if not finds.total:
        return "Nothing in it matches."
    text = "" if finds.exact else "No name matched exactly, so these are the nearest. "
    if finds.cut:
        more = f", or raise the budget up to {MOST_BUDGET}" * (budget < MOST_BUDGET)
        text += (
            f"Cut to fit {budget} characters, with {len(finds.symbols)} of {finds.total} matches. "
            f"Ask more narrowly, as in `Class.method`{more}."
        )
    return text.strip()


def _lines(symbol: GraphSymbol) -> Iterator[str]:
    where = f"{symbol.file}:{symbol.line}" if symbol.file else "not in the graph"
    yield f"{symbol.kind} {symbol.name}" + f"  {where}" * (symbol.kind != "file")
    if symbol.doc:
        yield f"  {symbol.doc}"
    for relation in symbol.relations:
        yield f"  {relation.title}:"
        for place in relation.places:
            name = place.name if place.name != place.file else ""
            parts = name, place.file and f"{place.file}:{place.line}", "(inferred)" * place.inferred
            yield f"    {'  '.join(filter(None, parts))}"
        if more := relation.total - len(relation.places):
            yield f"    and {more} more"
