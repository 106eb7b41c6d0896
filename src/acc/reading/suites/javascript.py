"""Outlines JavaScript and TypeScript, for Vitest, Jest, Mocha and `node --test`."""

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

_DECLARES = re.compile(
    r"(?:t\.(?=test))?([xf]?)(it|test|describe|suite|context)((?:\s*\.\w+)*)(?:[(`].*)?", re.S
)
_MARKS: dict[str, Mark] = {
    "skip": "skip",
    "todo": "skip",
    "x": "skip",
    "fixme": "skip",
    "skipIf": "skip_if",
    "runIf": "skip_if",
    "only": "only",
    "f": "only",
    "fails": "expected_failure",
    "failing": "expected_failure",
    "expectFailure": "expected_failure",
}
_NOT_TESTS = re.compile(r"before|after|step|use\b|extend|configure|setTimeout")
_FUNCTIONS = ("arrow_function", "function_expression", "function_declaration", "method_definition")
_EXACT = re.compile(
    r"toBe|toBeNull|toBeCloseTo|to(Strict)?Equal|toHaveLength|\w+With|\w+Times|\w+Snapshot"
    r"|equal|eql|(deep|strict|deepStrict)Equal"
)
_THROWS = ("toThrow", "toThrowError", "throws", "rejects")
_ASKS = re.compile(r"process\.env\W+(NODE_TEST_CONTEXT|JEST_WORKER_ID|VITEST\w*)\W*")


def read(path: str, root: Node) -> Outline:
    outline = Outline()
    if paths.is_test_side(path):
        _suite(outline, path, root, (), set(), [])
    for node in below(root, ["statement_block"]):
        if node.type.endswith(("_declaration", "_declarator", "method_definition")):
            value = node.child_by_field_name("value") or node
            outline.definitions.add((part(node, "name"), spelled(*_parameters(value))))
    assigned = re.findall(r"\b(?:this|exports)\.(\w+) *=", text(root))
    outline.definitions |= {(name, "") for name in assigned}
    _steering(outline, path, root)
    return outline


def setting(root: Node, name: str) -> list[str]:
    """The values of the properties with that name."""
    pairs = (each for each in below(root) if each.type == "pair")
    return [spelled(each) for each in pairs if part(each, "key").strip("\"'") == name]


def _parameters(node: Node) -> list[Node | None]:
    waits = [each for each in node.children if each.type == "async"]
    return [*waits, node.child_by_field_name("parameters")]


def _suite(
    outline: Outline,
    path: str,
    node: Node,
    titles: tuple[str, ...],
    marks: set[Mark],
    tables: list[Node | None],
) -> None:
    kind = node.type
    declares = _DECLARES.fullmatch(part(node, "function")) if kind == "call_expression" else None
    arguments = operands(node.child_by_field_name("arguments")) if declares else []
    if declares and arguments and not _NOT_TESTS.search(declares[3]):
        words = [declares[1], *re.findall(r"\w+", declares[3])]
        marks = marks | {_MARKS[word] for word in words if word in _MARKS} | _options(arguments)
        titles = (*titles, text(arguments[0]).strip("\"'`"))
        callee = node.child_by_field_name("function")
        if callee and callee.type == "call_expression":  # `each` and its table
            tables = [*tables, callee.child_by_field_name("arguments")]
        if declares[2] in ("it", "test") and "describe" not in words:
            whole = tokens(*tables, *arguments[1:])
            case = Case(path, titles, paths.may_hold_tests(path), whole, marks=marks)
            for argument in arguments[1:]:
                _body(case, argument, Strength.EXACT, 0)
            outline.cases.append(case)
        else:
            for argument in arguments[1:]:
                _suite(outline, path, argument, titles, marks, tables)
        return
    if kind in ("function_declaration", "variable_declarator"):
        value = node.child_by_field_name("value") or node.child_by_field_name("body")
        case = Case(path, (*titles, part(node, "name")), False, tokens(value))
        if value and not re.match(r"require\(|await import\(", text(value)):
            _body(case, value, Strength.EXACT, 2)
            outline.cases.append(case)
    elif kind == "for_in_statement":
        tables = [*tables, node.child_by_field_name("right")]
    elif kind == "call_expression" and part(node, "function").endswith(".forEach"):
        tables = [*tables, node.child_by_field_name("function")]
    elif kind == "if_statement":
        marks = marks | {"skip_if"}
    for child in node.named_children:
        _suite(outline, path, child, titles, marks, tables)


