"""The tools that agents call. Each is safe to repeat, and returns at once."""

import re
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple

from msgspec import Meta, Struct

from acc.core.assignments import Assignment
from acc.core.base import Actor
from acc.core.handoff import Evidence, Handoff
from acc.core.reviews import SubmitReview
from acc.core.runs import PostHandoff
from acc.core.submissions import Review, Text
from acc.daemon import Daemon
from acc.reading import handoff as handoffs

BLOCKED = "`none`, or what stops you, ending in (on human), (on issue KEY) or (on agent NAME)."


class Nothing(Struct):
    pass


class PostedHandoff(Struct, forbid_unknown_fields=True):
    done: Annotated[str, Meta(max_length=20_000, description="What is finished, in one line.")]
    evidence: Annotated[
        tuple[Evidence, ...],
        Meta(max_length=100, description="Commands exactly as you ran them, with their results."),
    ] = ()
    commit: Annotated[str, Meta(max_length=500, description="The SHA of your last commit.")] = ""
    blocked: Annotated[str, Meta(max_length=20_000, description=BLOCKED)] | None = None
    next: Text = ""


class Tool(NamedTuple):
    description: str
    arguments: type[Struct]
    kinds: tuple[str, ...]
    """The kinds of assignment that see it."""
    call: Callable[[Daemon, Actor, Any], str]


def assignment_of(daemon: Daemon, actor: Actor) -> Assignment:
    state = daemon.engine.state
    return state.assignments[state.runs[actor.run].assignment]


def _get_assignment(daemon: Daemon, actor: Actor, _: Nothing) -> str:
    return daemon.prompts.current(assignment_of(daemon, actor))


def _post_handoff(daemon: Daemon, actor: Actor, posted: PostedHandoff) -> str:
    sha = re.search(r"\b[0-9a-f]{7,64}\b", posted.commit.lower())
    handoff = Handoff(
        done=posted.done,
        evidence=posted.evidence,
        commit=sha[0] if sha else "",
        blocked=handoffs.parse_blocked(posted.blocked or "none", daemon.engine.state.config.agents),
        next=posted.next,
    )
    daemon.engine.execute(PostHandoff(handoff), actor)
    return "The handoff is recorded. Now end your turn; the checks start when you do."


def _submit_review(daemon: Daemon, actor: Actor, review: Review) -> str:
    daemon.engine.execute(SubmitReview(review), actor)
    return "The review is recorded. Now end your turn."


TOOLS = {
    "get_assignment": Tool(
        "The current text of your assignment.", Nothing, ("implement", "review"), _get_assignment
    ),
    "post_handoff": Tool(
        "Hand your committed work back, or say what blocks it. A later call replaces this one.",
        PostedHandoff,
        ("implement",),
        _post_handoff,
    ),
    "submit_review": Tool(
        "Give your verdict on the commit under review, and on each acceptance criterion.",
        Review,
        ("review",),
        _submit_review,
    ),
}
