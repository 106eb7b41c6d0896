"""GitHub's REST API for the issues of one repository, `team/app`."""

import json
import re
import time
from dataclasses import dataclass, field
from datetime import datetime
from hashlib import sha256
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from tests.support.trackers import github_schema
from tests.support.trackers.fake import FakeTracker, Reply, Seen

REPO_ID = 4242
IDS_FROM = 7_000_000_000
LONGEST = {"title": 256, "body": 65_536}
STATUS_LABELS = {"todo": "acc:todo", "in_progress": "acc:in-progress", "in_review": "acc:in-review"}
REASONS = {"done": "completed", "canceled": "not_planned"}
USER_URLS = (
    "avatar events followers following gists html organizations received_events repos starred"
    " subscriptions"
)
SECONDARY = "You have exceeded a secondary rate limit."


@dataclass
class Stored:
    number: int
    id: int
    title: str
    body: str | None
    created: int
    updated: int
    member: bool = True
    is_pull: bool = False
    state: str = "open"
    reason: str | None = None
    labels: list = field(default_factory=list)
    blocked_by: list = field(default_factory=list)
    comments: list = field(default_factory=list)
    assignees: list = field(default_factory=list)
    fate: str = ""
    """`deleted`, `transferred`, or `hidden` for either of them where the token may not look."""


class Refused(Exception):
    def __init__(self, status, message, headers=None, **more):
        body = {"message": message, "documentation_url": "https://docs.github.test", **more}
        self.reply = Reply(status, body, headers or {})


