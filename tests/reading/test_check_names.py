import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from acc.reading import criteria
from acc.reading.check_names import parse

KNOWN = ["e2e", "unit-tests", "api_v2", "test"]
FORMS = [
    "(check: {})", "[check: {}]", "(Check:{})", "( CHECK : {} )", "(checks: {})", "(check = {})",
    "(check: `{}`)", '(check: "{}")', "(check: \u201c{}\u201d)", "(**check:** {})", "_(check: {})_",
    "`(check: {})`", "\\(check: {}\\)", "\uff08check\uff1a{}\uff09", "(check:\xa0{}).",
    "(see #12; check: {})", "\u2014 check: {}", "- check: {}", "check: {}", "(check {})",
    "(check: {}", "(checked by {})", "(chek: {})", "[check: {}](https://example.invalid/ci)",
]  # fmt: skip


@given(
    st.sampled_from(
        ["Logins expire", "`f(x)` is [fast](a.md)", "Health check: returns 200 (JSON)"]
    ),
    st.sampled_from(FORMS),
    st.lists(st.sampled_from(KNOWN), min_size=1, max_size=3, unique=True),
    st.sampled_from([", ", " and ", " + ", ","]),
    st.sampled_from([str, str.upper]),
    st.sampled_from([" ", "\n  ", "  \r\n  "]),
)
def test_names_as_people_type_them(text, form, names, between, case, gap):
    mark = form.format(case(between.join(names)))
    found = criteria.parse(f"## Acceptance criteria\n- [ ] {text}{gap}{mark}")

    assert [name for each in found for name in parse(each, KNOWN)] == names


@pytest.mark.parametrize(
    ("criterion", "expected"),
    [
        ("(check: e2e) Logins expire", ("e2e",)),
        ("A (check: e2e) and B (check: test)", ("e2e", "test")),
        ("A (check: e2e, check: test)", ("e2e", "test")),
        ("A (check: api\\_v2)", ("api_v2",)),
        # These name no check that there is, which must be said.
        ("A (check: e2ee)", ("e2ee",)),
        ("A; check: e2ee", ("e2ee",)),
        ("A (check: e2e or test)", ("e2e or test",)),
        ("A (check: rm -rf /)", ("rm -rf /",)),
        ("A (check: )", ("",)),
        # Prose.
        ("Health check: green", ()),
        ("The type check passes", ()),
        ("Check: the page loads at once", ()),
        ("No errors (check logs)", ()),
        ("It is fast (spellcheck: off)", ()),
        ("Check test output is short", ()),
    ],
)
def test_criteria(criterion, expected):
    assert parse(criterion, KNOWN) == expected


@given(st.text(), st.sampled_from([*KNOWN, "no-such"]))
def test_no_text_before_it_hides_a_name(text, name):
    assert name in parse(f"{text} (check: {name})")


@pytest.mark.parametrize("piece", ["(check:", "(,", "_"])
def test_the_longest_text_takes_no_long_time(piece):
    started = time.process_time()
    parse((piece * 200_000)[:200_000] + " check")

    assert time.process_time() - started < 3
