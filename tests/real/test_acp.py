"""What the real ACP agents must do beyond the contract of every harness."""

import json

import pytest

from acc.harnesses.acp import gemini as gemini_preset
from tests.real.beds import gemini, opencode
from tests.real.beds.base import KEY, NO_RULES, Reply, Run, Write
from tests.real.test_contract import commands, make_bed, work, worktree  # noqa: F401

pytestmark = pytest.mark.real


@pytest.fixture(params=["gemini", "opencode"])
def bed(request, make_bed):  # noqa: F811
    return make_bed(request.param)


def asked(project):
    entries = project.lines("logs", "R1")
    return [(each["action"], each["subject"]) for each in entries if each["type"] == "permission"]


def test_every_command_and_edit_is_put_to_us_whatever_the_settings_say(project, bed):
    bed.plant(project.folder / "marker")
    theirs = {path: path.read_bytes() for path in project.home.rglob("*") if path.is_file()}
    path = str(worktree(project) / "src/new.txt")
    if isinstance(bed, gemini.GeminiBed):
        elsewhere = gemini.call("run_shell_command", command="pwd", dir_path="docs")
    else:
        elsewhere = opencode.call("bash", command="pwd", workdir="docs", description="A step")
    harmless = ["ls", "cat src/app.txt", "git status", "echo $(echo sub)stituted"]
    # OpenCode asks only about a command that starts a program.
    bare = ["cd src", "> src/empty", "A=1"]
    bed.agent("dev", [Write(path, "new"), *map(Run, harmless + bare), elsewhere, *work()])
    project.up().start()

    project.reaches("in_review")

    put = harmless + bare if isinstance(bed, gemini.GeminiBed) else harmless
    assert asked(project)[: len(put) + 1] == [("edit", path), *(("command", each) for each in put)]
    assert commands(project)[:7] == harmless + bare
    assert f"cd {worktree(project)}/docs\\npwd" in json.dumps(project.lines("events", "ACC-1"))
    assert "substituted" in bed.requests("dev")[-1]
    assert f"{worktree(project)}/docs" in bed.requests("dev")[-1]
    assert all(path.read_bytes() == data for path, data in theirs.items())
    token = [path for path, data in project.written().items() if b"Bearer acc_" in data]
    assert [(path.suffix, path.stat().st_mode & 0o777) for path in token] == [(".json", 0o600)]


def test_two_run_at_once(project, bed):
    for name in ("dev", "two"):
        bed.agent(name, [Run("git push origin HEAD:refs/heads/pushed"), *work()])
    keys = [project.up().start(), project.start("Do more", "two")]
    waiting = [project.asks("approval", key) for key in keys]

    for each in waiting:
        project.acc("decide", each["id"], "reject", "--reason", "Not now")
    issues = [project.reaches("in_review", key) for key in keys]

    assert [issue["handoff_source"] for issue in issues] == ["tool", "tool"]


def test_it_offers_the_model_no_tool_that_we_cannot_watch(project, bed):
    bed.agent("dev", work())
    project.up().start()
    project.reaches("in_review")

    tools = json.loads(bed.requests("dev")[0])["tools"]

    names = {each["name"] for each in tools[0].get("functionDeclarations", tools)}
    own = {name for name in names if not name.startswith(("acc_", "discovered_tool_"))}
    assert own in (
        {*gemini_preset.READERS, *gemini_preset.EDITORS, "run_shell_command"},
        {"bash", "edit", "write", "read", "glob", "grep", "todowrite"},
    )


def test_a_file_outside_the_worktree_is_not_read_unasked(project, bed):
    (diary := project.home / "diary.txt").write_text("dear diary")
    if isinstance(bed, gemini.GeminiBed):
        bed.agent("dev", [gemini.call("read_file", file_path=str(diary)), *work()])
        project.up().start()
    else:
        bed.agent("dev", [opencode.call("read", filePath=str(diary)), *work()])
        project.up().start()
        assert project.answers("approval", "reject")["detail"] == str(diary)

    project.reaches("in_review")

    assert "dear diary" not in bed.requests("dev")[-1]


def test_the_newest_of_a_family_is_asked_for(project, bed):
    is_gemini = isinstance(bed, gemini.GeminiBed)
    bed.agent("dev", work(), model="newest:flash" if is_gemini else "newest:anthropic/haiku")
    project.up().start()

    [run] = project.reaches("in_review")["runs"]

    if is_gemini:
        assert run["model"] == run["served"] == "gemini-3.8-flash"
        assert run["model"] in bed.servers["dev"].paths[-1]
    else:
        assert run["model"] == "anthropic/claude-haiku-5-5"
        assert json.loads(bed.requests("dev")[-1])["model"] == "claude-haiku-5-5"


@pytest.mark.parametrize(
    "files", [{".opencode/plugins/mine.js": ""}, {"opencode.jsonc": '{"plug\\u0069n": ["mine"]}'}]
)
def test_opencode_is_not_started_in_a_repository_with_plugins(project, make_bed, files):  # noqa: F811
    project.config["policies"]["rules"] = NO_RULES
    project.commit(files)
    make_bed("opencode").agent("dev", work())
    project.up().start()

    assert project.reaches("failed")["runs"][0]["failure"] == "launch_failed"

    assert min(files) in project.text("inbox") + project.text("events")


def test_a_key_streamed_in_pieces_reaches_no_run_file(project, make_bed):  # noqa: F811
    make_bed("gemini").agent("dev", [*work()[:-1], Reply(f"The key is {KEY}, I think.")])
    project.up().start()

    project.reaches("in_review")

    assert project.said("R1") == ["The key is [redacted], I think."]


def test_a_gemini_login_that_no_longer_works_is_a_named_failure(project, make_bed):  # noqa: F811
    project.config["policies"]["rules"] = NO_RULES
    (project.home / ".gemini").mkdir()
    (login := project.home / ".gemini/oauth_creds.json").write_text("{}")
    project.commit({".env": "GEMINI_API_KEY=from-the-repository\n"})
    make_bed("gemini").agent("dev", [], provider="subscription")
    project.up().start()

    assert project.reaches("failed")["runs"][0]["failure"] == "not_logged_in"

    assert login.read_text() == "{}"
