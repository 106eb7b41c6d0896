"""A change as the owner reads it."""

import tempfile

from acc.errors import Refusal
from acc.git.process import SLOW, Git

LONGEST = 20_000_000
PLAIN = ("diff-tree", "-r", "-M", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none")
LARGEST_LOOKED_AT = 1_000_000
MOST_LOOKED_AT = 200


async def stat(git: Git, base: str, head: str) -> str:
    return await _diff(git, base, head, ["--stat=100", "--summary"], [])


async def patch(git: Git, base: str, head: str) -> str:
    """One NUL makes git call a source file binary, which must not keep it from being read."""
    text = await _diff(git, base, head, ["-p"], [])
    if "\nBinary files " not in text or not (paths := await _really_text(git, base, head)):
        return text
    others = await _diff(git, base, head, ["-p"], [f":(exclude,literal){p}" for p in paths])
    return (
        await _diff(git, base, head, ["-p", "--text"], [f":(literal){p}" for p in paths]) + others
    )


async def _really_text(git: Git, base: str, head: str) -> list[str]:
    options = ("--numstat", "-z", "--no-renames", "--diff-filter=d")
    counts = await git.fields(*PLAIN, *options, base, head, "--")
    binary = [each.removeprefix("-\t-\t") for each in counts if each.startswith("-\t-\t")]
    return [path for path in binary[:MOST_LOOKED_AT] if await _is_text(git, f"{head}:{path}")]


async def _is_text(git: Git, blob: str) -> bool:
    if int(await git.line("cat-file", "-s", blob)) > LARGEST_LOOKED_AT:
        return False
    text = (await git("cat-file", "blob", blob)).decode(errors="replace")
    return 10 * (text.count("\ufffd") + text.count("\0")) < len(text)


async def _diff(git: Git, base: str, head: str, options: list[str], paths: list[str]) -> str:
    git = git.using({"core.quotePath": "false"}, GIT_LITERAL_PATHSPECS="0")
    with tempfile.TemporaryFile() as file:
        await git(*PLAIN, *options, base, head, "--", *paths, stdout=file, limit=SLOW)
        if file.tell() > LONGEST:
            cause = f"The diff has over {LONGEST // 10**6} MB."
            raise Refusal("too_large", cause, f"Use --stat, or `git diff {base} {head}`.")
        file.seek(0)
        return file.read().decode(errors="replace")
