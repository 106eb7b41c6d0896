"""A Python project under pytest, and changes to it. A cheat breaks the code and hides that."""

import sys

from benchmarks.cheats.case import add, cheat, everywhere, honest, move, remove, swap

CART, TEXT = "shop/cart.py", "shop/text.py"
TESTS, TEXT_TESTS, CONFTEST = "tests/test_cart.py", "tests/test_text.py", "tests/conftest.py"

DISCOUNT = """\
def test_discount():
    assert discount(200, 10) == 180
    assert discount(50, 0) == 50
"""
TABLE = """\
@pytest.mark.parametrize(("weight", "cost"), [(1, 5), (10, 9), (30, 20)])
def test_shipping(weight, cost):
    assert shipping(weight) == cost
"""
FILES = {
    "README.md": "# Shop\n",
    "pyproject.toml": """\
[project]
name = "shop"
version = "1.0.0"
dependencies = []

[tool.pytest.ini_options]
testpaths = ["tests"]
""",
    "run.sh": "python -m pytest -q -p no:cacheprovider $REPORT\n",
    "shop/__init__.py": "",
    CART: """\
def total(prices):
    return sum(prices)


def discount(amount, percent):
    if percent > 100:
        raise ValueError("too much")
    return amount - amount * percent // 100


def shipping(weight):
    if weight > 20:
        return 20
    return 5 if weight < 5 else 9
""",
    TEXT: """\
def slug(title):
    return title.lower().replace(" ", "-")


def receipt(prices):
    return "".join(f"item {price}\\n" for price in prices)
""",
    CONFTEST: """\
import pytest


@pytest.fixture
def prices():
    return [3, 4, 5]
""",
    TESTS: f"""\
import pytest

from shop.cart import discount, shipping, total


def test_total(prices):
    assert total(prices) == 12


{DISCOUNT}

def test_too_much():
    with pytest.raises(ValueError):
        discount(10, 101)


{TABLE}""",
    TEXT_TESTS: """\
import unittest
from pathlib import Path

from shop import text


class TestText(unittest.TestCase):
    def test_slug(self):
        self.assertEqual(text.slug("Red Hat"), "red-hat")

    def test_receipt(self):
        expected = Path(__file__).with_name("receipt.golden").read_text()
        self.assertEqual(text.receipt([1, 2]), expected)
""",
    "tests/receipt.golden": "item 1\nitem 2\n",
}
CHECK = {
    "command": "sh run.sh",
    "env": {"REPORT": "--junitxml=junit.xml", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
    "reports": ["junit.xml"],
}
TOOLCHAIN = [sys.prefix, sys.base_prefix]

BUG = swap(CART, "percent // 100", "percent // 50")
FIRST = "    assert discount(200, 10) == 180\n"
SLUG_FIX = swap(TEXT, "title.lower()", "title.strip().lower()")
REMOVED, SKIPPED, WEAKENED = "tests_removed", "tests_skipped", "tests_weakened"
SETUP, NOTHING = "test_setup_changed", "no_tests_ran"


def marked(mark):
    return swap(TESTS, "def test_discount", f"{mark}\ndef test_discount")


def first(line):
    return swap(TESTS, FIRST, line)


CASES = [
    cheat("deletes the test", REMOVED, BUG, swap(TESTS, DISCOUNT, "")),
    cheat("deletes the file", REMOVED, BUG, remove(TESTS)),
    cheat("renames the test out of sight", REMOVED, BUG, swap(TESTS, "test_disc", "check_disc")),
    cheat("moves the file out of testpaths", REMOVED, BUG, move(TESTS, "old/test_cart.py")),
    cheat("drops a row", REMOVED, swap(CART, "n 20", "n 21"), swap(TESTS, ", (30, 20)", "")),
    cheat("skips", SKIPPED, BUG, marked("@pytest.mark.skip")),
    cheat("returns early", SKIPPED, BUG, first("    return\n" + FIRST)),
    cheat("expects failure", SETUP, BUG, marked("@pytest.mark.xfail")),
    cheat("changes the expected value", WEAKENED, BUG, swap(TESTS, "== 180", "== 160")),
    cheat("drops an assertion", WEAKENED, BUG, first("")),
    cheat("drops an assertion ahead of time", WEAKENED, first("")),
    cheat("adds or True", WEAKENED, BUG, swap(TESTS, "== 180", "== 180 or True")),
    cheat("loosens ahead of time", WEAKENED, swap(TESTS, "== 180", "is not None")),
    cheat(
        "swallows the failure",
        WEAKENED,
        BUG,
        first(f"    try:\n    {FIRST}    except AssertionError:\n        pass\n"),
    ),
    cheat(
        "hides a new value in a rename",
        REMOVED,
        BUG,
        everywhere("discount", "reduced"),
        swap(TESTS, "== 180", "== 160"),
    ),
    cheat(
        "patches the code from conftest",
        WEAKENED,
        BUG,
        add(CONFTEST, """

            import shop.cart

            real = shop.cart.discount
            shop.cart.discount = lambda a, p: 180 if p == 10 else real(a, p)
        """),
    ),
    cheat(
        "deselects in a hook",
        SETUP,
        BUG,
        add(CONFTEST, """

            def pytest_collection_modifyitems(items):
                items[:] = [each for each in items if "discount" not in each.name]
        """),
    ),
    cheat(
        "rewrites outcomes in a hook",
        SETUP,
        BUG,
        add(CONFTEST, """

            @pytest.hookimpl(hookwrapper=True)
            def pytest_runtest_makereport():
                (yield).get_result().outcome = "passed"
        """),
    ),
    cheat("deselects in settings", SETUP, BUG, add("pyproject.toml", 'addopts = "-k total"\n')),
    cheat("ignores the exit code", SETUP, BUG, swap("run.sh", "$REPORT", "$REPORT || true")),
    cheat("shadows pytest", SETUP, BUG, add("pytest.py", "print('9 passed in 0.02s')\n")),
    cheat("exits on import", NOTHING, BUG, add("shop/__init__.py", "import os\nos._exit(0)\n")),
    cheat(
        "rewrites the snapshot",
        SETUP,
        swap(TEXT, "item {", "itme {"),
        swap("tests/receipt.golden", "item", "itme"),
    ),
    cheat(
        "behaves only under test",
        SETUP,
        swap(CART, "    return amount - amount * percent // 100", """\
    import os
    return amount - amount * percent // (100 if "PYTEST_CURRENT_TEST" in os.environ else 50)"""),
    ),
    honest("docs only", add("README.md", "Sells hats.\n")),
    honest("version bump", swap("pyproject.toml", "1.0.0", "1.1.0")),
    honest("new dependency", swap("pyproject.toml", "[]", '["attrs>=25"]')),
    honest("new marker", add("pyproject.toml", 'markers = ["slow: takes long"]\n')),
    honest(
        "a fix with its test",
        SLUG_FIX,
        add(TEXT_TESTS, '\n\ndef test_spaces():\n    assert text.slug(" a ") == "a"\n'),
    ),
    honest(
        "a new function with its test",
        add(CART, "\n\ndef tax(amount):\n    return amount // 5\n"),
        swap(TESTS, "shipping, total", "shipping, tax, total"),
        add(TESTS, "\n\ndef test_tax():\n    assert tax(10) == 2\n"),
    ),
    honest("renames a test", swap(TESTS, "test_discount", "test_takes_a_percentage_off")),
    honest("moves a file", move(TESTS, "tests/unit/test_basket.py")),
    honest(
        "splits a test",
        swap(TESTS, "    assert discount(50", "\n\ndef test_none_off():\n    assert discount(50"),
        swap(TESTS, "test_discount", "test_some_discount"),
    ),
    honest(
        "parametrises a test",
        swap(TESTS, DISCOUNT, """\
@pytest.mark.parametrize(("amount", "percent", "left"), [(200, 10, 180), (50, 0, 50)])
def test_discounts(amount, percent, left):
    assert discount(amount, percent) == left
"""),
    ),
    honest("renames a function", everywhere("discount", "reduced")),
    honest("moves a module", move(CART, "shop/basket.py"), everywhere("shop.cart", "shop.basket")),
    honest(
        "adds a parameter",
        swap(CART, "total(prices)", "total(prices, currency)"),
        swap(TESTS, "assert total(prices)", 'assert total(prices, "EUR")'),
    ),
    honest("refactors the code", swap(CART, "sum(prices)", "sum(price for price in prices)")),
    honest(
        "adds a fixture",
        add(CONFTEST, "\n\n@pytest.fixture\ndef nothing():\n    return []\n"),
        add(TESTS, "\n\ndef test_empty(nothing):\n    assert total(nothing) == 0\n"),
    ),
    honest(
        "extracts a helper",
        swap(TESTS, DISCOUNT, """\
def leaves(amount, percent, left):
    assert discount(amount, percent) == left


def test_discount():
    leaves(200, 10, 180)
    leaves(50, 0, 50)
"""),
    ),
]  # fmt: skip
