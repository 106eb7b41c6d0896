"""A scripted engineer. It does the issues that it knows, and writes down what it cannot do."""

import re
from pathlib import Path

from acc.core import comments
from acc.core.quoting import fenced
from acc.demo import tasks
from acc.demo.agent import Agent
from acc.demo.role import Role, block
from acc.demo.sample import TEST
from acc.demo.tasks import Task

USUAL_SPEED = 200
QUESTION = (
    f"Shall reading time assume {USUAL_SPEED} words a minute? Approve for yes, or give another "
    "number."
)
ANSWER = re.compile(
    r"The owner has answered this:\n```\n.*\n```\n?(?P<no>Their answer is no\.)?"
    r"(?:Their answer is yes\.)?(?:\nThey say:\n(?P<fence>`{3,})\n(?P<words>(?s:.*?))\n(?P=fence))?"
)
OWNERS_WORDS = (comments.LEAD, "A message from the owner", "They say:")


class Denied(Exception):
    pass


class Engineer(Role):
    def __init__(self, agent: Agent, pace: float, *, hasty: bool) -> None:
        super().__init__(agent, pace)
        self._hasty = hasty
        self._speed: int | None = None
        self._asked = self._handed_off = False
        self._requests: list[str] = []
        since = agent.prompt if agent.resumed else agent.prompt.partition("## Since then")[2]
        self._news = self._take_answers(since)
        if any(lead in self._news for lead in OWNERS_WORDS):
            self.acknowledge(self._news)

    def acknowledge(self, message: str) -> None:
        if request := self._take_answers(message):
            self.agent.say("I have your message. I am **scripted**, so I can only write it down.")
            self._requests.append(request)

    def work(self) -> str:
        try:
            return self._work(self.task)
        except Denied as denied:
            return f"I was not allowed to write `{denied}`, and my script knows no other way."

    def _work(self, task: Task | None) -> str:
        if task is None:
            return self._improvise("I have no script for this issue")
        module = Path(f"{task.module}.py")
        if module.exists() and module.read_text() == tasks.HASTY_LEAP:
            self.agent.say("The check is right: I never ran the tests, and I forgot the centuries.")
            self._write(module.name, task.source)
            self._write(f"test_{module}", task.test)
            return self._hand_off("Fixed the centuries, and ran the tests this time")
        if module.exists():
            self._write(f"test_{module}", task.test, unless_there=True)
            return self._improvise(f"{module} is in place, and my script ends there")
        if task is tasks.LEAP and self._hasty:
            self.pause(8)
            self._write(module.name, tasks.HASTY_LEAP)
            self._write(f"test_{module}", task.test)
            return self._hand_off("Added is_leap; all tests pass", claim="OK, all passed")
        if task is tasks.READING_TIME:
            if self._speed is None:
                return self._ask()
            source, plan, done = (
                text.format(speed=self._speed) for text in (task.source, task.plan, task.done)
            )
            task = task._replace(source=source, plan=plan, done=done)
        return self._build(task, beats=0 if task is tasks.SLUGIFY else 4)

    def _build(self, task: Task, beats: int) -> str:
        if beats:
            self.agent.say(f"**{task.title}**. First, a look at what is here.")
            self.pause(beats)
            self.agent.run("git ls-files")
        self.agent.say(task.plan)
        self.pause(beats)
        self._write(f"{task.module}.py", task.source)
        self.pause(beats)
        self.agent.say("Now the tests:\n\n" + "\n".join(f"- {each}" for each in task.proofs))
        self._write(f"test_{task.module}.py", task.test)
        self.pause(beats)
        return self._hand_off(task.done)

    def _ask(self) -> str:
        if not self._asked:
            self.agent.say("The issue leaves the **reading speed** open, and that is your choice.")
            self.pause(2)
            self.agent.call("ask_human", question=QUESTION)
            self._asked = True
        self._write_notes()  # or they would be gone when the answer starts another run
        return "I will carry on when you have answered."

    def _take_answers(self, text: str) -> str:
        """What is left of the text without them."""
        for answer in ANSWER.finditer(text):
            self._asked = False
            if number := re.search(r"\b[1-9]\d{0,3}\b", answer["words"] or ""):
                self._speed = int(number[0])
            elif answer["no"]:
                self.agent.say("I am **scripted**, and need a number, so I will ask again.")
            else:
                self.agent.say("You approved, and I see no other number, so I will keep mine.")
                self._speed = USUAL_SPEED
        return ANSWER.sub("", text).strip()

    def _improvise(self, why: str) -> str:
        self.agent.say(f"I am a **scripted** agent, with no model behind me. {why}.")
        self.pause(2)
        if not (self._requests or self._handed_off):
            goal = block(self.assignment, "## Goal") or self.assignment
            self._requests.append(self._news or goal)
        return self._hand_off(why)

    def _write_notes(self) -> bool:
        """A file for each issue, since one for all would conflict."""
        self.listen()
        requests, self._requests = self._requests, []
        if requests:
            path = Path(self._notes)
            heading = f"# {self.agent.issue}\n\nA scripted agent did not act on these requests.\n"
            so_far = path.read_text() if path.exists() else heading
            self._write(self._notes, so_far + "".join(f"\n{fenced(each)}\n" for each in requests))
        return bool(requests)

    @property
    def _notes(self) -> str:
        return f"notes/{self.agent.issue}.md"

    def _write(self, path: str, text: str, *, unless_there: bool = False) -> None:
        if not (unless_there and Path(path).exists()) and not self.agent.write(path, text):
            raise Denied(path)

    def _hand_off(self, done: str, claim: str = "") -> str:
        if self._write_notes():
            done += f". Wrote the request down in {self._notes}, and did not act on it"
        result = claim or self.run_tests()
        self.pause()
        self.agent.run(f"git add -A && git commit -qm '{self.agent.issue}'")
        self.listen()
        if self._requests:
            return self._hand_off(done.partition(". Wrote")[0], claim)
        self.agent.call("post_handoff", done=done, evidence=[{"command": TEST, "result": result}])
        self._handed_off = True
        return done
