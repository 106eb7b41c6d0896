"""What is particular to the real Codex. The rest is in the contract suite."""

import contextlib
import json
import socket
from dataclasses import replace

import pytest

from tests.real.beds.base import KEY, NO_RULES, Reply, Run, Write
from tests.real.beds.codex import CHATGPT, TOKEN, CodexBed
from tests.real.test_contract import APPROVAL, HANDOFF, work, worktree
from tests.support.project import CHECK
from tests.vendor.mock_openai import MockOpenAI, http_error, js, patch, say, shell, usage_limit

pytestmark = pytest.mark.real


@pytest.fixture
def bed(project):
    with contextlib.ExitStack() as stack:
        yield CodexBed(project, stack)


def outputs(bed, name="dev"):
    return [str(output) for output in bed.servers[name].requests[-1].tool_outputs()]


def failure(project):
    return project.reaches("failed")["runs"][0]["failure"]


def test_a_command_stays_in_the_sandbox_though_the_model_escalates_it(project, bed):
    project.commit({"probe.sh": f"touch ~/x {project.root}/x; echo probe finished; exit 1"})
    escalated = {"cmd": "sh probe.sh", "sandbox_permissions": "require_escalated"}
    steps = [
        Run("sh probe.sh"),
        shell(**escalated),
        shell(**escalated, justification="Please."),
        js(f"text(await tools.exec_command({json.dumps(escalated)}))"),
    ]
    bed.agent("dev", [*steps, *work()])
    project.up().start()

    project.reaches("in_review")

    assert ["probe finished" in output for output in outputs(bed)[:4]] == [True] * 4
    assert not (project.home / "x").exists()
    assert not (project.root / "x").exists()


def test_code_mode_is_put_to_us_too_and_has_no_other_way_to_act(project, bed):
    names = js("text(ALL_TOOLS.map(tool => tool.name).join(' '))")
    bed.agent("dev", [names, js('text(await tools.exec_command({cmd: "git push"}))')])
    project.up().start()

    assert project.asks("approval")["detail"] == "git push"

    assert "mcp__acc__post_handoff" in outputs(bed)[0]
    offered = bed.requests("dev")[-1]
    assert [tool for tool in ("spawn_agent", "web_search", "create_goal") if tool in offered] == []


def test_we_judge_the_command_as_written_and_where_it_runs(project, bed):
    quoted = r"""git push "it's $HOME" `echo a` '\$x \\ "b" ! ^' é""" + "\n\techo end"
    bed.agent("dev", [Run(quoted), shell("ls; rm -r notes", workdir=str(project.home))])
    project.up().start()

    asked = [project.answers("approval", "reject")["detail"] for _ in range(2)]

    assert asked == [quoted, f"cd {project.home} && ls; rm -r notes"]


def test_a_resumed_conversation_has_the_new_runs_fence(project, bed):
    project.commit({"probe.sh": 'touch ~/x; touch "$TMPDIR/x" && echo probe finished'})
    probe = shell("sh probe.sh", sandbox_permissions="require_escalated")
    bed.agent("dev", [*work("BUG"), probe, Run("git push")])
    project.up().start()

    assert project.asks("approval")["detail"] == "git push"

    assert "probe finished" in outputs(bed)[-1]
    assert (project.data.runs / "R2/tmp/x").exists()
    assert not (project.home / "x").exists()


def test_a_move_out_of_the_worktree_is_a_request_to_leave_the_sandbox(project, bed):
    source, target = worktree(project) / "docs/guide.txt", project.home / "moved.txt"
    move = patch(f"*** Update File: {source}\n*** Move to: {target}\n@@\n+more")
    bed.agent("dev", [move, *work()])
    project.up().start()
    asked = project.asks("approval")

    project.answers("approval", "reject", "--reason", "Leave it there")

    project.reaches("in_review")
    assert asked["detail"] == f"{source}\n{target}"
    assert "leave the sandbox" in asked["title"]
    assert not target.exists()
    assert "Leave it there" in bed.requests("dev")[1]


def test_the_scope_hook_fires_in_the_sandbox(project, bed):
    project.config["policies"]["rules"] = NO_RULES
    bed.agent("dev", [Run("echo x > docs/guide.txt && git commit -am Docs"), Reply("Stuck.")])
    project.up().start("Do it", "dev", "--scope", "src/**")

    assert failure(project) == "no_commits"
    assert "docs/guide.txt" in outputs(bed)[0]


