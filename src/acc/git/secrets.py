"""Files to which a change adds what looks like a secret."""

import re

from acc.git.process import SLOW
from acc.git.repository import Repository
from acc.git.threads import in_thread
from acc.redaction import Redactor


async def added(repository: Repository, redactor: Redactor, base: str, head: str) -> list[str]:
    options = ("-r", "-p", "-U0", "-M", "--no-prefix", "--output-indicator-new=>")
    patch = await repository.git("diff-tree", *options, base, head, "--", limit=SLOW)
    return await in_thread(_scan, patch.decode(errors="replace"), redactor)


def _scan(patch: str, redactor: Redactor) -> list[str]:
    _, *parts = re.split(r"(?m)^\+\+\+ (.*)$", patch)
    texts = ("\n".join(re.findall(r"(?m)^>(.*)$", part)) for part in parts[1::2])
    files = zip(parts[::2], texts, strict=True)
    return [name.rstrip("\t") for name, text in files if redactor.text(text) != text]
