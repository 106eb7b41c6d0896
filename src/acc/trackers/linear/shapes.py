"""What the queries bring back."""

from datetime import datetime

from msgspec import Struct


class Shape(Struct, frozen=True, rename="camel"):
    pass


class PageInfo(Shape, frozen=True):
    has_next_page: bool
    end_cursor: str | None

    def __post_init__(self) -> None:
        if self.has_next_page and not self.end_cursor:
            raise ValueError("The next page has no cursor")


class Nodes[T](Shape, frozen=True):
    nodes: list[T]
    page_info: PageInfo

    @property
    def after(self) -> str | None:
        """Where the next page starts, if there is one."""
        return self.page_info.end_cursor if self.page_info.has_next_page else None


class Outcome(Shape, frozen=True):
    success: bool


class Entity(Shape, frozen=True):
    id: str


class Named(Entity, frozen=True):
    name: str


class Team(Named, frozen=True):
    key: str


class State(Shape, frozen=True):
    name: str
    type: str


class TeamState(State, frozen=True):
    id: str
    position: float


class Outsider(Shape, frozen=True):
    display_name: str


class User(Shape, frozen=True):
    display_name: str
    guest: bool
    app: bool
    is_me: bool


class Bot(Shape, frozen=True):
    name: str | None


class Brief(Entity, frozen=True):
    identifier: str
    archived_at: str | None
    trashed: bool | None
    state: State


class Relation(Entity, frozen=True):
    type: str
    issue: Brief


class Issue(Brief, frozen=True):
    title: str
    description: str | None
    url: str
    priority: float
    created_at: datetime
    team: Team
    project: Entity | None
    assignee: User | None
    creator: User | None
    asks_requester: User | None
    bot_actor: Bot | None
    external_user_creator: Outsider | None
    asks_external_user_requester: Outsider | None
    integration_source_type: str | None
    labels: Nodes[Named]
    inverse_relations: Nodes[Relation]

    @property
    def blocks(self) -> list[Relation]:
        """The relations by which others block this issue."""
        relations = self.inverse_relations.nodes
        return [each for each in relations if each.type == "blocks" and not each.issue.trashed]


class Stamp(Entity, frozen=True):
    updated_at: datetime
    identifier: str
    previous_identifiers: list[str]


class Stamps(Shape, frozen=True):
    organization: Named
    teams: Nodes[Team]
    issues: Nodes[Stamp]
