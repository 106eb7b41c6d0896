import pytest

from acc.reading import failures

PYTHON = "class T:\n  def test_a(\n    self,\n  ):\n    {}\n\n  def test_b(self):\n    2\n"
GO = "func TestA(t *testing.T) {{\n\t{}\n}}\nfunc TestAB(t *testing.T) {{\n\t2\n}}\n"
SCRIPT = (
    "describe('cart', () => {{\n  it('adds up', () => {{\n    {}\n  }})\n  it('is new', f)\n}})\n"
)


@pytest.mark.parametrize(
    ("source", "changed", "neighbour"),
    [
        (PYTHON, "tests.test_x.T::test_a[1]", "tests.test_x.T::test_b"),
        (GO, "example.com/m::TestA/sub", "example.com/m::TestAB"),
        (SCRIPT, "x.test.js::cart > adds up", "x.test.js::cart > is new"),
        (SCRIPT, "cart adds up", "cart is new"),
    ],
)
def test_an_edit_belongs_to_one_test_and_not_to_its_file(source, changed, neighbour):
    old, new = source.format("old"), source.format("new")
    assert failures.definitions(old, changed) != failures.definitions(new, changed)
    assert failures.definitions(old, neighbour) == failures.definitions(new, neighbour) != []


def test_a_namesake_in_another_file_is_another_test():
    assert failures.may_hold("tests/test_x.py", "tests.test_x.T::test_a")
    assert not failures.may_hold("tests/test_y.py", "tests.test_x.T::test_a")
    assert failures.may_hold("src/x.test.js", "src/x.test.js::adds")
    assert not failures.may_hold("tax/a_test.go", "example.com/m/cart::TestA")


def test_an_issue_is_about_a_test_only_if_it_names_it():
    assert failures.is_about("Fix test_total.", "tests.test_x::test_total[2]")
    assert not failures.is_about("Fix test_totals", "tests.test_x::test_total")
    assert not failures.is_about("It rounds badly", "cart > rounds")
    assert failures.is_about("Fix `rounds`", "cart > rounds")


def test_times_totals_and_new_passes_are_no_new_trouble():
    base = "FAIL: test_a (0.2s)\nValueError: at 0x7f3a9c00\n1 failed in 0.31s"
    head = "FAIL: test_a (12s)\nValueError: at 0x7fbb1200\nhandles error ... ok\n1 failed, 1 passed"
    assert failures.troubles(failures.new_lines(head, base)) == []
    assert failures.troubles(failures.new_lines(f"{head}\nKeyError: x", base)) == ["KeyError: x"]
