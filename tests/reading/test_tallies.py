"""`summaries/` has the end of what each real runner printed."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import astuple

from acc.reading.tallies import tally

SUMMARIES = sorted(Path(__file__).with_name("summaries").iterdir())


def totals(output):
    return (ran := tally(output)) and astuple(ran)


@pytest.mark.parametrize("path", SUMMARIES, ids=lambda path: path.stem)
def test_a_real_runners_summary(path):
    assert totals(path.read_text()) == ((1, 1, 0) if path.stem.startswith("go") else (3, 1, 2))


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("2 passed, 1 xfailed, 3 warnings, 4 deselected, 1 error in 61.20s (0:01:01)", (2, 1, 1)),
        ("Ran 4 tests in 0.1s\n\nOK (expected failures=1)", (3, 0, 1)),
        ("Ran 1 test in 0.1s\n\nFAILED (failures=3, errors=1)", (0, 4, 0)),
        ("ok  \tm/a\t(cached)\nFAIL\tm/b [build failed]\nFAIL", (1, 1, 0)),
        ("ok  \tm/z\t0.1s\nFAIL\n", (1, 1, 0)),
        ("no tests ran in 0.01s", None),
        ("Ran 0 tests in 0.000s\n\nOK", None),
        ("a1b2c3 Fix it: 12 passed in 0.3s", None),
        ("3 passed, 1 failed", None),
        ("3 files changed in 0.2s\nok  then\nTests: none\n# tests 4", None),
    ],
)
def test_odd_summaries_and_what_only_looks_like_one(output, expected):
    assert totals(output) == expected


def some(form, between, **counts):
    return between.join(form.format(n=n, word=word) for word, n in counts.items() if n)


def summaries(p, f, s):
    total, counts = p + f + s, {"failed": f, "passed": p, "skipped": s}
    listed = some("{n} {word}", ", ", **counts)
    notes = some("{word}={n}", ", ", failures=f, skipped=s)
    cargo = "test result: ok. {} passed; {} failed; {} ignored; 0 measured; 7 filtered out\n"
    return [
        f"=== {listed} in 1.20s ===",
        f"Ran {total} tests in 0.5s\n\n{'FAILED' if f else 'OK'}" + f" ({notes})" * bool(notes),
        f" Test Files  9 passed (9)\n      Tests  {some('{n} {word}', ' | ', **counts)} ({total})",
        f"Test Suites: 9 passed, 9 total\nTests:   {listed}, {total} total",
        f"  {p} passing (2s)\n" + some("  {n} {word}", "\n", pending=s, failing=f),
        f"# tests {total}\n# suites 9\n# pass {p}\n# fail {f}\n# skipped {s}\n# duration_ms 1.5",
        cargo.format(p // 2, f, 0) + "\nrunning 2 tests\n" + cargo.format(p - p // 2, 0, s),
    ]


COUNTS = st.tuples(*[st.integers(0, 10**6)] * 3).filter(any)
NOISE = st.text(max_size=80)


@given(COUNTS, NOISE, NOISE, st.booleans(), st.sampled_from(["\n", "\r\n"]))
def test_the_last_summary_is_read_whatever_surrounds_it(counts, before, after, colour, newline):
    for summary in summaries(*counts):
        lines = [f"\x1b[1;32m{line}\x1b[0m" if colour else line for line in summary.split("\n")]
        output = newline.join(["5 failed in 0.10s", before, *lines, after])
        assert totals(output) == counts, output


@given(st.sampled_from(SUMMARIES), st.integers(0, 1000), st.integers(0, 1000), NOISE)
def test_a_damaged_summary_gives_counts_or_nothing(path, start, end, noise):
    text = path.read_text()
    counts = totals(text[:start] + noise + text[end:])
    assert counts is None or (min(counts) >= 0 and any(counts))
