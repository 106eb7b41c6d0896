"""`reports/` holds what pytest 9, Vitest 3, jest-junit 17, Node 20 and gotestsum 1.8 wrote.

Only paths and host names are changed, and stack frames left out.
"""

from contextlib import suppress
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

import pytest
from hypothesis import given
from hypothesis import strategies as st

from acc.reading import junit

REPORTS = {path.stem: path.read_bytes() for path in Path(__file__).with_name("reports").iterdir()}
GO = "example.com/shop/cart::"


def read(content):
    return junit.read({"junit.xml": content})


def report(cases):
    suite = Element("testsuite")
    for name, tag in cases:
        case = SubElement(suite, "testcase", name=name)
        SubElement(case, tag)
    return tostring(suite)


@pytest.mark.parametrize(
    ("tool", "expected"),
    [
        (
            "pytest",
            {
                "passed": ["test_cart.TestEmpty::test_total[1]", "test_cart::test_adds"],
                "failed": [
                    "test_cart.TestEmpty::test_total[a b]",
                    *(f"test_cart::test_{x}" for x in ("both", "both (2)", "db", "rounds", "sub")),
                ],
                "skipped": ["test_cart::test_later"],
            },
        ),
        ("pytest-collection", {"broken": ["test_broken"]}),
        (
            "vitest",
            {
                "passed": [
                    "v/cart.test.js::cart > adds",
                    "v/cart.test.js::cart > empty > adds",
                    "v/leak.test.js::leaks",
                ],
                "failed": ["v/cart.test.js::cart > rounds", "v/cart.test.js::top"],
                "skipped": ["v/cart.test.js::cart > later"],
                "broken": ["v/broken.test.js"],
            },
        ),
        (
            "jest",
            {
                "passed": ["cart adds", "cart empty adds"],
                "failed": ["cart rounds", "top"],
                "skipped": ["cart later"],
                "broken": [f"Test suite failed to run::j/broken.test.js{n}" for n in ("", " (2)")],
            },
        ),
        (
            "node",
            {
                "passed": ["cart > adds", "cart > empty > adds", "parent > child"],
                "failed": ["cart > rounds", "top"],
                "skipped": ["cart > later", "wip"],
                "broken": ["/workspace/n/broken.test.js"],
            },
        ),
        (
            "gotestsum",
            {
                "passed": [f"{GO}TestAdds"],
                "failed": [f"{GO}TestRounds", f"{GO}TestRounds/half_up"],
                "skipped": [f"{GO}TestLater"],
                "broken": ["TestMain"],
            },
        ),
        ("gotestsum-panic", {"broken": ["example.com/shop/boom::TestBoom"]}),
    ],
)
def test_what_real_runners_write(tool, expected):
    assert read(REPORTS[tool]) == {id: status for status, ids in expected.items() for id in ids}


@pytest.mark.parametrize("message", ["Build error", "Runtime error", "No test result found"])
def test_what_go_junit_report_calls_a_crash(message):
    case = f'<testcase classname="shop" name="X"><error message="{message}"/></testcase>'
    assert read(f"<testsuite>{case}</testsuite>".encode()) == {"shop::X": "broken"}


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (b"", "no element"),
        (b"<html/>", "not JUnit"),
        (b'<!DOCTYPE x [<!ENTITY a "b">]><testsuite name="&a;"/>', "DOCTYPE"),
        ("<!DOCTYPE x SYSTEM 'other.dtd'><testsuite/>".encode("utf-16"), "DOCTYPE"),
        (b'<?xml version="1.0" encoding="none"?><testsuite/>', "encoding"),
        (b'<testsuite failures="2"><testcase><failure/></testcase></testsuite>', "counts more"),
        (b"<testsuite>" * 50 + b"</testsuite>" * 50, "too deeply"),
        (b"<testsuite>" + b"<a/>" * 100 + b"</testsuite>", "over 100 elements"),
    ],
)
def test_what_is_not_a_whole_report_is_refused(content, why, monkeypatch):
    monkeypatch.setattr(junit, "MAX_ELEMENTS", 100)
    with pytest.raises(junit.Unreadable, match=why):
        read(content)


@given(st.sampled_from(sorted(REPORTS)), st.data())
def test_a_report_that_was_cut_short_is_never_read(tool, data):
    content = REPORTS[tool].rstrip()
    with pytest.raises(junit.Unreadable):
        read(content[: data.draw(st.integers(0, len(content) - 1))])


@given(st.sampled_from(sorted(REPORTS)), st.integers(0, 3000), st.binary(max_size=8))
def test_a_damaged_report_is_read_or_refused(tool, at, noise):
    with suppress(junit.Unreadable):
        assert all(read(REPORTS[tool][:at] + noise + REPORTS[tool][at + 1 :]))


NAMES = st.sampled_from(["a", "a (2)", " a", "", "x" * 400]) | st.text('ab<&"\n\xa0\u202e é')
CASES = st.lists(st.tuples(NAMES, st.sampled_from(["failure", "error", "skipped", "system-out"])))


@given(CASES, st.data())
def test_each_test_has_one_plain_id_whatever_the_order(cases, data):
    tests = read(report(cases))

    assert tests == read(report(data.draw(st.permutations(cases))))
    assert len(tests) == len(cases)
    failing = sum(tag in ("failure", "error") for _, tag in cases)
    assert list(tests.values()).count("failed") == failing
    assert all(id and id.isprintable() and len(id) < junit.MAX_ID + 9 for id in tests)
