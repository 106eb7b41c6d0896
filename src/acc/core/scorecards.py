"""How each agent's and each model's work has fared. docs/scorecards.md defines every figure."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct

from acc.core.assignments import Assignment
from acc.core.handoff import Claim
from acc.core.issues import Issue
from acc.core.runs import Run
from acc.core.submissions import HandoffSource, Submission

# Flags that tell of the project, the provider or other work.
NO_FAULT = frozenset(
    {
        "unproved",
        "blocker_reverted",
        "below_floor",
        "unsigned_commits",
        "flaky",
        "excused_failures",
        "behind_mended_base",
    }
)


class Scorecard(Struct):
    issues: int
    merged: int
    first_pass: int
    first_pass_rate: float | None
    claims: int
    contradicted: int
    flagged: int
    review_rounds: float | None
    reverts: int
    seconds_per_merged: float | None
    tokens_per_merged: float | None
    judged: int
    """The issues that the first-pass rate is out of."""
    handoffs: int
    """What `flagged` is out of."""
    shared: int
    """Merged issues that others worked on too, whose time and tokens are only its own part."""


class Scorecards(Struct):
    agents: dict[str, Scorecard]
    models: dict[str, Scorecard]


class Handed(NamedTuple):
    """A submission, with what only the log knows of it."""

    submission: Submission
    source: HandoffSource
    claims: Sequence[Claim]
    reverted_at: float | None
    held: bool = False
    """It waited on failures that were not its own, and the owner sent it to mend them."""

    @property
    def is_agents(self) -> bool:
        """Anyone may have moved a branch after its handoff."""
        moved = any(flag.kind == "changed_after_handoff" for flag in self.submission.flags)
        return self.source != "owner" and not moved

    @property
    def is_flagged(self) -> bool:
        return any(flag.kind not in NO_FAULT for flag in self.submission.flags)

    @property
    def fell_short(self) -> bool:
        """Approved work that the engine returns has only clashed with other work."""
        each = self.submission
        strayed = any(flag.kind == "out_of_scope" for flag in each.flags)
        clashed = each.verdict == "approve" and each.returned_by.startswith("system:")
        red_base = self.held or any(flag.kind == "behind_mended_base" for flag in each.flags)
        return each.stage == "returned" and (strayed or not (clashed or red_base))


class _Part(Struct):
    """One agent's, or one model's, part in one issue."""

    runs: list[Run] = []
    handoffs: list[Handed] = []
    merged: bool = False
    reverts: int = 0
    helped: bool = False
    """Somebody handed in edits on top of its work."""
    shared: bool = False
    in_hand: bool = False
    last_active: float = 0.0

    @property
    def first_pass(self) -> bool | None:
        if self.reverts:
            return False
        if self.in_hand:  # a miss shows sooner than a pass, so neither counts yet
            return None
        if any(each.fell_short for each in self.handoffs):
            return False
        return True if self.merged and not self.helped else None


def score(
    issues: Iterable[Issue],
    assignments: Iterable[Assignment],
    runs: Iterable[Run],
    handed: Iterable[Handed],
    since: float = 0.0,
) -> Scorecards:
    authors = {each.id: each for each in assignments if each.kind == "implement"}
    handed_by: defaultdict[str, list[Handed]] = defaultdict(list)
    for each in handed:
        handed_by[each.submission.run].append(each)
    runs_of: defaultdict[str, list[Run]] = defaultdict(list)
    for run in runs:
        # One that a login or a limit stopped at the door is nobody's work.
        did_work = run.id in handed_by or run.commands or run.edits or _tokens(run)
        if run.assignment in authors and did_work:
            runs_of[run.issue].append(run)
    worked_on = [issue for issue in issues if issue.id in runs_of]

    def cards(name: Callable[[Run], str]) -> dict[str, Scorecard]:
        parts: defaultdict[str, list[_Part]] = defaultdict(list)
        for issue in worked_on:
            is_open = bool(issue.assignment and authors[issue.assignment].live)
            for who, part in _parts(issue, is_open, runs_of[issue.id], handed_by, name):
                if part.last_active >= since:
                    parts[who].append(part)
        return {who: _card(parts[who]) for who in sorted(parts)}

    return Scorecards(
        agents=cards(lambda run: run.agent),
        models=cards(lambda run: run.served or run.model or "unknown"),
    )


def _parts(
    issue: Issue,
    is_open: bool,
    runs: list[Run],
    handed_by: Mapping[str, list[Handed]],
    name: Callable[[Run], str],
) -> Iterator[tuple[str, _Part]]:
    parts: defaultdict[str, _Part] = defaultdict(_Part)
    for run in runs:
        part = parts[name(run)]
        part.runs.append(run)
        part.last_active = max(part.last_active, float("inf") if run.ended is None else run.ended)
        for handed in handed_by.get(run.id, ()):
            _credit(part, issue, handed)
    parts[name(runs[-1])].in_hand = is_open
    for who, part in parts.items():
        part.shared = part.helped or len(parts) > 1
        yield who, part


def _credit(part: _Part, issue: Issue, handed: Handed) -> None:
    if handed.is_agents:
        part.handoffs.append(handed)
    else:
        part.helped = True
    if handed.submission.stage != "merged" or handed.source == "owner":
        return
    if handed.reverted_at is None:
        part.merged = True
    else:
        part.reverts += 1
    ended = issue.merged_at if handed.reverted_at is None else handed.reverted_at
    part.last_active = max(part.last_active, ended)


def _card(parts: list[_Part]) -> Scorecard:
    merged = [part for part in parts if part.merged]
    judged = [outcome for part in parts if (outcome := part.first_pass) is not None]
    handoffs = [each for part in parts for each in part.handoffs]
    # A skeleton's claims are our words.
    claims = [claim for each in handoffs if each.source != "skeleton" for claim in each.claims]
    return Scorecard(
        issues=len(parts),
        merged=len(merged),
        first_pass=sum(judged),
        first_pass_rate=_mean(judged),
        claims=len(claims),
        contradicted=sum(claim.status == "contradicted" for claim in claims),
        flagged=sum(each.is_flagged for each in handoffs),
        review_rounds=_mean([_rounds(part) for part in merged]),
        reverts=sum(part.reverts for part in parts),
        seconds_per_merged=_mean([sum(map(_seconds, part.runs)) for part in merged]),
        # A tool that reports no tokens has not worked for nothing.
        tokens_per_merged=_mean([n for part in merged if (n := sum(map(_tokens, part.runs)))]),
        judged=len(judged),
        handoffs=len(handoffs),
        shared=sum(part.shared for part in merged),
    )


def _rounds(part: _Part) -> int:
    return 1 + sum(each.submission.verdict == "request_changes" for each in part.handoffs)


def _seconds(run: Run) -> float:
    return max(0.0, (run.ended or run.started) - run.started)


def _tokens(run: Run) -> int:
    return run.usage.input_tokens + run.usage.cached_tokens + run.usage.output_tokens


def _mean(values: Sequence[float]) -> float | None:
    return round(sum(values) / len(values), 4) if values else None
