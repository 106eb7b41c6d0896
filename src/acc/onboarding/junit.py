"""How test runners are made to write JUnit XML.

Their options travel in variables that only a check has, so the same command leaves no report in an
agent's worktree. All members of a workspace get the same variables, and so share a prepare result.
"""

import re
from posixpath import normpath

from acc.onboarding.project import Project
from acc.runtimes.protocol import HOME, WORKSPACE

REPORT = "acc-junit.xml"
JEST_REPORTER = "jest-junit@16"

_VARIABLES = {
    "PYTEST_JUNIT": "--junitxml={} --maxfail=0 --continue-on-collection-errors",
    "VITEST_JUNIT": "--reporter=default --reporter=junit --outputFile.junit={}",
    "NODE_JUNIT": "--test-reporter=spec --test-reporter-destination=stdout "
    "--test-reporter=junit --test-reporter-destination={}",
    "JEST_JUNIT": f"--reporters=default --reporters={HOME}/.local/lib/node_modules/jest-junit",
}


def is_possible(project: Project) -> bool:
    """The shell splits the options at spaces."""
    return bool(re.fullmatch(r"[\w./@+-]+", project.folder))


def variables(project: Project, steps: list[str]) -> dict[str, str]:
    report = normpath(f"{WORKSPACE}/{project.folder}/{REPORT}")
    used = [name for name in _VARIABLES if any(f"${name}" in step for step in steps)]
    env = {name: _VARIABLES[name].format(report) for name in used}
    if "JEST_JUNIT" in env:
        # By default it leaves out a test file that does not load.
        env |= {"JEST_JUNIT_OUTPUT_FILE": report, "JEST_JUNIT_REPORT_TEST_SUITE_ERRORS": "true"}
    return env
