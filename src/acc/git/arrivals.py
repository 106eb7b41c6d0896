"""Which of our changes another branch holds, whether merged, rebased or squashed."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from acc.core.changes import Change, Step
from acc.core.offers import Offer
from acc.git.merge import Conflict
from acc.git.process import SLOW
from acc.git.repository import Repository
from acc.git.trees import Trees

TRAILER = "One-Connect-Change"


class Delta(NamedTuple):
    """Enough of a diff to rule most commits out without a trial merge."""

    paths: frozenset[str]
    lines: Counter[bytes]
    """Added ones count up, and removed ones down."""

    def holds(self, other: Delta) -> bool:
        lines = (self.lines[line] * count > 0 for line, count in other.lines.items() if count)
        return bool(self.paths & other.paths) and all(lines)


class Group(NamedTuple):
    """Changes that may have been squashed into one commit."""

    ids: Sequence[str]
    steps: tuple[Step, ...]


class Arrival(NamedTuple):
    commit: str
    steps: tuple[Step, ...] = ()
    """Empty where git's own ancestry shows it."""


async def find(
    trees: Trees, changes: Sequence[Change], offers: Sequence[Offer], tip: str, target: str
) -> dict[str, Arrival]:
    """By change. `offers` come newest first."""
    repository = trees.repository
    apart = set((await repository.git.line("rev-list", tip, f"^{target}", "--")).split())
    found = {each.id: Arrival(each.head) for each in changes if each.head not in apart}
    rest = [each for each in changes if each.id not in found and each.kind != "resolution"]
    commits = await repository.commits(target, excluding=[tip]) if rest else []
    if not commits:
        return found
    steps = {*(each.step for each in rest), *(offer.step for offer in offers)}
    deltas = {each: await _delta(repository, *each) for each in steps}
    found |= await _by_content(trees, rest, offers, deltas, tip, target)
    # An edited squash is known by its trailer alone, and a merged pull request by our own commit.
    for sha, message in reversed(commits):
        named = [
            c for c in rest if TRAILER in message and c.commit in message and c.id not in found
        ]
        touched = await repository.changed_paths(f"{sha}^", sha) if named else []
        for change in named:
            if deltas[change.step].paths.intersection(touched):
                pushed = (o.step for o in offers if o.pushed and change.id in o.changes)
                found[change.id] = Arrival(sha, (next(pushed, change.step),))
    return found


async def _by_content(
    trees: Trees,
    changes: Sequence[Change],
    offers: Sequence[Offer],
    deltas: dict[Step, Delta],
    tip: str,
    target: str,
) -> dict[str, Arrival]:
    found: dict[str, Arrival] = {}
    paths = frozenset().union(*(delta.paths for delta in deltas.values()))
    for parent, commit in await _touching(trees.repository, paths, tip, target):
        theirs, explained = await _delta(trees.repository, parent, commit), set[str]()
        for group in _groups([each for each in changes if each.id not in found], offers):
            ours = _sum([deltas[each] for each in group.steps])
            # A second try holds much of the first, which was reverted and never went upstream.
            is_news = not (found.keys() >= set(group.ids) or ours.paths <= explained)
            if is_news and theirs.holds(ours) and await _holds(trees, commit, group.steps):
                found = dict.fromkeys(group.ids, Arrival(commit, group.steps)) | found
                explained |= ours.paths
    return found


def _groups(changes: Sequence[Change], offers: Sequence[Offer]) -> Iterator[Group]:
    """Our pull requests, the integration branch as it once stood, and each change alone."""
    ids = [change.id for change in changes]
    for offer in offers:
        if missing := [id for id in offer.changes if id in ids]:
            yield Group(missing, (offer.step,))
    for count in range(len(changes), 1, -1):
        yield Group(ids[:count], tuple(change.step for change in changes[:count]))
    for change in reversed(changes):
        yield Group([change.id], (change.step,))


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
