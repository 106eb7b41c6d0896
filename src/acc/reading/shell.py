"""Turns shell text into commands, or says that it cannot.

tree-sitter-bash finds the tokens and the nesting, but its grouping is not bash's: it binds `|`
looser than `&&` after a redirect, gives arguments to redirects, and sometimes runs two lines
together. So commands are put together here, from the tokens and the gaps between them.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

MAX_LENGTH = 200_000
MAX_CODE = 16_000  # without heredoc bodies
MAX_OPERATORS = 2000  # the grammar's error recovery is quadratic in these
MAX_DEPTH = 12

COMPUTED = "\0"
"""Surrounds each part of a word that is known only when it runs, as in `\\0$HOME\\0/bin`."""

_BASH = Language(tree_sitter_bash.language())
_LIFTED = "\ue000"
_HEREDOC = re.compile(
    r"""(?<!<)<<(?P<tabs>-?) *+(?P<quote>['"]?)(?P<escape>\\?)(?P<end>[\w.-]++)(?P=quote)"""
    r"""(?P<rest>(?=\s|[;|&>])(?:\\.|'[^'\n]*+'|"[^"\n(`]*+"|[^\n'"\\(`]){0,200}+\n)""",
    re.S,
)
_SUBSTITUTES = re.compile(r"`|\$\(")
_ESCAPE = re.compile(r"\\(.)", re.S)

_FLATTENED = {
    *("program", "list", "pipeline", "redirected_statement", "negated_command", "do_group"),
    *("command", "command_name", "declaration_command", "unset_command", "concatenation"),
    *("variable_assignment", "variable_assignments", "file_redirect", "herestring_redirect"),
    *("elif_clause", "else_clause"),
}
_Kind = Literal["simple", "group", "subshell", "branch"]
_COMPOUND: dict[str, _Kind] = {
    "compound_statement": "group",
    "subshell": "subshell",
    "if_statement": "branch",
    "for_statement": "branch",
    "while_statement": "branch",
}
_UNREAD = {"function_definition", "case_statement", "c_style_for_statement", "heredoc_redirect"}
_PUNCTUATION = {
    *("(", ")", "{", "}", "$(", "<(", ">(", "`"),
    *("if", "then", "elif", "else", "fi", "while", "until", "do", "done"),
}
_OPERATORS = {";": ";", "&": "&", "&&": "&&", "||": "||", "|": "|", "|&": "|"}
_REDIRECTS = {">", ">>", ">|", "&>", "&>>", ">&", "<", "<&", "<<<"}
_LITERALS = {"word", "number", "variable_name"}


class Unclear(Exception):
    """The text may do anything. The message says why, as a phrase for the owner."""


@dataclass
class Command:
    kind: _Kind = "simple"
    words: list[str] = field(default_factory=list)
    body: list[Command] = field(default_factory=list)
    substitutions: list[list[Command]] = field(default_factory=list)
    writes: list[str] = field(default_factory=list)
    reads: list[str] = field(default_factory=list)
    stdin: str | None = None
    """The text of its heredoc."""
    negated: bool = False
    then: str = ";"
    """The operator that follows it."""


def parse(text: str, depth: int = 0) -> list[Command]:
    if len(text) > MAX_LENGTH:
        raise Unclear("is too long to read")
    if COMPUTED in text or _LIFTED in text:
        raise Unclear("runs a computed command")
    code, heredocs = _lift_heredocs(text)
    if heredocs:
        try:
            return _Reader(code, heredocs).read(depth)
        except Unclear:
            pass  # they may be inside a quoted script, as in `bash -c`
    return _Reader(text, {}).read(depth)


def _lift_heredocs(text: str) -> tuple[str, dict[str, tuple[str, bool]]]:
    """Swaps each heredoc for a plain redirect, since the grammar misreads many real ones."""
    code, position = "", 0
    heredocs: dict[str, tuple[str, bool]] = {}
    for _ in range(50):
        start = _HEREDOC.search(text, position)
        if not start:
            break
        last_line = ("^\t*" if start["tabs"] else "^") + re.escape(start["end"]) + "$"
        end = re.compile(last_line, re.M).search(text, start.end())
        if not end:
            break
        name = f"{_LIFTED}{len(heredocs)}"
        heredocs[name] = text[start.end() : end.start()], bool(start["quote"] or start["escape"])
        code += f"{text[position : start.start()]}<{name}{start['rest']}"
        position = end.end()
    return code + text[position:], heredocs


class _Reader:
    def __init__(self, code: str, heredocs: dict[str, tuple[str, bool]]) -> None:
        if len(code) > MAX_CODE or sum(map(code.count, "|&;<>()")) > MAX_OPERATORS:
            raise Unclear("is too long to read")
        self.source = code.encode(errors="replace")
        self.heredocs = heredocs

    def read(self, depth: int) -> list[Command]:
        root = Parser(_BASH).parse(self.source).root_node
        _require(not root.has_error)
        commands = self._commands(root, depth)
        _require(not self.heredocs)  # else one of them was not a heredoc after all
        return commands

    def _commands(self, parent: Node, depth: int) -> list[Command]:
        if depth > MAX_DEPTH:
            raise Unclear("is nested too deeply to read")
        commands, redirect = [Command()], ""
        for token in self._tokens(parent):
            command = commands[-1]
            if isinstance(token, list):
                if token[0].type in _COMPOUND and not self._is_test(token[0]):
                    _require(len(token) == 1 and not command.body)
                    _require(command.words in ([], ["time"]))
                    command.kind, command.words = _COMPOUND[token[0].type], []
                    command.body = self._commands(token[0], depth + 1)
                elif redirect:
                    self._redirect(command, redirect, self._word(token, command, depth), depth)
                    redirect = ""
                else:
                    _require(command.kind == "simple")
                    command.words += ["test"] if self._is_test(token[0]) else []
                    command.words.append(self._word(token, command, depth))
            elif token in _REDIRECTS:
                redirect = token
            elif token == "!":
                command.negated = True
            elif command != Command():
                _require(not redirect)
                command.then = token
                commands.append(Command())
        return commands[:-1]

    def _tokens(self, parent: Node) -> Iterator[str | list[Node]]:
        """Operators, and words as the nodes that touch each other."""
        word: list[Node] = []
        position = parent.start_byte
        for node in _leaves(parent):
            gap = self._text(position, node.start_byte).replace("\\\n", "")
            _require(not gap.strip(" \t\n") and node.type not in _UNREAD)
            position = node.end_byte
            operator = _operator(node)
            if word and (gap or operator is not None):
                yield word
                word = []
            if "\n" in gap:
                yield ";"
            if operator is None:
                word.append(node)
            elif operator:
                yield operator
        if word:
            yield word
        yield ";"

    def _redirect(self, command: Command, operator: str, target: str, depth: int) -> None:
        if operator == "<<<":
            command.stdin = target
        elif target in self.heredocs:
            body, quoted = self.heredocs.pop(target)
            command.stdin = body
            if not quoted and _SUBSTITUTES.search(_ESCAPE.sub("", body)):
                string = _ESCAPE.sub("", body).replace('"', r"\"")
                command.substitutions.append(parse(f': "{string}"', depth + 1))
        elif operator == "<":
            command.reads.append(target)
        elif not (operator.endswith("&") and re.fullmatch(r"\d+|-", target)):
            command.writes.append(target)

    def _word(self, nodes: list[Node], command: Command, depth: int) -> str:
        word = "".join(self._part(node, command, depth) for node in nodes)
        source = self._text(nodes[0].start_byte, nodes[-1].end_byte)
        if re.match(r"(\w+=)?~", source):
            return re.sub(r"~[^/]*", f"{COMPUTED}$HOME{COMPUTED}", word, count=1)
        # `src/{a,b}` stays under src, but `{a,/b}` could be anything.
        braces = any(self._text(node.start_byte, node.end_byte) == "{" for node in nodes)
        if braces and "," in word and re.search(r"^\{|\.\.", word):
            return f"{COMPUTED}{word}{COMPUTED}"
        return word

    def _part(self, node: Node, command: Command, depth: int) -> str:
        text = self._text(node.start_byte, node.end_byte)
        if node.type == "raw_string":
            return text[1:-1]
        if node.type == "ansi_c_string" and not re.search(r"\\[^nt]", text):
            return text[2:-1].replace(r"\n", "\n").replace(r"\t", "\t")
        if node.type == "string":
            return self._string(node, command, depth)
        if node.type in _LITERALS or not node.is_named:
            _require(not re.search(r"[\s`]|\$\(", _ESCAPE.sub("", text)))
            return _ESCAPE.sub(r"\1", text.replace("\\\n", ""))
        self._substitutions(node, command, depth)
        return COMPUTED + re.sub(r"^\$\{(\w+)(?::-/tmp)?\}$", r"$\1", text) + COMPUTED

    def _string(self, node: Node, command: Command, depth: int) -> str:
        parts, position = [], node.start_byte + 1
        for child in node.named_children:
            if child.type != "string_content":
                # The grammar counts the spaces before an expansion as part of it.
                text = self._text(child.start_byte, child.end_byte)
                start = child.start_byte + len(text) - len(text.lstrip())
                parts += [self._quoted(position, start), self._part(child, command, depth)]
                position = child.end_byte
        return "".join(parts) + self._quoted(position, node.end_byte - 1)

    def _quoted(self, start: int, end: int) -> str:
        text = self._text(start, end)
        _require(not _SUBSTITUTES.search(_ESCAPE.sub("", text)))
        return re.sub(r'\\([$`"\\])|\\\n', r"\1", text)

    def _substitutions(self, root: Node, command: Command, depth: int) -> None:
        stack = [root]
        while stack:
            node = stack.pop()
            if node.type in ("command_substitution", "process_substitution"):
                text = self._text(node.start_byte, node.end_byte).lstrip()
                _require(not text.startswith("`") or text.count("`") == 2)
                command.substitutions.append(self._commands(node, depth + 1))
            elif node.child_count:
                stack += reversed(node.children)
            elif node.type != "raw_string":
                text = _ESCAPE.sub("", self._text(node.start_byte, node.end_byte))
                _require(not node.is_named or not _SUBSTITUTES.search(text))

    def _is_test(self, node: Node) -> bool:
        arithmetic = node.type == "compound_statement" and node.children[0].type == "(("
        return arithmetic or node.type == "test_command"

    def _text(self, start: int, end: int) -> str:
        return self.source[start:end].decode(errors="replace")


def _leaves(parent: Node) -> Iterator[Node]:
    stack = parent.children[::-1]
    while stack:
        node = stack.pop()
        if node.type in _FLATTENED:
            stack += reversed(node.children)
        else:
            yield node


def _operator(node: Node) -> str | None:
    """None for a part of a word, and empty for a token that changes nothing."""
    if node.type in ("comment", "file_descriptor", ">&-", "<&-"):
        return ""
    if node.type in _PUNCTUATION:
        return ";"
    return node.type if node.type in _REDIRECTS or node.type == "!" else _OPERATORS.get(node.type)


def _require(understood: bool) -> None:
    if not understood:
        raise Unclear("could not be read as a shell command")
