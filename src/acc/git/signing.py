"""Signing commits as the owner's git does, within a time limit."""

from collections.abc import Mapping, Sequence

from acc.git.process import Git, GitTimeout

LIMIT = 60.0


def is_on(config: Mapping[str, str]) -> bool:
    return config.get("commit.gpgsign", "").lower() not in ("", "false", "no", "off", "0")


async def commit(git: Git, arguments: Sequence[str], message: bytes) -> str:
    """`git commit-tree`, which does not read `commit.gpgSign` by itself."""
    try:
        sha = await git("commit-tree", "-S", *arguments, stdin=message, limit=LIMIT)
    except GitTimeout:
        cause = f"Signing timed out after {LIMIT:g} s. The signer may be waiting for a passphrase."
        raise GitTimeout(cause) from None
    return sha.decode().strip()


async def unsigned(git: Git, head: str, *, excluding: Sequence[str]) -> list[str]:
    """The commits on the way that carry no signature."""
    commits = await git.fields(
        "rev-list", "--header", head, *(f"^{sha}" for sha in excluding), "--"
    )
    return [each.split()[0] for each in commits if "\ngpgsig" not in each.partition("\n\n")[0]]
