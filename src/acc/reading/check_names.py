"""Finds the checks that a criterion names, as in `Logins expire (check: e2e)`."""

import re
import unicodedata
from collections.abc import Collection, Iterator

LONGEST_LIST = 400
LONGEST_NAME = 60

_DECORATION = re.compile("[*`\"'\\\\\u2018\u2019\u201c\u201d\u200b-\u200f\u2060\ufeff]")
_WORD = re.compile(
    r"(?<![^\W_])ch[ec]{1,3}k(?:s|\(s\)|ed by)?(?![^\W_])[ _]*+(?P<colon>[:=])?", re.I
)
_IN_BRACKETS = re.compile(r"[(\[{](?:[^()\[\]{}]*[,;])?[ _]*$")
_APART = re.compile("(?:^|[,;.|>\u2192\u2013\u2014]| -+)[ _]*$")
_END = re.compile(r"[)\]}]|[,;(\[ ] *checks? *[:=]", re.I)
_BETWEEN = re.compile(r"[,;&+]| and ", re.I)
_PLAIN = re.compile(r"[A-Za-z0-9][\w-]*")


def parse(criterion: str, known: Collection[str] = ()) -> tuple[str, ...]:
    """Whatever stands where a name belongs is returned, so that a wrong one is never passed over.

    Wording that could be prose, as `(check logs)` could, counts only with `known` names.
    """
    text = " ".join(_DECORATION.sub("", unicodedata.normalize("NFKC", criterion)).split())
    spelt = {name.casefold().rstrip("_"): name for name in known}
    names = (spelt.get(name.casefold(), name) for name in _names(text, spelt))
    return tuple(dict.fromkeys(name[:LONGEST_NAME] for name in names))


def _names(text: str, known: Collection[str]) -> Iterator[str]:
    for word in _WORD.finditer(text):
        before = text[max(0, word.start() - LONGEST_LIST) : word.start()]
        listed = _END.split(text[word.end() : word.end() + LONGEST_LIST], maxsplit=1)[0]
        names = [name for part in _BETWEEN.split(listed) if (name := part.strip(" _.[("))]
        in_brackets, apart = _IN_BRACKETS.search(before), _APART.search(before)
        if word["colon"] and in_brackets:
            yield from names or [""]
            continue
        is_list = word["colon"] and apart and all(map(_PLAIN.fullmatch, names))
        is_known = any(name.casefold() in known for name in names)
        if is_list or (is_known and (word["colon"] or in_brackets)):
            yield from names
