"""Starts one of the demo's agents: `python -m acc.demo.scripts NAME [SECONDS_A_BEAT]`."""

import sys

from acc.demo.agent import Agent
from acc.demo.engineer import Engineer
from acc.demo.reviewer import Reviewer


def main(name: str, pace: str = "0.5") -> None:
    if name == "scripted-reviewer":
        Reviewer(Agent(), float(pace)).play()
    else:
        Engineer(Agent(), float(pace), hasty=name == "scripted-hasty").play()


if __name__ == "__main__":
    main(*sys.argv[1:])
