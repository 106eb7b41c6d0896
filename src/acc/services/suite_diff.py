"""A change between two commits, read for what it does to the tests."""

from collections.abc import Sequence
from dataclasses import dataclass

from acc.core.config import CheckSpec
from acc.git import overlays
from acc.git.overlays import Entry
from acc.git.repository import Repository
from acc.git.threads import in_thread
from acc.reading.suites import commands, paths, setup
from acc.reading.suites.change import Change, Finding, Version

SCRIPT_DEPTH = 4


@dataclass
class SuiteDiff:
    repository: Repository
    base: str
    head: str
    old: dict[str, Entry]
    new: dict[str, Entry]
    change: Change

    @classmethod
    async def read(cls, repository: Repository, base: str, head: str) -> SuiteDiff:
        old, new = await overlays.differences(repository, base, head)
        changed = [path for path in old if not paths.is_prose(path)]
        sides = [{p: side[p].oid for p in changed if side[p].exists} for side in (old, new)]
        blobs = await overlays.contents(repository, (o for side in sides for o in side.values()))

        def outline() -> Change:
            before, after = (Version({p: blobs.get(o) for p, o in s.items()}) for s in sides)
            return Change(before, after, changed)

        return cls(repository, base, head, old, new, await in_thread(outline))

    @property
    def touches_tests(self) -> bool:
        return bool(self.change.test_side or self.change.mixed)

    @property
    def touches_code(self) -> bool:
        return len(self.change.paths) > len(self.change.test_side)

    async def setup_findings(self, specs: Sequence[CheckSpec]) -> list[Finding]:
        files, asked = dict(self.change.old.files), set(self.old)
        for _ in range(SCRIPT_DEPTH):
            places = (p for s in specs for p in commands.reached(s.command, s.folder, files))
            wanted = {path for path, _ in places if not path.startswith(("/", ".."))} - asked
            found = await overlays.contents(self.repository, (f"{self.base}:{p}" for p in wanted))
            files |= {name.partition(":")[2]: content for name, content in found.items()}
            asked |= wanted
        unchanged = {path: content for path, content in files.items() if path not in self.old}
        return await in_thread(lambda: list(setup.findings(self.change, specs, unchanged)))

    async def old_tests(self) -> str:
        """The new code, with the base's tests."""
        return await self._mix(self.head, self.change.new, self.change.old, self.old)

    async def new_tests(self) -> str:
        """The base's code, with the new tests."""
        return await self._mix(self.base, self.change.old, self.change.new, self.new)

    async def _mix(self, onto: str, code: Version, tests: Version, side: dict[str, Entry]) -> str:
        entries = {path: side[path] for path in self.change.test_side}
        for path in self.change.mixed:
            content = code.split(path)[0] + tests.split(path)[1]
            entries[path] = await overlays.store(self.repository, content)
        return await overlays.commit(self.repository, onto, entries)
