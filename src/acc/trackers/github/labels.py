"""What labels say of status and priority. To GitHub, their letter case means nothing."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import get_args

from acc.core.config import StatusNames
from acc.core.issues import Priority
from acc.core.lifecycle import Category
from acc.errors import Refusal
from acc.trackers.github.shapes import Issue

# Of several labels on one issue, the last of these counts.
OPEN: tuple[Category, ...] = ("backlog", "todo", "in_progress", "in_review")
CLOSING: dict[Category, str] = {
    "done": "acc:closing-as-done",
    "canceled": "acc:closing-as-canceled",
}
"""On an issue for the moment that it is reopened, only to be closed for another reason."""
CANCELED = "acc:canceled"
"""Stands for the reason, on a server that keeps none."""
RANKS: tuple[Priority, ...] = get_args(Priority)

_DEFAULTS = {"todo": "acc:todo", "in_progress": "acc:in-progress", "in_review": "acc:in-review"}
_USUAL_STATUS: dict[Category, str] = {
    "in_review": r"(?:in|under) review|review",
    "in_progress": r"(?:work )?in progress|wip|doing",
    "todo": r"to ?do",
}
_USUAL_PRIORITY: dict[Priority, str] = {
    "urgent": "urgent|critical|highest|p?0",
    "high": "high|p?1",
    "medium": "medium|normal|p?2",
    "low": "low|lowest|p?[34]",
}


def among(name: str, names: Iterable[str]) -> bool:
    return name.lower() in map(str.lower, names)


class Statuses:
    def __init__(self, names: StatusNames) -> None:
        self.label: dict[Category, str] = {
            each: getattr(names, each) or _DEFAULTS.get(each, "") for each in get_args(Category)
        }
        self._meanings = {self.label[each].lower(): each for each in OPEN if self.label[each]}
        self._meanings |= {name: each for each, name in CLOSING.items()}
        # Those for closed issues say nothing of an open one: somebody has reopened it.
        closed = [CANCELED, *(self.label[each].lower() for each in CLOSING)]
        self._weakest_first = [*closed, *self._meanings]

    def label_for(self, issue: Issue, status: Category) -> str:
        needs_one = status == "canceled" and not issue.keeps_reason
        return self.label[status] or (CANCELED if needs_one else "")

    def is_ours(self, name: str) -> bool:
        return name.lower() in self._weakest_first

    def ours(self, issue: Issue) -> list[str]:
        """The one that decides comes last."""
        found = filter(self.is_ours, issue.label_names)
        return sorted(found, key=lambda name: self._weakest_first.index(name.lower()))

    def of(self, issue: Issue) -> Category:
        if not (issue.is_open or issue.keeps_reason):
            is_marked = among(self.label_for(issue, "canceled"), issue.label_names)
            return "canceled" if is_marked else "done"
        if not issue.is_open:
            return "canceled" if issue.state_reason in ("not_planned", "duplicate") else "done"
        if (ours := self.ours(issue)) and (meant := self._meanings.get(ours[-1].lower())):
            return meant
        theirs = [_words(name) for name in issue.label_names]
        for category, usual in _USUAL_STATUS.items():
            if any(re.fullmatch(rf"(?:status |state )?(?:{usual})", each) for each in theirs):
                return category
        return "backlog"


def first_missing(wanted: Iterable[str], there: list[str], repo: str) -> Refusal | None:
    spelt = {name.lower(): name for name in there}
    for name in wanted:
        if name.lower() not in spelt:
            near = get_close_matches(name.lower(), spelt, n=1)
            hint = f'Did you mean "{spelt[near[0]]}"? ' if near else ""
            remedy = f"{hint}Correct `labels` under [tracker], or make that label."
            return Refusal("no_such_label", f'{repo} has no label "{name}".', remedy)
    return None


def priority_label(priority: Priority) -> list[str]:
    return [] if priority == "none" else [f"priority: {priority}"]


def is_our_priority(name: str) -> bool:
    return among(name, priority_label(priority_of([name])))


def priority_of(names: Iterable[str]) -> Priority:
    """The most urgent that any of them gives."""
    return min(map(_priority, names), key=RANKS.index, default="none")


def in_the_way(names: Iterable[str], old: Priority, new: Priority) -> list[str]:
    """The labels that gave the old priority, and any that would outrank the new one."""
    unwanted = {old, *RANKS[: RANKS.index(new)]} - {"none"}
    return [name for name in names if _priority(name) in unwanted]


def _priority(name: str) -> Priority:
    words = _words(name)
    level = re.sub(r"^(?:priority|prio|p) | priority$", "", words)
    # By itself, `high` or `1` may as well be a risk or a size.
    if level != words or re.fullmatch(r"urgent|critical|p\d", level):
        for priority, usual in _USUAL_PRIORITY.items():
            if re.fullmatch(usual, level):
                return priority
    return "none"


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", name.lower()))