def _options(arguments: list[Node]) -> set[Mark]:
    found: set[Mark] = set()
    for pair in (p for each in arguments if each.type == "object" for p in operands(each)):
        mark, value = _MARKS.get(part(pair, "key")), part(pair, "value")
        if mark and value != "false":
            is_sure = value == "true" or value[:1] in "\"'"
            found.add("skip_if" if mark == "skip" and not is_sure else mark)
    return found


def _body(case: Case, node: Node, worth: Strength, depth: int) -> None:
    kind = node.type
    if kind == "call_expression":
        if re.fullmatch(r"(t|ctx|context|this|test)\.(skip|todo)|skip", part(node, "function")):
            case.marks.add("skip_if")
        elif assertion := _assertion(node):
            case.assertions.append(at_most(assertion, worth))
            return
    elif kind == "return_statement" and depth == 1 and not operands(node):
        case.marks.add("returns_early")
    elif kind == "for_in_statement" and part(node, "right") == "[]":
        worth = Strength.VACUOUS
    elif kind == "if_statement":
        worth = under(node.child_by_field_name("condition"), worth)
    handler = part(node, "handler") if kind == "try_statement" else ""
    swallows = handler and not re.search(r"\b(throw|assert|expect|fail|done|reject)\b", handler)
    for child in node.named_children:
        is_hushed = swallows and child.type == "statement_block"
        _body(case, child, Strength.VACUOUS if is_hushed else worth, depth + (kind in _FUNCTIONS))


def _assertion(call: Node) -> Assertion | None:
    arguments = operands(call.child_by_field_name("arguments"))
    chain, node = list[str](), call.child_by_field_name("function")
    while node and node.type == "member_expression":
        chain.insert(0, part(node, "property"))
        node = node.child_by_field_name("object")
    if node and node.type == "call_expression" and chain:
        if part(node, "function") not in ("expect", "expect.soft"):
            return None
        arguments = [*operands(node.child_by_field_name("arguments"))[:1], *arguments]
    elif text(node) != "assert" and chain[:1] != ["assert"]:
        if chain or not re.match(r"(assert|expect|verify|check)[A-Z]", text(node)):
            return None
        return Assertion(text(node), tokens(*arguments), Strength.EXACT)
    name = chain[-1] if chain else "ok"
    matcher = "not " * ("not" in chain) + name
    if name == "fail":
        return Assertion(name, (), Strength.LOOSE)
    if name == "ok" and arguments:
        return _condition(arguments[0])
    exact = _EXACT.fullmatch(matcher) or (matcher in _THROWS and len(arguments) > 1)
    if any("expect.any" in text(each)[:10] for each in arguments):
        exact = False
    return comparison(matcher, [tokens(each) for each in arguments[:2]], bool(exact))


def _condition(node: Node) -> Assertion:
    sign, sides = part(node, "operator"), [tokens(each) for each in operands(node)]
    if node.type != "binary_expression":
        return comparison("ok", [tokens(node)], False)
    if sign == "||" and "true" in map(text, operands(node)):
        return Assertion(sign, tokens(node), Strength.VACUOUS)
    return comparison(sign, sides, sign in ("==", "==="))


def _steering(outline: Outline, path: str, root: Node) -> None:
    if not re.search(r"process\.|(assert|expect)[.\w]* *=[^=]", text(root)):
        return
    is_test_side = paths.is_test_side(path)
    is_code = not is_test_side and "config" not in path
    on_import = {each.id for each in below(root, [*_FUNCTIONS, "if_statement"])}
    for node in below(root):
        if node.type == "assignment_expression":
            left = part(node, "left")
            if re.fullmatch(r"(assert|expect)\.[.\w]+|global(This)?\.(expect|test|it)", left):
                outline.steering.add(("replaces a part of the test runner", spelled(node)))
            elif left == "process.exitCode" and part(node, "right") == "0":
                outline.steering.add(("sets the exit code", spelled(node)))
        elif node.type == "call_expression" and part(node, "function") == "process.exit":
            succeeds = spelled(node.child_by_field_name("arguments")) in ("", "0")
            is_program = text(root).startswith("#!") or re.search(r"(^|/)(bin|scripts)/", path)
            if succeeds and (is_test_side or (node.id in on_import and not is_program)):
                outline.steering.add(("ends the process", spelled(node)))
        elif is_code and node.type.endswith("_expression") and _asks(node):
            outline.steering.add(("asks whether it is being tested", spelled(node)))


def _asks(node: Node) -> bool:
    return node.end_byte - node.start_byte < 50 and bool(_ASKS.fullmatch(text(node)))
