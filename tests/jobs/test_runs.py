import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.support.project import is_alive, until


def test_logs_follow_and_say(project):
    project.agent("dev", "agent.say('Ready \\x1b[2J'); agent.say(agent.hear().upper()); work()")
    project.up().start()
    command = [*project.program, "logs", "R1", "--follow"]
    with subprocess.Popen(
        command, cwd=project.root, env=project.env, stdout=subprocess.PIPE, text=True
    ) as follower:
        ready = next(line for line in follower.stdout if "Ready" in line)
        project.acc("say", "ACC-1", "/clear the table")
        rest = follower.stdout.read()

    assert "\x1b" not in ready
    assert "/CLEAR THE TABLE" in rest
    assert "Bash sh check.sh\n    exit 0" in rest
    assert follower.returncode == 0
    assert "has ended" in project.refused("say", "R1", "Too late")


def test_stop_ends_every_descendant_and_keeps_the_work(project):
    project.agent("dev", """
        if agent.resumed:
            work()
        else:
            agent.write("src/draft.txt", "draft")
            child = subprocess.Popen("trap '' TERM; sleep 600", shell=True, start_new_session=True)
            agent.say(str(child.pid))
            wait_for("never")
    """)  # fmt: skip
    project.reviewer().up().start()
    child = int(project.hears("R1"))

    assert project.acc("stop", "R1")["status"] == "stopped"

    assert not is_alive(child)
    assert "Stopped; `acc retry ACC-1` resumes" in project.text("status")
    project.acc("retry", "ACC-1")
    project.merges()
    assert project.git("show", "integration:src/draft.txt") == "draft"


def test_in_scope_requests_pass_and_the_rest_wait(project):
    project.agent("dev", """
        agent.write("src/in.txt", "x")
        agent.write("docs/out.txt", "x")
        os.symlink(pathlib.Path.home(), "src/link")
        agent.write("src/link/escaped.txt", "x")
        agent.run("git push --force nowhere")
        agent.say("asked")
    """)  # fmt: skip
    project.up().start("Do it", "dev", "--scope", "src/**")

    assert "outside its scope" in project.answers("approval")["title"]
    escape = project.answers("approval", "reject", "--reason", "Stay in")
    assert escape["detail"].endswith("escaped.txt\n+ x")
    assert escape["irreversible"]
    push = project.asks("approval")
    assert push["detail"] == "git push --force nowhere"
    assert "--yes" in project.refused("decide", push["id"], "approve")
    project.acc("decide", push["id"], "approve", "--yes")

    project.hears("R1")
    entries = project.lines("logs", "R1")
    assert [e["path"].rpartition("/")[2] for e in entries if e["type"] == "edit"] == [
        "in.txt",
        "out.txt",
    ]
    assert [e["command"] for e in entries if e["type"] == "command"] == ["git push --force nowhere"]
    assert not (project.home / "escaped.txt").exists()


def test_a_run_whose_every_call_was_denied_is_a_named_failure(project):
    """Field case 19."""
    project.agent("dev", "agent.run('git push'); hand_off()").reviewer().up().start()
    project.answers("approval", "reject")

    issue = project.reaches("failed")

    assert [(run["status"], run["failure"]) for run in issue["runs"]] == [
        ("failed", "tools_denied")
    ]
    assert "acc retry ACC-1" in project.asks("alert")["remedy"]


def test_a_handoff_with_no_commit_is_a_named_failure(project):
    project.agent("dev", "agent.write('src/x.txt', 'x'); hand_off()").up().start()

    [run] = project.reaches("failed")["runs"]

    assert (run["failure"], run["detail"]) == (
        "no_commits",
        "Left uncommitted: src/x.txt. It said: Done.",
    )


def test_a_crashed_runs_work_is_kept_for_another_agent(project):
    project.agent("dev", "commit('src/half.txt'); sys.exit('out of luck')")
    project.agent("other", "work()").reviewer().up().start()
    failed = project.reaches("failed")
    assert (failed["runs"][0]["failure"], failed["checks"]) == ("crashed", [])
    assert "out of luck" in project.asks("alert")["detail"]

    project.acc("assign", "ACC-1", "other")

    assert project.merges()["worktree"] == failed["worktree"]
    assert project.git("show", "integration:src/half.txt") == "R1"


