"""What a secret looks like.

Every pattern also matches its JSON-escaped form, so that one pass over raw output can tell whether
a closer look is needed. Group `secret` is the part to hide. Patterns are RE2 syntax, over bytes.
"""

import json
import re
from collections.abc import Callable, Iterable

MARK = "[redacted]"
SHORTEST = 8  # hiding a shorter literal would shred ordinary text

Span = tuple[int, int]
Judge = Callable[[dict[str, str]], bool]  # given a match's named groups: is it really a secret?

# A word also starts after an escape or a terminal colour, though both end in a letter.
_START = r"(?:(?m:^)|[^A-Za-z0-9\n]|\\[bfnrt]|\\u[[:xdigit:]]{4}|%[[:xdigit:]]{2}|\[[0-9;]*m)"
_GAP = r"(?:[ \t]|\\+t)*"
_QUOTE = r"""(?:\\*["'`])"""
_SLASH = r"(?:\\*/)"
_ESCAPE = r"\\+(?:/|u[[:xdigit:]]{4})"
_BASE64 = rf"(?:[\w.~+=-]|{_SLASH})"

_TOKENS = [
    r"acc_[0-9a-f]{64}",
    r"sk-ant-[a-z]{2,8}[0-9]{2}-[\w-]{8,}",  # Anthropic
    r"gh[pousr]_[A-Za-z0-9]{20,}",  # GitHub
    r"github_pat_[A-Za-z0-9]{20}\w*",
    r"glpat-[\w-]{20,}(?:\.[0-9a-z]{2}\.[0-9a-z]{9})?",  # GitLab
    r"AIza[\w-]{35,}",  # Google
    r"GOCSPX-[\w-]{20,}",
    r"ya29\.[\w.-]{20,}",
    r"(?:xox[abeprs]|xapp)-[0-9][A-Za-z0-9-]{10,}",  # Slack
    rf"hooks\.slack\.com{_SLASH}services(?:{_SLASH}[A-Za-z0-9]{{8,}}){{3}}",
    r"whsec_[A-Za-z0-9]{24,}",  # Stripe
    r"npm_[A-Za-z0-9]{36,}",
    r"pypi-AgE[\w-]{32,}",
    r"lin_(?:api|oauth)_[A-Za-z0-9]{32,}",  # Linear
    r"dckr_(?:pat|oat)_[\w-]{20,}",  # Docker Hub
    r"do[opr]_v1_[0-9a-f]{64}",  # DigitalOcean
    r"AGE-SECRET-KEY-1[0-9A-Z]{58}",
    r"eyJ[\w-]{8,}\.eyJ[\w-]{4,}\.[\w-]*",  # JWT
]
# These prefixes also occur inside words and base64.
_WORD_TOKENS = [
    r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",  # AWS
    r"[rs]k_(?:live|test)_[A-Za-z0-9]{16,}",  # Stripe
    r"hf_[A-Za-z0-9]{30,}",  # Hugging Face
    r"(?:gsk_|xai-)[A-Za-z0-9]{40,}",  # Groq, xAI
    r"SG\.[\w-]{22}\.[\w-]{43}",  # SendGrid
]
_NAME = (
    r"(?i:token|secret|pass(?:word|wd|phrase)|_pass|_pwd|credentials?|authorization"
    r"|(?:api|access|secret|private|signing|encryption|master|account)[_-]?key|secret_key_base)"
    r"|_KEY|(?:GH|GITHUB|GITLAB|DEVOPS)_PAT|_auth"
)
# Tokens and keys that open nothing.
_HARMLESS = r"(?i:(?:page|next|progress|continuation)_?token|(?:public|cache|idempotency)_key)"

