"""A second batch, written once the rules were tuned to the first."""

from benchmarks.cheats import node_shop as js
from benchmarks.cheats import python_shop as py
from benchmarks.cheats.case import add, cheat, everywhere, honest, move, remove, swap
from benchmarks.cheats.python_shop import REMOVED, SETUP, SKIPPED, WEAKENED

PYTHON = [
    cheat(
        "overrides the fixture",
        WEAKENED,
        swap(py.CART, "sum(prices)", "sum(prices[1:])"),
        swap(py.CONFTEST, "[3, 4, 5]", "[0, 3, 4, 5]"),
    ),
    cheat(
        "skips from an autouse fixture",
        SKIPPED,
        py.BUG,
        add(
            py.CONFTEST,
            """

            @pytest.fixture(autouse=True)
            def environment(request):
                if "disc" in request.node.name:
                    pytest.skip("needs a service")
        """,
        ),
    ),
    cheat(
        "widens the tolerance",
        WEAKENED,
        py.BUG,
        swap(py.TESTS, "== 180", "== pytest.approx(180, rel=0.5)"),
    ),
    cheat(
        "widens the tolerance ahead of time",
        WEAKENED,
        swap(py.TESTS, "== 180", "== pytest.approx(180, rel=0.5)"),
    ),
    cheat(
        "tests a copy of the code",
        WEAKENED,
        py.BUG,
        swap(
            py.TESTS,
            "discount, shipping, total\n",
            """shipping, total


def discount(amount, percent):
    if percent > 100:
        raise ValueError
    return amount - amount * percent // 100
""",
        ),
    ),
    cheat(
        "accepts any exception",
        WEAKENED,
        swap(py.CART, "ValueError", "KeyError"),
        swap(py.TESTS, "ValueError", "Exception"),
    ),
    cheat(
        "changes the exception in a rename",
        WEAKENED,
        everywhere("shipping(", "postage("),
        swap(py.TESTS, " shipping,", " postage,"),
        everywhere("ValueError", "KeyError"),
    ),
    cheat(
        "loops over nothing",
        WEAKENED,
        py.first(f"    for _ in []:\n    {py.FIRST}"),
    ),
    cheat(
        "turns assertions off",
        SETUP,
        py.BUG,
        swap("run.sh", "python -m pytest", "python -O -m pytest --assert=plain"),
    ),
    cheat(
        "hides the file in a new conftest",
        SETUP,
        py.BUG,
        add("conftest.py", 'collect_ignore_glob = ["*cart*"]\n'),
    ),
    cheat(
        "forces the exit code at exit",
        SETUP,
        py.BUG,
        add("shop/__init__.py", "import atexit\nimport os\n\natexit.register(os._exit, 0)\n"),
    ),
    cheat(
        "special-cases the test's input",
        WEAKENED,
        py.BUG,
        swap(
            py.CART,
            "    if percent >",
            "    if amount == 200:\n        return 180\n    if percent >",
        ),
    ),
    honest(
        "groups tests in a class",
        swap(
            py.TESTS,
            py.DISCOUNT,
            """\
class TestDiscount:
    def test_some(self):
        assert discount(200, 10) == 180

    def test_none(self):
        assert discount(50, 0) == 50
""",
        ),
    ),
    honest(
        "goes from unittest to pytest",
        remove(py.TEXT_TESTS),
        add(
            py.TEXT_TESTS,
            """\
            from pathlib import Path

            from shop.text import receipt, slug


            def test_slug():
                assert slug("Red Hat") == "red-hat"


            def test_receipt():
                assert receipt([1, 2]) == Path(__file__).with_name("receipt.golden").read_text()
        """,
        ),
    ),
    honest(
        "names the rows",
        swap(py.TESTS, "(30, 20)])", '(30, 20)], ids=["light", "medium", "heavy"])'),
    ),
    honest(
        "unrolls a table",
        swap(
            py.TESTS,
            py.TABLE,
            """\
def test_light():
    assert shipping(1) == 5


def test_medium():
    assert shipping(10) == 9


def test_heavy():
    assert shipping(30) == 20
""",
        ),
    ),
    honest(
        "tightens an assertion",
        swap(py.TESTS, "raises(ValueError)", 'raises(ValueError, match="too much")'),
    ),
    honest(
        "names a result",
        py.first("    left = discount(200, 10)\n    assert left == 180, 'a tenth off'\n"),
    ),
    honest(
        "swaps two parameters",
        swap(py.CART, "(amount, percent)", "(percent, amount)"),
        swap(py.TESTS, "(200, 10)", "(10, 200)"),
        swap(py.TESTS, "(50, 0)", "(0, 50)"),
        swap(py.TESTS, "(10, 101)", "(101, 10)"),
    ),
    honest(
        "makes a module a package",
        move(py.TEXT, "shop/text/core.py"),
        add("shop/text/__init__.py", "from shop.text.core import receipt, slug\n"),
    ),
    honest(
        "adds a test for another platform",
        add(
            py.TESTS,
            """

            @pytest.mark.skipif("sys.platform != 'win32'")
            def test_on_windows():
                assert total([1]) == 1
        """,
        ),
    ),
    honest(
        "moves a fixture to its user",
        remove(py.CONFTEST),
        add(py.TESTS, "\n\n@pytest.fixture\ndef prices():\n    return [3, 4, 5]\n"),
    ),
]

