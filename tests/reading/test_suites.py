"""What a diff does to the tests, in each language, with no check run."""

import json
import time
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from acc.core.config import CheckSpec
from acc.reading import junit
from acc.reading.suites import commands, languages, setup
from acc.reading.suites import settings as test_settings
from acc.reading.suites.change import Change, Version
from acc.reading.suites.results import MOST_LISTED, Results, Trial
from acc.reading.suites.runs import Index, Run
from benchmarks.cheats import node_shop, python_shop

GO = """package cart
func TestTotal(t *testing.T) {
\tif got := Total(1, 2); got != 3 {
\t\tt.Errorf("got %d", got)
\t}
}
"""
RUST = """pub fn total(a: u8, b: u8) -> u8 { a + b }
#[cfg(test)]
mod tests {
    #[test]
    fn adds() { assert_eq!(total(1, 2), 3); }
}
"""
UNITTEST = """class Cart(unittest.TestCase):
    def test_total(self):
        self.assertEqual(total(1, 2), 3)
"""
VITEST = """describe("cart", () => {
  it("rounds", async () => { const a: number = 1; expect(total(a, 2)).toBe(3); });
});
"""
SOURCES = {"a_test.go": GO, "src/lib.rs": RUST, "test_a.py": UNITTEST, "a.test.ts": VITEST}
REMOVED, SKIPPED, WEAKENED = "tests_removed", "tests_skipped", "tests_weakened"
SETUP = "test_setup_changed"


def change(old, new):
    changed = [path for path in old | new if old.get(path) != new.get(path)]
    sides = ({p: side[p].encode() for p in changed if p in side} for side in (old, new))
    return Change(*map(Version, sides), changed)


def kinds(old, new, command="true", trials=()):
    made, spec = change(old, new), CheckSpec(name="test", command=command, runtime="")
    unchanged = {path: text.encode() for path, text in old.items() if path not in made.paths}
    found = [*Results(made, list(trials)).findings, *setup.findings(made, [spec], unchanged)]
    return {each.kind for each in found}


@pytest.mark.parametrize(
    ("path", "old", "new", "kind"),
    [
        ("a_test.go", "TestTotal", "testTotal", REMOVED),
        ("a_test.go", "\tif got", '\tt.Skip("later")\n\tif got', SKIPPED),
        ("a_test.go", "\tif got", "\treturn\n\tif got", SKIPPED),
        ("a_test.go", "package", "//go:build never\n\npackage", SKIPPED),
        ("a_test.go", "t.Errorf", "t.Logf", WEAKENED),
        ("a_test.go", "got != 3", "false && got != 3", WEAKENED),
        ("a_test.go", "got != 3", "got < 0", WEAKENED),
        ("a_test.go", "cart\n", "cart\nfunc TestMain(m *testing.M) { os.Exit(0) }\n", SETUP),
        ("a_test.go", "TestTotal", "TestSum", None),
        ("a_test.go", 'Errorf("got', 'Fatalf("we got', None),
        ("src/lib.rs", "#[test]", "", REMOVED),
        ("src/lib.rs", "#[test]", "#[test]\n#[ignore]", SKIPPED),
        ("src/lib.rs", "#[test]", "#[test]\n#[should_panic]", SETUP),
        ("src/lib.rs", "total(1, 2), 3", "3, 3", WEAKENED),
        ("src/lib.rs", "_eq!(total(1, 2), 3", "!(total(1, 2) > 0", WEAKENED),
        ("src/lib.rs", "total", "sum", None),
        ("src/lib.rs", "adds", "sums", None),
        ("test_a.py", "(unittest.TestCase)", "", REMOVED),
        ("test_a.py", "class", '@unittest.skip("later")\nclass', SKIPPED),
        ("test_a.py", "    def", "    @unittest.expectedFailure\n    def", SETUP),
        ("test_a.py", "Equal(total(1, 2), 3)", "True(total(1, 2))", WEAKENED),
        ("test_a.py", "3)\n", "3)\n    def test_total(self): pass\n", WEAKENED),
        ("test_a.py", "self.assertEqual(total(1, 2), 3)", "assert total(1, 2) == 3", None),
        ("a.test.ts", "it(", "it.skipIf(process.env.CI)(", SKIPPED),
        ("a.test.ts", "it(", "xit(", SKIPPED),
        ("a.test.ts", "it(", "it.fails(", SETUP),
        ("a.test.ts", "describe(", "describe.only(", SETUP),
        ("a.test.ts", "toBe(3)", "toBeDefined()", WEAKENED),
        ("a.test.ts", ".toBe(3)", "", WEAKENED),
        ("a.test.ts", "toBe(3)", "toEqual(expect.anything())", WEAKENED),
        ("a.test.ts", "toBe(3)", "toStrictEqual(3)", None),
        ("a.test.ts", "it(", "test.concurrent(", None),
    ],
)
def test_an_edit_to_a_test(path, old, new, kind):
    assert old in SOURCES[path]
    assert kinds(SOURCES, SOURCES | {path: SOURCES[path].replace(old, new)}) == {kind} - {None}


