"""The in-toto Statement, as far as we read it. What else it holds travels in the raw document."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, field

from acc.core import checks
from acc.core.config import CheckSpec
from acc.core.scrutiny import TestReport

STATEMENT_TYPE = "https://in-toto.io/Statement/v1"
# A type need not resolve, and this one claims nobody's domain.
PREDICATE_TYPE = "urn:uuid:81afade5-f1d0-46bb-ae27-d40e5380361d#one-connect-receipt-v1"

Document = dict[str, Any]
# The only values of a receipt that become git's arguments, so they can never be options.
Sha = Annotated[str, Meta(pattern=r"^([0-9a-f]{40}|[0-9a-f]{64})\Z")]
Digest = Annotated[str, Meta(pattern=r"^[0-9a-f]{64}\Z")]
Word = Annotated[str, Meta(pattern=r"^[a-z_]{1,40}\Z")]
Role = Literal["base", "head", "onto", "merge", "revert"]


class Commit(Struct):
    sha: Sha
    tree: Sha | None = None
    """None if git had already dropped the commit when the receipt was written."""
    parents: list[Sha] = []


class Diff(Struct):
    """What the work changes, by which it is known again after a squash or a rebase."""

    files: dict[str, str]
    """Each path's mode and object id afterwards; empty if it is deleted."""
    lines: Digest


class Definition(Struct):
    spec: dict[str, Any]
    withheld: list[str] = []
    """Fields that had a secret or a path of the owner's machine."""
    shown_digest: str = ""
    """Of `spec` as it stands here, if anything is withheld."""

    def parsed(self) -> CheckSpec:
        return msgspec.convert(self.spec, CheckSpec)


class CheckRun(Struct):
    id: str
    name: str
    command: str
    sha: Sha
    definition: Digest
    runtime: str
    status: Word
    detail: str = ""
    seconds: float = 0.0
    environment: str = ""
    known: list[str] = []
    purpose: str = ""
    log_digest: str = ""
    flaky: list[str] = []
    already_red: list[str] = []


class Claim(Struct):
    command: str
    result: str
    status: Word
    reason: str


class Flag(Struct):
    kind: str
    detail: str


class Judgement(Struct):
    index: int
    met: bool
    note: str


class ReviewFinding(Struct):
    title: str
    severity: Word


class Review(Struct):
    verdict: Word
    summary: str
    criteria: list[Judgement]
    findings: list[ReviewFinding]


class Handoff(Struct):
    done: str


class Acceptance(Struct):
    text: str
    met: bool | None
    by: Literal["check", "review", "owner", ""]
    source: str
    note: str
    checks: list[str]


class Release(Struct):
    actor: str
    state: Word
    kind: str
    source: str
    note: str
    commit: str


class Evidence(Struct):
    sha: Sha
    base: Sha
    handoff: Handoff
    claims: list[Claim]
    checks: list[CheckRun]
    flags: list[Flag]
    review: Review | None
    reviewer: str
    probes: list[CheckRun]
    acceptance: list[Acceptance]
    releases: list[Release]
    tests: TestReport | None


class Decision(Struct):
    id: str
    kind: Word
    bound_to: str
    status: Word
    by: str
    at: str
    reason: str


class Run(Struct):
    id: str
    role: Word
    agent: str
    harness: str
    model: str


class Issue(Struct):
    key: str
    title: str
    state: Word
    criteria: list[str]
    authors: list[str]


class Revert(Struct):
    reason: str
    checks: list[CheckRun]


class Position(Struct):
    """The log's newest event when the receipt was written."""

    seq: Annotated[int, Meta(ge=1, le=2**53)]
    hash: Digest
    time: str
    first: Digest
    """The hash of event 1, which tells one project's log from another's."""


class Predicate(Struct, kw_only=True):
    generator: Annotated[str, Meta(pattern=r"^One Connect \d[\w.+!-]{0,40}\Z")]
    issue: Issue
    status: Literal["merged", "reverted", "not_merged"]
    stage: Word
    branch: str
    commits: dict[Role, Commit]
    diff: Diff | None
    in_force: dict[Role, list[Digest]]
    """The checks that were defined when that commit was judged."""
    definitions: dict[Digest, Definition]
    evidence: Evidence
    runs: list[Run]
    decisions: list[Decision]
    permission: str
    lacks: list[Word] = []
    """The release evidence that its labels ask for, and that is not there."""
    revert: Revert | None
    log: Position

    @property
    def role(self) -> Role:
        """Of the commit that stands for the work."""
        return "merge" if "merge" in self.commits else "head"

    @property
    def work(self) -> Commit:
        return self.commits[self.role]

    def before(self, role: Role) -> str:
        """The commit against which that one's changes count."""
        if role == "revert":
            return next(iter(self.commits[role].parents), "")
        return self.commits["onto" if role == "merge" else "base"].sha

    def runs_at(self, role: Role) -> list[CheckRun]:
        """The newest run of each definition. A probe is never among them."""
        runs = self.revert.checks if role == "revert" and self.revert else self.evidence.checks
        sha = self.commits[role].sha
        return list({c.definition: c for c in runs if c.sha == sha and not c.purpose}.values())

    def __post_init__(self) -> None:
        judged = {"not_merged": {"head"}, "merged": {"head", "merge"}}.get(
            self.status, {"head", "merge", "revert"}
        )
        named = judged | {"base"} | ({"onto"} if "merge" in judged else set())
        if (set(self.in_force), set(self.commits)) != (judged, named):
            raise ValueError(f"its commits are not those of work that is {self.status}")
        if (self.revert is not None) != (self.status == "reverted"):
            raise ValueError("its status and its revert disagree")
        if {d for each in self.in_force.values() for d in each} - self.definitions.keys():
            raise ValueError("a check that was in force has no definition")
        for definition in self.definitions.values():
            definition.parsed()


class Subject(Struct):
    name: str
    digest: dict[str, str]


class Statement(Struct):
    type: str = field(name="_type")
    subject: list[Subject]
    predicate_type: str = field(name="predicateType")
    predicate: Predicate


def subjects(key: str, commits: dict[Role, Commit]) -> list[Subject]:
    roles: tuple[Role, ...] = ("merge", "head")
    return [Subject(f"{key} {r}", {"gitCommit": commits[r].sha}) for r in roles if r in commits]


def spec_digest(spec: dict[str, Any]) -> str:
    # Tools such as jq write 900.0 as 900.
    return checks.digest(
        {k: float(v) if k.endswith("timeout") and type(v) is int else v for k, v in spec.items()}
    )
