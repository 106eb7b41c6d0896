"""`run_checks`, called by the real tools."""

import pytest

from tests.real.beds.base import Reply, Run, Tool
from tests.real.test_contract import SANDBOXED, make_bed, work  # noqa: F401

pytestmark = [pytest.mark.real, pytest.mark.slow]


@pytest.mark.parametrize("name", SANDBOXED)
def test_a_quick_trial_answers_and_a_slow_one_resumes_the_agent(project, make_bed, name):  # noqa: F811
    project.commit({"check.sh": "if [ -e src/slow ]; then sleep 32; fi; ! grep -r BUG src\n"})
    bed, trial = make_bed(name), Tool("run_checks", {})
    quick = [Run("echo BUG > src/work.txt"), trial]
    slow = [Run("echo x > src/work.txt && touch src/slow"), trial, Reply("I will wait.")]
    bed.agent("dev", [*quick, *slow, Run("rm src/slow"), *work()])
    project.up().start()
    project.reaches("running")
    project.text("logs", "R1", "--follow")

    issue = project.reaches("in_review")

    heard = bed.requests("dev")[-1]
    for words in ("src/work.txt:BUG", "still running", "test: passed"):
        assert words in heard
    assert [run["status"] for run in issue["runs"]] == ["succeeded"] * 2
    assert [check["status"] for check in issue["checks"]] == ["passed"]
