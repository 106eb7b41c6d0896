"""Where the last step of a check's command begins. Only a failure there leaves nothing undone."""

from collections.abc import Iterator

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

_JOINS = ("list", "pipeline", "redirected_statement", "heredoc_redirect")
_GROUPS = ("subshell", "compound_statement", "if_statement", "for_statement", "while_statement")


def split(command: str) -> tuple[str, str] | None:
    """`a && b && c` as `a && b &&` and `c`.

    None where the exit code does not tell which step failed, as in `a; b` and `a || b`.
    """
    text = command.encode()
    root = Parser(Language(tree_sitter_bash.language())).parse(text).root_node
    statements = [node for node in root.named_children if node.type != "comment"]
    if root.has_error or len(statements) != 1:
        return None
    parts = list(_parts(statements[0]))
    start = max((part.end_byte for part in parts if part.type == "&&"), default=0)
    if any(part.type in ("||", *_GROUPS) for part in parts if part.start_byte >= start):
        return None
    return text[:start].decode(), text[start:].decode()


def _parts(node: Node) -> Iterator[Node]:
    if node.type in _JOINS:
        for child in node.children:
            yield from _parts(child)
    else:
        yield node
