"""Which branches to protect, and a name for ours that the user has not taken."""

from itertools import count
from typing import NamedTuple

from acc.core.config import ProjectConfig
from acc.git.process import Git


class Branches(NamedTuple):
    names: frozenset[str]  # here or on a remote
    default: str | None

    def settings(self) -> ProjectConfig:
        usual = ProjectConfig()
        protected = dict.fromkeys(filter(None, [*usual.protected_branches, self.default]))
        return ProjectConfig(
            integration_branch=self._unused(usual.integration_branch),
            protected_branches=tuple(protected),
        )

    def _unused(self, name: str) -> str:
        # A branch `x/y` takes the name `x` too, and macOS ignores case.
        taken = {branch.partition("/")[0].lower() for branch in [*self.names, self.default or ""]}
        others = (f"acc-{name}" if number == 1 else f"acc-{name}-{number}" for number in count(1))
        return name if name not in taken else next(n for n in others if n not in taken)


async def read(git: Git) -> Branches:
    async def listed(field: str, pattern: str) -> list[str]:
        return (await git.line("for-each-ref", f"--format=%({field})", pattern)).split()

    local = await listed("refname:lstrip=2", "refs/heads")
    remote = await listed("refname:lstrip=3", "refs/remotes")
    defaults = await listed("symref:lstrip=3", "refs/remotes/origin/HEAD")
    defaults += await listed("symref:lstrip=3", "refs/remotes/*/HEAD")
    # With no remote to say, go by the usual names, and last by what is checked out.
    defaults += [name for name in ("main", "master", "trunk", "develop") if name in local]
    defaults += (await git.line("branch", "--show-current")).split()
    return Branches(frozenset(local + remote), next(iter(defaults), None))
