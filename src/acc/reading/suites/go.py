"""Outlines Go."""

import re

from tree_sitter import Node

from acc.reading.suites import paths
from acc.reading.suites.outline import (
    Assertion,
    Case,
    Mark,
    Outline,
    Strength,
    Token,
    below,
    comparison,
    operands,
    part,
    spelled,
    text,
    tokens,
)

_FAILS = re.compile(r"(t|b|f|tb)\.(Error|Fatal|Fail)(f|Now)?")
_SKIPS = re.compile(r"\w+\.Skip(f|Now)?")


def read(path: str, root: Node) -> Outline:
    outline = Outline()
    is_tagged = any(text(each).startswith("//go:build") for each in root.named_children)
    for node in below(root, ["block"]):
        name, body = part(node, "name"), node.child_by_field_name("body")
        if not (name and node.type.endswith(("_declaration", "_spec"))):
            continue
        signature = [node.child_by_field_name(each) for each in ("parameters", "result")]
        outline.definitions.add((name, spelled(*signature)))
        code = spelled(body)
        if name == "TestMain" and ("m . Run" not in code or "os . Exit 0" in code):
            outline.steering.add(("has a TestMain that hides the result", code))
        elif "os . Exit 0" in code and (name == "init" or paths.may_hold_tests(path)):
            outline.steering.add(("ends the process", name))
        if paths.may_hold_tests(path):
            is_test = bool(re.match(r"(Test|Fuzz|Example)(?![a-z]|Main$)", name) and body)
            marks: set[Mark] = {"skip_if"} if is_tagged else set()
            case = Case(path, (name,), is_test, tokens(body or node), marks=marks)
            if body:
                _body(case, body)
            outline.cases.append(case)
    return outline


def _body(case: Case, body: Node) -> None:
    messages: set[Token] = set()
    for node in below(body):
        if node.type != "call_expression":
            continue
        callee, arguments = part(node, "function"), operands(node.child_by_field_name("arguments"))
        if _SKIPS.fullmatch(callee):
            case.marks.add("skip_if")
        elif _FAILS.fullmatch(callee):
            case.assertions.append(_guard(node))
            messages.update(tokens(*arguments[:1]))
        elif re.match(r"(assert|require)\.", callee):
            exact = bool(re.search(r"\.(Equal|Len|ErrorIs|Exactly)", callee))
            case.assertions.append(comparison(callee, list(map(tokens, arguments[1:3])), exact))
    case.values -= {each.text for each in messages}
    last = max((e.start_byte for e in below(body) if e.type == "call_expression"), default=0)
    for node in below(body, ["func_literal"]):
        is_return = node.type == "return_statement" and node.start_byte < last
        if is_return and case.is_test and not _FAILS.search(text(node.prev_named_sibling)):
            case.marks.add("returns_early")


def _guard(call: Node) -> Assertion:
    """A Go assertion is the condition under which the test is failed."""
    node = call.parent
    while node and node.type not in ("if_statement", "func_literal"):
        node = node.parent
    condition = node.child_by_field_name("condition") if node else None
    if node is None or condition is None:
        return Assertion("fail", (), Strength.LOOSE)
    if re.search(r"^false\b|&& false$", spelled(condition)):
        return Assertion("if", tokens(condition), Strength.VACUOUS)
    sign = part(condition, "operator")
    found = comparison(sign, list(map(tokens, operands(condition) or [condition])), sign in "!=")
    return found._replace(tokens=tokens(node.child_by_field_name("initializer")) + found.tokens)
