"""What the diff alone shows: tests removed, skipped, or made to assert less."""

from collections import Counter
from collections.abc import Iterator

from acc.reading.suites.change import Change, Finding, Kind, words
from acc.reading.suites.outline import Assertion, Case, Mark, Strength
from acc.reading.suites.pairing import Pairing

GONE = "Gone"
SKIPPED = "Newly skipped"

_MARKED: dict[Mark, tuple[Kind, str]] = {
    "skip": ("tests_skipped", SKIPPED),
    "skip_if": ("tests_skipped", SKIPPED),
    "returns_early": ("tests_skipped", "Now returns early"),
    "expected_failure": ("test_setup_changed", "Now expected to fail"),
    "only": ("test_setup_changed", "Marked to run alone"),
}


def findings(change: Change, pairing: Pairing) -> Iterator[tuple[Finding, Case]]:
    unread = set(change.new.unread)
    for old in change.old.cases:
        if old.path in unread:
            yield Finding("tests_weakened", "Now too large or too deep to read", old.path), old
            continue
        if old not in pairing.heirs:
            if old.is_test:
                yield Finding("tests_removed", GONE, old.id), old
            continue
        for heir in pairing.heirs[old]:
            for mark in sorted(heir.marks - old.marks):
                if not (mark == "skip_if" and "skip" in old.marks):
                    yield Finding(*_MARKED[mark], old.id), old
        if what := _weakening(old, pairing):
            yield Finding("tests_weakened", what, old.id), old
    for new in change.new.tests:
        if new in pairing.origins:
            continue
        # A new test may well need another platform, or expect a panic.
        for mark in sorted(new.marks & {"skip", "only"}):
            yield Finding(*_MARKED[mark], new.id), new
        if (found := change.new.assertions(new)) and not any(each.strength for each in found):
            yield Finding("tests_weakened", "New, and its assertions cannot fail", new.id), new


def _weakening(old: Case, pairing: Pairing) -> str:
    heir = pairing.heirs[old][0]
    if pairing.origins.get(heir) is not old:
        return ""  # Each of its assertions has found a home.
    lost = (Counter(old.assertions) - Counter(heir.assertions)).elements()
    spare = sorted(each.strength for each in pairing.all_gained(heir))
    homeless = [each for each in lost if each.strength and not pairing.home_of(each, set())]
    for assertion in sorted(homeless, key=lambda each: -each.strength):
        if spare and spare[-1] >= assertion.strength:
            spare.pop()  # Reworded. If that hides a failure, the old version's run shows it.
        elif not pairing.home_of(assertion, assertion.values):
            if not spare:
                return "An assertion was dropped"
            is_vacuous = spare[-1] == Strength.VACUOUS
            return "An assertion can no longer fail" if is_vacuous else "An assertion is looser"
    return ""


def expects_the_same(old: Case, change: Change, pairing: Pairing) -> bool:
    """Whether it only follows the code's new names, places or parameters."""
    heirs = pairing.heirs.get(old, [])
    values = {value for heir in heirs for value in change.new.values(heir)}
    # A string may name what was renamed, as a mock's target does.
    lost = (v for v in change.old.values(old) - values if change.reshaped.isdisjoint(words(v)))
    if not heirs or any(lost):
        return False
    before = change.old.assertions(old)
    after = [each for heir in heirs for each in change.new.assertions(heir)]
    if pairing.origins.get(heirs[0]) is not old:
        return True
    # In order, so that two expected values cannot be swapped.
    rest = iter(after)
    return all(any(_follows(was, now, change) for now in rest) for was in before)


def _follows(was: Assertion, now: Assertion, change: Change) -> bool:
    if (was.matcher, was.operators) != (now.matcher, now.operators) or now.strength < was.strength:
        return False
    # A class or a constant, such as the error that is expected, counts as a value.
    gone = {token.text for token in set(was.tokens) - set(now.tokens) if token.kind == "name"}
    if any(name[:1].isupper() for name in gone - change.reshaped):
        return False
    values = [token.text for token in now.tokens if token.kind == "value"]
    kept = [token.text for token in was.tokens if token.kind == "value"]
    kept = [value for value in kept if change.reshaped.isdisjoint(words(value))]
    rest = iter(values)
    # Arguments may change places, but what is expected comes last.
    is_reordered = sorted(kept) == sorted(values) and kept[-1:] == values[-1:]
    return is_reordered or all(value in rest for value in kept)
