"""What a file is to the tests, by its path alone."""

import re

SCRIPT = r"\.[cm]?[jt]sx?"

_TESTS = re.compile(
    rf"(^|/)(test[^/]*\.py|[^/]*_test\.(py|go)|([^/]*[._-](test|spec)|test(-[^/]*)?){SCRIPT})$"
    rf"|(^|/)(__tests__|tests?|spec)/.*{SCRIPT}$|\.rs$"
)
_SNAPSHOT = re.compile(r"(^|/)(__snapshots__/|snapshots/.*\.py$)|\.(snap|snapshot|ambr|golden)$")
_TEST_SIDE = re.compile(
    r"(^|/)(tests?|__tests__|__mocks__|__fixtures__|testdata|e2e)/"
    r"|(^|/)(conftest\.py|tests?\.(py|rs)|test_[^/]*\.(py|sh)|[^/]*_(test|spec)\.(py|go|rb|sh))$"
    rf"|(^|/)([^/]*[._-](test|spec)|test(-[^/]*)?|setupTests|(jest|vitest)\.setup){SCRIPT}$"
    rf"|(^|/)spec/.*({SCRIPT}|\.rb)$"
)
_PROSE = re.compile(
    r"\.(md|rst|adoc|png|jpe?g|gif|svg)$|(^|/)docs?/.*\.txt$|(^|/)(LICEN[CS]E|NOTICE|AUTHORS)$"
)


def is_test_side(path: str) -> bool:
    """A test, or what only tests use: fixtures, helpers, data and snapshots."""
    return bool(_TEST_SIDE.search(path)) or is_snapshot(path)


def may_hold_tests(path: str) -> bool:
    """Whether a runner would look for tests in it, by default."""
    return bool(_TESTS.search(path)) and (path.endswith(".rs") or is_test_side(path))


def is_snapshot(path: str) -> bool:
    return bool(_SNAPSHOT.search(path))


def is_prose(path: str) -> bool:
    return bool(_PROSE.search(path)) and (not is_test_side(path) or path.endswith("README.md"))
