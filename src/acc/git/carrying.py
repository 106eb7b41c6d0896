"""Carrying some of the integration branch's changes, and no others, onto another commit."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from acc.core.changes import Change, standing
from acc.git.merge import Conflict
from acc.git.repository import Repository
from acc.git.trees import Trees


class Stage(NamedTuple):
    tree: str
    changes: Sequence[Change]
    """What it adds. With none, it fits the earlier stages to newer upstream work."""


async def carry(
    trees: Trees, chosen: Sequence[Change], unsettled: Sequence[Change], tip: str, onto: str
) -> list[Stage]:
    """A stage for each change, where they apply one by one. Raises Conflict."""
    picks, stages, tree = [each for each in chosen if each.kind != "resolution"], [], onto
    rest = [each for each in standing(unsettled) if each not in picks]
    others = [each for each in rest if each.kind != "resolution"]
    resolutions = [e for e in rest if e not in others and e.landed_at >= chosen[0].landed_at]
    try:
        for change in picks:
            tree = await trees.apply(tree, [change.step])
            stages.append(Stage(tree, [change]))
    except Conflict:
        return [Stage(await _from_tip(trees, picks, resolutions, others, tip, onto), chosen)]
    if resolutions:
        with suppress(*[Conflict] * (len(picks) == len(chosen))):
            fitted = await _from_tip(trees, picks, resolutions, others, tip, onto)
            stages.append(Stage(fitted, [each for each in chosen if each not in picks]))
    return stages


async def paths(repository: Repository, change: Change) -> set[str]:
    """Of a resolution, only those that its agent changed."""
    if change.brings:
        others = [change.onto, change.brings]
        return set(await repository.touched_paths(change.head, excluding=others))
    return set(await repository.changed_paths(*change.step))


async def _from_tip(
    trees: Trees,
    picks: Sequence[Change],
    resolutions: Sequence[Change],
    others: Sequence[Change],
    tip: str,
    onto: str,
) -> str:
    """The tip's version of their files, which has any resolution, less the other changes."""
    repository, wanted = trees.repository, set[str]()
    for change in picks:
        wanted |= await _paths_now(repository, change, tip)
    for each in resolutions:
        own = await paths(repository, each)
        if not await repository.reaches(onto, each.upstream):
            raise Conflict(sorted(wanted | own))  # The tip holds what a forced push has dropped.
        if not any(other.landed_at < each.landed_at for other in others):
            wanted |= own
        elif lost := await _gone(repository, picks, wanted, tip):
            raise Conflict(lost)  # We cannot tell whose work the resolution has put where.
    in_the_way = [e.step for e in others if await _paths_now(repository, e, tip) & wanted]
    base = await repository.merge_base(tip, onto)
    alone = await trees.with_paths(base, await trees.undo(tip, in_the_way), wanted)
    return await trees.apply(onto, [(base, alone)])


async def _paths_now(repository: Repository, change: Change, tip: str) -> set[str]:
    """With the names that they have been given since."""
    then = await paths(repository, change)
    return then | {new for old, new in await _fates(repository, change, tip) if old in then and new}


async def _gone(
    repository: Repository, picks: Sequence[Change], wanted: set[str], tip: str
) -> list[str]:
    fates = [fate for change in picks for fate in await _fates(repository, change, tip)]
    return sorted({old for old, new in fates if old in wanted and not new})


async def _fates(repository: Repository, change: Change, tip: str) -> list[tuple[str, str]]:
    """Files that were renamed since, or deleted, which gives no new name."""
    options = ("-r", "-z", "-M", "--name-status", "--diff-filter=RD")
    fields = iter(await repository.git.fields("diff-tree", *options, change.commit, tip, "--"))
    return [(next(fields), "" if status == "D" else next(fields)) for status in fields]
