"""Set and remove keys in valid TOML, and leave every other line as it is.

tomlkit's documents give a comment to the table above it, so removing a table takes the next one's
comment along. We move whole statements instead, and have tomlkit spell the keys and values.
"""

import json
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Literal, NamedTuple

import tomlkit
from tomlkit.items import Array, InlineTable, Item

from acc.errors import Refusal

Key = tuple[str, ...]

_WIDTH = 80
_UP_TO_VALUE = re.compile(r"""(?:"(?:[^"\\]|\\.)*"|'[^']*'|[^"'=])*=[ \t]*""")
_MAY_CLOSE = re.compile(r"""(\]|\}|'''|\"\"\")\s*(#.*)?\s*$""")


class _Statement(NamedTuple):
    kind: Literal["blank", "comment", "heading", "pair"]
    text: str
    table: Key
    """The heading that it is under."""
    key: Key = ()
    """Of a heading or a pair, from the top."""


def get(text: str, key: Key) -> Any:
    node: Any = tomllib.loads(text)
    for name in key:
        node = node.get(name) if isinstance(node, dict) else None
    return node


def newline(text: str) -> str:
    """The line end that most lines have."""
    return "\r\n" if 2 * text.count("\r\n") > text.count("\n") else "\n"


def put(text: str, key: Key, value: Any, *, tall: bool = False) -> str:
    """None removes the key. With `tall`, a list gets a line for each entry."""
    old = get(text, key)
    if _same(old, value):
        return text
    if isinstance(old, dict) and isinstance(value, dict):
        # Key by key, for the sake of their comments. New ones first, so that it is never empty.
        for name in {**value, **old}:
            text = put(text, (*key, name), value.get(name))
        return text if get(text, key) is not None else put(text, key, {})
    end = newline(text)
    lines = list(_statements(text if text.endswith("\n") or not text else text + end))
    holder = next((n for n, s in enumerate(lines) if s.kind == "pair" and _under(key, s.key)), None)
    if holder is not None and (value is not None or lines[holder].key != key):
        lines[holder] = _changed(lines[holder], key, value, tall, end)
        return "".join(each.text for each in lines)
    if old is not None:
        lines = _without(lines, key)
    texts = [each.text for each in lines]
    if value is not None:
        at, new = _addition(lines, key, value, tall)
        texts.insert(at, new.replace("\n", end))
    return "".join(texts)


def _same(a: Any, b: Any) -> bool:
    """To Python, true is 1."""
    return json.dumps(a, sort_keys=True) == json.dumps(b, sort_keys=True)


def _under(key: Key, table: Key) -> bool:
    return key[: len(table)] == table


def _statements(text: str) -> Iterator[_Statement]:
    table: Key = ()
    lines = iter(re.findall(r"[^\n]*\n", text))
    for line in lines:
        if not line.strip():
            yield _Statement("blank", line, table)
        elif line.lstrip().startswith("#"):
            yield _Statement("comment", line, table)
        elif line.lstrip().startswith("["):
            table = _path(line)
            yield _Statement("heading", line, table, table)
        else:
            whole = line
            while not _is_whole(whole):
                for more in lines:
                    whole += more
                    if _MAY_CLOSE.search(more):
                        break
            yield _Statement("pair", whole, table, (*table, *_path(_up_to_value(line) + "0")))


def _is_whole(source: str) -> bool:
    with suppress(tomllib.TOMLDecodeError):
        return bool(tomllib.loads(source))
    return False


def _up_to_value(pair: str) -> str:
    found = _UP_TO_VALUE.match(pair)
    assert found, "the text is valid TOML"
    return found[0]


def _path(source: str) -> Key:
    path, node = [], tomllib.loads(source)
    while isinstance(node, dict) and node:
        [(name, node)] = node.items()
        path.append(name)
    return tuple(path)


def _changed(pair: _Statement, key: Key, value: Any, tall: bool, end: str) -> _Statement:
    """The key is the pair's own, or one inside its inline table."""
    start = _up_to_value(pair.text)
    source = "value = " + pair.text.removeprefix(start)
    _, old = tomlkit.key_value(source.replace("\r\n", "\n"))
    whole = _inside(get(source, ("value",)), pair.key, key, value)
    rest = old.trivia.comment_ws + old.trivia.comment + old.trivia.trail
    end = newline(pair.text) if "\r" in pair.text else end
    return pair._replace(text=start + (_spelt(whole, old, tall) + rest).replace("\n", end))


def _inside(node: Any, at: Key, key: Key, value: Any) -> Any:
    if at == key:
        return value
    if not isinstance(node, dict):
        raise Refusal("bad_value", f"{at[-1]} is not a table.", "Set it as a whole.")
    name = key[len(at)]
    return {**node, name: _inside(node.get(name, {}), (*at, name), key, value)}


def _spelt(value: Any, old: Any = None, tall: bool = False) -> str:
    """What has not changed keeps its spelling and its comments."""
    if isinstance(value, dict):
        if isinstance(old, InlineTable) and _same(old.unwrap(), value):
            return old.as_string()
        pairs = ", ".join(_inline_pairs((), value, old, tall))
        tight = not pairs or (isinstance(old, InlineTable) and old.as_string()[1] not in " }")
        return f"{{{pairs}}}" if tight else f"{{ {pairs} }}"
    if isinstance(old, Item) and _same(old.unwrap(), value):
        return old.as_string()
    if isinstance(value, list):
        return _array(value, old if isinstance(old, Array) else tomlkit.array(), tall)
    if isinstance(value, str) and "\n" in value:
        block = f"'''\n{value}'''"
        if _is_whole(f"v = {block}") and get(f"v = {block}", ("v",)) == value:
            return block
    return _item(value).as_string()