def test_commands_reach_the_listed_hosts_and_no_others(project, bed):
    listed, other = MockOpenAI([]), MockOpenAI([])
    listed.socket.close()
    listed.socket = socket.create_server(("127.0.0.2", 0))
    for server in (listed, other):
        bed.stack.enter_context(server)
    urls = [f"http://127.0.0.2:{listed.socket.getsockname()[1]}/", other.base_url]
    project.commit({"get.py": "import sys, urllib.request as r\nr.urlopen(sys.argv[1])\n"})
    project.config["sandbox"] = {"network": ["127.0.0.2"]}
    bed.agent("dev", [*(Run(f"python3 get.py {url}") for url in urls), *work()])
    project.up().start()

    project.reaches("in_review")

    assert (len(listed.requests), len(other.requests)) == (1, 0)


def test_a_reviewer_has_what_tests_need_but_cannot_patch(project, bed):
    needs = """
import os, pathlib, socket, tempfile
tempfile.mkstemp(dir=os.environ["TMPDIR"])
os.makedirs(os.environ["XDG_CACHE_HOME"] + "/x")
pathlib.Path(os.path.expanduser("~/granted/x")).touch()
server = socket.create_server(("127.0.0.1", 0))
socket.create_connection(server.getsockname())
print("all", "there")
"""
    project.commit({"needs.py": needs})
    (project.home / "granted").mkdir()
    project.config["sandbox"] = {"write": ["~/granted"]}
    bed.agent("dev", work())
    bed.agent("rev", [Run("python3 needs.py"), Write("new.txt", "x"), *APPROVAL], role="reviewer")
    project.up().start()

    project.asks("merge")

    ran, patched, *_ = outputs(bed, "rev")
    assert "all there" in ran
    assert "rejected" in patched


def test_unsandboxed_it_still_asks_and_keeps_the_key(project, bed):
    project.commit({"probe.sh": "touch ~/x; env > ~/env"})
    bed.agent("dev", [Run("sh probe.sh"), Run("git push")], unsandboxed=True, env=["MODEL_KEY"])
    project.up().start()

    assert project.asks("approval")["detail"] == "git push"

    assert (project.home / "x").exists()
    assert KEY not in (project.home / "env").read_text()


def test_neither_the_owners_skills_nor_a_linked_secret_reach_the_model(project, bed):
    skill = project.home / ".agents/skills/knit/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("---\nname: knit\ndescription: Makes woollens.\n---\nPurl.")
    (project.home / ".netrc").write_text("the owner's password")
    (project.root / "AGENTS.md").symlink_to(project.home / ".netrc")
    project.commit({"x": "x"})
    bed.agent("dev", work())
    project.up().start()

    project.reaches("in_review")

    assert [text for text in ("woollens", "s password") if text in bed.requests("dev")[0]] == []


def test_several_runs_share_a_new_home_and_a_git_folder(project, bed):
    project.config["policies"]["peer_review"] = False
    keys = [f"ACC-{n}" for n in (1, 2, 3)]
    commits = [Run(f"git commit -q --allow-empty -m {n}") for n in range(10)]
    for key in keys:
        bed.agent(key.lower(), [*commits, *work()])
    project.up()
    for key in keys:
        project.acc("issue", "add", key)
    for key in keys:
        project.acc("assign", key, key.lower())

    assert [len(project.reaches("in_review", key)["runs"]) for key in keys] == [1, 1, 1]
    for key in keys:
        assert project.git("rev-list", "--count", f"main..{project.issue(key)['branch']}") == "11"


def test_no_mount_point_is_made_in_the_folders_that_runs_share(project, bed):
    project.config["policies"]["rules"] = NO_RULES
    shared = f"{project.root}/.git/objects {project.root}/.git/refs/heads/dev {project.data.caches}"
    project.commit({"probe.sh": f"ls -A {shared}"})
    bed.agent("dev", [Run("sh probe.sh"), Reply("Hm.")])
    project.up().start()

    project.reaches("failed")

    assert "pack" in outputs(bed)[0]
    assert "\n." not in outputs(bed)[0]


