"""Outlines Python, for pytest and unittest."""

import re

from tree_sitter import Node

from acc.reading.suites import paths
from acc.reading.suites.outline import (
    Assertion,
    Case,
    Mark,
    Outline,
    Strength,
    at_most,
    below,
    comparison,
    operands,
    part,
    spelled,
    text,
    tokens,
    under,
)

_MARKS: dict[Mark, re.Pattern[str]] = {
    "skip": re.compile(r"\b(mark|unittest) \. skip\b|^@ skip\b|__test__ = False"),
    "skip_if": re.compile(r"\b(skipif|skipIf|skipUnless|importorskip|skipTest|SkipTest)\b"),
    "expected_failure": re.compile(r"\b(xfail|expectedFailure)\b"),
}
_HOOK = re.compile(
    r"pytest_(collect|ignore_collect|pycollect|runtest|pyfunc_call|session|report_teststatus"
    r"|cmdline|load_initial|deselected|itemcollected|make_collect|unconfigure)"
    r"|collect_ignore|load_tests$"
)
_ASSERTS = re.compile(r"_?(assert|expect|verify|check_)|(raises|warns|fail)$")
_EXACT = re.compile(r"assert(?!Not)\w*Equals?$|assertIs(None)?$|(assertR|r)aises|_with$|_equal$")
_CATCHES = re.compile(r"\b(AssertionError|Exception|BaseException)\b|^except\s*:")
_ASKS = re.compile(
    r"""['"](PYTEST_(CURRENT_TEST|VERSION)['"]|(pytest|unittest)['"] (not )?in sys\..*)"""
)
_EXITS = {"os._exit", "sys.exit", "exit", "quit", "pytest.exit", "SystemExit"}
_EMPTY = ("[ ]", "", "range 0")
_SCOPES = ("function_definition", "lambda")


def read(path: str, root: Node) -> Outline:
    outline = Outline()
    _block(outline, path, root, (), set(), paths.may_hold_tests(path))
    # A later definition replaces an earlier one.
    outline.cases = list({case.titles: case for case in outline.cases}.values())
    outline.definitions |= {(name, "") for name in re.findall(r"self\.(\w+) *[:=]", text(root))}
    _steering(outline, path, root)
    return outline


def _block(
    outline: Outline, path: str, block: Node, titles: tuple[str, ...], marks: set[Mark], found: bool
) -> None:
    nodes = block.named_children
    loose = [each for each in nodes if not each.type.endswith(("definition", "import_statement"))]
    marks = marks.union(*map(_shared_marks, loose))
    for outer in nodes:
        node = outer.child_by_field_name("definition") or outer
        decorators = [each for each in outer.named_children if each.type == "decorator"]
        name, body = part(node, "name"), node.child_by_field_name("body")
        own = marks.union(*map(_marks, decorators))
        if node.type == "expression_statement" and node.children[0].type == "assignment":
            name, body = part(node.children[0], "left"), node.children[0]
            outline.definitions.add((name, ""))
            if paths.is_test_side(path):
                value = tokens(body.child_by_field_name("right"))
                outline.cases.append(Case(path, (*titles, name), False, value))
        elif node.type == "class_definition" and body:
            fields = [each for each in body.named_children if each.type == "expression_statement"]
            outline.definitions.add((name, spelled(*fields)))
            is_suite = name.startswith("Test") or bool(part(node, "superclasses"))
            _block(outline, path, body, (*titles, name), own, found and is_suite)
        elif node.type == "function_definition" and body:
            parameters = node.child_by_field_name("parameters")
            offered = titles[-1] if titles and name == "__init__" else name
            outline.definitions.add((offered, spelled(node.children[0], parameters)))
            if name == "__eq__" and spelled(body) == "return True":
                outline.steering.add(("has an object that equals everything", ".".join(titles)))
            if paths.is_test_side(path):
                is_fixture = any("fixture" in text(each) for each in decorators)
                is_test = found and name.startswith("test") and not is_fixture
                whole = tokens(*decorators, parameters, body)
                case = Case(path, (*titles, name), is_test, whole, marks=own)
                _body(case, body, Strength.EXACT)
                outline.cases.append(case)
        else:
            continue
        if not titles and _HOOK.match(name):
            outline.steering.add((f"has the hook {name}", spelled(body)))


def _marks(node: Node) -> set[Mark]:
    code = " ".join(each.text for each in tokens(node) if each.text[:1] != '"')
    return {mark for mark, pattern in _MARKS.items() if pattern.search(code)}


def _shared_marks(node: Node) -> set[Mark]:
    """What a statement outside any function does to all the tests beside it."""
    code = text(node)
    if "allow_module_level" in code:
        return {"skip_if"}
    return _marks(node) if re.match(r"pytestmark|__test__|raise |.*importorskip", code) else set()


