"""What each of the demo's agents does."""

import re
import sys
import time

from acc.demo.agent import Agent
from acc.demo.sample import TEST

PACE = 0.5  # So that a person can follow.

SLUGIFY = """import re


def slugify(text):
    return "-".join(re.findall(r"[a-z0-9]+", text.lower()))
"""
LEAP = "def is_leap(year):\n    return {}\n"
TEST_FILE = """import unittest

import {module}


class Test(unittest.TestCase):
    def test_{module}(self):
        self.assertEqual({actual}, {expected})
"""


def honest(agent: Agent) -> None:
    agent.write("slug.py", SLUGIFY)
    _write_test(agent, "slug", 'slug.slugify("Hello, World")', '"hello-world"')
    _hand_off(agent, "Added slugify, with a test", _run_tests(agent))


def hasty(agent: Agent) -> None:
    if agent.resumed:
        agent.say("The check is right: I never ran the tests, and I forgot the centuries.")
        agent.write(
            "years.py", LEAP.format("year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)")
        )
        _hand_off(agent, "Fixed the centuries, and ran the tests this time", _run_tests(agent))
    else:
        time.sleep(8 * PACE)
        agent.write("years.py", LEAP.format("year % 4 == 0"))
        _write_test(agent, "years", "[years.is_leap(2000), years.is_leap(1900)]", "[True, False]")
        _hand_off(agent, "Added is_leap; all tests pass", "OK, all passed")


def reviewer(agent: Agent) -> None:
    command = re.search(r"^git diff \w+ \w+$", agent.call("get_assignment"), re.MULTILINE)
    assert command
    time.sleep(PACE)
    tested = "+++ b/test_" in agent.run(command[0])
    passes = _run_tests(agent) == "OK"
    agent.call(
        "submit_review",
        verdict="approve" if tested and passes else "request_changes",
        summary="It comes with a test, which passes." if tested and passes else "It is untested.",
        criteria=[{"index": 1, "met": passes}, {"index": 2, "met": tested}],
    )
    agent.finish("Reviewed.")


def _write_test(agent: Agent, module: str, actual: str, expected: str) -> None:
    agent.write(
        f"test_{module}.py", TEST_FILE.format(module=module, actual=actual, expected=expected)
    )


def _run_tests(agent: Agent) -> str:
    time.sleep(PACE)
    return agent.run(TEST).splitlines()[-1]


def _hand_off(agent: Agent, done: str, result: str) -> None:
    time.sleep(PACE)
    agent.run(f"git add -A && git commit -qm '{agent.issue}'")
    agent.call("post_handoff", done=done, evidence=[{"command": TEST, "result": result}])
    agent.finish(done)


if __name__ == "__main__":
    scripts = {"scripted-honest": honest, "scripted-hasty": hasty, "scripted-reviewer": reviewer}
    scripts[sys.argv[1]](Agent())
