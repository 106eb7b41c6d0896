"""How evidence is shown, on an issue and on a Decision alike."""

from collections.abc import Iterator
from typing import Any

from acc.cli import output

TESTS_SHOWN = 20
COLOURS = {"proving": "green", "removed": "yellow", "skipped": "yellow", "broken": "yellow"}


def lines(found: dict[str, Any], indent: str) -> Iterator[str]:
    rows = []
    if found["handoff"]:
        rows.append(["handoff", "", f"{found['sha'][:8]}: {found['handoff']['done']}"])
    for claim in found["claims"]:
        text = f"`{claim['command']}` → {claim['result']}"
        why = "" if claim["status"] == "verified" else f" ({claim['reason']})"
        rows.append(["claim", output.status(claim["status"]), text + why])
    for check in found["checks"]:
        is_flake = check["status"] == "passed" and check["flaky"]
        status = output.styled("flaky", "yellow") if is_flake else output.status(check["status"])
        rows.append(["check", status, _check(check)])
        for label, key in (("flaky", "flaky"), ("already red", "already_red")):
            rows += [["", output.styled(label, "yellow"), id] for id in shortened(check[key])]
        rows += [["", output.styled("known", "yellow"), id] for id in shortened(check["known"])]
    if found["tests"]:
        rows += _tests(found["tests"])
    if review := found["review"]:
        by = found["reviewer"].partition(":")[2]
        rows.append(["review", output.status(review["verdict"]), f"by {by}. {review['summary']}"])
        rows += [["finding", each["severity"], each["title"]] for each in review["findings"]]
    for flag in found["flags"]:
        rows.append(["flag", output.styled(flag["kind"], "yellow"), flag["detail"]])
    yield from output.table([[a, b, " ".join(c.split())] for a, b, c in rows], indent)


def shortened(ids: list[str]) -> list[str]:
    more = len(ids) - TESTS_SHOWN
    return ids[:TESTS_SHOWN] + [f"and {more} more, which --json lists"] * (more > 0)


def _tests(report: dict[str, Any]) -> Iterator[list[str]]:
    for kind in ("proving", "not_proving", "removed", "skipped", "broken", "renamed"):
        label = output.styled(kind, COLOURS[kind]) if kind in COLOURS else kind.replace("_", " ")
        yield from (["test", label, id] for id in shortened(report[kind]))
    if report["more"]:
        yield ["test", "", f"{report['more']} more were not recorded"]
    if report["note"]:
        yield ["test", "note", report["note"]]


def _check(check: dict[str, Any]) -> str:
    text = f"{check['name']} at {check['sha'][:8]} in {check['runtime']}"
    if check["status"] in ("passed", "failed"):
        prepared = {"fresh": " with prepare", "cached": ", prepare cached"}
        text += f", {check['seconds']:.1f} s{prepared.get(check['prepared'], '')}"
    if check["detail"] not in ("", "exit code 0"):
        text += f": {check['detail']}"
    return f"{text} (`acc logs {check['id']}`)"
