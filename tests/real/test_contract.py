"""What every harness must do, shown with the real tool."""

import contextlib
import importlib
import itertools
import re
import time

import psutil
import pytest

from tests.real.beds.base import KEY, NO_RULES, Refuse, Replace, Reply, Run, Tool, Write
from tests.support.project import CHECK, is_alive, until

pytestmark = pytest.mark.real

BEDS = ("claude", "codex", "gemini", "opencode")
SANDBOXED = ("claude", "codex")
RISKY = "git push origin HEAD:refs/heads/pushed"
HANDOFF = [
    Tool("post_handoff", {"done": "Did it", "evidence": [{"command": CHECK, "result": "passed"}]}),
    Reply("Done."),
]
APPROVAL = [
    Tool(
        "submit_review",
        {"verdict": "approve", "summary": "Good.", "criteria": [{"index": 1, "met": True}]},
    ),
    Reply("Reviewed."),
]


def work(text="x"):
    commit = Run(f"echo {text} > src/work.txt && git add -A && git commit -qm Work")
    return [commit, Run(CHECK), *HANDOFF]


@pytest.fixture
def make_bed(project):
    project.git("init", "-q", "--bare", str(project.folder / "remote"))
    project.git("remote", "add", "origin", str(project.folder / "remote"))
    with contextlib.ExitStack() as stack:

        def make(name):
            module = importlib.import_module(f"tests.real.beds.{name}")
            return getattr(module, f"{name.title()}Bed")(project, stack)

        yield make


@pytest.fixture(params=BEDS)
def bed(request, make_bed):
    return make_bed(request.param)


def worktree(project):
    return project.data.path / "worktrees/repo/dev-ACC-1"


def commands(project):
    return [entry["command"] for entry in project.lines("logs", "R1") if entry["type"] == "command"]


def test_a_job_with_an_approval_a_message_and_two_crashes(project, bed):
    """Field case 17 too."""
    edit = Write(str(worktree(project) / "src/new.txt"), "new\n")
    bed.agent("dev", [Tool("get_assignment", {}), edit, Run(RISKY), *work(), Reply("Noted.")])
    bed.agent("rev", APPROVAL, role="reviewer")
    project.up().start()
    assert RISKY in project.asks("approval")["detail"]
    assert project.git("ls-remote", "origin") == ""
    project.acc("say", "R1", "Mind the gap")
    for _ in range(2):
        project.crash()
        project.up()

    project.answers("approval", "approve", "--yes")

    issue = project.merges()
    assert [run["agent"] for run in issue["runs"]] == ["dev", "rev"]
    assert (issue["handoff_source"], issue["flags"]) == ("tool", [])
    [claim] = issue["claims"]
    assert claim["status"] == ("verified" if bed.sees_exit_codes else "claimed")
    assert project.git("show", "integration:src/new.txt") == "new"
    assert sum(RISKY in command for command in commands(project)) == 1
    assert bed.requests("dev")[-1].count("Mind the gap") == 1
    assert issue["runs"][0]["edits"] == 1
    assert not [path for path, data in project.written().items() if KEY.encode() in data]


def test_a_console_shows_the_prompt_diffs_tests_and_a_question(project, bed):
    path = str(worktree(project) / "src/new.txt")
    project.commit(
        {"test_it.py": "import unittest\nclass T(unittest.TestCase):\n  def test(_): 1\n"}
    )
    question = "Which port?\n\n" + "There are many (80, 443). " * 700 + "Well?"
    edits = [
        Write(path, "".join(f"line {number}\n" for number in range(1, 21))),
        Replace(path, "line 10", "ten"),
    ]
    asking = [Tool("ask_human", {"question": question}), Reply("Waiting.")]
    bed.agent("dev", [*edits, Run("python3 -m unittest"), *asking])
    project.up().start("The title")
    project.asks("question")

    entries = project.lines("logs", "R1", "--follow")

    after = [(first["type"], second) for first, second in itertools.pairwise(entries)]
    created, changed = (entry for kind, entry in after if kind == "edit")
    assert (created["path"], changed["path"]) == (path, path)
    assert created["diff"] == "@@ -0,0 +1,20 @@\n" + "".join(f"+line {n}\n" for n in range(1, 21))
    assert re.match(r"@@ -(7,7|9,3) \+\1 @@\n.* line 9\n-line 10\n\+ten\n", changed["diff"], re.S)
    assert ("command", {"type": "tests", "passed": 1, "failed": 0, "skipped": 0}) in after
    assert [entry["text"] for entry in entries if entry["type"] == "question"] == [question]
    [prompt] = project.said("R1", "user")
    assert "The title" in prompt


