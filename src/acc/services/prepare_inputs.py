"""The files that `prepare` reads, where an agent has changed them."""

from acc.core.names import printable
from acc.git.export import Source
from acc.git.repository import Repository


async def own(repository: Repository, sha: str, inputs: list[str], brings: str) -> dict[str, str]:
    """Their object ids, without those that are as the upstream commit `brings` has them."""
    if inputs and brings:
        differing = set(await repository.changed_paths(brings, sha))
        inputs = [path for path in inputs if path in differing]
    files = await Source(repository, sha).files() if inputs else {}
    return {printable(path): files.get(path, "") for path in inputs}
