"""Editing `acc.toml` through the API of a real daemon."""

import codecs
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.test_settings import FULL, TOKEN

TEXT = """\
# Ours
[notifications]
desktop = false

[graph]
enabled = false

[policies]
keep_awake = false
max_rounds = 3  # enough

# Ann writes
[agents.ann]
harness = "scripted"

# Bob reviews
[agents.bob]
harness = "scripted"
"""


@pytest.fixture
def path(project):
    (path := project.root / "acc.toml").write_text(TEXT)
    project.env["OWN_KEY"] = "plain words that open a door"
    project.acc("up", "--detach")
    return path


def patch(project, changes, version=None):
    edits = [{"key": key.split("."), "value": value} for key, value in changes.items()]
    body = {"version": version or project.get("/settings")["version"], "changes": edits}
    return project.api("PATCH", "/api/settings", json=body)


def put(project, text, version=None):
    body = {"version": version or project.get("/settings")["version"], "text": text}
    return project.api("PUT", "/api/settings", json=body)


def code(reply):
    assert 400 <= reply.status_code < 500, reply.text
    return reply.json()["error"]["code"]


def in_effect(project):
    return project.get("/state")["projects"][0]


def test_several_changes_take_effect_and_the_file_keeps_its_form(project, path):
    real = project.home / "shared.toml"
    real.write_bytes(codecs.BOM_UTF8 + TEXT.replace("\n", "\r\n").encode())
    real.chmod(0o640)
    path.unlink()
    path.symlink_to(real)
    shown = project.get("/settings")
    assert (shown["in_effect"], shown["editable"], shown["problem"]) == (True, True, "")
    assert "codex-cli" in shown["harnesses"] and "docker" in shown["runtimes"]

    reply = patch(
        project,
        {
            "agents.ann": None,
            "agents.cy": {"harness": "scripted", "concurrency": 2},
            "policies.rules.stall": False,
            "policies.max_rounds": 5,
        },
    ).json()

    expected = TEXT.replace("3  #", "5  #").replace(
        '# Ann writes\n[agents.ann]\nharness = "scripted"', "[policies.rules]\nstall = false"
    )
    expected += '\n[agents.cy]\nharness = "scripted"\nconcurrency = 2\n'
    assert real.read_bytes() == expected.replace("\n", "\r\n").encode("utf-8-sig")
    assert reply == project.get("/settings") and reply["in_effect"]
    config = in_effect(project)["config"]
    assert (list(config["agents"]), config["policies"]["rules"]["stall"]) == (["bob", "cy"], False)

    # As a browser's text field sends it.
    assert put(project, TEXT).json() == shown
    assert real.read_bytes() == TEXT.replace("\n", "\r\n").encode("utf-8-sig")
    assert path.is_symlink() and stat.S_IMODE(real.stat().st_mode) == 0o640


def test_a_refused_edit_leaves_the_file_and_the_state(project, path):
    project.commit({"docs/later.txt": "later\n"})
    before = in_effect(project)

    assert code(patch(project, {"budgets.per_day": 5, "agents.ann.role": "boss"})) == "bad_config"
    assert code(patch(project, {"sandbox.read": [None]})) == "bad_value"
    assert code(patch(project, {"agents.ann.model": TOKEN})) == "bad_config"
    assert code(patch(project, {"budgets.per_day": 5}, "old")) == "stale"
    assert code(put(project, TEXT + "# New\n", "old")) == "stale"
    assert code(put(project, TEXT + "[")) == "bad_config"
    assert code(put(project, TEXT + "#" * 1_000_000)) == "bad_config"
    assert code(put(project, f"{TEXT}# {TOKEN}\n")) == "bad_config"
    # Valid settings, which fail only once git is asked for the branch.
    assert code(patch(project, {"project.integration_branch": "main/next"})) == "git_failed"

    assert (path.read_text(), in_effect(project)) == (TEXT, before)
    assert project.git("status", "--short") == "?? acc.toml"


def test_what_a_reload_refuses_is_taken_back(project):
    project.agent("dev", "wait_for('never')").up().start()
    before = (project.root / "acc.toml").read_bytes()

    assert code(patch(project, {"project.integration_branch": "next"})) == "work_in_hand"

    assert (project.root / "acc.toml").read_bytes() == before
    assert project.get("/settings")["in_effect"]


def test_edits_by_hand_take_effect_only_when_they_were_seen(project, path):
    path.write_text(edited := TEXT.replace("= 3", "= 9"))
    assert not project.get("/settings")["in_effect"]
    assert code(patch(project, {"budgets.per_day": 5})) == "not_in_effect"
    assert in_effect(project)["config"]["policies"]["max_rounds"] == 3

    path.write_text(TEXT + "modle = 'x'\n")
    assert "Did you mean model?" in project.get("/settings")["problem"]
    assert code(patch(project, {"budgets.per_day": 5})) == "bad_config"
    assert put(project, edited).json()["in_effect"]

    path.write_bytes(b"# caf\xe9\n")
    shown = project.get("/settings")
    assert (shown["text"], shown["editable"]) == ("", False) and "UTF-8" in shown["problem"]
    assert code(put(project, TEXT)) == "bad_config"

    path.unlink()
    shown = project.get("/settings")
    assert (shown["text"], shown["editable"], shown["exists"]) == ("", True, False)
    assert code(put(project, TEXT + "[project]\nintegration_branch = 'main/x'")) == "git_failed"
    assert not path.exists()
    assert put(project, TEXT).json()["text"] == path.read_text() == TEXT


def test_a_secret_is_not_shown_and_its_mark_is_never_saved(project, path):
    # The names of variables are no secrets.
    named = f"{TEXT}{FULL[FULL.index('[providers') :]}[upstream]\ntoken_env = 'GITHUB_TOKEN'\n"
    assert put(project, named.replace("LOCAL_MODEL_KEY", "OWN_KEY")).json()["editable"]
    assert code(patch(project, {"agents.ann.model": project.env["OWN_KEY"]})) == "bad_config"
    path.write_text(text := f"# Was {TOKEN}, or {project.env['OWN_KEY']}\n{path.read_text()}")

    shown = project.get("/settings")

    assert shown["text"].startswith("# Was [redacted], or [redacted]\n") and not shown["editable"]
    assert code(put(project, shown["text"])) == "redacted"
    assert TOKEN not in patch(project, {"policies.max_rounds": 5}).raise_for_status().text
    assert path.read_text() == text.replace("= 3", "= 5")


def test_of_edits_that_race_one_wins(project, path):
    version = project.get("/settings")["version"]

    def add(number):
        project.api("POST", "/api/reload").raise_for_status()
        return patch(project, {f"agents.a{number}": {"harness": "scripted"}}, version)

    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(add, range(6)))

    [winner] = [reply.json() for reply in replies if reply.is_success]
    assert [code(reply) for reply in replies if not reply.is_success] == ["stale"] * 5
    assert winner == project.get("/settings") and winner["in_effect"]
    assert len(in_effect(project)["config"]["agents"]) == 3