class FakeGitHub(FakeTracker):
    TOKEN_ENV = "GITHUB_TOKEN"
    RATE_LIMITS = {
        # The status, the seconds that it lasts, and the header that tells them.
        "primary_403": (403, 600, "reset"),
        "primary_429": (429, 20, "reset"),
        "secondary_403_retry_after": (403, 5, "retry-after"),
        "secondary_429_retry_after": (429, 120, "retry-after"),
        "secondary_403": (403, 60, None),
        "secondary_429": (429, 60, None),
    }
    validates = True

    def __init__(self):
        super().__init__()
        self.root = ""
        """`/api/v3` on an Enterprise server."""
        self.repo = "team/app"
        """After a change of it, `team/app` redirects."""
        self.access = "push"
        """Or `triage`, `pull` or `none`."""
        self.archived = False
        self.has_issues = self.has_dependencies = self.has_cursors = self.has_reasons = True
        self.remaining = 5000
        """Of the primary limit. It counts down only once it is set below that."""
        self.stored = {}
        self._spellings = {}
        self._limited = (0, 0, None)

    def settings(self):
        return {"kind": "github", "repo": "team/app", "api_url": self.url + self.root}

    def key(self, number):
        return f"ACC-{number}"

    # A person's hand

    def add(
        self,
        title,
        body="",
        labels=(),
        priority="none",
        blocked_by=(),
        status="backlog",
        member=True,
        is_pull=False,
    ):
        with self.lock:
            number, now = len(self.stored) + 1, int(self.now())
            issue = Stored(number, IDS_FROM + number, title, body, now, now, member, is_pull)
            self.stored[number] = issue
            labels = [*labels, *([] if priority == "none" else [f"priority: {priority}"])]
            self.edit(number, labels=labels, blocked_by=blocked_by)
            if status != "backlog":
                self.move(number, status)
            return number

    def edit(self, number, **fields):
        """New `labels` leave those that stand for a status."""
        with self.lock:
            issue = self.stored[number]
            if "labels" in fields:
                fields["labels"] = [*fields["labels"], *filter(_is_status, issue.labels)]
            if "blocked_by" in fields:
                fields["blocked_by"] = list(fields["blocked_by"])
            self._change(issue, **fields)

    def move(self, number, status):
        """Whoever closes an issue leaves its labels on."""
        with self.lock:
            issue = self.stored[number]
            if status in REASONS:
                self._change(issue, state="closed", reason=REASONS[status])
                return
            labels = [name for name in issue.labels if not _is_status(name)]
            labels += [STATUS_LABELS[status]] if status in STATUS_LABELS else []
            self._change(issue, labels=labels, **_state(issue, "open"))

    def delete(self, number, fate="deleted"):
        with self.lock:
            self.stored[number].fate = fate

    def issue(self, number):
        with self.lock:
            issue = self.stored[number]
            if issue.state == "closed":
                status = "done" if issue.reason in ("completed", None) else "canceled"
            else:
                shown = (each for each, name in STATUS_LABELS.items() if name in issue.labels)
                status = ["backlog", *shown][-1]
            labels = [name for name in issue.labels if not _is_status(name)]
            return Seen(number, issue.title, issue.body or "", labels, status, [*issue.comments])

    def issues(self):
        with self.lock:
            return [self.issue(each.number) for each in self._present() if not each.is_pull]

    # Requests

    def is_write(self, request):
        return request.method != "GET"

    def touches(self, request, number):
        return bool(re.search(rf"/issues/{number}(/|$)", urlsplit(request.target).path))

    def respond(self, request):
        """Before any injected fault, so that every request is checked."""
        with self.lock:
            start, end, _ = self._limited
            if start + 1 < self.now() < end:
                self.violations.append(f"Sent while limited: {request.method} {request.target}")
            if self.validates:
                _, path, query = self._parts(request)
                self._record(request, github_schema.request_faults(request, path, query))
        return super().respond(request)

    def limited(self, form):
        if self.now() >= self._limited[1]:
            self._limited = (self.now(), int(self.now()) + self.RATE_LIMITS[form][1], form)
        _, end, form = self._limited
        status, _, told_by = self.RATE_LIMITS[form]
        if told_by == "reset":
            return Refused(status, "API rate limit exceeded.", self._quota(0, end)).reply
        wait = {"Retry-After": end - int(self.now())} if told_by else {}
        return Refused(status, SECONDARY, self._quota(self.remaining) | wait).reply

    def answer(self, request):
        repo, path, query = self._parts(request)
        if self.now() < self._limited[1]:
            reply = self.limited(self._limited[2])
        else:
            try:
                self._admit(request, repo, path, query)
                reply = _conditional(request, self._route(request, path, dict(parse_qsl(query))))
            except Refused as refusal:
                reply = refusal.reply
            reply = reply._replace(headers=self._spend(reply) | reply.headers)
        if self.validates:
            self._record(request, github_schema.reply_faults(request.method, path, reply))
        return reply

    def _record(self, request, faults):
        self.violations += [f"{request.method} {request.target}: {fault}" for fault in faults]

    def _parts(self, request):
        target = urlsplit(request.target)
        found = re.fullmatch(rf"{self.root}/(repos/[^/]+/[^/]+|repositories/\d+)(.*)", target.path)
        return (*(found.groups() if found else ("", target.path)), target.query)

    def _spend(self, reply):
        if self.remaining < 5000 and reply.status != 304:
            self.remaining -= 1
        if self.remaining > 0:
            return self._quota(self.remaining)
        self.remaining = 5000
        return self.limited("primary_403").headers

    def _quota(self, remaining, reset=None):
        values = {"limit": 5000, "remaining": remaining, "used": 5000 - remaining}
        values |= {"resource": "core", "reset": reset or int(self.now()) + 3600}
        return {f"X-RateLimit-{name}": value for name, value in values.items()}

    def _admit(self, request, repo, path, query):
        if not request.headers.get("User-Agent"):
            raise Refused(403, "Requests need a User-Agent header.")
        if request.headers.get("Authorization") != f"Bearer {self.token}":
            raise Refused(401, "Bad credentials")
        names = (f"repos/{self.repo}", f"repositories/{REPO_ID}")
        if self.access == "none" or repo.lower() not in (*names, "repos/team/app"):
            raise Refused(404, "Not Found")
        if repo.lower() not in names:
            raise self._moved(request, REPO_ID, f"{path}?{query}".rstrip("?"))
        if self.archived and self.is_write(request):
            raise Refused(403, "Repository was archived so is read-only.")

    def _moved(self, request, repo_id, rest):
        location = f"{self.url}{self.root}/repositories/{repo_id}{rest}"
        return Refused(307 if self.is_write(request) else 301, "Moved", {"Location": location})

    def _route(self, request, path, query):
        if (request.method, path) == ("GET", ""):
            return Reply(200, self._repository())
        if (request.method, path) == ("GET", "/issues"):
            return self._list(query)
        if (request.method, path) == ("GET", "/labels"):
            rows = [((n,), name) for n, name in enumerate(self._spellings.values())]
            return self._page(path, query, rows, self._label)
        if not self.has_issues:
            raise Refused(410, "Issues are disabled for this repo")
        if (request.method, path) == ("POST", "/issues"):
            return self._create(request.body)
        found = re.fullmatch(r"/issues/(\d+)(.*)", path)
        issue = found and self.stored.get(int(found[1]))
        if not issue or issue.fate == "hidden":
            raise Refused(404, "Not Found")
        if issue.fate == "deleted":
            raise Refused(410, "This issue was deleted")
        if issue.fate == "transferred":
            raise self._moved(request, REPO_ID + 1, path)
        return self._route_issue(request, issue, found[2].split("/")[1:], query)

    def _route_issue(self, request, issue, parts, query):
        match request.method, *parts:
            case ["GET"]:
                return Reply(200, self._json(issue))
            case ["PATCH"]:
                return self._patch(issue, request.body)
            case "POST", "labels":
                return self._relabel(issue, [*issue.labels, *request.body["labels"]])
            case "PUT", "labels":
                return self._relabel(issue, request.body["labels"])
            case "DELETE", "labels", name:
                rest = [each for each in issue.labels if each.lower() != unquote(name).lower()]
                if rest == issue.labels:
                    raise Refused(404, "Label does not exist")
                return self._relabel(issue, rest)
            case "GET", "comments":
                rows = [((n,), n) for n in range(len(issue.comments))]
                path = f"/issues/{issue.number}/comments"
                return self._page(path, query, rows, lambda n: self._comment(issue, n))
            case "POST", "comments":
                _check(request.body)
                self._change(issue, comments=[*issue.comments, request.body["body"]])
                return Reply(201, self._comment(issue, len(issue.comments) - 1))
            case _, "dependencies", "blocked_by", *rest if self.has_dependencies:
                return self._dependencies(request, issue, *rest)
        raise Refused(404, "Not Found")

    def _list(self, query):
        state = query.get("state", "open")
        since = datetime.fromisoformat(query.get("since", "1970-01-01T00:00:00Z")).timestamp()
        labels = set(filter(None, query.get("labels", "").lower().split(",")))
        sort, sign = query.get("sort", "created"), 1 if query.get("direction") == "asc" else -1
        rows = [
            ((sign * getattr(each, sort), sign * each.number), each)
            for each in self._present()
            if state in ("all", each.state)
            and each.updated >= since
            and (self.has_issues or each.is_pull)
            and (not labels or labels <= {name.lower() for name in each.labels})
        ]
        return self._page("/issues", query, sorted(rows), self._json, self.has_cursors)

    def _page(self, path, query, rows, show, by_cursor=False):
        """Each row is a position and an item."""
        size, page = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
        if "after" in query:
            last = tuple(json.loads(bytes.fromhex(query["after"])))
            rows = [row for row in rows if row[0] > last]
        elif by_cursor and page * size >= 10_000:
            raise Refused(422, "Pagination with the page parameter is not supported this deep.")
        else:
            rows = rows[(page - 1) * size :]
        headers = {}
        if len(rows) > size:
            after = {"after": json.dumps(rows[size - 1][0]).encode().hex()} if by_cursor else {}
            url = f"{self.url}{self.root}/repositories/{REPO_ID}{path}"
            headers["Link"] = f'<{url}?{urlencode(query | after | {"page": page + 1})}>; rel="next"'
        return Reply(200, [show(item) for _, item in rows[:size]], headers)

    def _create(self, fields):
        _check(fields)
        labels = fields.get("labels", []) if self.access == "push" else []
        issue = self.stored[self.add(fields["title"], fields.get("body"), labels)]
        return Reply(201, self._json(issue))

    def _patch(self, issue, fields):
        _check(fields)
        changes = {name: fields[name] for name in ("title", "body") if name in fields}
        if "labels" in fields and self.access == "push":
            changes["labels"] = fields["labels"]
        changes |= _state(issue, fields.get("state", issue.state), fields.get("state_reason"))
        self._change(issue, **changes)
        return Reply(200, self._json(issue))

    def _relabel(self, issue, names):
        _check({"labels": names})
        if self.access in ("push", "triage"):
            self._change(issue, labels=names)
        return Reply(200, [self._label(name) for name in issue.labels])

    def _dependencies(self, request, issue, id=None):
        if request.method == "GET":
            return Reply(200, [self._json(each) for each in self._blockers(issue)])
        number = int(id or request.body["issue_id"]) - IDS_FROM
        blocker, is_linked = self.stored.get(number), number in issue.blocked_by
        if not blocker or blocker.fate or (id and not is_linked):
            raise Refused(404, "Not Found")
        if id:
            self._change(issue, blocked_by=[each for each in issue.blocked_by if each != number])
            return Reply(200, self._json(issue))
        if is_linked or blocker.is_pull or blocker is issue:
            raise _invalid("issue_id", "That cannot be added as a blocker")
        self._change(issue, blocked_by=[*issue.blocked_by, number])
        return Reply(201, self._json(issue))

    def _change(self, issue, **fields):
        if "labels" in fields:  # An unknown label is created, and keeps that spelling.
            names = (self._spellings.setdefault(name.lower(), name) for name in fields["labels"])
            fields["labels"] = list(dict.fromkeys(names))
        if any(getattr(issue, name) != value for name, value in fields.items()):
            vars(issue).update(fields, updated=int(self.now()))

    def _present(self):
        return [each for each in self.stored.values() if not each.fate]

    def _blockers(self, issue):
        return [self.stored[number] for number in issue.blocked_by if not self.stored[number].fate]

    # Replies

    def _json(self, issue):
        repo = f"{self.url}{self.root}/repos/{self.repo}"
        url = f"{repo}/issues/{issue.number}"
        shown = {
            "id": issue.id,
            "node_id": f"I_{issue.id}",
            "number": issue.number,
            "url": url,
            "repository_url": repo,
            **{f"{name}_url": f"{url}/{name}" for name in ("comments", "events", "labels")},
            "html_url": f"https://github.test/{self.repo}/issues/{issue.number}",
            "title": issue.title,
            "body": issue.body or None,
            "state": issue.state,
            **({"state_reason": issue.reason} if self.has_reasons else {}),
            "labels": [self._label(name) for name in issue.labels],
            "user": _user("member" if issue.member else "outsider"),
            "author_association": "MEMBER" if issue.member else "NONE",
            "assignee": _user(issue.assignees[0]) if issue.assignees else None,
            "assignees": [*map(_user, issue.assignees)],
            "milestone": None,
            "locked": False,
            "comments": len(issue.comments),
            "created_at": _time(issue.created),
            "updated_at": _time(issue.updated),
            "closed_at": _time(issue.updated) if issue.state == "closed" else None,
        }
        if issue.is_pull:
            shown["pull_request"] = dict.fromkeys(("url", "html_url", "diff_url", "patch_url"), url)
        elif self.has_dependencies:
            states = [each.state for each in self._blockers(issue)]
            counts = {"blocked_by": states.count("open"), "total_blocked_by": len(states)}
            shown["issue_dependencies_summary"] = counts | {"blocking": 0, "total_blocking": 0}
        return shown

    def _label(self, name):
        known = {"id": 1, "node_id": "L", "url": self.url, "name": name, "color": "ededed"}
        unset = dict.fromkeys(("description", "archived_at", "archived_by"))
        return known | unset | {"default": False}

    def _comment(self, issue, index):
        return {
            "id": issue.number * 100_000 + index,
            "node_id": "C",
            "body": issue.comments[index],
            "user": _user("member"),
            **dict.fromkeys(("url", "html_url", "issue_url"), self.url),
            **dict.fromkeys(("created_at", "updated_at"), _time(issue.created)),
        }

    def _repository(self):
        push, triage = self.access == "push", self.access in ("push", "triage")
        return github_schema.blank("full-repository") | {
            "id": REPO_ID,
            "full_name": self.repo,
            "archived": self.archived,
            "has_issues": self.has_issues,
            "permissions": {"admin": False, "push": push, "triage": triage, "pull": True},
        }


