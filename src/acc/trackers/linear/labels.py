"""Labels' ids by their names."""

from acc.errors import Refusal, Unavailable
from acc.trackers.linear import queries
from acc.trackers.linear.api import Api
from acc.trackers.linear.errors import AGAIN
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


async def _find(api: Api, team: Team, name: str) -> str | None:
    found = await api.all(queries.LABELS, Nodes[Named], name=name, team=team.id)
    return found[0].id if found else None