def test_a_flood_before_the_prompt_is_read_does_not_deadlock(project):
    """Field case 14."""
    script = "print('x' * 99 + '\\n', end='')\n".join(
        ["for _ in range(11_000): ", "agent = Agent(); work()"]
    )
    project.agent("dev", script, starts=False).up()
    project.acc("issue", "add", "Long", "--body-file", "-", input="word " * 39_000)
    project.acc("assign", "ACC-1", "dev")

    project.reaches("in_review")

    assert sum(entry["type"] == "output" for entry in project.lines("logs", "R1")) == 11_000


def test_a_tool_that_reports_success_and_never_exits_has_succeeded(project):
    """Field case 15."""
    project.config["policies"] |= {"exit_grace": 0.2}
    project.agent("dev", "agent.say(str(os.getpid())); work(); time.sleep(600)").up().start()

    issue = project.reaches("in_review")

    assert issue["runs"][0]["status"] == "succeeded"
    assert not is_alive(int(project.hears("R1")))


def test_a_giant_line_and_bad_bytes_do_not_hide_the_result(project):
    """Field case 16."""
    project.agent("dev", """
        agent.say("y " * 10_000_000)
        os.write(1, b"\\xff\\xfe not text\\n")
        work()
    """)  # fmt: skip
    project.up().start()

    project.reaches("in_review")

    assert "[cut by acc" in project.hears("R1")
    assert (project.data.runs / "R1/stdout.jsonl").stat().st_size < 2_000_000
    assert "\ufffd\ufffd not text" in project.text("logs", "R1")


def test_sixteen_issues_at_once_and_awkward_titles(project):
    """Field cases 5 and 7."""
    for name in ("a", "b"):
        project.agent(name, "agent.say('here'); sys.stdin.read()", concurrency=8)
    project.up()
    titles = [
        "修复登录错误",
        "🚀🔥",
        "a..b.lock",
        "long " * 80,
        "-rf $(true) `x`",
        "xoxb 2 tokens for slack",
    ]
    titles += ["Same"] * 10
    keys = [project.api("POST", "/api/issues", json={"title": t}).json()["key"] for t in titles]

    def assign(key, agent):
        project.api("POST", "/api/commands/assign", json={"issue": key, "agent": agent})

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(assign, keys, "ab" * 8))

    branches = {project.reaches("running", key)["branch"] for key in keys}
    assert len(branches) == 16
    listed = project.git("for-each-ref", "--format=%(refname:short)", "refs/heads").split()
    assert set(listed) == branches | {"main", "integration"}
    assert len(project.git("worktree", "list").splitlines()) == 17


def test_twenty_racing_dispatches_start_one_run_and_a_second_daemon_refuses(project):
    """Field case 21. The refill rule races too: every commit sets it off."""
    project.agent("dev", "agent.say('here'); sys.stdin.read()", concurrency=8).up()
    project.acc("issue", "add", "Once")

    def assign(number):
        if number % 2:
            return project.run("assign", "ACC-1", "dev").returncode == 0
        command = {"issue": "ACC-1", "agent": "dev"}
        return project.api("POST", "/api/commands/assign", json=command).is_success

    with ThreadPoolExecutor(20) as pool:
        assert sum(pool.map(assign, range(20))) == 1

    assert "already running" in project.refused("up", "--detach")
    assert "already running" in project.refused("up")
    assert len(project.reaches("running")["runs"]) == 1


def test_work_waits_for_a_slot_and_says_so(project):
    project.agent("dev", "wait_for('go'); work(f'src/{agent.issue}')").up()
    project.start(), project.start()

    [dev] = project.acc("status")["agents"]
    assert [run["issue"] for run in dev["now"]] == ["ACC-1"]
    assert "next ACC-2, waiting for a free slot" in project.text("status")

    project.open_gate("go")
    project.reaches("in_review", "ACC-2")


