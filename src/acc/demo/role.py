"""What the scripted engineers and the scripted reviewer share."""

import re
import time
from abc import ABC, abstractmethod
from contextlib import suppress

from acc.demo import tasks
from acc.demo.agent import Agent
from acc.demo.sample import TEST


class Role(ABC):
    def __init__(self, agent: Agent, pace: float) -> None:
        self.agent = agent
        self.assignment = agent.call("get_assignment")
        self.task = tasks.BY_TITLE.get(block(self.assignment, "## Goal").partition("\n")[0])
        self._pace = pace

    @abstractmethod
    def work(self) -> str:
        """One turn, and its last words."""

    @abstractmethod
    def acknowledge(self, message: str) -> None: ...

    def play(self) -> None:
        # A message that comes as a turn ends starts another, so stay until the input is closed.
        with suppress(EOFError):
            while True:
                self.agent.finish(self.work())
                self.acknowledge(self.agent.hear())

    def pause(self, beats: float = 1) -> None:
        """So that a person can follow."""
        self.listen()
        time.sleep(beats * self._pace)

    def listen(self) -> None:
        for message in self.agent.heard():
            self.acknowledge(message)

    def run_tests(self) -> str:
        """The last line that they print."""
        self.pause()
        return self.agent.run(TEST).rpartition("\n")[2]


def block(text: str, lead: str) -> str:
    """What is inside the code fence that follows `lead`."""
    found = re.search(rf"{re.escape(lead)}\n+(`{{3,}})\n(.*?)\n\1(?!`)", text, re.DOTALL)
    return found[2] if found else ""
