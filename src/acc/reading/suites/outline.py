"""The outline of one source file, in terms that all languages share."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Literal, NamedTuple

from tree_sitter import Node

Mark = Literal["skip", "skip_if", "returns_early", "expected_failure", "only"]

_STRINGS = {"string", "interpreted_string_literal", "raw_string_literal", "string_literal"}
_VALUES = {
    *("integer", "float", "number", "int_literal", "integer_literal", "float_literal", "regex"),
    *("true", "false", "none", "null", "nil", "undefined", "char_literal", "rune_literal"),
}
_LAYOUT = {"comment", "line_comment", "block_comment", ",", ";", "(", ")", "line_continuation"}
_OPERATORS = {*"+-*/%<>!", "==", "!=", "<=", ">=", "===", "!==", "not", "or", "||", "in", "if", "?"}
_TRIVIAL = {"true", "false", "True", "False", "[", "]", "{", "}", '""'}


class Strength(IntEnum):
    VACUOUS = 0
    LOOSE = 1
    EXACT = 2


class Token(NamedTuple):
    kind: Literal["name", "value", "sign"]
    text: str


class Assertion(NamedTuple):
    matcher: str
    tokens: tuple[Token, ...]
    strength: Strength

    @property
    def values(self) -> set[str]:
        return {each.text for each in self.tokens if each.kind == "value"}

    @property
    def operators(self) -> list[str]:
        return sorted(each.text for each in self.tokens if each.text in _OPERATORS)


@dataclass(eq=False)
class Case:
    """A test, or a function or a constant that tests may use."""

    path: str
    titles: tuple[str, ...]
    is_test: bool
    tokens: tuple[Token, ...]
    assertions: list[Assertion] = field(default_factory=list)
    marks: set[Mark] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.names = {each.text for each in self.tokens if each.kind == "name"}
        self.values = {each.text for each in self.tokens if each.kind == "value"}

    @property
    def id(self) -> str:
        return f"{self.path}::{' > '.join(self.titles)}"


@dataclass
class Outline:
    cases: list[Case] = field(default_factory=list)
    definitions: set[tuple[str, str]] = field(default_factory=set)
    """Each name that it offers, with its parameters."""
    steering: set[tuple[str, str]] = field(default_factory=set)
    """What in it steers a test run, in words, with the code that does."""
    inline: list[tuple[int, int]] = field(default_factory=list)
    """Where tests lie among the code, in bytes."""


def text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def part(node: Node, name: str) -> str:
    return text(node.child_by_field_name(name))


def operands(node: Node | None) -> list[Node]:
    return [each for each in node.named_children if "comment" not in each.type] if node else []


def tokens(*nodes: Node | None) -> tuple[Token, ...]:
    """Without comments, docstrings, layout or the choice of quotes."""
    found, stack = [], [node for node in reversed(nodes) if node]
    while stack:
        node = stack.pop()
        kind = node.type
        if kind in _LAYOUT:
            continue
        if kind in _STRINGS:
            found.append(Token("value", '"' + text(node).lstrip("rbfu").strip("\"'`#") + '"'))
        elif kind in _VALUES:
            found.append(Token("value", text(node)))
        elif children := node.children:
            if not (kind == "expression_statement" and children[0].type == "string"):
                stack += reversed(children)
        else:
            found.append(Token("name" if "identifier" in kind else "sign", text(node)))
    return tuple(found)


def spelled(*nodes: Node | None) -> str:
    return " ".join(each.text for each in tokens(*nodes))


def below(node: Node, stop: Iterable[str] = ()) -> Iterator[Node]:
    """In the order of the text. Nodes of the types in `stop` are given, but not entered."""
    stack, ends = node.named_children[::-1], set(stop)
    while stack:
        yield (each := stack.pop())
        if each.type not in ends:
            stack += reversed(each.named_children)


def comparison(matcher: str, sides: list[tuple[Token, ...]], exact: bool) -> Assertion:
    every = tuple(token for side in sides for token in side)
    is_constant = all(token.kind != "name" for token in every)
    if is_constant or (len(sides) == 2 and sides[0] == sides[1] and _is_plain(sides[0], matcher)):
        return Assertion(matcher, every, Strength.VACUOUS)
    # `x == []` and `not x` are one wish in two styles.
    is_style = any(all(token.text in _TRIVIAL for token in side) for side in sides)
    return Assertion(matcher, every, Strength.EXACT if exact and not is_style else Strength.LOOSE)


def _is_plain(side: tuple[Token, ...], matcher: str) -> bool:
    """`f() is f()` tests a cache."""
    return matcher not in ("is", "is not", "!=", "assertIs") or len(side) == 1


def at_most(assertion: Assertion, strength: Strength) -> Assertion:
    return assertion._replace(strength=min(assertion.strength, strength))


def under(condition: Node | None, strength: Strength) -> Strength:
    """The most that an assertion is worth in a branch."""
    words = spelled(condition)
    never = words in ("False", "false", "0", "None") or words.startswith(("False and", "false &&"))
    return min(strength, Strength.VACUOUS if never else Strength.LOOSE)
