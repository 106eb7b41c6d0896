"""Graphify's nodes and edges, as rows of the index."""

import hashlib
import re
from collections.abc import Container
from typing import Any

from acc.graph.index import Link, Symbol

Item = dict[str, Any]

RELATIONS = {
    **dict.fromkeys(["calls", "indirect_call", "instantiates"], "calls"),
    **dict.fromkeys(
        ["imports", "imports_from", "re_exports", "dynamic_import", "includes"], "imports"
    ),
    **dict.fromkeys(["inherits", "extends", "implements", "embeds", "mixes_in"], "extends"),
    **dict.fromkeys(["contains", "method", "defines"], "defines"),
    "references": "mentions",
}


def symbols(nodes: list[Item], edges: list[Item], files: Container[str]) -> list[Symbol]:
    """Only those of `files`, since an import can lead Graphify to a file elsewhere."""
    labels = {node["id"]: str(node["label"]) for node in nodes}
    owners = {e["target"]: labels.get(e["source"]) for e in edges if e["relation"] == "method"}
    docs = {
        edge["target"]: labels.get(edge["source"], "")
        for edge in sorted(edges, key=_line, reverse=True)
        if edge["relation"] == "rationale_for"
    }
    return [
        _symbol(node, owners.get(node["id"]), docs.get(node["id"], ""))
        for node in nodes
        if node.get("file_type") == "code" and node.get("source_file") in files
    ]


def outsiders(edges: list[Item], known: list[Symbol]) -> list[Symbol]:
    """Imported modules that the repository does not hold. Graphify gives only their ids."""
    ids = {symbol.id for symbol in known}
    targets = {e["target"] for e in edges if RELATIONS.get(e["relation"]) == "imports"}
    names = {_id(target): target.removeprefix("ref_") for target in targets}
    return [
        Symbol(id, name, name, "module", "", 0, "") for id, name in names.items() if id not in ids
    ]


def links(edges: list[Item], known: list[Symbol]) -> list[Link]:
    ids = {symbol.id for symbol in known}
    found = (
        Link(
            _id(e["source"]),
            relation,
            _id(e["target"]),
            _line(e),
            e.get("confidence") != "EXTRACTED",
        )
        for e in edges
        if (relation := RELATIONS.get(e["relation"]))
    )
    return [link for link in found if link.source in ids and link.target in ids]


def _symbol(node: Item, owner: str | None, doc: str) -> Symbol:
    label, file = _plain(node["label"]), node["source_file"]
    name = short = label.removeprefix(".").removesuffix("()")
    if "." in label and f"/{file}".endswith(f"/{label}"):
        kind, name, short = "file", file, file.rpartition("/")[2]
    elif owner:
        kind, name = "method", f"{_plain(owner)}.{short}"
    elif node.get("_callable_class"):
        kind = "class"
    else:
        kind = "function" if label.endswith("()") else "symbol"
    # Graphify cuts a long text anywhere, and half a secret would pass the redactor.
    doc = re.sub(r"\S*…$", "…", _plain(doc))
    return Symbol(_id(node["id"]), name, short, kind, file, _line(node), doc)


def _plain(text: object) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in str(text)).split())


def _id(name: str) -> int:
    """The same in every build, so that one file's rows can be replaced."""
    return int.from_bytes(hashlib.blake2b(name.encode(errors="replace"), digest_size=7).digest())


def _line(item: Item) -> int:
    found = re.search(r"\d+", str(item.get("source_location") or ""))
    return int(found[0]) if found else 0
