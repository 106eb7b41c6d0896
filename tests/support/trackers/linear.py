"""A Linear workspace that runs queries against the real schema. Its rows have the schema's names.

Issues are numbered through all teams, so the third is ENG-3 or OPS-3.
"""

import json
import math
import re
import uuid
from datetime import UTC, datetime

from tests.support.trackers import linear_graphql as gql
from tests.support.trackers.fake import FakeTracker, Reply, Seen
from tests.support.trackers.linear_graphql import Connection, LinearError, invalid_argument

PRIORITIES = ["none", "urgent", "high", "medium", "low"]
# Name, type, position and category. The first of a category is where `move` puts an issue.
STATES = [
    ("Backlog", "backlog", 1, "backlog"),
    ("Triage", "triage", 0, "backlog"),
    ("Todo", "unstarted", 2, "todo"),
    ("In Progress", "started", 3, "in_progress"),
    ("Blocked", "started", 4, "in_progress"),
    ("In Review", "started", 5, "in_review"),
    ("Done", "completed", 6, "done"),
    ("Canceled", "canceled", 7, "canceled"),
    ("Duplicate", "duplicate", 0, "canceled"),
]
# The bucket that is empty, what is left in it, for how long, and the header that says so.
LIMITS = {
    "requests": ("requests", 0, 600, "reset"),
    "complexity": ("complexity", 2, 45, "reset"),
    "endpoint": ("endpoint-requests", 0, 20, "reset"),
    "retry_after": ("requests", 0, 7, "retry-after"),
    "untold": (None, 0, 30, None),
}
UUID = r"[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}"


def row(**fields):
    return {"id": str(uuid.uuid4()), **fields}


def user(name, **flags):
    return row(displayName=name, guest=False, app=False, isMe=False) | flags


def as_stored(markdown):
    """Linear keeps rich text, and makes Markdown from that."""
    text = (markdown or "").replace("\r\n", "\n").strip()
    return re.sub(r"(?m)^( *)[-*] \[[xX]\]", r"\1- [X]", text) or None


