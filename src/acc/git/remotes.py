"""Finding and fetching the upstream branch."""

from typing import NamedTuple

from acc.core.config import UpstreamConfig
from acc.errors import Refusal
from acc.git.process import GitError
from acc.git.repository import HEADS, Repository

USUAL_NAMES = ("main", "master", "trunk", "develop")
FETCH_LIMIT = 300


class Upstream(NamedTuple):
    remote: str
    """Empty for a branch of the owner's own."""
    branch: str

    @property
    def name(self) -> str:
        return f"{self.remote}/{self.branch}".lstrip("/")

    @property
    def ref(self) -> str:
        return f"refs/remotes/{self.name}" if self.remote else HEADS + self.branch


async def locate(repository: Repository, config: UpstreamConfig) -> Upstream:
    remotes = (await repository.git.line("remote")).split()
    remote = config.remote
    if remote is None:
        remote = "origin" if "origin" in remotes or remotes[1:] else "".join(remotes)
    if remote and remote not in remotes:
        raise Refusal("no_upstream", f"There is no remote {remote}.", "Set `upstream.remote`.")
    if config.branch:
        return Upstream(remote, config.branch)
    patterns = [f"refs/remotes/{remote}/{name}" for name in ("HEAD", *USUAL_NAMES) if remote]
    patterns += [HEADS + name for name in USUAL_NAMES]
    listing = await repository.git.line("for-each-ref", "--format=%(refname) %(symref)", *patterns)
    targets = dict(line.partition(" ")[::2] for line in listing.splitlines())
    for ref in filter(targets.__contains__, patterns):
        name = (targets[ref] or ref).removeprefix(f"refs/remotes/{remote}/")
        return Upstream(remote, name.removeprefix(HEADS))
    raise Refusal(
        "no_upstream", "We cannot tell which branch is upstream.", "Set `upstream.branch`."
    )


async def fetch(repository: Repository, upstream: Upstream) -> None:
    """Moves that remote-tracking branch, and nothing else."""
    if not upstream.remote:
        return
    options = (
        "--quiet",
        "--no-tags",
        "--no-write-fetch-head",
        "--no-recurse-submodules",
        "--refmap=",
    )
    refspec = f"+{HEADS}{upstream.branch}:{upstream.ref}"
    try:
        await repository.git("fetch", *options, "--", upstream.remote, refspec, limit=FETCH_LIMIT)
    except GitError as error:
        remedy = "The engine cannot ask for a password. Run `git fetch`, then add --no-fetch."
        raise Refusal(
            "fetch_failed", f"{upstream.name} could not be fetched: {error.cause}", remedy
        ) from None


async def tip_of(repository: Repository, upstream: Upstream) -> str:
    if sha := await repository.git.line("rev-parse", "-q", "--verify", upstream.ref, ok=(0, 1)):
        return sha
    cause = f"There is no branch {upstream.name}."
    raise Refusal("no_upstream", cause, "Push or fetch it, or set `upstream.branch`.")
