"""The scripted reviewer. It reads the diff and runs the tests, and vouches for no more."""

import re
from typing import NamedTuple

from acc.demo import tasks
from acc.demo.role import Role, block

PROOFS = {text: line for task in tasks.BY_TITLE.values() for text, line in task.proofs.items()}


class Judgement(NamedTuple):
    met: bool
    note: str


class Reviewer(Role):
    _verdict = ""

    def acknowledge(self, message: str) -> None:
        self.agent.say("I have your message. I am **scripted**, so it cannot change my review.")

    def work(self) -> str:
        self._verdict = self._verdict or self._review()
        return self._verdict

    def _review(self) -> str:
        listed = block(self.assignment, "## Acceptance criteria")
        criteria = re.findall(r"^\d+\. (.*)", listed, re.MULTILINE)
        command = re.search(r"^git diff \w+ \w+$", self.assignment, re.MULTILINE)
        assert command
        self.pause()
        diff = self.agent.run(command[0])
        passes = self.run_tests() == "OK"
        found = [_judge(each, diff, passes) for each in criteria]
        marks = {True: "met", False: "not met", None: "beyond my script"}
        lines = (
            f"{number}. {text}: **{marks[each.met if each else None]}**"
            for number, (text, each) in enumerate(zip(criteria, found, strict=True), 1)
        )
        self.agent.say("\n".join(lines))
        self.listen()
        if None in found:
            # With no verdict the review goes to the owner. Any verdict would be made up.
            return "I am **scripted**, and cannot judge all of this, so I leave the review to you."
        approved = all(each and each.met for each in found)
        summary = "It comes with a test, which passes." if approved else "No passing test shows it."
        if "+++ b/notes/" in diff:
            summary += " I have not judged the requests under notes/."
        self.agent.call(
            "submit_review",
            verdict="approve" if approved else "request_changes",
            summary=summary,
            criteria=[{"index": n, **each._asdict()} for n, each in enumerate(found, 1) if each],
        )
        return "Reviewed."


def _judge(criterion: str, diff: str, passes: bool) -> Judgement | None:
    if criterion == tasks.HAS_A_TEST:
        file = re.search(r"^\+\+\+ b/(test_.*)", diff, re.MULTILINE)
        return Judgement(bool(file), f"The diff has {file[1] if file else 'no test file'}.")
    if line := PROOFS.get(criterion):
        if f"\n+        {line}\n" not in f"{diff}\n":
            return Judgement(False, f"The diff does not add `{line}`.")
        outcome = "pass" if passes else "do not pass"
        return Judgement(passes, f"The diff adds `{line}`, and the tests {outcome}.")
    return None
