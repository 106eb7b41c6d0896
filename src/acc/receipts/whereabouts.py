"""Whether the current branch has a receipt's work, also after a squash or a rebase."""

from pathlib import Path
from typing import NamedTuple

from acc.core.quoting import listed
from acc.core.verification import VerificationFinding, failed, ok, warning
from acc.git.arrivals import TRAILER
from acc.git.process import SLOW, Git
from acc.git.repository import Repository
from acc.receipts import objects
from acc.receipts.statement import Commit, Diff, Predicate

CANDIDATES = 300


class Whereabouts(NamedTuple):
    finding: VerificationFinding
    carrier: Commit | None = None
    """Another commit than the receipt's, which holds the work."""


async def find(repository: Repository, told: Predicate, tip: str, is_here: bool) -> Whereabouts:
    found = None
    if tip and is_here and await repository.reaches(tip, told.work.sha):
        if (revert := told.commits.get("revert")) and await repository.reaches(tip, revert.sha):
            return Whereabouts(warning("branch", "The current branch has the work and its revert."))
        found = Whereabouts(ok("branch", f"The current branch has {told.work.sha[:12]}."))
    elif tip:
        found = await _carried(repository, told, tip)
    if found:
        # History keeps work that has been undone, so say what has become of it.
        since = await objects.files(repository, (found.carrier or told.work).sha, tip)
        if later := sorted(since.keys() & (told.diff.files if told.diff else ())):
            found.finding.text += f" Of its files, these have changed since: {listed(later)}."
        return found
    if is_here:
        return Whereabouts(warning("branch", "The work is not in the current branch."))
    remedy = f"Fetch {told.branch}, or switch to a branch that has the work."
    return Whereabouts(failed("branch", f"Neither its commit nor a copy of it is here. {remedy}"))


async def current_tip(folder: Path) -> str:
    """Of the worktree that we are in, which need not be the owner's checkout."""
    return await Git(folder).line("rev-parse", "-q", "--verify", "HEAD", ok=(0, 1))


async def _carried(repository: Repository, told: Predicate, tip: str) -> Whereabouts | None:
    if not (diff := told.diff) or not diff.files:
        return None
    named = None
    for sha in await _touching(repository, diff, tip):
        commit = await objects.commit(repository, sha)
        if commit and commit.tree == told.work.tree:
            return _holds(commit, "has the very tree that was checked")
        if not (commit and commit.parents and await objects.commit(repository, commit.parents[0])):
            continue  # the end of a shallow clone
        files = await objects.files(repository, commit.parents[0], sha)
        if diff.files.items() <= files.items():
            return _holds(commit, "leaves the work's files just as stated, in another tree")
        if files.keys() == diff.files.keys():
            theirs = await objects.diff(repository, commit.parents[0], sha)
            if theirs.lines == diff.lines:
                return _holds(commit, "adds and removes the same lines, in another tree")
        message = await repository.git("cat-file", "commit", sha)
        if f"{TRAILER}: {told.issue.key} {told.work.sha}".encode() in message:
            text = f"{sha[:12]} names the work in a trailer, but its content differs."
            named = Whereabouts(warning("branch", text), commit)
    return named


def _holds(commit: Commit, how: str) -> Whereabouts:
    return Whereabouts(ok("branch", f"The current branch's {commit.sha[:12]} {how}."), commit)


async def _touching(repository: Repository, diff: Diff, tip: str) -> list[str]:
    """Whatever holds the work changes each of its files, so one is enough to ask about."""
    plain = (p for p in diff.files if p.isprintable() and "\\" not in p and 0 < len(p) < 3000)
    request = f"{tip}\n--\n" + "".join(f"{path}\n" for path in [next(plain, "")] if path)
    git = repository.git.using(GIT_LITERAL_PATHSPECS="1")
    limit = f"--max-count={CANDIDATES}"
    # A path that leaves the repository is an error to git, and no commit to us.
    found = await git("rev-list", limit, "--stdin", stdin=request.encode(), ok=(0, 128), limit=SLOW)
    return found.decode().split()
