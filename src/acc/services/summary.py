"""What an agent needs to know when it takes over in a conversation that it never had."""

from pathlib import Path

from acc import preflight
from acc.core.assignments import FeedbackGiven, Recalled
from acc.core.base import Event
from acc.core.quoting import fenced, listed, one_line
from acc.core.runs import MailQueued, Run, RunObserved, Say
from acc.core.stalls import NUDGE
from acc.core.transcript import CommandRan, FileEdited, Message
from acc.kernel import Log
from acc.runner.handle import Runner, read_lines

END_READ = 1 << 18
LONGEST_PART = 8000


def of_earlier_work(log: Log, runs_folder: Path, earlier: list[Run], known: str) -> str:
    """Put together from the log, with no model. `known` is what the agent is told anyway."""
    last, ids = earlier[-1], {run.id for run in earlier}
    events = log.events_of_issue(last.issue)
    facts = [e.fact for e in events if isinstance(e, RunObserved) and e.run in ids]
    edited = dict.fromkeys(
        fact.path.rpartition(f"/{last.worktree}/")[2]
        for fact in facts
        if isinstance(fact, FileEdited)
    )
    ran = [fact for fact in facts if isinstance(fact, CommandRan)]
    told = dict.fromkeys(text for event in events if (text := _told(event, ids)))
    parts = {
        "It was told": "\n\n".join(text for text in told if text not in known and text != NUDGE),
        "It edited": listed(list(edited), 50),
        "Its last commands": "\n".join(_outcome(each) for each in ran[-10:]),
        "Its last words": "\n\n".join(_last_words(last, runs_folder)),
    }
    lead = (
        f"Work on this has begun. Read `git log` and `git status` first. {last.agent}'s last run "
        f"ended as: {last.failure or last.status}."
    )
    shown = (f"{name}:\n{fenced(text[-LONGEST_PART:])}" for name, text in parts.items() if text)
    return "\n\n".join([lead, *shown])


def _outcome(ran: CommandRan) -> str:
    return f"{one_line(ran.command)} (exit {'unknown' if ran.exit_code is None else ran.exit_code})"


def _told(event: Event, runs: set[str]) -> str:
    match event:
        case FeedbackGiven():
            return event.feedback
        case Recalled():
            return event.news
        case MailQueued(mail=Say(text=text)) if event.run in runs:
            return text
    return ""


def _last_words(run: Run, runs_folder: Path) -> list[str]:
    path, harness = Runner(runs_folder / run.id).stdout, preflight.harness(run.harness)
    start = max(0, path.stat().st_size - END_READ) if path.exists() else 0
    state, said = harness.state_type(), []
    for line in read_lines(path, start, END_READ)[0]:
        state, entries, _, _ = harness.read(state, line)
        said += [e.text for e in entries if isinstance(e, Message) and e.speaker == "agent"]
    return said[-3:]
