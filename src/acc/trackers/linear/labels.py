"""Labels' ids by their names."""

from difflib import get_close_matches

from acc.errors import Refusal, Unavailable
from acc.trackers.linear import queries
from acc.trackers.linear.api import Api
from acc.trackers.linear.errors import AGAIN
from acc.trackers.linear.scope import Scope
from acc.trackers.linear.shapes import Named, Nodes, Team


async def label_id(api: Api, team: Team, name: str) -> str:
    """Of the team's or the workspace's label, which is made if there is none."""
    if id := await _find(api, team, name):
        return id
    refused: Refusal = Unavailable("tracker_error", "Linear does not list a new label.", AGAIN)
    try:
        await api.write(queries.CREATE_LABEL, input={"name": name, "teamId": team.id})
    except Unavailable:
        raise
    except Refusal as refusal:
        cause = f'The team {team.key} has no label "{name}", and we cannot make it. {refusal.cause}'
        refused = Refusal("no_label", cause, "Make that label in Linear, or use another.")
    # Even after a refusal, since another write may have made it meanwhile.
    if id := await _find(api, team, name):
        return id
    raise refused


async def check_labels(api: Api, scope: Scope) -> None:
    """Raises if the filter has a label that no issue can have."""
    if not scope.labels:
        return
    usable: dict[str, object] = {"isGroup": {"eq": False}}
    if scope.team:
        usable["or"] = [{"team": {"id": {"eq": scope.team.id}}}, {"team": {"null": True}}]
    there = await api.all(queries.ALL_LABELS, Nodes[Named], filter=usable)
    spelt = {label.name.casefold(): label.name for label in there}
    for name in scope.labels:
        if name.casefold() not in spelt:
            near = get_close_matches(name.casefold(), spelt, n=1)
            hint = f'Did you mean "{spelt[near[0]]}"? ' if near else ""
            place = f"Linear's team {scope.team.key}" if scope.team else "Linear"
            remedy = f"{hint}Correct `labels` in [tracker], or make that label."
            raise Refusal("no_such_label", f'{place} has no label "{name}".', remedy)


async def _find(api: Api, team: Team, name: str) -> str | None:
    found = await api.all(queries.LABELS, Nodes[Named], name=name, team=team.id)
    return found[0].id if found else None
