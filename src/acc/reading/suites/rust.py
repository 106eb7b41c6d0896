"""Outlines Rust, whose tests may share a file with the code."""

import re

from tree_sitter import Node

from acc.reading.suites import paths
from acc.reading.suites.outline import (
    Case,
    Mark,
    Outline,
    Strength,
    at_most,
    below,
    comparison,
    part,
    spelled,
    text,
    tokens,
    under,
)

_TEST = re.compile(r"#\[(\w+::)*(test|rstest|test_case)\b")
_MARKS: dict[Mark, re.Pattern[str]] = {
    "skip": re.compile(r"#\[ignore"),
    "skip_if": re.compile(r"#\[cfg(_attr\(.*ignore|\((?!test\)))"),
    "expected_failure": re.compile(r"#\[should_panic"),
}


def read(path: str, root: Node) -> Outline:
    outline = Outline()
    _items(outline, path, root, (), set(), paths.is_test_side(path))
    return outline


def _items(
    outline: Outline, path: str, block: Node, titles: tuple[str, ...], marks: set[Mark], ours: bool
) -> None:
    """`ours` says that all of the block belongs to the tests."""
    attributes: list[Node] = []
    for node in block.named_children:
        if node.type == "attribute_item" or "comment" in node.type:
            attributes += [node] * (node.type == "attribute_item")
            continue
        said = "".join(map(text, attributes))
        name, body = part(node, "name"), node.child_by_field_name("body")
        own = marks | {mark for mark, pattern in _MARKS.items() if pattern.search(said)}
        is_test = bool(_TEST.search(said))
        begins = not ours and (is_test or "#[cfg(test)]" in said)
        if begins and body:
            outline.inline.append((attributes[0].start_byte, node.end_byte))
        if node.type in ("mod_item", "impl_item") and body:
            _items(outline, path, body, (*titles, name) if name else titles, own, ours or begins)
        elif name and (ours or begins):
            tables = [each for each in attributes if "case" in text(each)]
            case = Case(path, (*titles, name), is_test, tokens(*tables, body or node), marks=own)
            _body(case, body or node, Strength.EXACT)
            outline.cases.append(case)
        elif name:
            signature = node.child_by_field_name("parameters") or body
            outline.definitions.add((name, spelled(signature) + part(node, "return_type")))
        if (ours or begins) and "process :: exit 0" in spelled(body):
            outline.steering.add(("ends the process", name))
        attributes = []


def _body(case: Case, node: Node, worth: Strength) -> None:
    if node.type == "macro_invocation" and "assert" in (name := part(node, "macro")):
        sides: list[list[Node]] = [[]]
        for child in node.children[-1].children[1:-1]:
            if child.type == ",":
                sides.append([])
            else:
                sides[-1].append(child)
        compared = [tokens(*side) for side in sides[: 1 if name == "assert" else 2]]
        exact = name.endswith("_eq") or any(each.type == "==" for each in sides[0])
        is_true = re.search(r"\|\| true$|^true \|\|", spelled(*sides[0]))
        found = comparison(name, compared, exact)
        case.assertions.append(at_most(found, Strength.VACUOUS if is_true else worth))
        return
    if node.type == "if_expression":
        worth = under(node.child_by_field_name("condition"), worth)
    elif node.type == "return_expression" and case.is_test and not any(below(node)):
        case.marks.add("returns_early")
    for child in node.named_children:
        _body(case, child, worth)
