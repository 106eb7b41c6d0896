"""The owner's token, and each run's. A run's is derived, so it outlives a restart unstored."""

import hmac
import secrets
from pathlib import Path

from acc.layout import write_private

PREFIX = "acc_"


class Tokens:
    def __init__(self, path: Path) -> None:
        if not path.exists() or not path.read_text().strip():
            write_private(path, PREFIX + secrets.token_hex(32))
        self._install = path.read_text().strip().encode()

    def is_owners(self, token: bytes) -> bool:
        return hmac.compare_digest(token, self._install)

    def for_run(self, run: str) -> str:
        return PREFIX + hmac.new(self._install, run.encode(), "sha256").hexdigest()

    def is_runs(self, token: bytes, run: str) -> bool:
        return hmac.compare_digest(token, self.for_run(run).encode())
