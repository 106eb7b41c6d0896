"""The issues that the scripted agents know how to do. Each has its own files, so none conflict."""

from typing import NamedTuple

HAS_A_TEST = "It has a test"


class Task(NamedTuple):
    title: str
    module: str
    source: str
    proofs: dict[str, str]
    """Each criterion, with the line of the test that shows it."""
    plan: str
    done: str
    why: str = ""
    labels: tuple[str, ...] = ()
    priority: str = "none"

    @property
    def body(self) -> str:
        criteria = "".join(f"- [ ] {each}\n" for each in [*self.proofs, HAS_A_TEST])
        return f"{self.why}\n\n## Acceptance criteria\n{criteria}".lstrip()

    @property
    def test(self) -> str:
        cases = (
            f"\n    def test_criterion_{number}(self):\n        {line}\n"
            for number, line in enumerate(self.proofs.values(), 1)
        )
        head = f"import unittest\n\nimport {self.module}\n\n\nclass Test(unittest.TestCase):"
        return head + "".join(cases)


SLUGIFY = Task(
    title="Add slugify",
    module="slug",
    source="""import re


def slugify(text):
    return "-".join(re.findall(r"[a-z0-9]+", text.lower()))
""",
    proofs={
        "slugify('Hello, World') is 'hello-world'": (
            'self.assertEqual(slug.slugify("Hello, World"), "hello-world")'
        )
    },
    plan="I will keep the runs of letters and digits, and join them with `-`.",
    done="Added slugify, with a test",
)

LEAP = Task(
    title="Add leap years",
    module="years",
    source="""def is_leap(year):
    return year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
""",
    proofs={
        "2000 is a leap year, and 1900 is not": (
            "self.assertEqual([years.is_leap(2000), years.is_leap(1900)], [True, False])"
        )
    },
    plan="Every fourth year is a leap year, but of the centuries only **every fourth**.",
    done="Added is_leap, with a test",
)
HASTY_LEAP = "def is_leap(year):\n    return year % 4 == 0\n"

SHORTEN = Task(
    title="Shorten text without cutting a word",
    why="Previews need a text that fits a width, and half a word looks like a fault.",
    labels=("feature",),
    priority="high",
    module="preview",
    source='''def shorten(text, width):
    """At most `width` characters, which end in "..." if words were left out."""
    if len(text) <= width:
        return text
    kept = text.split()
    while kept and len(" ".join(kept)) + 3 > width:
        kept.pop()
    return (" ".join(kept) + "...")[:width]
''',
    proofs={
        "A text that fits is left alone": (
            'self.assertEqual(preview.shorten("one two", 7), "one two")'
        ),
        "A longer one ends after a whole word, with three dots": (
            'self.assertEqual(preview.shorten("one two three", 12), "one two...")'
        ),
        "The dots count towards the width": (
            'self.assertEqual(preview.shorten("one two three", 9), "one...")'
        ),
    },
    plan="My plan:\n\n1. Return a text that fits as it is.\n"
    "2. Otherwise drop words from the end, until the rest fits **with** its `...`.",
    done="Added shorten, with a test for each criterion",
)

READING_TIME = Task(
    title="Estimate reading time",
    why="Show how many minutes a text takes to read. We have not settled on a reading speed.",
    labels=("feature",),
    priority="medium",
    module="reading",
    source="""import math

import words

WORDS_PER_MINUTE = {speed}


def minutes(text):
    return math.ceil(words.count(text) / WORDS_PER_MINUTE)
""",
    proofs={
        "An empty text takes no minutes": 'self.assertEqual(reading.minutes(""), 0)',
        "Part of a minute counts as a whole one": (
            'self.assertEqual(reading.minutes("a " * (reading.WORDS_PER_MINUTE + 1)), 2)'
        ),
    },
    plan="I will divide `words.count` by **{speed} words a minute**, and round up.",
    done="Added minutes, at {speed} words a minute, with tests",
)

COMMONEST = Task(
    title="List the commonest words",
    why="A tag cloud needs the words that a text uses most.",
    labels=("feature",),
    priority="low",
    module="frequency",
    source="""import re
from collections import Counter


def commonest(text, count):
    found = Counter(re.findall(r"\\w+", text.casefold()))
    return [word for word, _ in found.most_common(count)]
""",
    proofs={
        "The commonest word comes first": (
            'self.assertEqual(frequency.commonest("a b b c c c", 2), ["c", "b"])'
        ),
        "Letter case and punctuation make no difference": (
            'self.assertEqual(frequency.commonest("tea, tea, Go! go? GO.", 1), ["go"])'
        ),
    },
    plan="`collections.Counter` does the counting. Before that I will:\n\n"
    "- fold the letter case\n- drop the punctuation",
    done="Added commonest, with tests",
)

PLURAL = Task(
    title='Say "1 word", not "1 words"',
    why="A count that is shown to a reader needs the right noun.",
    labels=("polish",),
    module="wording",
    source="""import words


def length(text):
    count = words.count(text)
    return f"{count} word" if count == 1 else f"{count} words"
""",
    proofs={
        "One word is singular, and any other count is plural": (
            'self.assertEqual([*map(wording.length, ["", "a", "a b"])], '
            '["0 words", "1 word", "2 words"])'
        )
    },
    plan="Only a count of **one** is singular, so an empty text has `0 words`.",
    done="Added length, with a test",
)

BACKLOG = (SHORTEN, READING_TIME, COMMONEST, PLURAL)
BY_TITLE = {task.title: task for task in (SLUGIFY, LEAP, *BACKLOG)}