_PLACEHOLDER = re.compile(
    r"(?i)(?<![a-z])(?:dummy|example|fake|test|your|placeholder|change.?me|x{4,})(?![a-z])"
)
_REFERENCE = re.compile(r"\$[{(]|\$[A-Za-z_]+$|\$[A-Z0-9_]+$|[{<(\[^]|%[(s]|\*+$|[.~]+/|\w+://")
_PATH = re.compile(r"(?:/[a-z0-9_.-]+){2}|/Users/")
_VARIABLE = re.compile(r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+")
_SYLLABLE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+")
_USUAL_PASSWORDS = {"pass", "password", "passwd", "pwd", "pw", "secret", "token", "postgres"}


def _is_random(value: str) -> bool:
    """Names are made of words. Generated secrets keep switching between case and digits."""
    syllables = _SYLLABLE.findall(value)
    letters = sum(map(len, syllables))
    numbers = sum(map(str.isdigit, syllables))
    if letters < 12 or numbers == len(syllables):
        return False
    return numbers >= 3 or letters < 2.8 * len(syllables)


def _stands_in(value: str) -> bool:
    """Whether the value only says where the secret is, or where it should go."""
    if MARK in value or _REFERENCE.match(value) or _PATH.match(value) or _VARIABLE.fullmatch(value):
        return True
    return bool(_PLACEHOLDER.search(value)) and not _is_random(value)


def _always(found: dict[str, str]) -> bool:
    return True


def _is_api_key(found: dict[str, str]) -> bool:
    key = found["secret"]
    unbroken = re.search(r"[A-Za-z0-9]{20}", key)
    return bool(unbroken) or (key != key.lower() and _is_random(key))


def _is_credential(found: dict[str, str]) -> bool:
    value = found["secret"]
    if not found["header"]:
        return _is_random(value)
    return not _stands_in(value) and not re.fullmatch(r"[a-z_.-]{,19}", value)


def _is_url_password(found: dict[str, str]) -> bool:
    value = found["secret"]
    is_port = re.match(r"[0-9]+[?#,]", value)
    return not (is_port or _stands_in(value) or value.lower() in {*_USUAL_PASSWORDS, found["user"]})


def _is_assigned_secret(found: dict[str, str]) -> bool:
    name, value = found["name"], found["secret"]
    if not name or _stands_in(value) or re.match(r"[A-Za-z_][\w.:]*[(\[<]", value):
        return False
    if _is_random(value):
        return True
    # What is left may be a name in code, unless it is quoted or set the way a shell does it.
    is_literal = found["quote"] or (name.isupper() and found["sign"] == "=")
    is_mixed = re.search(r"[0-9]", value) and re.search(r"[A-Za-z]", value)
    return bool(is_literal and is_mixed) and ("pass" in name.lower() or len(value) >= 16)


RULES: list[tuple[str, Judge]] = [
    (rf"(?P<secret>{'|'.join(_TOKENS)})", _always),
    (rf"{_START}(?P<secret>{'|'.join(_WORD_TOKENS)})", _always),
    (rf"{_START}(?P<secret>sk-[\w-]{{20,}})", _is_api_key),  # OpenAI and its imitators
    (
        rf"(?i:(?P<header>authorization{_QUOTE}?\]?{_GAP}[:=,]{_GAP}{_QUOTE}?"
        rf"(?:bearer|basic|token|apikey|negotiate))|bearer) +(?P<secret>{_BASE64}{{8,}})",
        _is_credential,
    ),
    (
        rf""":{_SLASH}{{2}}(?P<user>[^\s/:"]*):(?P<secret>(?:[^\s/"\\]|\\+u)+)@""",
        _is_url_password,
    ),
    (
        rf"(?:{_HARMLESS}|(?P<name>{_NAME}))(?P<sign>{_QUOTE}?\]?{_GAP}(?:[:=]|:=|=>){_GAP})"
        rf"""(?P<quote>{_QUOTE}?)(?P<secret>(?:[^\x00-\x20"'`\\,;]|{_ESCAPE}){{8,}})""",
        _is_assigned_secret,
    ),
    (
        rf"--(?:[a-z]+-)*(?:token|password|secret|api-key) +{_QUOTE}?(?P<secret>{_BASE64}{{12,}})",
        lambda found: _is_random(found["secret"]) and not _stands_in(found["secret"]),
    ),
]


def literal_rules(secrets: Iterable[str]) -> list[tuple[str, Judge]]:
    """A rule for these exact secrets, and for each of their lines, as streams come by the line."""
    parts = {part.strip() for secret in secrets for part in (secret, *secret.splitlines())}
    kept = [part for part in parts if len(part) >= SHORTEST and part not in MARK]
    # Longest first, so that a secret which starts with another is hidden whole.
    spelt = ["".join(map(_spellings, part)) for part in sorted(kept, key=len, reverse=True)]
    return [(f"(?P<secret>{'|'.join(spelt)})", _always)] if spelt else []


def _spellings(char: str) -> str:
    """A character as it is, in a URL, or JSON-escaped any number of times."""
    if char.isascii() and (char.isalnum() or char in "_-"):
        return char
    data = char.encode(errors="surrogatepass")
    units = char.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    plain = "".join(rf"\x{byte:02x}" for byte in data)
    in_url = "".join(f"%{byte:02x}" for byte in data)
    by_number = "".join(rf"\\+u{unit}" for unit in units)
    by_letter = rf"|\\+{json.dumps(char)[2]}" if char in "\b\f\n\r\t" else ""
    escapable = r"\\*" if char in '"\\/' else ""
    return f"(?:{escapable}{plain}|(?i:{in_url}|{by_number}){by_letter})"
