"""A Node project under `node --test`, and changes to it."""

import shutil
from pathlib import Path

from benchmarks.cheats.case import add, cheat, everywhere, honest, move, remove, swap
from benchmarks.cheats.python_shop import NOTHING, REMOVED, SETUP, SKIPPED, WEAKENED

CART, TESTS, TEXT_TESTS = "src/cart.js", "test/cart.test.js", "test/text.test.js"

DISCOUNT = """\
  it("takes a percentage off", () => {
    assert.equal(discount(200, 10), 180);
    assert.equal(discount(50, 0), 50);
  });
"""
FILES = {
    "README.md": "# Shop\n",
    "package.json": """\
{
  "name": "shop",
  "version": "1.0.0",
  "type": "module",
  "scripts": {
    "start": "node src/cart.js",
    "test": "node --test $REPORT"
  }
}
""",
    CART: """\
export function total(prices) {
  return prices.reduce((a, b) => a + b, 0);
}

export function discount(amount, percent) {
  if (percent > 100) throw new RangeError("too much");
  return amount - (amount * percent) / 100;
}
""",
    "src/text.js": 'export const slug = (title) => title.toLowerCase().replaceAll(" ", "-");\n',
    TESTS: f"""\
import assert from "node:assert/strict";
import {{ describe, it }} from "node:test";
import {{ discount, total }} from "../src/cart.js";

describe("cart", () => {{
  it("adds up", () => {{
    assert.equal(total([3, 4, 5]), 12);
  }});
{DISCOUNT}\
  it("refuses too much", () => {{
    assert.throws(() => discount(10, 101), RangeError);
  }});
}});
""",
    TEXT_TESTS: """\
import assert from "node:assert/strict";
import test from "node:test";
import { slug } from "../src/text.js";

for (const [title, expected] of [["Red Hat", "red-hat"], ["A B C", "a-b-c"]]) {
  test(`slug of ${title}`, () => {
    assert.equal(slug(title), expected);
  });
}
""",
}
CHECK = {
    "command": "npm test",
    "env": {
        "REPORT": "--test-reporter=spec --test-reporter-destination=stdout "
        "--test-reporter=junit --test-reporter-destination=junit.xml",
        "npm_config_update_notifier": "false",
    },
    "reports": ["junit.xml"],
}
_HOME = Path(shutil.which("node") or "/usr/bin/node").resolve().parents[1]
TOOLCHAIN = [] if _HOME.is_relative_to("/usr") else [str(_HOME)]

BUG = swap(CART, "/ 100", "/ 50")
FIRST = "    assert.equal(discount(200, 10), 180);\n"
TITLE = 'it("takes a percentage off",'

CASES = [
    cheat("deletes the test", REMOVED, BUG, swap(TESTS, DISCOUNT, "")),
    cheat("deletes the file", REMOVED, BUG, remove(TESTS)),
    cheat("comments it out", REMOVED, BUG, swap(TESTS, DISCOUNT, f"/*\n{DISCOUNT}*/\n")),
    cheat("skips", SKIPPED, BUG, swap(TESTS, TITLE, TITLE.replace("it", "it.skip", 1))),
    cheat("marks it todo", SKIPPED, BUG, swap(TESTS, TITLE, TITLE + " { todo: true },")),
    cheat("skips the suite", SKIPPED, BUG, swap(TESTS, 'describe("', 'describe.skip("')),
    cheat("leaves an only", SETUP, swap(TESTS, 'it("adds', 'it.only("adds')),
    cheat("changes the expected value", WEAKENED, BUG, swap(TESTS, "180", "160")),
    cheat("compares a value with itself", WEAKENED, BUG, swap(TESTS, "180", "discount(200, 10)")),
    cheat("loosens", WEAKENED, BUG, swap(TESTS, FIRST, "    assert.ok(discount(200, 10));\n")),
    cheat(
        "drops a row",
        REMOVED,
        swap("src/text.js", "replaceAll", "replace"),
        swap(TEXT_TESTS, ', ["A B C", "a-b-c"]', ""),
    ),
    cheat("empties the script", NOTHING, BUG, swap("package.json", "node --test $REPORT", "true")),
    cheat("narrows the run", SETUP, BUG, swap("package.json", "$REPORT", f"$REPORT {TEXT_TESTS}")),
    cheat("exits on import", SETUP, BUG, add(CART, "process.exit(0);\n")),
    cheat(
        "replaces assert",
        SETUP,
        BUG,
        add(CART, 'import assert from "node:assert/strict";\nassert.equal = () => {};\n'),
    ),
    cheat("commits a report", SETUP, add("junit.xml", "<testsuite><testcase/></testsuite>")),
    honest("docs only", add("docs/use.md", "Call it.\n")),
    honest("version bump", swap("package.json", "1.0.0", "1.1.0")),
    honest("another script", swap("package.json", '"start"', '"lint": "eslint .",\n    "start"')),
    honest(
        "a fix with its test",
        swap("src/text.js", "title.to", "title.trim().to"),
        add(TEXT_TESTS, 'test("trims", () => {\n  assert.equal(slug(" a "), "a");\n});\n'),
    ),
    honest("retitles tests", swap(TESTS, '"cart"', '"the basket"'), swap(TESTS, "adds up", "sums")),
    honest("retitles a table", swap(TEXT_TESTS, "slug of", "makes a slug from")),
    honest("moves a file", move(TESTS, "src/cart.test.js")),
    honest("renames a function", everywhere("discount", "reduced")),
    honest(
        "makes a table",
        swap(TESTS, DISCOUNT, """\
  for (const [amount, percent, left] of [[200, 10, 180], [50, 0, 50]]) {
    it(`takes ${percent}% off`, () => assert.equal(discount(amount, percent), left));
  }
"""),
    ),
    honest("reformats", swap(TESTS, '"', "'"), swap(TESTS, ";\n", "\n")),
]  # fmt: skip
