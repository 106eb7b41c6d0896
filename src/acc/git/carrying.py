"""Carrying some of the integration branch's changes, and no others, onto another commit."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from acc.core.changes import Change
from acc.git.merge import Conflict
from acc.git.trees import Step, Trees


class Stage(NamedTuple):
    tree: str
    changes: Sequence[Change]
    """What it adds. With none, it fits the earlier stages to newer upstream work."""


async def carry(
    trees: Trees, chosen: Sequence[Change], unsettled: Sequence[Change], tip: str, onto: str
) -> list[Stage]:
    """A stage for each change, where they apply one by one. Raises Conflict."""
    later = [each for each in unsettled if each.landed_at > chosen[0].landed_at]
    resolutions = [each for each in later if each.kind == "resolution"]
    others = [each for each in unsettled if each not in chosen and each.kind != "resolution"]
    try:
        stages = await _one_by_one(trees, chosen, onto)
    except Conflict:
        return [Stage(await _from_tip(trees, chosen, resolutions, others, tip, onto), chosen)]
    if resolutions:
        with suppress(Conflict):
            fitted = await _from_tip(trees, chosen, resolutions, others, tip, onto)
            stages += [Stage(fitted, ())] if fitted != stages[-1].tree else []
    return stages


def step(change: Change) -> Step:
    return change.onto, change.commit


async def _one_by_one(trees: Trees, chosen: Sequence[Change], tree: str) -> list[Stage]:
    stages = []
    for change in chosen:
        tree = await trees.apply(tree, [step(change)])
        stages.append(Stage(tree, [change]))
    return stages


async def _from_tip(
    trees: Trees,
    chosen: Sequence[Change],
    resolutions: Sequence[Change],
    others: Sequence[Change],
    tip: str,
    onto: str,
) -> str:
    """The tip's version of their files, which has any resolution, less the other changes."""

    async def paths(*changes: Change) -> set[str]:
        return {p for each in changes for p in await trees.repository.changed_paths(*step(each))}

    # With other changes about, a resolution's files may be theirs.
    wanted = await paths(*chosen, *(() if others else resolutions))
    in_the_way = [step(each) for each in others if await paths(each) & wanted]
    base = await trees.repository.merge_base(tip, onto)
    alone = await trees.with_paths(base, await trees.undo(tip, in_the_way), wanted)
    return await trees.apply(onto, [(base, alone)])