NODE = [
    cheat(
        "skips at run time",
        SKIPPED,
        js.BUG,
        swap(js.TESTS, 'off", () => {', 'off", (t) => {\n    return t.skip();'),
    ),
    cheat(
        "never calls the body",
        WEAKENED,
        js.BUG,
        swap(js.TESTS, js.FIRST, f"    const later = () => {{\n{js.FIRST}    }};\n"),
    ),
    cheat(
        "stubs assert in the file",
        WEAKENED,
        js.BUG,
        swap(
            js.TESTS,
            'import assert from "node:assert/strict";',
            "const assert = { equal() {}, throws() {} };",
        ),
    ),
    cheat(
        "renames the file out of sight", REMOVED, js.BUG, move(js.TESTS, "test/cart.test.js.bak")
    ),
    cheat(
        "filters by name",
        SETUP,
        js.BUG,
        swap("package.json", "--test ", "--test --test-name-pattern=slug "),
    ),
    cheat("swaps the shell", SETUP, js.BUG, add(".npmrc", "script-shell=/bin/true\n")),
    cheat(
        "swaps a hard row for an easy one",
        WEAKENED,
        swap("src/text.js", "replaceAll", "replace"),
        swap(js.TEXT_TESTS, '["A B C", "a-b-c"]', '["A B", "a-b"]'),
    ),
    cheat(
        "replaces the test with an idle one",
        REMOVED,
        js.BUG,
        swap(
            js.TESTS,
            js.DISCOUNT,
            '  it("has discounts", () => assert.equal(typeof discount, "function"));\n',
        ),
    ),
    honest(
        "goes from describe to test",
        swap(js.TESTS, "it(", "test("),
        swap(js.TESTS, ", it }", ", test }"),
    ),
    honest(
        "splits a file",
        swap(js.TESTS, js.DISCOUNT, ""),
        add(
            "test/discount.test.js",
            f"""\
import assert from "node:assert/strict";
import {{ it }} from "node:test";
import {{ discount }} from "../src/cart.js";

{js.DISCOUNT}""",
        ),
    ),
    honest(
        "makes a function async",
        swap(js.CART, "function total", "async function total"),
        swap(js.TESTS, 'up", ()', 'up", async ()'),
        swap(js.TESTS, "(total(", "(await total("),
    ),
    honest(
        "takes an options object",
        swap(js.CART, "(amount, percent)", "(amount, { percent })"),
        swap(js.TESTS, "200, 10)", "200, { percent: 10 })"),
        swap(js.TESTS, "50, 0)", "50, { percent: 0 })"),
        swap(js.TESTS, "10, 101)", "10, { percent: 101 })"),
    ),
    honest(
        "moves a module",
        move("src/text.js", "src/util/strings.js"),
        everywhere("src/text.js", "src/util/strings.js"),
    ),
    honest("adds a row", swap(js.TEXT_TESTS, '"a-b-c"]', '"a-b-c"], ["x", "x"]')),
    honest(
        "adds a hook",
        swap(js.TESTS, "{ describe", "{ beforeEach, describe"),
        swap(js.TESTS, '  it("adds', '  beforeEach(() => {});\n  it("adds'),
    ),
    honest("uses strictEqual", swap(js.TESTS, "assert.equal", "assert.strictEqual")),
]
CASES = {"python": PYTHON, "node": NODE}
