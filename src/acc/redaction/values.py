"""Which values in a file of settings are secrets, judged by their names and their looks."""

import io
import json
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote

from acc.redaction.patterns import SHORTEST

Setting = tuple[str, str]

_SECRET_NAME = re.compile(
    r"(key|token|secret|pass(word|wd|phrase)?|credential|cookie|salt|pepper|signature)s?_"
    r"|_(pwd?|pat|sig|auth|authorization|private|seed|mnemonic)_"
)
_ORDINARY_NAME = re.compile(
    r"_(public|publishable)_key_|_(id|name|user(name)?|email|host|domain|region|bucket|model|image"
    r"|version|release|tag|branch|sha|commit|revision|path|file|dir|ur[il]|endpoint|type|method|mode"
    r"|provider|driver|algorithm|header|prefix|ttl|timeout|expiry|expiration|lifetime|ms|seconds)_$"
)
_STAND_IN = re.compile(
    r"(?i)password|postgres(ql)?|development|production|localhost|undefined|disabled|required"
    r"|optional|change.?me|placeholder|x+|\*+|<.*>|\$\{.*\}|\$[A-Z_]+"
)
_PLACE = re.compile(r"[\w+.-]+://.*|[.~]*(/[a-z0-9_.-]+)+/?|/Users/.*")
_UUID = re.compile(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
_URL_LOGIN = re.compile(r"://([^\s/:@]*)(?::([^\s/]+))?@")
_PARAMETER = re.compile(r"(?:^|[?&;\s])([\w.-]+)=([^&;\s]+)")
_ASSIGNMENT = re.compile(
    r"""(?<![\w.-])([\w.-]+)["']?[ \t]*(?:=>?|:\s)[ \t]*(?:"(.*?)"|'(.*?)'|(.*))"""
)
# An XML element, PHP's `define`, a netrc entry and a YAML block, each as a name and a value.
_OTHER_FORMS = (
    re.compile(r"<([\w.-]+)>([^<]+)</\1>"),
    re.compile(r"""define\(\s*["'](\w+)["'],\s*["'](.*?)["']\s*\)"""),
    re.compile(r"\blogin\s+\S+\s+(password)\s+(\S+)"),
    re.compile(r"(?m)^[ \t]*([\w.-]+):[ \t]*[|>][+-]?\r?\n[ \t]+(.*)"),
)
_COMMENT = re.compile(r"\s+#.*")


def secrets_in(text: str) -> set[str]:
    """Reads the common formats, lines of `name: value` or `name = value`, and bare keys."""
    found = (secret for name, value in _settings(text) for secret in _judge(name, value.strip()))
    return {each for each in found if len(each) >= SHORTEST and not _STAND_IN.fullmatch(each)}


def _settings(text: str) -> Iterator[Setting]:
    from dotenv.parser import parse_stream  # few projects need it, so start-up does without

    with suppress(ValueError, RecursionError):
        yield from _leaves("", json.loads(text))
        return
    with suppress(ValueError, RecursionError):
        yield from _leaves("", tomllib.loads(text))
    for binding in parse_stream(io.StringIO(text)):
        if binding.key and binding.value:
            yield binding.key, binding.value
    # As written too: `cat` shows a value with its escapes, and one that is commented out.
    for line in text.splitlines():
        for name, double, single, bare in _ASSIGNMENT.findall(line):
            yield name, double or single or _COMMENT.sub("", bare).lstrip("\"'")
        if re.fullmatch(r"\s*[\w+/.~-]+=*\s*", line):
            yield "", line
    for form in _OTHER_FORMS:
        yield from form.findall(text)


def _leaves(name: str, value: object) -> Iterator[Setting]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(key, inner)
    elif isinstance(value, list):
        for inner in value:
            yield from _leaves(name, inner)
    elif isinstance(value, str):
        yield name, value


def _judge(name: str, value: str) -> Iterator[str]:
    if value.startswith("{"):
        with suppress(ValueError, RecursionError):
            for setting in _leaves(name, json.loads(value)):
                yield from _judge(*setting)
            return
    words = "_" + re.sub(r"[^A-Za-z0-9]+|(?<=[a-z])(?=[A-Z])", "_", name).lower() + "_"
    for parameter, inner in _PARAMETER.findall(value):
        yield from _judge(parameter, inner) if "=" not in inner.rstrip("=") else ()
    if _PLACE.fullmatch(value):
        for user, password in _URL_LOGIN.findall(value):
            if password != user:
                yield from (password, unquote(password))
            yield from filter(_is_generated, [user])
        if "hook" in words + value:  # a webhook's path is its password
            yield from filter(_is_generated, value.split("/")[3:])
    elif not _ORDINARY_NAME.search(words) and (_SECRET_NAME.search(words) or _is_generated(value)):
        yield value


def _is_generated(value: str) -> bool:
    """People write words. Generators keep switching between case and digits."""
    if " " in value:
        return False
    for run in re.findall(r"[A-Za-z0-9]{8,}", value):
        syllables = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+", run)
        if len(syllables) >= 4 and len(run) < 3.5 * len(syllables):
            return True
    return bool(_UUID.fullmatch(value) or re.fullmatch(r"(?=.*[a-f])[0-9a-f]{24,}", value))