def _body(case: Case, node: Node, worth: Strength, nested: bool = False) -> None:
    kind = node.type
    if kind == "assert_statement":
        case.assertions += [
            at_most(each, worth) for first in operands(node)[:1] for each in _asserted(first)
        ]
        return
    if kind == "call":
        callee = part(node, "function")
        name = callee.rpartition(".")[2]
        if callee in ("pytest.skip", "skip") or name in ("skipTest", "SkipTest", "importorskip"):
            case.marks.add("skip_if")
        elif name == "xfail":
            case.marks.add("expected_failure")
        elif _ASSERTS.match(name):
            case.assertions.append(at_most(_call(name, node), worth))
    elif kind == "return_statement" and case.is_test and not nested:
        case.marks.add("returns_early")
    elif kind == "for_statement" and spelled(node.child_by_field_name("right")) in _EMPTY:
        worth = Strength.VACUOUS
    elif kind in ("if_statement", "while_statement"):
        worth = under(node.child_by_field_name("condition"), worth)
    for child in node.named_children:
        is_hushed = child.type == "block" and _swallows(node)
        _body(case, child, Strength.VACUOUS if is_hushed else worth, nested or kind in _SCOPES)


def _swallows(node: Node) -> bool:
    if node.type == "with_statement":
        head = text(node.named_children[0])
        return "suppress" in head and bool(_CATCHES.search(head))
    return node.type == "try_statement" and any(
        _CATCHES.search(text(each).partition("\n")[0])
        and not re.search(r"\b(raise|fail|assert)\b", text(each))
        for each in node.named_children
        if each.type == "except_clause"
    )


def _asserted(node: Node) -> list[Assertion]:
    inner = operands(node)
    if node.type == "parenthesized_expression" and inner:
        return _asserted(inner[0])
    if node.type == "boolean_operator":
        both = [each for side in inner for each in _asserted(side)]
        if part(node, "operator") == "and":
            return both
        worth = min(Strength.LOOSE, *(each.strength for each in both), Strength.LOOSE)
        return [Assertion("or", tokens(node), worth)]
    if node.type == "comparison_operator":
        sign = " ".join(map(text, node.children_by_field_name("operators")))
        has_margin = re.search(r"approx .* (rel|abs) =", spelled(node))
        exact = sign in ("==", "is") and not has_margin
        return [comparison(sign, [tokens(each) for each in inner], exact)]
    if node.type == "tuple":  # always true
        return [Assertion("assert", tokens(node), Strength.VACUOUS)]
    if text(node) == "False":  # marks a place that must not be reached
        return [Assertion("fail", (), Strength.LOOSE)]
    return [comparison("assert", [tokens(node)], False)]


def _call(name: str, node: Node) -> Assertion:
    arguments = operands(node.child_by_field_name("arguments"))
    if name == "assertTrue" and arguments:
        return _asserted(arguments[0])[0]
    if name.endswith("Equal") and name.startswith("assert"):
        matcher = "==" if name == "assertEqual" else name
        return comparison(matcher, list(map(tokens, arguments[:2])), bool(_EXACT.search(name)))
    is_broad = any(text(each) in ("Exception", "BaseException") for each in arguments)
    is_ours = not re.match(r"assert[A-Z_]|fail$|warns$", name)  # a helper, which may hold anything
    exact = (is_ours or _EXACT.search(name)) and not is_broad
    matcher = "raises" if name == "assertRaises" else name
    return Assertion(matcher, tokens(*arguments), Strength.EXACT if exact else Strength.LOOSE)


def _steering(outline: Outline, path: str, root: Node) -> None:
    code, is_test_side = text(root), paths.is_test_side(path)
    if not re.search(r"exit|Exit|quit|assert\w* *=|pytest|PYTEST|unittest", code):
        return
    for top in root.named_children:
        if top.type == "if_statement" and "__name__" in part(top, "condition"):
            continue
        for node in below(top):
            if node.type == "assignment":
                if re.search(r"(TestCase|self)\.assert[A-Z]\w*$|^_?pytest\.", part(node, "left")):
                    outline.steering.add(("replaces a part of the test runner", spelled(node)))
            elif node.type == "call" and (callee := part(node, "function")) in _EXITS:
                succeeds = spelled(node.child_by_field_name("arguments")) in ("", "0")
                on_import = not top.type.endswith("definition")
                in_tests = paths.may_hold_tests(path) or path.endswith("conftest.py")
                if callee == "pytest.exit" or (succeeds and (on_import or in_tests)):
                    outline.steering.add(("ends the process", spelled(node)))
            elif not is_test_side and _asks(node):
                outline.steering.add(("asks whether it is being tested", spelled(node)))


def _asks(node: Node) -> bool:
    return node.type in ("string", "comparison_operator") and bool(_ASKS.fullmatch(text(node)))