def _conditional(request, reply):
    if request.method != "GET":
        return reply
    etag = f'W/"{sha256(json.dumps(reply.body).encode()).hexdigest()}"'
    if request.headers.get("If-None-Match") == etag:
        return Reply(304, None, {"ETag": etag})
    return reply._replace(headers=reply.headers | {"ETag": etag})


def _state(issue, state, reason=None):
    if state == issue.state:
        return {}
    return {"state": state, "reason": "reopened" if state == "open" else reason or "completed"}


def _check(fields):
    for name, most in LONGEST.items():
        if len(fields.get(name) or "") > most:
            raise _invalid(name, f"{name.title()} is too long (maximum is {most} characters)")
    if any(len(name) > 50 for name in fields.get("labels", [])):
        raise _invalid("name", "Name is too long (maximum is 50 characters)")


def _invalid(field, message):
    errors = [{"resource": "Issue", "code": "unprocessable", "field": field, "message": message}]
    return Refused(422, "Validation Failed", errors=errors)


def _is_status(label):
    return label.startswith("acc:")


def _user(login):
    urls = {f"{name}_url": "https://github.test" for name in USER_URLS.split()}
    rest = {"id": 1, "node_id": "U", "gravatar_id": None, "type": "User", "site_admin": False}
    return {"login": login, "url": "https://github.test", **urls, **rest}


def _time(seconds):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))