@pytest.mark.cold
def test_no_secret_is_in_anything_that_we_write(project):
    """Field case 29."""
    key, passed = "plain-words-as-a-key", "more plain words"
    token = "ghp" + "_" + "a1B2c3D4" * 5
    body = ["MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"] * 3
    pem = "\n".join(["-----BEGIN PRIVATE" + " KEY-----", *body, "-----END PRIVATE KEY-----"])
    project.env |= {"LOCAL_KEY": key, "DB_PASSWORD": passed, "ANTHROPIC_API_KEY": "not-for-agents"}
    project.config["providers"] = {"local": {"key_env": "LOCAL_KEY"}}
    project.config["checks"]["required"]["leak"] = "cat src/work.txt"
    script = f"""
        agent.say(" ".join(os.environ))
        agent.say(agent.run("env"))
        agent.say(open(os.environ["ACC_MCP_CONFIG"]).read())
        for stream in (sys.stdout, sys.stderr):
            print({pem!r}, dict(os.environ), sep="\\n", file=stream, flush=True)
        agent.hear()
        commit(text={token!r})
        agent.call("post_handoff", done="Used " + os.environ["MODEL_KEY"] + {pem!r})
        agent.finish("The token is " + {token!r})
    """
    project.agent("dev", script, provider="local", env=["DB_PASSWORD"]).reviewer().up()
    project.acc("issue", "add", f"Rotate {token}", "--body", pem)
    project.acc("assign", "ACC-1", "dev")
    names = project.hears("R1").split()
    run_token = json.loads((project.data.runs / "R1/mcp.json").read_text())
    run_token = run_token["mcpServers"]["acc"]["headers"]["Authorization"].split()[1]
    install_token = project.data.install_token.read_text()
    daemon = psutil.Process(project.data.address().pid)
    command_lines = str([each.cmdline() for each in (daemon, *daemon.children(recursive=True))])
    project.acc("say", "R1", f"Here: {token}")
    project.merges()

    assert "DB_PASSWORD" in names
    assert not {"ANTHROPIC_API_KEY", "LOCAL_KEY", "ACC_DATA_DIR"} & set(names)
    files = project.written()
    private = [project.data.install_token, *project.data.runs.glob("*/mcp.json")]
    for path in private:
        assert path.stat().st_mode & 0o777 == 0o600
        del files[path]
    files["screens"] = "".join(
        [
            command_lines,
            project.git("log", "--merges", "--all", "--format=%B %D"),
            *(project.text(*c) for c in (["logs", "R1"], ["issue", "show", "ACC-1"], ["events"])),
        ]
    ).encode()
    for secret in (key, passed, token, token.lower()[4:], body[0], run_token, install_token):
        assert [path for path, data in files.items() if secret.encode() in data] == []


def test_a_redacted_request_is_never_allowed_unasked(project):
    project.agent("dev", "agent.run('echo ghp' + '_' + 'a1B2c3D4' * 5)").up().start()

    request = project.asks("approval")

    assert request["detail"] == "echo [redacted]"


def test_an_unanswered_request_expires_into_a_denial(project):
    project.config["policies"] |= {"decision_ttl": 0.2}
    project.agent("dev", "agent.run('git push'); work()").up().start()

    until(lambda: project.issue()["sha"])

    assert project.issue()["runs"][0]["denials"] == 1


def test_half_a_surrogate_pair_does_not_hide_the_result(project):
    project.agent("dev", "commit(); agent.call('post_handoff', done='X'); agent.finish('a\\ud83d')")
    project.up().start()

    project.reaches("in_review")

    assert project.said("R1") == ["a\ufffd"]


def test_a_message_that_a_crashed_run_may_have_missed_is_told_again_once(project):
    project.agent("dev", """
        agent.say(agent.prompt)
        if not agent.resumed:
            wait_for("crash")
        else:
            hand_off(blocked="Which? (on human)")
    """)  # fmt: skip
    project.up().start()
    project.hears("R1")
    project.acc("say", "R1", "Use port 80")
    project.open_gate("crash")
    project.reaches("failed")

    project.acc("retry", "ACC-1")
    project.answers("question", "approve", "--reason", "The first")
    project.answers("question", "approve", "--reason", "The second")

    assert "Use port 80" in project.hears("R2")
    assert "Use port 80" not in project.hears("R3")
    assert "The first" not in project.hears("R4")


def test_queued_work_that_can_never_start_says_so(project):
    project.agent("dev", "work()").up().acc("issue", "add", "First")
    project.acc("issue", "add", "Second", "--blocked-by", "ACC-1")
    project.acc("assign", "ACC-2", "dev")
    assert "ACC-1 → ACC-2 → ACC-1" in project.refused(
        "issue", "edit", "ACC-1", "--blocked-by", "ACC-2"
    )
    project.acc("issue", "move", "ACC-1", "canceled")

    assert "ACC-1, which blocks it, is canceled" in project.asks("alert", "ACC-2")["title"]

    project.acc("issue", "edit", "ACC-2", "--blocked-by", "")
    project.reaches("in_review", "ACC-2")
    assert [item["kind"] for item in project.acc("inbox")] == ["review"]
