"""What we use of GitHub's replies."""

from datetime import datetime

from msgspec import UNSET, Struct, UnsetType


class Label(Struct, frozen=True):
    name: str = ""


class User(Struct, frozen=True):
    login: str = ""


class Dependencies(Struct, frozen=True):
    blocked_by: int = 0
    total_blocked_by: int = 0
    """With the closed ones."""


class Issue(Struct, frozen=True):
    id: int
    number: int
    title: str
    state: str
    updated_at: datetime
    state_reason: str | UnsetType | None = UNSET
    body: str | None = None
    labels: tuple[Label | str, ...] = ()
    user: User | None = None
    assignee: User | None = None
    assignees: tuple[User, ...] | None = None
    author_association: str | None = None
    html_url: str = ""
    repository_url: str = ""
    pull_request: dict[str, object] | None = None
    issue_dependencies_summary: Dependencies | None = None

    @property
    def ticket_id(self) -> str:
        return f"{self.number}:{self.id}"

    @property
    def is_open(self) -> bool:
        return self.state == "open"

    @property
    def keeps_reason(self) -> bool:
        """An older server does not say why an issue was closed."""
        return self.state_reason is not UNSET

    @property
    def claimed(self) -> str:
        users = self.assignees or filter(None, [self.assignee])
        names = ", ".join(user.login for user in users)
        return f"assigned to {names}" if names else ""

    @property
    def label_names(self) -> list[str]:
        names = (each if isinstance(each, str) else each.name for each in self.labels)
        return [name for name in names if name]


class Comment(Struct, frozen=True):
    id: int
    body: str | None = None


class Permissions(Struct, frozen=True):
    push: bool = False
    triage: bool = False


class Repository(Struct, frozen=True):
    id: int
    archived: bool = False
    has_issues: bool = True
    permissions: Permissions | None = None


def split_id(ticket_id: str) -> tuple[int, int]:
    """An issue's number, and GitHub's id for it."""
    number, _, id = ticket_id.partition(":")
    return int(number), int(id)