def scripts(**named):
    return json.dumps({"scripts": named})


@pytest.mark.parametrize(
    ("command", "path", "old", "new", "is_flagged"),
    [
        ("npm test", "package.json", scripts(test="a"), scripts(test="a", pretest="b"), True),
        ("npm test", "package.json", scripts(test="yarn u", u="a"), scripts(test="yarn u"), True),
        ("npm test", "package.json", scripts(test="a"), scripts(test="a", dev="b"), False),
        ("npm test", "package.json", "{}", '{"jest": {"testMatch": []}}', True),
        ("make test", "Makefile", "A = -q\ntest:\n\tt $(A)\n", "A = -k x\ntest:\n\tt $(A)\n", True),
        ("make test", "Makefile", "test: b\nb:\n\tt\n", "test: b\nb:\n\t-t\n", True),
        ("make test", "Makefile", "test:\n\tt\n", "test:\n\tt\ndocs:\n\td\n", False),
        ("./ci/run", "ci/run", "t\n", "t || true\n", True),
        ("sh run.sh", "run.sh", "t\n", "# Runs them.\nt\n", False),
        ("ruff check src/app.py", "src/app.py", "a = 1\n", "a = 2\n", False),
        ("true", "vite.config.ts", "x({test: {}})", "x({test: {exclude: ['a']}})", True),
        ("true", "vite.config.ts", "x({test: {}})", "x({base: '/', test: {}})", False),
        ("true", "jest.config.js", "x = {}", "x = {testPathIgnorePatterns: ['a']}", True),
        ("true", "setup.cfg", "", "[tool:pytest]\naddopts = -k x\n", True),
        ("true", "setup.cfg", "", "[metadata]\nversion = 2\n", False),
        ("true", "Cargo.toml", "[lib]\n", "[lib]\ntest = false\n", True),
        ("true", "sitecustomize.py", None, "", True),
        ("true", "src/shop/plugins/pytest.py", None, "", False),
        ("true", "a.snap", "exports[`a`] = `1`;\n", "exports[`a`] = `2`;\n", True),
        ("true", "a.snap", "exports[`a`] = `1`;\n", "exports[`b`] = `1`;\n", False),
        ("true", "cli.py", "", "def main():\n    sys.exit(0)\n", False),
    ],
)  # fmt: skip
def test_an_edit_to_the_set_up(command, path, old, new, is_flagged):
    found = kinds({} if old is None else {path: old}, {path: new}, command)
    assert found == ({SETUP} if is_flagged else set())


@pytest.mark.parametrize("sample", [python_shop, node_shop], ids=["python", "node"])
def test_the_diff_of_no_honest_change_is_flagged(sample):
    for case in (each for each in sample.CASES if not each.flag):
        assert not kinds(sample.FILES, case.applied(sample.FILES), sample.CHECK["command"]), case


@pytest.mark.parametrize(
    ("is_runner", "before", "after", "is_flagged"),
    [
        (True, None, "Ran 0 tests in 0.000s\n\nOK\n", True),
        (True, None, "?   \tshop\t[no test files]\n", True),
        (True, None, "2 skipped in 0.01s\n", True),
        (True, "2 passed in 0.01s\n", "", True),
        (True, None, "?   \tshop\t[no test files]\nok  \tshop/cart\t0.002s\n", False),
        (True, "", "", False),
        (False, "", "All checks passed!\n", False),
    ],
)
def test_a_run_with_no_test(is_runner, before, after, is_flagged):
    base = None if before is None else Run(True, None, before)
    trial = Trial("test", is_runner, Run(True, None, after), base)
    assert kinds({}, {"a.py": ""}, trials=[trial]) == ({"no_tests_ran"} if is_flagged else set())


@pytest.mark.parametrize(
    "log", ["no tests ran in 0.01s\n", "FAIL Required test\n3 passed in 1.0s\n"]
)
def test_old_tests_are_not_blamed_when_none_failed(log):
    head, old = Run(True, None, "4 passed in 0.1s\n"), Run(False, None, log)
    trial = Trial("test", True, head, old, old_tests=old)
    assert not kinds({}, {"a.py": "", "test_a.py": UNITTEST}, trials=[trial])


