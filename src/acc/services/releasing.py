"""Holds a release's commit against git: it must exist, and hold each issue's merge."""

from msgspec.structs import replace

from acc.core import releases
from acc.core.changes import Change
from acc.core.quoting import listed
from acc.core.releases import Release
from acc.core.state import State
from acc.errors import Refusal
from acc.git import arrivals
from acc.git.trees import Trees


async def with_commit_checked(state: State, trees: Trees, release: Release) -> Release:
    """With the full SHA in place of whatever named it."""
    if not (name := release.commit.strip()):
        return replace(release, commit="")
    changes = [releases.merge_of(state, key) for key in release.issues]
    query = ("rev-parse", "-q", "--verify", "--end-of-options", f"{name}^{{commit}}")
    sha = await trees.repository.git.line(*query, ok=(0, 1, 128)) if name.isprintable() else ""
    if not sha.isalnum():
        cause = f"The repository has no commit {name[:60]!r}."
        raise Refusal("unknown_commit", cause, "Check the name, or run `git fetch` first.")
    if lacking := await _lacking(state, trees, changes, sha):
        cause = f"The commit {sha[:12]} does not hold the merge of {listed(lacking)}."
        raise Refusal("not_held", cause, "Name the commit that was released, or leave those out.")
    return replace(release, commit=sha)


async def _lacking(state: State, trees: Trees, changes: list[Change], sha: str) -> list[str]:
    reaches, rest = trees.repository.reaches, []
    for change in sorted(changes, key=lambda each: each.landed_at):
        is_held = await reaches(sha, change.commit)
        if not (is_held or (change.arrived and await reaches(sha, change.arrived))):
            rest.append(change)
    if not rest:
        return []
    # What is deployed is often a squash or a rebase of ours, which no sync has seen yet.
    ids = {change.id for change in rest}
    offers = [o for o in state.offers.newest_first() if o.head and ids.intersection(o.changes)]
    found = await arrivals.find(trees, rest, offers, state.project.tip, sha)
    # With no steps it holds only the author's branch, which was never checked as merged.
    return [each.issue for each in rest if not (each.id in found and found[each.id].steps)]
