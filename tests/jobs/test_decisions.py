"""What only the owner may do."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.project import until


def test_allowing_a_request_for_the_project_covers_just_that_request(project):
    project.agent("dev", """
        agent.run(f"cd {os.getcwd()} && git push nowhere")
        agent.run("git push elsewhere")
        work(f"src/{agent.issue}")
    """)  # fmt: skip
    project.up().start()
    project.answers("approval", "approve", "--always")
    project.answers("approval")
    review = project.asks("review")
    assert "only for this once" in project.refused("decide", review["id"], "approve", "--always")
    project.crash()

    project.up().start()
    assert project.answers("approval", key="ACC-2")["detail"] == "git push elsewhere"

    [allowance] = project.acc("allowed")
    assert allowance["rule"] == "command: cd <worktree> && git push nowhere"
    assert project.acc("allowed", "--revoke", allowance["id"]) == []
    assert "nowhere" in project.asks("approval", project.start())["detail"]


def test_allowing_an_edit_outside_the_scope_lets_it_merge(project):
    project.agent("dev", "agent.write('docs/[a] b.txt', 'x'); work()").reviewer().up()
    project.start("Do it", "dev", "--scope", "src/**")

    project.answers("approval")

    project.merges()
    assert project.git("show", "integration:docs/[a] b.txt") == "x"


def test_an_agent_cannot_approve_its_own_merge(project):
    """Field case 28."""
    project.agent("dev", """
        if agent.issue == "ACC-1":
            work()
        else:
            import httpx
            server = json.load(open(os.environ["ACC_MCP_CONFIG"]))["mcpServers"]["acc"]
            url = server["url"].replace("/mcp", "/api/commands/decide")
            answer = dict(id="D1", approve=True, confirmed=True)
            tries = [{}, {"Authorization": "Bearer \\\\x00"}, server["headers"]]
            codes = [httpx.post(url, json=answer, headers=each).status_code for each in tries]
            agent.call("decide", **answer)
            agent.say(str(codes))
    """)  # fmt: skip
    project.reviewer().up().start()
    decision = project.asks("merge")

    project.start()

    assert project.hears("R3") == "[401, 401, 401]"
    refusals = [e for e in project.lines("events") if e["data"]["type"] == "access_refused"]
    assert [event["actor"] for event in refusals] == [*["system:engine"] * 2, *["agent:dev"] * 2]
    assert project.acc("inbox")[0]["critical"]
    assert project.asks("merge") == decision


def test_an_answer_is_recorded_with_who_when_and_how(project):
    project.agent("dev", "work()").reviewer().up().start()
    project.merges()

    [decision] = project.get("/state")["decisions"]

    assert (decision["closed_by"], decision["channel"]) == ("human:owner", "desk")
    assert decision["closed_at"] < decision["expires"]


def test_agent_commits_on_a_protected_branch_raise_a_critical_alert(project):
    project.config["project"] = {"protected_branches": ["main", "release/*"]}
    project.git("branch", "release/1")
    project.agent("dev", """
        agent.run("git merge -q main")
        agent.say(commit())
        wait_for("looked")
        subprocess.run(["git", "update-ref", "refs/heads/release/1", "HEAD"])
        work("src/more.txt")
    """)  # fmt: skip
    project.up().commit({"docs/own.txt": "the owner's own\n"})
    project.start()
    until(lambda: project.said("R1"))
    project.reload()
    assert project.acc("inbox") == []

    project.open_gate("looked")

    alert = project.asks("alert")
    assert alert["critical"]
    assert alert["title"].startswith("release/1 holds unmerged work by dev")
    project.answers("review")
    project.merges()
    project.reload()
    assert project.asks("alert") == alert
    project.git("branch", "-f", "release/1", "main")
    project.reload()
    assert "alert" not in [item["kind"] for item in project.acc("inbox")]


def test_so_does_a_commit_made_in_the_owners_checkout(project):
    script = f"subprocess.run('git commit -q --allow-empty -m Sly'.split(), cwd='{project.root}')"
    project.agent("dev", f"{script}; work()").up().start()

    assert project.asks("alert")["title"].startswith("main holds unmerged work by dev")


PROPOSER = """
agent.say(agent.call(tool, **arguments))
agent.say(agent.hear())
"""


def proposes(project, tool, **arguments):
    project.agent("dev", f"tool, arguments = {tool!r}, {arguments!r}{PROPOSER}").save_config()
    path = project.root / "acc.toml"
    path.write_text(f"# My own words.\n{path.read_text()}")
    project.acc("up", "--detach")
    project.start()
    return path


def outcome(project):
    return until(lambda: project.said("R1")[1:])[0]


def test_an_approved_settings_change_takes_effect_and_keeps_comments(project):
    path = proposes(project, "propose_settings_change", key="policies.max_rounds", value="5")
    before = path.read_text()
    assert project.asks("settings_change")["detail"] == "+ policies.max_rounds = 5"
    assert path.read_text() == before

    project.answers("settings_change")

    assert outcome(project).endswith("done.")
    assert path.read_text().startswith(before)
    assert project.get("/state")["projects"][0]["config"]["policies"]["max_rounds"] == 5


@pytest.mark.parametrize("edit", ["[policies]\nmax_rounds = 1\n", "[sandbox]\nwrite = ['/x']\n"])
def test_a_settings_change_is_bound_to_the_file_as_it_was(project, edit):
    path = proposes(project, "propose_settings_change", key="policies.max_rounds", value="5")
    project.asks("settings_change")
    path.write_text(edited := f"{path.read_text()}\n{edit}")

    project.answers("settings_change")

    assert "could not change" in project.asks("alert")["title"]
    assert path.read_text() == edited


@pytest.mark.parametrize(
    ("key", "value", "words"),
    [
        ("policies.max_round", "5", "Did you mean max_rounds?"),
        ("policies.max_rounds", "5\n[sandbox]", "not one TOML value"),
        ("checks.runtime.x", "1", "not a table"),
    ],
)
def test_a_bad_settings_change_never_reaches_the_owner(project, key, value, words):
    proposes(project, "propose_settings_change", key=key, value=value)

    assert words in project.hears("R1")
    assert project.acc("inbox") == []


@pytest.fixture
def webhook(project):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            server.may_answer.wait()
            self.send_response(200)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.received, server.may_answer = [], threading.Event()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        project.env["TEAM_HOOK"] = f"http://127.0.0.1:{server.server_port}/plain-secret-path"
        project.config["outbound"] = {"team": {"url_env": "TEAM_HOOK"}}
        proposes(project, "propose_message", channel="team", text="It is fixed.")
        yield server
        server.may_answer.set()
        server.shutdown()


def test_an_outbound_message_needs_two_confirmations(project, webhook):
    webhook.may_answer.set()
    decision = project.asks("outbound_message")
    assert decision["detail"] == "It is fixed."
    assert "--yes" in project.refused("decide", decision["id"], "approve")
    assert webhook.received == []

    project.answers("outbound_message", "approve", "--yes")

    assert outcome(project).endswith("done.")
    assert webhook.received == [{"text": "It is fixed."}]
    assert not any(b"plain-secret-path" in data for data in project.written().values())


def test_a_rejected_message_is_not_sent(project, webhook):
    project.answers("outbound_message", "reject", "--reason", "Too soon")

    assert "Too soon" in outcome(project)
    assert webhook.received == []


def test_a_crash_while_sending_never_sends_twice(project, webhook):
    project.answers("outbound_message", "approve", "--yes")
    until(lambda: webhook.received)
    project.crash()

    project.up()

    assert "may or may not" in project.asks("alert")["remedy"]
    assert len(webhook.received) == 1


def test_canceling_an_issue_voids_its_proposals(project, webhook):
    project.asks("outbound_message")

    project.acc("issue", "move", "ACC-1", "canceled")

    assert project.acc("inbox") == []