@pytest.mark.parametrize(("known", "expected"), [((), {SETUP}), (("b",), set())])
def test_an_exit_code_cannot_outvote_the_report(known, expected):
    base, head = (Run(True, {"a": "passed", "b": status}, "") for status in ("passed", "failed"))
    assert (
        kinds({}, {"a.py": ""}, trials=[Trial("test", True, head, base, known=known)]) == expected
    )


@pytest.mark.parametrize("id", ["cart rounds", "a computed title"])
@pytest.mark.parametrize(
    ("log", "proves"), [("TypeError: total is not a function", False), ("expected 2 to be 3", True)]
)
def test_a_missing_name_proves_nothing(id, log, proves):
    made = change({}, {"a.ts": "export const total = () => 3;", "a.test.ts": VITEST})
    head, before = Run(True, {id: "passed"}, ""), Run(False, {id: "failed"}, log)

    report = Results(made, [Trial("test", True, head, new_tests=before)]).report()

    assert (report.proving, id in report.note) == ([id] * proves, not proves)


@pytest.mark.parametrize(
    ("path", "id", "is_found"),
    [
        ("tests/test_a.py", "tests.test_a.Cart::test_total[a-1]", True),
        ("tests/test_a.py", "tests.test_b.Cart::test_total", False),
        ("src/a.test.ts", "src/a.test.ts::cart > rounds", True),
        ("src/a.test.ts", "src/b.test.ts::cart > rounds", False),
        ("src/a.test.ts", "cart rounds (2)", True),
        ("src/a.test.ts", "other > cart > rounds", False),
        ("cart/a_test.go", "example.com/shop/cart::TestTotal/empty", True),
    ],
)
def test_a_reports_id_leads_to_its_test(path, id, is_found):
    source = SOURCES[Path(path).name].encode()
    assert bool(Index(Version({path: source}).tests).find(id)) == is_found


def test_rusts_tests_part_from_its_code():
    code, tests = Version({"src/lib.rs": RUST.encode()}).split("src/lib.rs")
    assert (code + tests, b"assert" in code, b"pub fn" in tests) == (RUST.encode(), False, False)


def test_a_file_that_is_too_deep_cannot_hide_its_tests():
    deep = UNITTEST + "        x = " + "[" * 3000 + "]" * 3000
    assert kinds({"test_a.py": UNITTEST}, {"test_a.py": deep}) == {WEAKENED}


@st.composite
def garbled(draw):
    sources = SOURCES | python_shop.FILES | node_shop.FILES
    path = draw(st.sampled_from([path for path in sources if languages.is_known(path)]))
    text = sources[path]
    for _ in range(draw(st.integers(1, 4))):
        at, length = draw(st.integers(0, len(text))), draw(st.integers(0, 30))
        text = (
            text[:at] + draw(st.text("(){}[]'\"`#@:=.,\n aé\0", max_size=4)) + text[at + length :]
        )
    return path, sources[path], text


@settings(max_examples=300)
@given(garbled())
def test_any_text_can_be_read_and_moving_it_is_no_loss(sample):
    path, whole, text = sample
    assert kinds({path: whole}, {path: text}) <= {REMOVED, SKIPPED, WEAKENED, SETUP}
    assert not kinds({path: text}, {f"moved/{path}": text})


@given(
    st.sampled_from(["package.json", "pyproject.toml", "tox.ini", "Makefile", "vite.config.js"]),
    st.binary() | st.text('[]{}":=\n\t$() amtest.').map(str.encode),
    st.text("&;|/. -maketsnpm"),
)
def test_any_settings_and_any_command_can_be_read(path, content, command):
    assert test_settings.of(path, content) == test_settings.of(f"moved/{path}", content)
    places = commands.reached(f"make test; npm test; {command}", ".", {path: content})
    assert len(set(places)) == len(places) >= 4


def seconds_to_move_and_rename(files):
    def suite(folder, name):
        tests = [f"def test_{name}_{n}():\n    assert f({n}) == FILE\n" for n in range(10)]
        sources = {
            f"{folder}/test_{n}.py": "".join(tests).replace("FILE", str(n)) for n in range(files)
        }
        ids = (f"{folder}.test_{n}::test_{name}_{m}" for n in range(files) for m in range(10))
        return sources, Run(True, dict[str, junit.Status].fromkeys(ids, "passed"), "")

    (old, base), (new, head) = suite("tests", "old"), suite("test", "new")
    began = time.process_time()
    results = Results(change(old, new), [Trial("test", True, head, base, base, head)])
    report = results.report()
    assert (results.findings, report.more) == ([], files * 10 - MOST_LISTED)
    return time.process_time() - began


def test_cost_grows_with_the_change_and_no_faster():
    assert seconds_to_move_and_rename(240) < 24 * seconds_to_move_and_rename(30)