class FakeLinear(FakeTracker):
    TOKEN_ENV = "LINEAR_API_KEY"
    RATE_LIMITS = tuple(LIMITS)

    def __init__(self):
        super().__init__()
        self.workspace = row(name="Example")
        self.unseen = set()
        """The keys of the teams that the API key cannot see."""
        self.forbidden = set()
        """The names of the mutations that it may not run."""
        self.hourly = {"requests": 2500, "complexity": 3_000_000}
        self.costs = []
        self.teams = Connection(visible=lambda team: team["key"] not in self.unseen)
        self.states, self.labels, self.rows = (Connection(visible=self._sees) for _ in range(3))
        self.projects = Connection()
        self._numbered, self._by_id, self._comments = {}, {}, {}
        self._hour_ends, self._spent, self._limit = 0, {}, (0, 0, {})
        self._refusals = 0
        self.add_team("ENG", "Engineering")
        self.add_team("OPS", "Operations")
        self.add_project("Launch", "ENG")

    def settings(self):
        return {"kind": "linear", "api_url": self.url, "team": "ENG"}

    def key(self, number):
        return f"ENG-{number}"

    # What people do

    def add_team(self, key, name):
        self.teams.rows.append(team := row(key=key, name=name))
        for name, type, position, category in STATES:
            state = row(name=name, type=type, position=position, category=category, team=team)
            self.states.rows.append(state)

    def add_project(self, name, *teams):
        self.projects.rows.append(row(name=name, teams=Connection(map(self.team, teams))))

    def add_label(self, name, team="ENG", group=False, parent=None):
        label = row(name=name, team=team and self.team(team), isGroup=group, parent=parent)
        self.labels.rows.append(label)
        return label

    def team(self, key):
        return next(team for team in self.teams.rows if team["key"] == key)

    def state(self, status, team="ENG"):
        """By its category or its name."""
        ours = (state for state in self.states.rows if state["team"]["key"] == team)
        return next(state for state in ours if status in (state["category"], state["name"]))

    def add(
        self,
        title,
        body="",
        labels=(),
        priority="none",
        blocked_by=(),
        status="backlog",
        member=True,
        team="ENG",
        project=None,
    ):
        with self.lock:
            number = self._insert(str(uuid.uuid4()), self.team(team), self.state(status, team))
            self.edit(number, title=title, body=body, labels=labels, blocked_by=blocked_by)
            self.set(
                number,
                priority=PRIORITIES.index(priority),
                creator=user("member") if member else user("guest", guest=True),
                project=next((p for p in self.projects.rows if p["name"] == project), None),
            )
            return number

    def edit(self, number, **changes):
        with self.lock:
            issue = self._numbered[number]
            for name, value in changes.items():
                if name == "labels":
                    issue["labels"].rows = [self._label(each, issue["team"]) for each in value]
                elif name == "blocked_by":
                    relations = issue["inverseRelations"]
                    relations.rows = [each for each in relations.rows if each["type"] != "blocks"]
                    for blocker in value:
                        self._link(self._numbered[blocker], "blocks", issue)
                elif name == "body":
                    issue["description"] = as_stored(value)
                else:
                    issue[{"title": "title"}[name]] = value
            self._touch(issue)

    def set(self, number, ago=0, **fields):
        """With `ago`, the change shows that many seconds after the time that it carries."""
        with self.lock:
            self._numbered[number].update(fields)
            self._touch(self._numbered[number], ago)

    def move(self, number, status):
        self.set(number, state=self.state(status, self._numbered[number]["team"]["key"]))

    def transfer(self, number, team):
        issue = self._numbered[number]
        self.set(
            number,
            team=self.team(team),
            state=self.state(issue["state"]["name"], team),
            identifier=f"{team}-{number}",
            previousIdentifiers=[*issue["previousIdentifiers"], issue["identifier"]],
        )

    def archive(self, number):
        self.set(number, archivedAt=_iso(self.now()))

    def delete(self, number):
        self.set(number, archivedAt=_iso(self.now()), trashed=True)

    def purge(self, number):
        """As when the trash is emptied."""
        with self.lock:
            self.delete(number)
            issue = self._by_id.pop(self.id(number))
            self.rows.rows = [each for each in self.rows.rows if each is not issue]

    def delete_comments(self, number):
        with self.lock:
            self._numbered[number]["comments"].clear()

    # What people see

    def id(self, number):
        return self._numbered[number]["id"]

    def raw(self, number):
        return self._numbered[number]

    def issue(self, number):
        with self.lock:
            issue = self._numbered[number]
            return Seen(
                number,
                issue["title"],
                issue["description"] or "",
                [label["name"] for label in issue["labels"].rows],
                issue["state"]["category"],
                [comment["body"] for comment in issue["comments"]],
            )

    def issues(self):
        with self.lock:
            return [self.issue(n) for n, issue in self._numbered.items() if not issue["trashed"]]

    def relations(self, number):
        found = self._numbered[number]["inverseRelations"].rows
        return [(each["issue"]["number"], each["type"]) for each in found]

    # The API

    def is_write(self, request):
        return request.body["query"].lstrip().startswith("mutation")

    def touches(self, request, number):
        ids = re.findall(UUID, json.dumps(request.body.get("variables")))
        return {self._by_id[id]["number"] for id in ids if id in self._by_id} == {number}

    def answer(self, request):
        if (request.method, request.target) != ("POST", "/graphql"):
            return self._violation(f"{request.method} {request.target}")
        if refusal := self._check_key(request.headers.get("Authorization")):
            return refusal
        began, ends, headers = self._limit
        if self.now() < ends:
            if self.now() > began + 1:
                self.violations.append(f"Sent while limited, {ends - self.now():.1f} s early")
            return _rate_limited(headers)
        document, faults = gql.checked(request.body["query"])
        if faults:
            return self._violation(faults[0].message)
        variables = request.body.get("variables") or {}
        cost = gql.complexity(document, variables)
        if cost > 10_000:
            return self._violation(f"Query too complex: {cost}")
        if not self._spend(cost):
            return self._hold(self._hour_ends, self._headers())
        reply = self._run(document, variables)
        return reply._replace(headers=self._headers() | {"X-Complexity": cost})

    def limited(self, form):
        bucket, left, seconds, told_by = LIMITS[form]
        ends = self.now() + seconds
        headers = self._headers() if bucket else {}
        if bucket:
            headers[f"x-ratelimit-{bucket}-remaining"] = left
        if told_by == "reset":
            headers[f"x-ratelimit-{bucket}-reset"] = math.ceil(ends * 1000)
        elif told_by:
            headers[told_by] = seconds
        return self._hold(ends, headers)

    def _check_key(self, header):
        is_oauth = self.token.startswith("lin_oauth_")
        if header == (f"Bearer {self.token}" if is_oauth else self.token):
            return None
        if header == f"Bearer {self.token}":
            return Reply(400, LinearError("Remove the Bearer prefix from an API key.").body)
        words = "Authentication required, not authenticated"
        return Reply(401, LinearError(words, "authentication error", "AUTHENTICATION_ERROR").body)

    def _hold(self, ends, headers):
        if self.now() >= self._limit[1]:
            self._limit = self.now(), ends, headers
        return _rate_limited(headers)

    def _spend(self, cost):
        self._headers()
        asked = {"requests": 1, "complexity": cost}
        spent = {name: self._spent[name] + asked[name] for name in asked}
        if any(spent[name] > self.hourly[name] for name in spent):
            return False
        self._spent = spent
        self.costs.append(cost)
        return True

    def _headers(self):
        if self.now() >= self._hour_ends:
            self._hour_ends, self._spent = self.now() + 3600, dict.fromkeys(self.hourly, 0)
        return {
            f"x-ratelimit-{bucket}-{name}": value
            for bucket, limit in self.hourly.items()
            for name, value in [
                ("limit", limit),
                ("remaining", limit - self._spent[bucket]),
                ("reset", math.ceil(self._hour_ends * 1000)),
            ]
        }

    def _violation(self, words):
        self.violations.append(words)
        return Reply(400, LinearError(words, "graphql error", "GRAPHQL_VALIDATION_FAILED").body)

    def _run(self, document, variables):
        result = gql.execute(document, self._root(), variables)
        if not result.errors:
            return Reply(200, {"data": result.data})
        error = result.errors[0]
        if not isinstance(error.original_error, LinearError):
            return self._violation(f"{error.message} at {error.path}")
        self._refusals += 1  # Reports differ on the status, so the two take turns.
        return Reply(200 if self._refusals % 2 else 400, error.original_error.body)

    def _root(self):
        mutations = {
            "issueCreate": lambda input: self._create_issue(**input),
            "issueUpdate": lambda id, input: self._update_issue(self._issue(id), **input),
            "commentCreate": lambda input: self._create_comment(**input),
            "issueLabelCreate": lambda input: self._create_label(**input),
            "issueRelationCreate": lambda input: self._create_relation(**input),
            "issueRelationDelete": self._delete_relation,
        }
        return {name: self._mutation(name, run) for name, run in mutations.items()} | {
            "organization": self.workspace,
            "teams": self.teams,
            "projects": self.projects,
            "project": lambda id: _find("Project", self.projects, id),
            "workflowStates": self.states,
            "issueLabels": self.labels,
            "issues": self.rows,
            "issue": self._issue,
            "comment": self._comment,
        }

    def _mutation(self, name, run):
        def resolve(**arguments):
            if name in self.forbidden:
                raise LinearError("Invalid scope: `write` required", "forbidden", "FORBIDDEN", 403)
            run(**arguments)
            return {"success": True}

        return resolve

    def _sees(self, thing):
        return not thing["team"] or thing["team"]["key"] not in self.unseen

    def _issue(self, id):
        if id not in self._by_id or not self._sees(self._by_id[id]):
            raise LinearError("Entity not found: Issue")
        return self._by_id[id]

    def _comment(self, id):
        comments = self._comments[id]["comments"] if id in self._comments else []
        return _find("Comment", Connection(comments), id)

    def _create_issue(self, teamId, title, id=None, stateId=None, projectId=None, **rest):
        id = _new_id("Issue", id, {issue["id"] for issue in self._numbered.values()})
        team = _find("Team", self.teams, teamId)
        state = self._team_state(team, stateId) if stateId else self.state("Triage", team["key"])
        project = projectId and _find("Project", self.projects, projectId)
        if project and team not in project["teams"].rows:
            raise _discrepancy()
        fields = self._plain_fields(title=title, **rest)
        creator = user("owner", isMe=True)
        self.set(self._insert(id, team, state), project=project, creator=creator, **fields)

    def _update_issue(self, issue, stateId=None, addedLabelIds=(), removedLabelIds=(), **rest):
        fields = self._plain_fields(**rest)
        if stateId:
            fields["state"] = self._team_state(issue["team"], stateId)
        labels = {label["id"]: label for label in issue["labels"].rows}
        for id in removedLabelIds:
            if not labels.pop(id, None):
                raise LinearError("Label not on issue")
        for id in addedLabelIds:
            labels[id] = label = _find("IssueLabel", self.labels, id)
            if label["isGroup"] or label["team"] not in (None, issue["team"]):
                raise LinearError("LabelIds for incorrect team, or of a group")
        groups = [label["parent"]["id"] for label in labels.values() if label["parent"]]
        if len(groups) > len({*groups}):
            raise LinearError("LabelIds not exclusive child labels")
        self.set(issue["number"], labels=Connection(labels.values()), **fields)

    def _plain_fields(self, **fields):
        if unknown := fields.keys() - {"title", "description", "priority"}:
            raise NotImplementedError(f"The fake has no input {unknown}")
        if fields.get("title") == "" or fields.get("priority", 0) not in range(5):
            raise invalid_argument()
        if "description" in fields:
            fields["description"] = as_stored(fields["description"])
        return fields

    def _team_state(self, team, id):
        state = _find("WorkflowState", self.states, id)
        if state["team"] is not team:
            raise _discrepancy()
        return state

    def _create_comment(self, issueId, body, id=None):
        issue, id = self._issue(issueId), _new_id("Comment", id, self._comments)
        if not as_stored(body):
            raise invalid_argument()
        self._comments[id] = issue
        issue["comments"].append({"id": id, "body": as_stored(body)})

    def _create_label(self, name, teamId):
        team = _find("Team", self.teams, teamId)
        if self._called(name, team):
            raise LinearError("duplicate label name")
        self.add_label(name, team["key"])

    def _create_relation(self, issueId, relatedIssueId, type):
        self._link(self._issue(issueId), type, self._issue(relatedIssueId))

    def _delete_relation(self, id):
        for issue in self.rows.rows:
            relations = issue["inverseRelations"]
            if any(each["id"] == id for each in relations.rows):
                relations.rows = [each for each in relations.rows if each["id"] != id]
                return self._touch(issue)
        raise LinearError("Entity not found: IssueRelation")

    def _link(self, source, type, target):
        """It replaces any other relation of the two."""
        for one, other in [(source, target), (target, source)]:
            relations = one["inverseRelations"]
            relations.rows = [each for each in relations.rows if each["issue"] is not other]
        target["inverseRelations"].rows.append(row(type=type, issue=source))
        self._touch(target)

    def _called(self, name, team):
        ours = (label for label in self.labels.rows if label["team"] in (None, team))
        return next((label for label in ours if label["name"].lower() == name.lower()), None)

    def _label(self, name, team):
        return self._called(name, team) or self.add_label(name, team["key"])

    def _insert(self, id, team, state):
        number = len(self._numbered) + 1
        empty = "description archivedAt trashed project botActor asksRequester assignee updatedAt"
        outside = "externalUserCreator asksExternalUserRequester integrationSourceType"
        issue = dict.fromkeys(f"{empty} {outside}".split()) | {
            "id": id,
            "number": number,
            "identifier": f"{team['key']}-{number}",
            "previousIdentifiers": [],
            "createdAt": _iso(1_700_000_000 + number),
            "url": f"https://linear.app/example/issue/{team['key']}-{number}",
            "priority": 0,
            "team": team,
            "state": state,
            "labels": Connection(),
            "inverseRelations": Connection(visible=self._sees_source),
            "comments": [],
            "milliseconds": 0,
        }
        self._numbered[number] = self._by_id[id] = issue
        self.rows.rows.append(issue)
        return number

    def _sees_source(self, relation):
        return relation["issue"]["id"] in self._by_id and self._sees(relation["issue"])

    def _touch(self, issue, ago=0):
        """Issues may share a time, but no two versions of one issue do."""
        issue["milliseconds"] = max(int((self.now() - ago) * 1000), issue["milliseconds"] + 1)
        issue["updatedAt"] = _iso(issue["milliseconds"] / 1000)


def _find(kind, connection, id):
    for each in connection.rows:
        if each["id"] == id and connection.visible(each):
            return each
    raise LinearError(f"Entity not found: {kind}")


def _new_id(kind, id, taken):
    if id and not re.fullmatch(UUID, id):
        raise invalid_argument()
    if id in taken:
        raise LinearError(f"conflict on insert of {kind}")
    return id or str(uuid.uuid4())


def _discrepancy():
    words = "Discrepancy between issue team and state, cycle or project."
    return LinearError(words, code="INVALID_INPUT")


def _rate_limited(headers):
    error = LinearError("Rate limit exceeded.", "ratelimited", "RATELIMITED", 429)
    return Reply(400, error.body, headers)


def _iso(moment):
    text = datetime.fromtimestamp(moment, UTC).isoformat(timespec="milliseconds")
    return text.replace("+00:00", "Z")
