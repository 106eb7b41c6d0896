"""Which of our changes another branch holds, whether merged, rebased or squashed."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from acc.core.changes import Change
from acc.core.offers import Offer
from acc.git.carrying import step
from acc.git.merge import Conflict
from acc.git.process import SLOW
from acc.git.repository import Repository
from acc.git.trees import Step, Trees

TRAILER = "One-Connect-Change"


class Delta(NamedTuple):
    """Enough of a diff to rule most commits out without a trial merge."""

    paths: frozenset[str]
    lines: Counter[bytes]
    """Added ones count up, and removed ones down."""

    def holds(self, other: "Delta") -> bool:
        lines = (self.lines[line] * count > 0 for line, count in other.lines.items() if count)
        return bool(self.paths & other.paths) and all(lines)


class Group(NamedTuple):
    """Changes that may have been squashed into one commit."""

    ids: Sequence[str]
    steps: Sequence[Step]


async def find(
    trees: Trees, changes: Sequence[Change], offers: Sequence[Offer], tip: str, target: str
) -> dict[str, str]:
    """By change, the commit of `target` that holds it."""
    repository = trees.repository
    apart = set((await repository.git.line("rev-list", tip, f"^{target}", "--")).split())
    found = {each.id: each.head for each in changes if each.head not in apart}
    rest = [each for each in changes if each.id not in found and each.kind != "resolution"]
    if not rest:
        return found
    steps = {*map(step, rest), *((offer.base, offer.head) for offer in offers)}
    deltas = {each: await _delta(repository, *each) for each in steps}
    paths = frozenset().union(*(delta.paths for delta in deltas.values()))
    marks = await _marks(repository, tip, target)
    for parent, commit in await _touching(repository, paths, tip, target):
        theirs = await _delta(repository, parent, commit)
        for change in rest:
            if change.commit in marks.get(commit, "") and theirs.paths & deltas[step(change)].paths:
                found.setdefault(change.id, commit)
        for group in _groups([each for each in rest if each.id not in found], offers):
            is_news = not found.keys() >= set(group.ids)
            likely = is_news and theirs.holds(_sum([deltas[each] for each in group.steps]))
            if likely and await _holds(trees, commit, group.steps):
                found = dict.fromkeys(group.ids, commit) | found
    return found


def _groups(changes: Sequence[Change], offers: Sequence[Offer]) -> Iterator[Group]:
    """Our pull requests, the integration branch as it once stood, and each change alone."""
    ids = [change.id for change in changes]
    for offer in reversed(offers):
        if missing := [id for id in offer.changes if id in ids]:
            yield Group(missing, [(offer.base, offer.head)])
    for count in range(len(changes), 1, -1):
        yield Group(ids[:count], [step(change) for change in changes[:count]])
    for change in changes:
        yield Group([change.id], [step(change)])


async def _holds(trees: Trees, commit: str, steps: Sequence[Step]) -> bool:
    """Taking them out changes something, and putting them back gives the same tree."""
    try:
        tree, without = await trees.of(commit), await trees.undo(commit, steps)
        return without != tree and await trees.apply(without, steps) == tree
    except Conflict:
        return False


async def _touching(
    repository: Repository, paths: frozenset[str], tip: str, target: str
) -> list[Step]:
    names = "".join(f"{path}\n" for path in paths if "\n" not in path)
    git = repository.git.using(GIT_LITERAL_PATHSPECS="1")
    request = os.fsencode(f"{target}\n^{tip}\n--\n{names}")
    commits = await git(
        "rev-list", "--first-parent", "--reverse", "--stdin", stdin=request, limit=SLOW
    )
    return [(f"{sha}^", sha) for sha in commits.decode().split()]


async def _marks(repository: Repository, tip: str, target: str) -> dict[str, str]:
    commits = await repository.commits(target, excluding=[tip])
    return {sha: message for sha, message in commits if TRAILER in message}


async def _delta(repository: Repository, before: str, after: str) -> Delta:
    options = ("-r", "-p", "-U0", "--no-renames", "--no-ext-diff", "--no-textconv")
    signs = ("--output-indicator-new=>", "--output-indicator-old=<")
    patch = await repository.git("diff-tree", *options, *signs, before, after, "--", limit=SLOW)
    lines: Counter[bytes] = Counter()
    for line in patch.split(b"\n"):
        if line[:1] in (b">", b"<"):
            lines[line[1:]] += 1 if line[:1] == b">" else -1
    return Delta(frozenset(await repository.changed_paths(before, after)), lines)


def _sum(deltas: Sequence[Delta]) -> Delta:
    lines: Counter[bytes] = Counter()
    for delta in deltas:
        lines.update(delta.lines)
    return Delta(frozenset().union(*(delta.paths for delta in deltas)), lines)
