"""Markdown's blocks, at a cost that is linear whatever the text."""

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, blockquote
from markdown_it.token import Token

MOST_QUOTED = 20_000
# Two for each list. The parser drops all the text that follows a deeper one.
DEEPEST = 60


def blocks(text: str, indented_code: bool) -> list[Token]:
    return _PARSERS[indented_code].parse(text, {"quoted": 0})


def _quote(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Each level of each quote reads on to the next blank line. Past a budget, `>` is text."""
    if state.env["quoted"] > MOST_QUOTED or not blockquote(state, start, end, True):
        return False
    if not silent:
        state.env["quoted"] += next(filter(state.isEmpty, range(start, end)), end) - start
    return blockquote(state, start, end, silent)


def _parser(*without: str) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": DEEPEST})
    parser.block.ruler.at("blockquote", _quote, {"alt": ["paragraph", "blockquote", "list"]})
    return parser.disable(["inline", "reference", *without])


_PARSERS = {True: _parser(), False: _parser("code")}
