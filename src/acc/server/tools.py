"""The tools that agents call. Each is safe to repeat, and none keeps its caller for long."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from typing import Annotated, Any, NamedTuple

from msgspec import Meta, Struct

from acc.core import messages
from acc.core.assignments import STUDIES, Assignment
from acc.core.base import Actor
from acc.core.findings import FileFinding
from acc.core.handoff import Evidence, Handoff
from acc.core.proposals import Propose
from acc.core.questions import AskHuman
from acc.core.quoting import code
from acc.core.reports import PlanItems
from acc.core.reviews import SubmitReview
from acc.core.runs import PostHandoff
from acc.core.stack_requests import Asked
from acc.core.studies import PostReport
from acc.core.submissions import Finding, Review, Text
from acc.daemon import Daemon
from acc.errors import Refusal
from acc.graph.answers import BUDGET, MOST_BUDGET
from acc.reading import handoff as handoffs
from acc.services.stack_door import USERS

BLOCKED = "`none`, or what stops you, ending in (on human), (on issue KEY) or (on agent NAME)."
PROPOSED = "The owner has been asked. If you are still at work then, a message will tell you."
LESSONS = "What you learned that would save the next agent time. It is kept as a note."
NAME = "`contract`, `brief`, a skill, SKILL/FILE, or a note's path, title or [[link#heading]]."
MESSAGES_SHOWN, LONGEST_MESSAGES = 20, 24_000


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
    lessons: Annotated[str, Meta(max_length=20_000, description=LESSONS)] = ""


class WantedContext(Struct, forbid_unknown_fields=True):
    name: Annotated[str, Meta(max_length=2000, description=NAME)] = ""
    query: Annotated[str, Meta(max_length=2000, description="Words to find in the notes.")] = ""
    page: Annotated[int, Meta(ge=1)] = 1


class PostedReport(PostedHandoff, forbid_unknown_fields=True):
    note: Annotated[str, Meta(max_length=100_000, description="Your result, as Markdown.")] = ""


class ProposedPlan(Struct, forbid_unknown_fields=True):
    summary: Annotated[str, Meta(max_length=1000, description="The approach, in one line.")]
    issues: PlanItems
    notes: Annotated[Text, Meta(description="Choices and risks that the owner should know.")] = ""


class TriedChecks(Struct, forbid_unknown_fields=True):
    checks: Annotated[
        tuple[str, ...],
        Meta(max_length=100, description="Their names. Leave it out for all that apply."),
    ] = ()


class ProposedSetting(Struct, forbid_unknown_fields=True):
    key: Annotated[str, Meta(max_length=200, description="With dots, as in `checks.timeout`.")]
    value: Annotated[str, Meta(max_length=20_000, description='As in TOML: 1800, "text", ["a"].')]
    reason: Text = ""


class ProposedMessage(Struct, forbid_unknown_fields=True):
    channel: Annotated[str, Meta(max_length=100)]
    text: Annotated[str, Meta(min_length=1, max_length=20_000)]
    reason: Text = ""


class GraphQuery(Struct, forbid_unknown_fields=True):
    query: Annotated[
        str, Meta(min_length=1, description="A name, `Class.method`, a path, or a short question.")
    ]
    budget: Annotated[int, Meta(description=f"In characters, up to {MOST_BUDGET}.")] = BUDGET


class DockerRequest(Struct, forbid_unknown_fields=True):
    action: Asked
    reason: Text = ""


class StackQuery(Struct, forbid_unknown_fields=True):
    service: Annotated[str, Meta(max_length=200, description="Leave it out for all.")] = ""
    lines: Annotated[int, Meta(ge=1, le=1000, description="Of each service's log.")] = 40


class Tool(NamedTuple):
    description: str
    arguments: type[Struct]
    kinds: tuple[str, ...]
    """The kinds of assignment that see it."""
    call: Callable[[Daemon, Actor, Any], Awaitable[str]]
    works: Callable[[Daemon], bool] = lambda _: True
    only_reads: bool = False


def assignment_of(daemon: Daemon, actor: Actor) -> Assignment:
    state = daemon.engine.state
    return state.assignments[state.runs[actor.run].assignment]


async def _get_assignment(daemon: Daemon, actor: Actor, _: Nothing) -> str:
    shared = await daemon.context.briefing.section(assignment_of(daemon, actor))
    return daemon.prompts.current(assignment_of(daemon, actor), shared)


async def _read_context(daemon: Daemon, actor: Actor, wanted: WantedContext) -> str:
    assignment = assignment_of(daemon, actor)
    return await daemon.context.briefing.answer(assignment, wanted.name, wanted.query, wanted.page)


async def _post_handoff(daemon: Daemon, actor: Actor, posted: PostedHandoff) -> str:
    sha = re.search(r"\b[0-9a-f]{7,64}\b", posted.commit.lower())
    handoff = Handoff(
        done=posted.done,
        evidence=posted.evidence,
        commit=sha[0] if sha else "",
        blocked=handoffs.parse_blocked(posted.blocked or "none", daemon.engine.state.config.agents),
        next=posted.next,
    )
    daemon.engine.execute(PostHandoff(handoff, posted.lessons), actor)
    return "The handoff is recorded. Now end your turn; the checks start when you do."


async def _post_report(daemon: Daemon, actor: Actor, posted: PostedReport) -> str:
    claims = "\n".join(f"- {code(each.command)} → {each.result}" for each in posted.evidence)
    whole = "" if posted.note or len(posted.done) < 200 else posted.done
    parts = [posted.note, whole, claims and f"It says that it ran:\n\n{claims}"]
    parts.append(posted.next)
    if posted.lessons.strip():
        daemon.engine.execute(PostHandoff(Handoff(posted.done), posted.lessons), actor)
    daemon.engine.execute(PostReport(posted.done, "\n\n".join(filter(None, parts))), actor)
    if blocker := handoffs.parse_blocked(posted.blocked or "none", ()):
        return await _ask_human(daemon, actor, AskHuman(blocker.reason))
    return "The report is recorded. Now end your turn."


async def _propose_plan(daemon: Daemon, actor: Actor, plan: ProposedPlan) -> str:
    await asyncio.to_thread(
        daemon.planning.examine, assignment_of(daemon, actor).issue, plan.issues
    )
    daemon.engine.execute(PostReport(plan.summary, plan.notes, plan.issues), actor)
    return "The plan is sound, and recorded. Now end your turn; the owner sees it when you do."


async def _run_checks(daemon: Daemon, actor: Actor, tried: TriedChecks) -> str:
    return await daemon.trials.ask(actor, tried.checks)


async def _submit_review(daemon: Daemon, actor: Actor, review: Review) -> str:
    daemon.engine.execute(SubmitReview(review), actor)
    return "The review is recorded. Now end your turn."


async def _ask_human(daemon: Daemon, actor: Actor, question: AskHuman) -> str:
    daemon.engine.execute(question, actor)
    return (
        "Asked. The answer will come as a message. Do what does not depend on it, commit, and end "
        "your turn; you will be resumed."
    )


async def _file_finding(daemon: Daemon, actor: Actor, finding: Finding) -> str:
    daemon.engine.execute(FileFinding(finding), actor)
    return "Noted." if finding.severity == "nit" else "Filed as a new issue."


async def _send_message(daemon: Daemon, actor: Actor, message: messages.SendTeamMessage) -> str:
    daemon.engine.execute(message, actor)
    return "Sent. A teammate who is not at work now will read it when it next is."


async def _read_messages(daemon: Daemon, actor: Actor, _: Nothing) -> str:
    log = daemon.engine
    # With none unread, the latest come again, in case the reply to the last call was lost.
    mine = [message for message in log.state.messages if message.to == actor.name]
    unread, shown = messages.unread(log.state, actor.name), dict[str, str]()
    for message in (unread or mine[::-1])[:MESSAGES_SHOWN]:
        text = messages.quote(message, log.event(message.sent_at, message.event_type).text)
        if shown and sum(map(len, [text, *shown.values()])) > LONGEST_MESSAGES:
            break
        shown[message.id] = "Read before. " * message.read + text
    log.execute(messages.ReadMessages(tuple(shown)), actor)
    texts = list(shown.values())[:: 1 if unread else -1] or ["No messages."]
    if (more := len(unread) - len(shown)) > 0:
        texts.append(f"{more} more are unread. Call this again.")
    return "\n\n".join([f"The team: {', '.join(log.state.config.agents)}.", *texts])


async def _query_code_graph(daemon: Daemon, actor: Actor, asked: GraphQuery) -> str:
    try:
        return (await daemon.graph_queries.ask(asked.query, asked.budget, wait=True)).for_agent()
    except Refusal as refusal:
        return f"{refusal.cause} Search the files instead."


async def _propose_settings_change(daemon: Daemon, actor: Actor, asked: ProposedSetting) -> str:
    change = await daemon.proposals.settings_change(asked.key, asked.value)
    daemon.engine.execute(Propose(change, asked.reason), actor)
    return PROPOSED


async def _propose_message(daemon: Daemon, actor: Actor, asked: ProposedMessage) -> str:
    message = daemon.proposals.outbound_message(asked.channel, asked.text)
    daemon.engine.execute(Propose(message, asked.reason), actor)
    return PROPOSED


async def _request_docker(daemon: Daemon, actor: Actor, asked: DockerRequest) -> str:
    return await daemon.stacks.door.request(actor, asked.action, asked.reason)


async def _read_stack(daemon: Daemon, actor: Actor, asked: StackQuery) -> str:
    return await daemon.stacks.door.report(actor, asked.service, asked.lines)


def _has_stack(daemon: Daemon) -> bool:
    return daemon.stacks.are_defined


AUTHORS, REVIEWERS = ("implement",), ("review",)
ALL = (*AUTHORS, *REVIEWERS, *STUDIES)

TOOLS = {
    "get_assignment": Tool(
        "The current text of your assignment.", Nothing, ALL, _get_assignment, only_reads=True
    ),
    "read_context": Tool(
        "What the team shares: the design contract, the brief, skills, and notes on the project "
        "and on earlier work. Give `name` to read one, `query` to search, or neither for a list.",
        WantedContext,
        ALL,
        _read_context,
        only_reads=True,
    ),
    "post_handoff": Tool(
        "Hand your committed work back, or say what blocks it. A later call replaces this one.",
        PostedHandoff,
        AUTHORS,
        _post_handoff,
    ),
    "run_checks": Tool(
        "Try the real required checks, offline in their own environment, on your worktree as it is "
        "now. If they take long, call it again to wait. It does not replace a handoff.",
        TriedChecks,
        AUTHORS,
        _run_checks,
    ),
    "submit_review": Tool(
        "Give your verdict on the commit under review, and on each acceptance criterion.",
        Review,
        REVIEWERS,
        _submit_review,
    ),
    "propose_plan": Tool(
        "Propose the issues that reach the goal. A later call replaces this one.",
        ProposedPlan,
        ("plan",),
        _propose_plan,
    ),
    "ask_human": Tool(
        "Ask the owner what only they can settle. Your issue waits for their answer.",
        AskHuman,
        (*AUTHORS, *STUDIES),
        _ask_human,
    ),
    "file_finding": Tool(
        "Report a fault that is not part of your task. Unless it is a nit, it becomes an issue.",
        Finding,
        ALL,
        _file_finding,
    ),
    "send_message": Tool("Write to a teammate.", messages.SendTeamMessage, ALL, _send_message),
    "read_messages": Tool(
        "Who is on the team, and what they or the owner have written to you.",
        Nothing,
        ALL,
        _read_messages,
    ),
    "query_code_graph": Tool(
        "Where merged code is defined, with its callers, callees and imports.",
        GraphQuery,
        ALL,
        _query_code_graph,
        works=lambda daemon: not daemon.graph.obstacle,
        only_reads=True,
    ),
    "propose_settings_change": Tool(
        "Ask the owner to change one setting in acc.toml, which you may not edit.",
        ProposedSetting,
        AUTHORS,
        _propose_settings_change,
    ),
    "propose_message": Tool(
        "Ask the owner to send a message to people outside, through one of their channels.",
        ProposedMessage,
        AUTHORS,
        _propose_message,
    ),
    "request_docker": Tool(
        "Ask the owner to bring up, rebuild, restart or take down your issue's Compose stack.",
        DockerRequest,
        AUTHORS,
        _request_docker,
        _has_stack,
    ),
    "read_stack": Tool(
        "Your issue's Compose stack: each service's health, address and last lines of log.",
        StackQuery,
        USERS,
        _read_stack,
        _has_stack,
        only_reads=True,
    ),
}
# In place of the tool of the same name.
VARIANTS = {
    "post_handoff": Tool(
        "Hand in your report, or say what blocks it. A later call replaces this one.",
        PostedReport,
        ("research", "qa"),
        _post_report,
    ),
}
