"""`acc scorecards`."""

from typing import Any

from acc.cli import output
from acc.cli.client import Client
from acc.cli.digest import since_option

HEADINGS = (
    "issues", "merged", "first pass", "contradicted", "flagged", "reviews", "reverts",
    "time/merged", "tokens/merged",
)  # fmt: skip


@output.command()
@since_option
def scorecards(since: float | None) -> None:
    """Show how each agent's and each model's work has fared."""
    found = Client().get("/scorecards", since=since)
    rows = []
    for group in ("agents", "models"):
        rows += [[""] * (1 + len(HEADINGS)), [output.styled(group.title(), "bold"), *HEADINGS]]
        rows += [_row(name, card) for name, card in found[group].items()]
    nothing = f"No agent has worked on an issue {'in that time' if since else 'yet'}."
    output.show(found, output.table(rows[1:]) if found["agents"] else nothing)


def _row(name: str, card: dict[str, Any]) -> list[str]:
    def figure(key: str, form: str) -> str:
        return "-" if card[key] is None else form.format(card[key])

    def share(part: str, whole: str) -> str:
        return f"{card[part]} of {card[whole]}" if card[whole] else "-"

    seconds = card["seconds_per_merged"] or 0
    return [
        output.plain(name),
        str(card["issues"]),
        str(card["merged"]),
        figure("first_pass_rate", f"{{:.0%}} ({share('first_pass', 'judged')})"),
        share("contradicted", "claims"),
        share("flagged", "handoffs"),
        figure("review_rounds", "{:.1f}"),
        str(card["reverts"]),
        f"{seconds / 60:.0f} min" if seconds >= 120 else figure("seconds_per_merged", "{:.0f} s"),
        figure("tokens_per_merged", "{:,.0f}"),
    ]


COMMANDS = (scorecards,)
