"""The code graph: how it stands, and queries."""

from typing import Annotated, Any

from litestar import get
from litestar.params import Parameter

from acc.daemon import Daemon
from acc.graph.answers import BUDGET
from acc.services.graph_queries import GraphAnswer, GraphStanding


def routes(daemon: Daemon) -> list[Any]:
    @get("/graph")
    async def show_graph() -> GraphStanding:
        return daemon.graph_queries.standing()

    @get("/graph/query")
    async def query_graph(
        q: Annotated[str, Parameter(min_length=1)], budget: int = BUDGET, wait: bool = False
    ) -> GraphAnswer:
        """With `wait`, it gives a refresh that is under way a short while to end."""
        return await daemon.graph_queries.ask(q, budget, wait=wait)

    return [show_graph, query_graph]
