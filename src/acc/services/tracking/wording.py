"""A ticket's text, made fit to store, with the criteria that it holds."""

import re
from collections.abc import Collection
from typing import NamedTuple

from msgspec.structs import replace

from acc.core.issues import LONGEST_BODY, LONGEST_LABEL, LONGEST_TITLE, MOST_LABELS, Draft
from acc.core.quoting import one_line
from acc.reading import check_names, criteria
from acc.redaction import Redactor

CUT = "\n\n[The rest is cut. See the tracker.]"
_BOX = re.compile(r"(?:[-*+] ?)?\[[ xX]?\]")


class Wording(NamedTuple):
    draft: Draft
    criteria: tuple[str, ...]

    def following(self, key: str | None) -> Wording:
        return Wording(replace(self.draft, follows=key), self.criteria)


def read(draft: Draft, redactor: Redactor) -> Wording:
    """Slow for a long body, so not for the event loop. Redaction comes before any cut."""

    def line(text: str, limit: int) -> str:
        return one_line(redactor.text(" ".join(redactor.text(text).split())), limit)

    body = redactor.text(draft.body)
    labels = (line(label, LONGEST_LABEL) for label in draft.labels)
    draft = replace(
        draft,
        title=line(draft.title, LONGEST_TITLE),
        body=body if len(body) <= LONGEST_BODY else body[: LONGEST_BODY - len(CUT)] + CUT,
        labels=tuple(dict.fromkeys(filter(None, labels)))[:MOST_LABELS],
    )
    return Wording(draft, tuple(criteria.parse(draft.body)) or (draft.title,))


def named_checks(found: tuple[str, ...], known: Collection[str]) -> tuple[tuple[str, ...], ...]:
    named = tuple(check_names.parse(criterion, known) for criterion in found)
    return named if any(named) else ()


def is_reworded(before: Draft, after: Draft) -> bool:
    """Ticking a box asks for nothing new."""

    def words(draft: Draft) -> tuple[str, list[str]]:
        return draft.title, _BOX.sub("[]", draft.body).split()

    return words(before) != words(after)
