"""How criteria are shown, on an issue and on a Decision alike."""

from typing import Any

from acc.cli import output

WORDS = {True: "met", False: "not met", None: ""}


def lines(results: list[dict[str, Any]], indent: str) -> list[str]:
    rows = []
    for index, each in enumerate(results, 1):
        rows.append([f"{index}.", output.status(WORDS[each["met"]]), output.plain(each["text"])])
        by = {"review": f"by {each['source']}'s review", "owner": "by you"}.get(each["by"], "")
        if each["by"] == "check":
            by = f"by check {each['source']}".strip()
        if how := ": ".join(filter(None, [by, output.plain(each["note"])])):
            rows.append(["", "", how])
    return output.table(rows, indent)
