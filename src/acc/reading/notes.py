"""Markdown notes as Obsidian reads them: front matter, wikilinks, tags and headings."""

import posixpath
import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple
from urllib.parse import unquote

import yaml

LONGEST_FRONT_MATTER = 10_000
MOST_NAMES, LONGEST_NAME, MOST_LINKS = 100, 200, 5000

_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?)^---[ \t]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)
_FENCE = re.compile(r"[ \t>]*+(`{3,}+(?!.*`)|~{3,}+)(.*)")
_CODE_SPAN = re.compile(r"(?<![`\\])(`{1,9}+)(?!`).{1,500}?(?<!`)\1(?!`)")
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(.*)")
_LINK = re.compile(
    r"(?<!\\)\[(?:\[(?P<wiki>[^\[\]\n]{1,500})\]\]"
    r"|[^\[\]\n]{0,500}\]\((?P<url><[^<>\n]{1,500}>|[^()\s]{1,500})\))"
)
_TAG = re.compile(r"(?<!\S)#([\w/-]+)")
# It makes only text, lists and tables: no object is built, and the title `No` is not false.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class Note(NamedTuple):
    properties: dict[str, object]
    body: str
    title: str
    """Empty if it has neither that property nor an opening heading."""
    aliases: list[str]
    tags: list[str]
    links: list[str]
    """The notes that it links to or embeds, as it spells them."""


def parse(text: str) -> Note:
    properties, body = front_matter(text)
    prose = "\n".join(line for line, is_code in _lines(body) if not is_code)
    opening = _HEADING.match(prose.lstrip("\n"))
    titles = [*values(properties, "title"), _heading(opening) if opening else ""]
    prose = _CODE_SPAN.sub(" ", prose)
    listed = re.findall(r"[^\s,#]+", " ".join(values(properties, "tags", "tag")))
    tags = [*listed, *(tag for tag in _TAG.findall(prose) if not tag.isdigit())]
    aliases = values(properties, "aliases", "alias")
    if any(isinstance(properties.get(key), str) for key in ("aliases", "alias")):
        aliases = [each.strip() for line in aliases for each in line.split(",")]
    links = dict.fromkeys(_targets("\n".join([*values(properties, *properties), prose])))
    title = " ".join(titles[0].split())[:LONGEST_NAME]
    return Note(properties, body, title, _names(aliases), _names(tags), [*links][:MOST_LINKS])


def front_matter(text: str) -> tuple[dict[str, object], str]:
    """The properties and the rest. Front matter that is broken is just text."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    found = _FRONT_MATTER.match(text)
    if not found or len(found[1]) > LONGEST_FRONT_MATTER:
        return {}, text
    try:
        loaded = yaml.load(found[1], _LOADER) or {}
    except yaml.YAMLError, RecursionError, ValueError:
        return {}, text
    if not isinstance(loaded, dict):
        return {}, text
    return {key.lower(): value for key, value in loaded.items()}, text[found.end() :]


def with_front_matter(properties: dict[str, object], body: str) -> str:
    header = yaml.safe_dump(properties, allow_unicode=True, sort_keys=False, width=1000)
    return f"---\n{header}---\n\n{body}\n"


def values(properties: dict[str, object], *keys: str) -> list[str]:
    """Texts, and lists of them. Nothing deeper is walked, so YAML's aliases cannot blow it up."""
    found = (properties.get(key) for key in keys)
    flat = (item for value in found for item in (value if isinstance(value, list) else [value]))
    texts = (item.strip() for item in islice(flat, 1000) if isinstance(item, str))
    return list(dict.fromkeys(filter(None, texts)))


def split_link(link: str) -> tuple[str, str]:
    """`[[Note#Heading|words]]`, with or without its brackets, as its note and its heading."""
    inside = link.strip().removeprefix("![[").removeprefix("[[").removesuffix("]]")
    target, _, heading = re.split(r"\\?\|", inside)[0].partition("#")
    return target.strip(), heading.strip()


def section(body: str, heading: str) -> str | None:
    """What is under a heading, or `Outer#Inner`, or the paragraph that ends in a `^block-id`."""
    if heading.startswith("^"):
        blocks = body.split("\n\n")
        return next((block for block in blocks if heading in block.split()), None)
    lines = list(_lines(body))
    for wanted in map(_bare, heading.split("#")):
        found = [
            (at, len(match[1]), _bare(_heading(match)))
            for at, (line, is_code) in enumerate(lines)
            if not is_code and (match := _HEADING.match(line))
        ]
        start, level = next(((at, n) for at, n, text in found if text == wanted), (0, 0))
        if not level:
            return None
        lines = lines[start : next((at for at, n, _ in found if at > start and n <= level), None)]
    return "\n".join(line for line, _ in lines)


def folded(name: str) -> str:
    """Letter case does not count, nor how macOS spells an accent."""
    return unicodedata.normalize("NFC", name).casefold()


def stem(path: str) -> str:
    return folded(posixpath.basename(path)).removesuffix(".md")


def resolve(target: str, source: str, paths: Iterable[str]) -> str | None:
    """From the vault's root, or from the source's folder, or else the nearest with that ending."""
    wanted = folded(target).removesuffix(".md") + ".md"
    folder = posixpath.dirname(folded(source))
    beside = posixpath.normpath(posixpath.join(folder, wanted))
    exact = [beside] if wanted.startswith(".") else [wanted.lstrip("/"), beside]
    known = {folded(path): path for path in sorted(paths, key=lambda each: each == target)}
    if found := next((known[path] for path in exact if path in known), None):
        return found
    endings = [path for path in known if path.endswith(f"/{wanted}")]
    endings.sort(key=lambda path: (not path.startswith(f"{folder}/"), len(path), path))
    return known[endings[0]] if endings else None


def _lines(body: str) -> Iterator[tuple[str, bool]]:
    """Each, and whether it is in a code block. A full parser would make indexing far slower."""
    fence = ""
    for line in body.split("\n"):
        found = _FENCE.match(line)
        yield line, bool(fence or found)
        if found and not fence:
            fence = found[1]
        elif found and found[1].startswith(fence) and not found[2].strip():
            fence = ""


def _targets(prose: str) -> Iterator[str]:
    for found in _LINK.finditer(prose):
        if found["wiki"]:
            target = split_link(found["wiki"])[0]
        else:
            target = unquote(found["url"].strip("<>").partition("#")[0])
            target = target if target.lower().endswith(".md") and ":" not in target else ""
        if target:
            yield target


def _heading(found: re.Match[str]) -> str:
    return re.sub(r"\s#+$", "", found[2].strip()[:1000]).strip()


def _bare(heading: str) -> str:
    """Obsidian leaves punctuation out of a link to a heading."""
    return " ".join(re.findall(r"\w+", folded(heading))) or heading.strip()


def _names(found: list[str]) -> list[str]:
    return list(dict.fromkeys(name[:LONGEST_NAME] for name in found if name))[:MOST_NAMES]