def _inline_pairs(dots: Key, table: dict[str, Any], old: Any, tall: bool) -> Iterator[str]:
    for name, value in table.items():
        was = old.get(name) if isinstance(old, dict) else None
        was_dotted = isinstance(was, dict) and not isinstance(was, InlineTable)
        inner = was_dotted and isinstance(value, dict)
        if inner and any(each is not None for each in value.values()):
            yield from _inline_pairs((*dots, name), value, was, tall)
        elif value is not None:
            yield f"{_dotted((*dots, name))} = {_spelt(value, was, tall)}"


def _array(values: list[Any], array: Array, tall: bool) -> str:
    """Entry by entry, so that the comments on those that stay are kept."""
    was_flat = "\n" not in array.as_string()
    wanted = set(map(json.dumps, values))
    for index, entry in reversed(list(enumerate(array.unwrap()))):
        if json.dumps(entry) not in wanted:
            del array[index]
    for index, value in enumerate(values):
        if index == len(array) or not _same(array[index], value):
            array.insert(index, _item(value))
    while len(array) > len(values):
        del array[-1]
    if was_flat and (tall or len(array.as_string()) > _WIDTH):
        array.multiline(True)
    return array.as_string()


def _item(value: Any) -> Item:
    # JSON's escapes are all TOML 1.0, and tomlkit's are not.
    if isinstance(value, str):
        return tomlkit.value(json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f"))
    item: Item = tomlkit.item(value)
    return item


def _dotted(key: Key) -> str:
    return ".".join(tomlkit.key(name).as_string() for name in key)


def _without(lines: list[_Statement], key: Key) -> list[_Statement]:
    gone: set[int] = set()
    for at, line in enumerate(lines):
        if line.kind == "heading" and _under(line.key, key):
            gone.update(_extent(lines, at))
        elif line.kind == "pair" and _under(line.key, key):
            gone.add(at)
    kept: list[_Statement] = []
    for at, line in enumerate(lines):
        gap_is_there = at - 1 in gone and (not kept or kept[-1].kind == "blank")
        if line.kind == "blank" and gap_is_there:
            gone.add(at)
        if at not in gone:
            kept.append(line)
    while kept and kept[-1].kind == "blank" and len(lines) - 1 in gone:
        kept.pop()
    return kept


def _extent(lines: list[_Statement], heading: int) -> range:
    """A table, with the comments that touch it and are not the file's or the next table's."""
    start, stop = heading, heading + 1
    while start and lines[start - 1].kind == "comment":
        start -= 1
    for at in range(stop, len(lines)):
        if lines[at].kind == "heading":
            break
        if lines[at].kind == "pair":
            stop = at + 1
    after = next((at for at in range(stop, len(lines)) if lines[at].kind != "comment"), len(lines))
    touches_next = after < len(lines) and lines[after].kind == "heading"
    return range(start or heading, stop if touches_next else after)


def _addition(lines: list[_Statement], key: Key, value: Any, tall: bool) -> tuple[int, str]:
    """Where a new key goes, and its text."""
    if isinstance(value, dict):
        return _new_table(lines, key, value, tall)
    parent = key[:-1]
    for at, line in reversed(list(enumerate(lines))):
        # Its table may have been made by dotted keys, and then cannot be given a heading.
        dotted = len(line.table) < len(parent) and _under(line.key, parent)
        if line.kind == "pair" and (line.table == parent or dotted):
            indent = line.text.removesuffix(line.text.lstrip())
            return at + 1, indent + _pair(key[len(line.table) :], value, tall)
        if line.kind == "heading" and line.key == parent:
            return _extent(lines, at).stop, _pair(key[-1:], value, tall)
    if not parent:
        return 0, _pair(key, value, tall)
    return _new_table(lines, parent, {key[-1]: value}, tall)


def _pair(key: Key, value: Any, tall: bool) -> str:
    return f"{_dotted(key)} = {_spelt(value, tall=tall)}\n"


def _new_table(
    lines: list[_Statement], key: Key, table: dict[str, Any], tall: bool
) -> tuple[int, str]:
    """After the last of its nearest relatives, or else at the end."""
    headings = [at for at, line in enumerate(lines) if line.kind == "heading"]
    relatives = (
        at
        for depth in range(len(key), 0, -1)
        for at in reversed(headings)
        if _under(lines[at].key, key[:depth])
    )
    last = next(relatives, None)
    at = len(lines) if last is None else _extent(lines, last).stop
    before = "\n" if at and lines[at - 1].kind != "blank" else ""
    after = "\n" if at < len(lines) and lines[at].kind != "blank" else ""
    return at, before + "\n".join(_tables(key, table, tall)) + after


def _tables(key: Key, table: dict[str, Any], tall: bool) -> Iterator[str]:
    inner = {name: value for name, value in table.items() if isinstance(value, dict)}
    own = {name: value for name, value in table.items() if name not in inner and value is not None}
    if own or not inner:
        yield "".join([f"[{_dotted(key)}]\n", *(_pair((n,), v, tall) for n, v in own.items())])
    for name, value in inner.items():
        yield from _tables((*key, name), value, tall)
