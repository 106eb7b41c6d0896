"""Finds what became of each old test: kept, moved, renamed, split, or folded into a table."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable
from itertools import islice

from acc.reading.suites.change import Change, words
from acc.reading.suites.outline import Assertion, Case

# How many tests are tried as the new home of one. This keeps the cost linear.
CANDIDATES = 50

_KEYS: list[Callable[[Case], Hashable]] = [
    lambda case: (case.path, case.titles, case.tokens),
    lambda case: (case.path, case.titles),
    lambda case: (case.titles[-1], case.tokens),
    lambda case: case.tokens,
    lambda case: case.titles,
    lambda case: tuple(each.text if each.kind != "name" else "" for each in case.tokens),
    lambda case: case.titles[-1],
]


class Pairing:
    def __init__(self, change: Change) -> None:
        self._change = change
        self.heirs: dict[Case, list[Case]] = {}
        self.origins: dict[Case, Case] = {}
        self._pair(change.old.tests, change.new.tests, _KEYS)
        helpers = [[c for c in side.cases if not c.is_test] for side in (change.old, change.new)]
        self._pair(helpers[0], helpers[1], _KEYS[:5])
        self.gained = {case: self._gained(case) for case in change.new.cases}
        self._by_assertion: dict[Hashable, list[tuple[Case, Assertion]]] = defaultdict(list)
        self._by_value: dict[str, list[Case]] = defaultdict(list)
        self._values = {case: change.new.values(case) for case in change.new.tests}
        used = {name for case in change.new.cases for name in case.names}
        # Tests first. A helper that nothing calls is no home.
        for case in sorted(change.new.cases, key=lambda each: not each.is_test):
            if not (case.is_test or case in self.origins or case.titles[-1] in used):
                continue
            for assertion in self.all_gained(case):
                self._by_assertion[assertion[:2]].append((case, assertion))
            if case.is_test and self.all_gained(case):
                for value in self._values[case]:
                    self._by_value[value].append(case)
        for case in change.old.tests:
            if case not in self.heirs and (homes := self._homes(case) or self.rows_of(case)):
                self.heirs[case] = homes

    def is_fresh(self, case: Case) -> bool:
        """Whether a test of the new version is new, or says something new."""
        helpers = self._change.new.with_helpers(case)
        return any(
            each not in self.origins or self.origins[each].tokens != each.tokens for each in helpers
        )

    def all_gained(self, case: Case) -> list[Assertion]:
        """With those of the helpers that it has come to use."""
        own, *helpers = self._change.new.with_helpers(case)
        used = self.origins[case].names if case in self.origins else set()
        return self.gained[own] + [
            found
            for each in helpers
            for found in (self.gained[each] if each.titles[-1] in used else each.assertions)
        ]

    def home_of(self, assertion: Assertion, values: set[str]) -> Case | None:
        """Where it is now: word for word, or as a row of a table that holds `values`."""
        for case, found in islice(self._by_assertion.get(assertion[:2], ()), CANDIDATES):
            if found.strength >= assertion.strength:
                return case
        rarest = min((self._by_value.get(value, []) for value in values), key=len, default=[])
        for case in rarest[:CANDIDATES]:
            is_as_strong = any(e.strength >= assertion.strength for e in self.all_gained(case))
            if is_as_strong and values <= self._values[case]:
                return case
        return None

    def rows_of(self, old: Case) -> list[Case]:
        """The tests that its table was written out as, if they hold every value."""
        values = self._change.old.values(old)
        # The names of its columns are strings too.
        wanted = {value for value in values if not old.names >= set(words(value) or [""])}
        rows: dict[Case, None] = {}
        for value in sorted(wanted):
            near = self._by_value.get(value, [])[:CANDIDATES]
            found = [c for c in near if self._values[c] <= values and c.names & old.names]
            if not found:
                return []
            rows |= dict.fromkeys(found)
        return list(rows) if len(rows) > 1 else []

    def _pair(
        self, old: Iterable[Case], new: Iterable[Case], keys: list[Callable[[Case], Hashable]]
    ) -> None:
        for key in keys:
            old = [case for case in old if case not in self.heirs]
            new = [case for case in new if case not in self.origins]
            waiting: dict[Hashable, deque[Case]] = defaultdict(deque)
            for case in new:
                waiting[key(case)].append(case)
            for case in old:
                if found := waiting.get(key(case)):
                    self.heirs[case] = [found.popleft()]
                    self.origins[self.heirs[case][0]] = case

    def _gained(self, case: Case) -> list[Assertion]:
        before = self.origins[case].assertions if case in self.origins else []
        return list((Counter(case.assertions) - Counter(before)).elements())

    def _homes(self, case: Case) -> list[Case]:
        real = [each for each in case.assertions if each.strength]
        homes = [self.home_of(each, each.values or case.values) for each in real]
        return list(dict.fromkeys(filter(None, homes))) if all(homes) else []
