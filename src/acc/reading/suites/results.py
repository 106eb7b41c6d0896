"""What the runs show: before and after, the old tests on the new code, and the reverse."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from acc.core.quoting import listed
from acc.core.scrutiny import TestReport
from acc.reading.suites import edits, languages
from acc.reading.suites.change import Change, Finding, words
from acc.reading.suites.outline import Case
from acc.reading.suites.pairing import Pairing
from acc.reading.suites.runs import Index, Run, family

MOST_LISTED = 200
BROKEN = "The old version fails on the new code"


@dataclass
class Trial:
    """The runs of one check. Those that could tell nothing were not made."""

    name: str
    is_runner: bool
    head: Run
    base: Run | None = None
    old_tests: Run | None = None
    new_tests: Run | None = None
    known: tuple[str, ...] = ()


class Results:
    def __init__(self, change: Change, trials: list[Trial]) -> None:
        self.findings: list[Finding] = []
        self.notes: list[str] = []
        self.is_proved = False
        self.tests_something_new = False
        """No test can fail before such a change, so this is the most that can be asked."""
        self._change = change
        self._pairing = pairing = Pairing(change)
        self._old, self._new = Index(change.old.tests), Index(change.new.tests)
        self._fresh = [case for case in change.new.tests if pairing.is_fresh(case)]
        self._proving: list[str] = []
        self._not_proving: list[str] = []
        self._renamed: list[str] = []
        self._reshaped_in = {
            path: not change.reshaped.isdisjoint(words(change.old.text(path)))
            for path in [*change.test_side, *change.mixed]
        }
        self._may_follow = any(self._reshaped_in.values()) and not self._ground_changed()
        self._is_shared = any(
            is_reshaped and not self._holds_tests(path)
            for path, is_reshaped in self._reshaped_in.items()
        )
        edited = list(edits.findings(change, pairing))
        self.findings += [finding for finding, _ in edited]
        # What the diff has told already is not told again from the runs.
        self._removed = {case for finding, case in edited if finding.kind == "tests_removed"}
        self._silenced = {case for finding, case in edited if finding.kind != "tests_weakened"}
        for old, heirs in pairing.heirs.items():
            if old.is_test and [old.id] != [heir.id for heir in heirs]:
                self._renamed.append(f"{old.id} → {listed([heir.id for heir in heirs], 3)}")
        # Across checks, since a test may move from one package to another.
        self._ran: Counter[Case | None] = Counter(
            self._new.find(id)
            for trial in trials
            for id, status in (trial.head.tests or {}).items()
            if status != "skipped"
        )
        for trial in trials:
            self._judge(trial)
        if unread := sorted({*change.old.unread, *change.new.unread}):
            self.notes.append(f"Too large or too deep to read: {listed(unread)}.")

    def report(self, tidy: Callable[[str], str] = str) -> TestReport:
        def found(kind: str) -> list[str]:
            return [each.subject for each in self.findings if kind in (each.kind, each.what)]

        proving = set(self._proving)
        lists = [
            sorted(set(each))
            for each in (
                proving,
                set(self._not_proving) - proving,
                found("tests_removed"),
                found("tests_skipped"),
                found(BROKEN),
                self._renamed,
            )
        ]
        a, b, c, d, e, f = ([*map(tidy, each[:MOST_LISTED])] for each in lists)
        more = sum(max(len(each) - MOST_LISTED, 0) for each in lists)
        return TestReport(a, b, c, d, e, f, more, " ".join(map(tidy, dict.fromkeys(self.notes))))

    def _judge(self, trial: Trial) -> None:
        head, base = trial.head, trial.base
        ran_before = bool(base and base.executed)
        if not head.executed and (ran_before or (trial.is_runner and head.executed == 0)):
            what = "No test ran in" if head.executed == 0 else "Tests no longer report a result in"
            self.findings.append(Finding("no_tests_ran", what, f"the check {trial.name}"))
            return
        if base and (hidden := head.failures - base.failures - {*trial.known}):
            what = f"The check {trial.name} passes, though it reports failures"
            self.findings += [Finding("test_setup_changed", what, id) for id in hidden]
        if base and base.tests and head.tests:
            self._compare(base, head)
        elif base and base.tests:
            self.findings.append(
                Finding("test_setup_changed", "No report from the check", trial.name)
            )
        elif head.tests is None and (trial.old_tests or trial.new_tests):
            self.notes.append(
                f"The check {trial.name} writes no report, so its tests are told apart only by the "
                "diff and the log."
            )
        if trial.old_tests:
            self._old_tests(trial, trial.old_tests)
        if trial.new_tests:
            self._new_tests(trial, trial.new_tests)

    def _compare(self, base: Run, head: Run) -> None:
        before, after = base.tests or {}, head.tests or {}
        gone: dict[Case | str, list[str]] = defaultdict(list)
        for id, status in before.items():
            if status in ("passed", "failed") and after.get(id, "skipped") == "skipped":
                case = self._old.find(id)
                if case in self._silenced:
                    continue
                if id in after:
                    self.findings.append(Finding("tests_skipped", edits.SKIPPED, id))
                else:
                    gone[case or family(id)].append(id)
        arrived = [id for id, status in after.items() if status == "passed" and id not in before]
        siblings = Counter(map(family, arrived))
        counted = Counter(self._old.find(id) for id, s in before.items() if s != "skipped")
        unplaced = []
        for key, ids in gone.items():
            if isinstance(key, str):
                unplaced += ids[siblings[key] :]
            elif not self._lives_on(key, counted[key], bool(arrived)):
                self.findings += [Finding("tests_removed", "No longer run", id) for id in ids]
        # Titles that are computed cannot be followed through the diff, so they are counted.
        spare = sum(self._new.find(id) not in self._pairing.origins for id in arrived)
        if self._change.test_side and len(unplaced) <= spare:
            self._renamed += unplaced
        else:
            self.findings += [Finding("tests_removed", "No longer run", id) for id in unplaced]

    def _lives_on(self, old: Case, count: int, any_arrived: bool) -> bool:
        heirs = self._pairing.heirs.get(old, [])
        if sum(self._ran[heir] for heir in {*heirs, *self._pairing.rows_of(old)}) >= count:
            return True
        # A table that became a loop, or a test that became a row with a computed title.
        values = {value for heir in heirs for value in self._change.new.values(heir)}
        runs = any(self._ran[h] or (any_arrived and {"$", "%"} & {*h.titles[-1]}) for h in heirs)
        is_edited = any(map(self._pairing.is_fresh, heirs))
        return runs and is_edited and self._change.old.values(old) <= values

    def _old_tests(self, trial: Trial, run: Run) -> None:
        change, after = self._change, trial.head.tests or {}
        suspects: dict[str, Case | None] = {}
        unloaded = not run.passed
        if run.tests is not None:
            failed = (id for id, s in run.tests.items() if s == "failed" and after.get(id) != s)
            suspects = {id: self._old.find(id) for id in failed}
            unloaded = "broken" in run.tests.values()
        elif not run.passed and (named := run.named_failures(change.old.tests)):
            suspects, unloaded = {case.id: case for case in named}, False
        elif not run.blames_a_test and (run.executed is not None or not self._had_tests()):
            unloaded = False  # Too little coverage, say, or the project had no test yet.
        # One that ran and failed is excused only by a name that it really uses.
        unexcused = {id for id, case in suspects.items() if case and not self._uses_reshaped(case)}
        if unloaded:
            seen = {self._old.find(id) for id in run.tests or ()}
            unseen = [case for case in change.old.tests if case not in seen]
            suspects |= {case.id: case for case in unseen if self._is_edited(case)}
            if not suspects and not self._may_follow and not self._only_moved():
                suspects = {f"the check {trial.name}": None}
        followed = [
            id for id, case in suspects.items() if id not in unexcused and self._only_follows(case)
        ]
        for id in suspects.keys() - followed:
            if suspects[id] not in self._removed:
                self.findings.append(Finding("tests_weakened", BROKEN, id))
        if followed or (unloaded and not suspects):
            self.notes.append(
                "Some old tests cannot run on the new code, whose names or parameters changed. "
                "Their new versions expect the same values."
            )

    def _had_tests(self) -> bool:
        return any(path in self._change.old.files for path in self._reshaped_in)

    def _is_edited(self, old: Case) -> bool:
        heirs = self._pairing.heirs.get(old)
        return not heirs or any(map(self._pairing.is_fresh, heirs))

    def _only_moved(self) -> bool:
        """Old tests beside new settings or data may not load, though none has changed."""
        return bool(self._renamed) and not self._fresh

    def _only_follows(self, old: Case | None) -> bool:
        if not self._may_follow:
            return False
        if old is None:
            # Its title is computed, or it is in a file that did not change and uses one that did.
            return self._all_follow
        is_touched = self._reshaped_in.get(old.path) or self._is_shared
        return bool(is_touched) and edits.expects_the_same(old, self._change, self._pairing)

    def _uses_reshaped(self, case: Case) -> bool:
        """Itself, or through a helper or the set-up of its file."""
        old = self._change.old
        shared = (each for each in old.outlines[case.path].cases if not each.is_test)
        used = (each.names | {*words(" ".join(each.values))} for each in (case, *shared))
        return self._is_shared or not all(map(self._change.reshaped.isdisjoint, used))

    @cached_property
    def _all_follow(self) -> bool:
        cases = self._change.old.cases
        return all(edits.expects_the_same(case, self._change, self._pairing) for case in cases)

    def _holds_tests(self, path: str) -> bool:
        outline = self._change.old.outlines.get(path)
        return bool(outline and any(case.is_test for case in outline.cases))

    def _ground_changed(self) -> bool:
        """Data, or a fixture that no test names, can make a test mean something else unedited."""
        before, after = (
            sum(version.text(path).count("autouse") for path in self._change.test_side)
            for version in (self._change.old, self._change.new)
        )
        old, kept = self._change.old.files, set(self._change.new.files.values())
        data = (p for p in self._change.test_side if p in old and not languages.is_known(p))
        return after > before or any(old[path] not in kept for path in data)

    def _new_tests(self, trial: Trial, run: Run) -> None:
        before = (trial.base.tests if trial.base else None) or {}
        failed: dict[str, Case | None] = {}
        unloaded: dict[str, Case | None] = {}
        if trial.head.tests is not None:
            fresh, statuses = set(self._fresh), run.tests or {}
            for id in (id for id, status in trial.head.tests.items() if status == "passed"):
                case = self._new.find(id)
                is_fresh = case in fresh if case else id not in before
                if statuses.get(id) == "failed":
                    failed[id] = case
                elif is_fresh and (statuses.get(id) == "passed"):
                    self._not_proving.append(id)
                elif is_fresh and id not in statuses and not run.passed:
                    unloaded[id] = case
        elif run.passed:
            self._not_proving += [case.id for case in self._fresh]
        elif run is trial.base:
            self.is_proved = True
            self.notes.append(f"The check {trial.name} fails before the change, and passes after.")
        elif trial.base and trial.base.blames_a_test and not run.named_failures(self._fresh):
            self.notes.append(f"The check {trial.name} fails on the base with or without them.")
        elif named := run.named_failures(self._fresh):
            failed = {case.id: case for case in named}
        elif run.missing:
            unloaded = {case.id: case for case in self._fresh}
        else:
            self.is_proved = True
            self.notes.append(
                f"With the new tests, the check {trial.name} fails on the base; which of them "
                "fails cannot be told."
            )
        absent = self._change.added_names & run.missing
        for id, case in failed.items():
            if absent and (case is None or case.names & absent):
                unloaded[id] = case
            else:
                self._proving.append(id)
                self.is_proved = True
        if unloaded:
            self.notes.append(
                "These cannot run on the base, as when they use something new, so they show that "
                f"it exists but not that any behaviour changed: {listed(sorted(unloaded), 5)}."
            )
            self.tests_something_new |= any(map(self._tests_something_new, unloaded.values()))

    def _tests_something_new(self, case: Case | None) -> bool:
        """All that a test of a new function can do."""
        if case is None or self._change.added_names.isdisjoint(case.names):
            return False
        is_new = case not in self._pairing.origins
        return is_new and any(each.strength for each in self._change.new.assertions(case))
