"""Which issues to list next, so that no change is missed and an idle poll is one 304."""

import msgspec
from msgspec.structs import replace

from acc.trackers.github import api
from acc.trackers.github.api import Api, Listing, listing, timestamp
from acc.trackers.github.shapes import Issue

# Times are cut to the second, and a change may show in the list a little late.
OVERLAP = 60


class Cursor(msgspec.Struct, frozen=True, omit_defaults=True):
    labels: tuple[str, ...]
    """The filter that the first pass was made with."""
    first_pass: tuple[str, ...] = ()
    """The page that is next, for each of its lists."""
    since: int = 0
    """All changes from before this time have been seen, once the pages to come are read."""
    next: str = ""
    etag: str = ""

    @property
    def more(self) -> bool:
        return bool(self.first_pass or self.next)

    def __str__(self) -> str:
        return msgspec.json.encode(self).decode()


def resume(text: str, labels: tuple[str, ...]) -> Cursor:
    try:
        cursor = msgspec.json.decode(text, type=Cursor)
    except msgspec.DecodeError:
        return Cursor(labels, _open_lists(labels))
    if cursor.labels != labels:  # Issues that never changed may be wanted now.
        return replace(cursor, labels=labels, first_pass=_open_lists(labels))
    return cursor


async def advance(github: Api, cursor: Cursor) -> tuple[list[Issue], Cursor]:
    """One page, pull requests and all."""
    if cursor.first_pass:
        page = await github.page(cursor.first_pass[0], list[Issue])
        since = cursor.since or int(page.time) - OVERLAP
        return page.items, replace(cursor, since=since, first_pass=_rest(cursor.first_pass, page))
    if cursor.next:
        page = await github.page(cursor.next, list[Issue])
        return page.items, replace(cursor, next=page.next)
    page = await github.page(changed_since(cursor.since), list[Issue], cursor.etag)
    return page.items, _after_first_page(cursor, page)


def changed_since(time: float) -> str:
    # By creation, an edit can only push issues to later pages, never pull one to a page behind us.
    return _oldest_first(state="all", since=timestamp(time))


def _after_first_page(cursor: Cursor, page: Listing[Issue]) -> Cursor:
    if page.next or len(page.items) >= api.PAGE:
        # An ETag says nothing of later pages. So go on by the clock, until one page holds all.
        return Cursor(cursor.labels, (), max(cursor.since, int(page.time) - OVERLAP), page.next)
    newest = max((issue.updated_at.timestamp() for issue in page.items), default=0)
    if (since := int(min(newest, page.time)) - OVERLAP) > cursor.since:
        return Cursor(cursor.labels, since=since)
    return replace(cursor, etag=page.etag)


def _open_lists(labels: tuple[str, ...]) -> tuple[str, ...]:
    """`labels=` wants all that it names, and splits them at commas."""
    if not labels or any("," in label for label in labels):
        return (_oldest_first(state="open"),)
    return tuple(_oldest_first(state="open", labels=label) for label in labels)


def _rest(lists: tuple[str, ...], page: Listing[Issue]) -> tuple[str, ...]:
    if not page.next:
        return lists[1:]
    if "after=" not in page.next and "state=open" in lists[0]:
        # This server numbers its pages, so each issue closed meanwhile would hide another from us.
        return (_oldest_first(state="all"),)
    return (page.next, *lists[1:])


def _oldest_first(**query: str) -> str:
    """Blockers tend to be older than what they block, so they are known by then."""
    return listing("/issues", **query, sort="created", direction="asc")