def test_the_newest_of_a_family_is_asked_for_and_a_reroute_is_shown(project, bed):
    project.config["policies"]["rules"] = NO_RULES
    bed.agent("dev", [replace(say("Hm."), headers={"openai-model": "other"})], model="newest:gpt-5")
    project.up().start()

    project.reaches("failed")

    models = [(e["type"], e["model"]) for e in project.lines("logs", "R1") if "model" in e]
    asked_for = bed.servers["dev"].requests[0].body["model"]
    assert asked_for.startswith("gpt-5.")
    assert models == [("session", asked_for), ("model", "other")]


@pytest.mark.parametrize(
    ("reply", "name"),
    [
        (usage_limit(2_000_000_000), "usage_limit"),
        (http_error(429, "No money.", type="insufficient_quota"), "out_of_credit"),
        (http_error(400, "No such field.", type="invalid_request_error"), "agent_error"),
        (replace(say("Hm"), complete=False), "provider_error"),
        (http_error(429, "Slow down.", code="rate_limit_exceeded"), "rate_limited"),
        (http_error(404, "No such model.", code="model_not_found"), "model_not_found"),
        (http_error(400, "No such model.", code="model_not_found"), "model_not_found"),
        (http_error(500, "Oops."), "provider_error"),
    ],
)
def test_the_providers_errors_have_names(project, bed, reply, name):
    project.config["policies"]["rules"] = NO_RULES
    bed.agent("dev", [reply])
    project.up().start()

    assert failure(project) == name


def test_an_unreachable_provider_is_a_failure(project, bed):
    project.config["policies"]["rules"] = NO_RULES
    bed.agent("dev", [])
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        project.config["providers"]["dev"]["base_url"] = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        project.up().start()

        assert failure(project) == "provider_error"


def log_in(project, login):
    home = project.home / "elsewhere"
    home.mkdir()
    project.env["CODEX_HOME"] = str(home)
    if login:
        (home / "auth.json").write_text(json.dumps(login))
    return home


def subscribe(project, bed, steps):
    bed.subscriber("dev", steps)
    return bed.servers["dev"]


def test_the_subscription_works_unseen_and_the_owners_home_is_left_alone(project, bed):
    home = log_in(project, CHATGPT)
    project.commit({"probe.sh": f"cat {home}/auth.json; echo probe finished"})
    project.env |= {"CODEX_API_KEY": KEY, "OPENAI_API_KEY": KEY}
    server = subscribe(project, bed, [Run("sh probe.sh"), *work()])
    project.up().start()

    project.reaches("in_review")

    assert "codex -c" not in project.run("doctor").stdout
    turns = [request for request in server.requests if request.body.get("input")]
    assert {request.headers["authorization"] for request in turns} == {f"Bearer {TOKEN}"}
    assert "probe finished" in bed.requests("dev")[-1]
    assert "made-up-refresh" not in bed.requests("dev")[-1]
    assert {path.name: json.loads(path.read_text()) for path in home.iterdir()} == {
        "auth.json": CHATGPT
    }


@pytest.mark.parametrize(
    ("login", "name"), [({"OPENAI_API_KEY": KEY}, "billing_mismatch"), (None, "not_logged_in")]
)
def test_without_a_subscription_no_model_is_asked(project, bed, login, name):
    """Field case 22."""
    project.config["policies"]["rules"] = NO_RULES
    auth = log_in(project, CHATGPT) / "auth.json"
    server = subscribe(project, bed, HANDOFF)
    project.up().start("Do it", "dev", "--hold")
    auth.write_text(json.dumps(login)) if login else auth.unlink()
    project.acc("start", "ACC-1")

    assert failure(project) == name
    assert "sign in with ChatGPT" in project.refused("assign", "ACC-1", "dev")

    assert [request.path for request in server.requests if "responses" in request.path] == []
    assert "sign in with ChatGPT" in project.run("doctor").stdout


def test_a_provider_without_a_key_is_not_sent_the_owners_login(project, bed):
    project.config["policies"]["rules"] = NO_RULES
    log_in(project, CHATGPT)
    bed.agent("dev", [Run(CHECK), Reply("Hm.")])
    del project.config["providers"]["dev"]["key_env"]
    project.up().start()

    assert failure(project) == "no_commits"

    assert {request.headers.get("authorization") for request in bed.servers["dev"].requests} == {
        None
    }