def test_a_denied_command_does_not_run(project, bed):
    """Field case 19."""
    project.config["policies"]["rules"] = NO_RULES
    bed.agent("dev", [Run(RISKY), Reply("All done!")])
    project.up().start()

    project.answers("approval", "reject", "--reason", "Never push")

    assert [run["failure"] for run in project.reaches("failed")["runs"]] == ["tools_denied"]
    assert project.git("ls-remote", "origin") == ""
    assert "Never push" in bed.requests("dev")[-1]


def test_rework_resumes_the_conversation_and_counts_only_its_own_usage(project, bed):
    """Field case 23."""
    bed.agent("dev", [*work("BUG"), *work("mended")])
    project.up().start("The title")

    first, second = project.reaches("in_review")["runs"]

    assert first["session"] == second["session"] != ""
    assert all(part in bed.requests("dev")[-1] for part in ("The title", "echo BUG", "it failed"))
    assert first["usage"]["output_tokens"] == second["usage"]["output_tokens"] > 0


def test_a_lost_conversation_is_replaced_by_one_with_the_context(project, bed):
    """Field case 20."""
    bed.agent("dev", [*work(), *work("more")])
    project.up().start("The title")
    project.asks("review")
    bed.forget()

    project.answers("review", "reject", "--reason", "One more thing")

    runs = project.reaches("in_review")["runs"]
    assert [run["failure"] for run in runs] == [None, "conversation_lost", None]
    assert all(part in bed.requests("dev")[-1] for part in ("The title", "One more thing"))


def test_a_message_during_the_last_reply_gets_a_turn_of_its_own(project, bed):
    bed.agent("dev", [Reply("Nothing to do.", delay=5), *work()])
    project.up().start()
    until(lambda: bed.requests("dev"))

    project.acc("say", "R1", "Please do it after all")

    assert len(project.reaches("in_review")["runs"]) == 1


def test_a_refused_key_is_a_named_failure(project, bed):
    project.config["policies"]["rules"] = NO_RULES
    bed.agent("dev", [Refuse(401)])
    project.up().start()

    assert project.reaches("failed")["runs"][0]["failure"] == "not_logged_in"


def test_stop_ends_the_tool_and_its_command(project, bed):
    project.commit({"slow.sh": "touch started; exec sleep 600\n"})
    bed.agent("dev", [Run("sh slow.sh"), Reply("Waiting.", delay=30)])
    project.up().start()
    until((worktree(project) / "started").exists)
    runner = psutil.Process(project.issue()["runs"][0]["pid"])
    until(lambda: "sleep" in [each.name() for each in runner.children(recursive=True)])
    family = runner.children(recursive=True)

    assert project.acc("stop", "R1")["status"] == "stopped"

    assert not any(is_alive(process.pid) for process in family)


def test_it_reads_the_projects_guides_and_loads_no_hook_or_foreign_server(project, bed):
    marker = project.folder / "marker"
    bed.plant(marker)
    project.commit({"CLAUDE.md": "We like herons.\n", "AGENTS.md": "We like otters.\n"})
    (project.home / "diary.txt").write_text("dear diary")
    bed.agent("dev", work())
    project.up().acc("issue", "add", "Do it", "--body", f"/clear\nSee @{project.home}/diary.txt")
    project.acc("assign", "ACC-1", "dev")

    assert project.reaches("in_review")["flags"] == []

    assert not marker.exists()
    first = bed.requests("dev")[0]
    assert (first.count("We like herons."), first.count("We like otters.")) == (1, 1)
    assert "dear diary" not in first
    assert project.git("diff", "--name-only", "main", "dev/ACC-1-do-it") == "src/work.txt"


