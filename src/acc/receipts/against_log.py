"""Holds a receipt against the project's own log, by writing it again as of the same event."""

import hashlib
from collections.abc import AsyncIterator, Iterator
from typing import Any

import msgspec

from acc import layout
from acc.core.quoting import listed
from acc.core.verification import VerificationFinding, failed, ok, warning
from acc.errors import Refusal
from acc.layout import Checkout, DataFolder
from acc.receipts import building
from acc.receipts.file import Receipt
from acc.receipts.history import History
from acc.receipts.statement import Document, Predicate, Statement

UNBOUND = "so results, review and decisions are the receipt's own word"


async def examine(receipt: Receipt, checkout: Checkout) -> AsyncIterator[VerificationFinding]:
    told = receipt.statement.predicate
    if (data := _data_at_hand(checkout)) is None:
        yield warning("log", f"The project's log is not here, {UNBOUND}.")
        return
    history = History(data.database, told.issue.key)
    try:
        history.advance(told.log.seq)
        last = history.last
        if not last or (last.seq, last.hash) != (told.log.seq, told.log.hash):
            yield _not_this_log(history, told)
            return
        ours, submission = await building.build(history, checkout, data), history.submission()
        history.advance()
    except Refusal as refusal:
        yield failed("log", refusal.cause)
        return
    if places := list(_differences(_logged(receipt.document), _logged(ours), "")):
        yield failed("log", f"The log says otherwise of {listed(places)}.")
        return
    yield ok("log", f"The chain holds, and the log gives this receipt at event {told.log.seq}.")
    for finding in _check_logs(msgspec.convert(ours, Statement).predicate, data):
        yield finding
    if (revert := history.revert_of(submission)) and not told.revert:
        yield warning("log", f"It has been reverted since: {revert.words}")
    elif (now := history.submission()).id != submission.id or now.stage != submission.stage:
        yield warning(
            "log", f"It has moved on since, and is {history.state.issues[now.issue].state}."
        )


def _data_at_hand(checkout: Checkout) -> DataFolder | None:
    """Without giving a mere clone a project id."""
    if not (layout.chosen_data() or (checkout.common_dir / layout.ID_FILE).exists()):
        return None
    try:
        data = layout.find_data(checkout)
    except Refusal:
        return None
    return data if data.database.exists() else None


def _not_this_log(history: History, told: Predicate) -> VerificationFinding:
    """A teammate's receipt comes from a log of their own. One of our own work cannot."""
    history.advance()
    knows_it = any(each.sha == told.commits["head"].sha for each in history.state.submissions)
    if knows_it or history.first == told.log.first:
        return failed("log", f"The log has no event {told.log.seq} with the receipt's hash.")
    return warning("log", f"It comes from another log than this project's, {UNBOUND}.")


def _logged(document: Document) -> Document:
    """Without what comes from git, which may have dropped a commit since."""
    told = document["predicate"]
    shas = {role: commit["sha"] for role, commit in told["commits"].items()}
    return {**told, "commits": shas, "diff": None, "generator": None}


def _differences(theirs: Any, ours: Any, place: str) -> Iterator[str]:
    if isinstance(theirs, dict) and isinstance(ours, dict):
        # A field that is newer than the receipt is no difference while it is empty.
        for key in sorted(theirs.keys() | {key for key in ours if ours[key]}):
            yield from _differences(theirs.get(key), ours.get(key), f"{place}.{key}")
    elif isinstance(theirs, list) and isinstance(ours, list) and len(theirs) == len(ours):
        for index, pair in enumerate(zip(theirs, ours, strict=True)):
            yield from _differences(*pair, f"{place}[{index}]")
    elif theirs != ours:
        yield place.removeprefix(".")


def _check_logs(ours: Predicate, data: DataFolder) -> Iterator[VerificationFinding]:
    runs = [
        *ours.evidence.checks,
        *ours.evidence.probes,
        *(ours.revert.checks if ours.revert else ()),
    ]
    same, gone = [], []
    for run in filter(lambda run: run.log_digest, runs):
        path = next(data.runs.glob(f"*/checks/{run.id}-*.log"), None)
        if path is None:
            gone.append(run.id)
        elif hashlib.sha256(path.read_bytes()).hexdigest() == run.log_digest:
            same.append(run.id)
        else:
            yield failed("check logs", f"The log of {run.id} has changed since the check ended.")
    if same:
        yield ok("check logs", f"These match their digests: {listed(same)}.")
    if gone:
        yield warning("check logs", f"These have been removed: {listed(gone)}.")
