"""Redacts a unified diff, so that it is still one."""

import re

from acc.redaction.patterns import MARK
from acc.redaction.redactor import Redactor

# A hunk can begin in the middle of a private key, where only the look of its lines gives it away.
_KEY_LINE = re.compile(
    r"""^(?P<lead>[-+ ][ \t"']{0,40})(?![0-9a-f]{60})[A-Za-z0-9+/]{60,80}={0,2}(?=\W{0,8}$|\\n)""",
    re.MULTILINE,
)
_LAST_KEY_LINE = re.compile(
    r"""^(?P<lead>[-+ ][ \t"']{0,40})[A-Za-z0-9+/=]{2,80}(?=.{0,8}\n.{0,50}END .*PRIVATE KEY)""",
    re.MULTILINE,
)
_HEADING = re.compile(r"^(@@ [^@\n]* @@) [A-Za-z0-9+/=]{20,}\r?$", re.MULTILINE)


def redact(redactor: Redactor, patch: str) -> str:
    # Set apart, a line's sign is never taken for part of a secret.
    spaced = re.sub(r"(?m)^[-+]", r"\g<0> ", _HEADING.sub(r"\1", patch))
    patch = re.sub(r"(?m)^([-+]) ", r"\1", redactor.text(spaced))
    for pattern in (_KEY_LINE, _LAST_KEY_LINE):
        patch = pattern.sub(rf"\g<lead>{MARK}", patch)
    return patch
