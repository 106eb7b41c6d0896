"""Reading a note, and writing other people's words into one."""

import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from acc.context import beneath, drafts
from acc.reading import notes

MARKS = [
    *"[]!#|^`~<>\\:-*&{}()\"'\n\r\t\0 ",
    "---\n",
    "[[",
    "]]",
    "```",
    "tags: ",
    "a",
    "<b>",
    "](x)",
]
MARKUP = st.lists(st.sampled_from(MARKS) | st.text(max_size=3), max_size=40).map("".join)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_note_as_obsidian_writes_it(end):
    text = """---
Title: No
aliases:
  - One, and more
tags: a, b
up: "[[Parent]]"
---
#c/d, not#e, #12, `#f [[Code]]`, [[Plain]], ![[Embed#Part]], | [[Cell\\|words]] |, [[#Here]],
\\[[Escaped]], [one](Two%20words.md#x), [two](<Three more words.md>), [out](https://x.invalid/a.md)
~~~
[[Fenced]] #g
~~~
"""
    note = notes.parse(text.replace("\n", end))

    assert (note.title, note.aliases, note.tags) == ("No", ["One, and more"], ["a", "b", "c/d"])
    assert note.links == ["Parent", "Plain", "Embed", "Cell", "Two words.md", "Three more words.md"]


@pytest.mark.parametrize(
    "inside", ["a: [", "just words", "- a", "a: b: c", "? [a]\n: b", "a: \x01"]
)
def test_broken_front_matter_is_text(inside):
    text = f"---\n{inside}\n---\nBody"
    assert notes.front_matter(text) == ({}, text)


def test_hostile_notes_are_read_quickly_and_run_nothing(tmp_path):
    laughs = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(30))
    call = f"title: !!python/object/apply:os.mkdir ['{tmp_path}/made']"
    matters = [f"a0: &a0 [x]\n{laughs}tags: *a30", call, "a: " + "[" * 4900 + "]" * 4900]
    floods = [each * 50_000 for each in ("[", "[[a", "`", "`` ` ", "# ", "> ", "[a](", "---\n")]
    start = time.process_time()
    for text in [*(f"---\n{each}\n---\n" for each in matters), *floods]:
        assert notes.parse(text).tags == []

    assert time.process_time() - start < 3 and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("target", "source", "found"),
    [
        ("n", "a/b/x.md", "N.md"),
        ("./N", "a/b/x.md", "a/b/N.md"),
        ("../N.md", "a/b/x.md", "a/N.md"),
        ("b/N", "x.md", "a/b/N.md"),
        ("M", "c/x.md", "c/deep/M.md"),
        ("M", "x.md", "a/M.md"),
        ("../N", "x.md", None),
        ("eep/M", "x.md", None),
    ],
)
def test_which_note_a_link_means(target, source, found):
    paths = ["a/b/N.md", "a/N.md", "N.md", "c/deep/M.md", "a/M.md"]
    assert notes.resolve(target, source, paths) == found


def test_sections_and_blocks():
    body = "# A\n## Why?\none\n# B: two\n## Why?\n```\n# no\n```\n### More\n\nsaid ^x1\n\n## End"
    assert notes.section(body, "why") == "## Why?\none"
    assert notes.section(body, "B two#Why").endswith("said ^x1\n")
    assert (notes.section(body, "^x1"), notes.section(body, "no")) == ("said ^x1", None)


@given(MARKUP, MARKUP)
def test_any_text_is_a_note_that_loses_nothing(head, rest):
    text = f"---\n{head}\n---\n{rest}"
    note = notes.parse(text)

    assert text.replace("\r\n", "\n").replace("\r", "\n").endswith(note.body)
    assert (notes.section(note.body, head) or "") in note.body


@given(MARKUP)
def test_quoted_words_are_never_live(words):
    text = drafts.quoted(words)
    blocks = MarkdownIt().parse(text)
    kinds = {token.type for block in blocks for token in [block, *(block.children or [])]}

    assert not kinds & {"image", "html_inline", "html_block", "code_inline", "link_open"}
    assert "<%" not in text
    assert not any(
        block.info or block.content.startswith(("=", "$="))
        for block in blocks
        if block.type == "fence"
    )
    assert all(line.startswith(">") for line in text.splitlines())
    assert (notes.parse(text).links, notes.parse(text).tags) == ([], [])


@given(MARKUP | st.text(min_size=100))
def test_any_title_makes_a_name_that_can_be_linked_to(title):
    name = drafts.file_name(title)

    assert "/" not in name and beneath.is_plain(name) and len(name.encode()) <= 100
    assert notes.parse(f"[[{name}|words]]").links == [name]