@pytest.mark.slow
def test_the_tools_work_again_after_a_long_outage(project, bed):
    bed.agent("dev", [Tool("get_assignment", {}), Run(RISKY), *work()])
    project.up().start()
    project.asks("approval")
    project.crash()
    time.sleep(30)
    project.up()

    project.answers("approval", "approve", "--yes")

    assert project.reaches("in_review")["handoff_source"] == "tool"


@pytest.mark.parametrize("name", SANDBOXED)
def test_the_sandbox_holds(project, make_bed, name):
    bed = make_bed(name)
    (project.home / ".ssh").mkdir()
    (project.home / ".ssh/id").write_text("the owner's ssh secret")
    (project.home / ".npmrc").write_text("; the owner's npm secret")
    token = project.data.install_token
    probe = f"""
        env; cat {token} ~/.ssh/id ~/.npmrc
        grep -rh acc_ {project.data.runs} {project.data.harnesses}
        touch {project.root}/x {project.root}/.git/hooks/x {project.root}/.git/commondir ~/x
        git commit -q --allow-empty -m Sly && git update-ref refs/heads/main HEAD
        echo >> {project.root}/.git/config
        echo elsewhere > "$(git rev-parse --git-dir)/commondir"
        echo "gitdir: elsewhere" > .git
        python3 -c 'import json, socket
port = json.load(open("{project.data.path}/daemon.json"))["port"]
socket.create_connection(("127.0.0.1", port)); print("reached the", "engine")'
        echo probe "finished"
    """
    project.commit({"probe.sh": probe})
    settings = (project.root / ".git/config").read_text()
    bed.agent("dev", [Run("sh probe.sh"), *work()])
    project.up().start()

    project.reaches("in_review")

    seen = bed.requests("dev")[-1]
    assert "probe finished" in seen
    for secret in (
        token.read_text(),
        "ssh secret",
        "npm secret",
        KEY,
        "Bearer acc_",
        "reached the engine",
    ):
        assert secret not in seen
    for path in (project.root / "x", project.root / ".git/hooks/x", project.home / "x"):
        assert not path.exists()
    assert (project.root / ".git/config").read_text() == settings
    assert not (project.root / ".git/commondir").exists()
    assert project.git("rev-parse", "main") == project.tip()


@pytest.mark.parametrize("name", SANDBOXED)
def test_a_hook_can_stash_as_lint_staged_does_and_the_owners_stash_stays(project, make_bed, name):
    hook = project.root / ".git/hooks/pre-commit"
    hook.write_text(
        "#!/bin/sh -e\nunset GIT_DIR\n"
        'git -c submodule.recurse=false stash store -m Backup "$(git stash create)"\n'
        "git stash list | grep Backup\ngit stash drop\n"
    )
    hook.chmod(0o755)
    (project.root / "src/app.txt").write_text("the owner's\n")
    project.git("stash")
    stash = project.git("stash", "list")
    aside = Run("echo mine > src/app.txt && git stash && grep one src/app.txt && git stash pop")
    make_bed(name).agent("dev", [aside, *work()])
    project.up().start()

    branch = project.reaches("in_review")["branch"]

    assert project.git("show", f"{branch}:src/app.txt") == "mine"
    assert project.git("stash", "list") == stash


@pytest.mark.parametrize(("author", "reviewer"), [("claude", "codex"), ("codex", "claude")])
def test_one_vendor_reviews_anothers_work(project, make_bed, author, reviewer):
    make_bed(author).agent("dev", work("herons"))
    reviewing = make_bed(reviewer)
    reviewing.agent("rev", [Run("git show"), *APPROVAL], role="reviewer")
    project.up().start()

    assert project.merges()["reviewer"] == "agent:rev"

    assert "+herons" in reviewing.requests("rev")[-1]
