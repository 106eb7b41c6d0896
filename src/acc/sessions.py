"""Signing a browser in: a one-time code is traded for a session, which outlives restarts.

A session is signed, not stored. It is no cookie, since a browser sends those to every port of a
host, and so to any server that an agent has written.
"""

import hmac
import secrets
from pathlib import Path

from acc.errors import Refusal
from acc.kernel import Clock
from acc.layout import write_private
from acc.signals import Signal
from acc.tokens import PREFIX

CODE_LIFE = 300
SESSION_LIFE = 30 * 86400


class Sessions:
    def __init__(self, key_file: Path, url: str, clock: Clock) -> None:
        self.ended = Signal()
        self._key_file = key_file
        self._key = key_file.read_bytes() if key_file.exists() else b""
        self._url = url
        self._clock = clock
        self._codes: dict[str, float] = {}

    def new_code(self) -> str:
        now, code = self._clock.now(), secrets.token_urlsafe(24)
        self._codes = {each: end for each, end in self._codes.items() if end > now}
        self._codes[code] = now + CODE_LIFE
        return code

    def begin(self, code: str) -> str:
        now = self._clock.now()
        if self._codes.pop(code, 0) <= now:
            raise Refusal(
                "forbidden", "That link has been used, or has expired.", "Run `acc open`."
            )
        if not self._key:
            write_private(self._key_file, secrets.token_hex(32))
            self._key = self._key_file.read_bytes()
        return self._signed(str(int(now + SESSION_LIFE)).encode()).decode()

    def is_live(self, token: bytes) -> bool:
        expiry = token.rpartition(b".")[2]
        is_ours = bool(self._key) and hmac.compare_digest(token, self._signed(expiry))
        return is_ours and int(expiry) > self._clock.now()

    def end_all(self) -> None:
        self._key_file.unlink(missing_ok=True)
        self._key, self._codes = b"", {}
        self.ended.ring()

    def _signed(self, expiry: bytes) -> bytes:
        # With the address: if a stranger has taken our port, what browsers send there is void.
        signature = hmac.new(self._key, self._url.encode() + b" " + expiry, "sha256").hexdigest()
        return f"{PREFIX}{signature}.".encode() + expiry
