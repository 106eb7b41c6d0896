import asyncio
import subprocess

import pytest

from acc import settings
from acc.onboarding.runtime import find_runtime, likely_runtime

GO = {"go.mod": "module example.com/m\n\ngo 1.22.3\n"}


def test_an_empty_machine_gets_valid_settings_and_a_list_of_what_to_do(bench):
    bench.runtimes = set()
    config = bench.propose()
    assert {name: (a.role, a.harness, a.provider) for name, a in config.agents.items()} == {
        "claude": ("engineer", "claude-headless", "subscription"),
        "reviewer": ("reviewer", "claude-headless", "subscription"),
    }
    assert config.project.key == "ACC"
    assert config.checks.runtime == likely_runtime()
    assert config.checks.required == {}
    for remedy in ("npm install -g", f"Install {likely_runtime()}.", "[checks.required]"):
        assert remedy in bench.missing


def test_clis_are_looked_for_and_never_run(bench):
    for name in ("claude", "codex"):
        bench.script(name, f"echo > {bench.home}/ran")
    bench.propose({})
    assert f"Claude Code: {bench.bin}/claude" in bench.found
    assert "Codex: " in bench.found
    assert "gemini" not in bench.found
    assert "Claude Code" not in bench.missing
    assert not (bench.home / "ran").exists()


@pytest.mark.parametrize(
    ("usable", "chosen"),
    [({"docker", "bubblewrap"}, "docker"), ({"bubblewrap"}, "bubblewrap"), (set(), None)],
)
def test_docker_is_preferred(bench, usable, chosen):
    bench.runtimes = usable
    assert asyncio.run(find_runtime()) == chosen


def test_the_remotes_default_branch_is_protected(bench):
    bench.commit({})
    bench.git("update-ref", "refs/remotes/origin/release/2", "HEAD")
    bench.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/release/2")
    assert bench.propose().project.protected_branches == ("main", "master", "release/2")


def test_with_no_remote_a_feature_branch_is_not_taken_for_the_default(bench):
    bench.commit({})
    bench.git("switch", "-c", "feature")
    assert bench.propose().project.protected_branches == ("main", "master")
    bench.git("branch", "-D", "main")
    assert bench.propose().project.protected_branches == ("main", "master", "feature")


@pytest.mark.parametrize(
    ("refs", "name"),
    [
        ([], "integration"),
        (["heads/integration"], "acc-integration"),
        (["heads/integration/old"], "acc-integration"),
        (["remotes/origin/integration", "heads/acc-integration"], "acc-integration-2"),
    ],
)
def test_the_users_branch_is_never_taken_over(bench, refs, name):
    bench.commit({})
    for ref in refs:
        bench.git("update-ref", f"refs/{ref}", "HEAD")
    assert bench.propose().project.integration_branch == name


def test_only_committed_files_count_and_nothing_is_written(bench):
    bench.commit({})
    bench.write(GO)
    assert bench.propose().checks.required == {}
    status = subprocess.check_output(["git", "status", "--porcelain"], cwd=bench.root)
    assert status == b"?? go.mod\n"


def test_each_language_gets_its_own_check(bench):
    files = GO | {"package.json": {"scripts": {"test": "tap"}, "devDependencies": {"tap": "1"}}}
    specs = bench.propose(files).checks.specs()
    assert [(s.name, s.command, s.image, s.prepare_inputs) for s in specs] == [
        ("node", "npm test", "node:lts", ("package.json",)),
        ("go", "go test $GO_JSON ./...", "golang:1.22", ()),
    ]


def test_a_broken_manifest_costs_only_its_own_check(bench):
    assert bench.check(GO | {"package.json": "{oops"}).command == "go test $GO_JSON ./..."
    assert "package.json, which is not valid" in bench.missing


def test_the_toolchain_is_the_folder_behind_a_link(bench):
    bench.runtimes = {"bubblewrap"}
    (bench.home / "go1.22").mkdir()
    (bench.home / "current").symlink_to("go1.22")
    bench.tool("go", {"GOROOT": bench.home / "current"})
    spec = bench.check(GO)
    assert (spec.toolchain, spec.image) == ((str(bench.home / "go1.22"),), "")


@pytest.mark.parametrize(
    ("place", "file", "content", "lent"),
    [
        (".", "notes", "", False),
        (".local", "notes", "", False),
        ("../repo", "notes", "", False),
        ("tools", "credentials.toml", "", False),
        ("tools", ".condarc", "channels: [https://me:pw@mirror.test]", False),
        ("tools", ".condarc", "channels: [defaults]", True),
    ],
)
def test_a_folder_with_private_files_is_not_lent(bench, place, file, content, lent):
    bench.runtimes = {"bubblewrap"}
    folder = bench.home / place
    folder.mkdir(exist_ok=True)
    (folder / file).write_text(content)
    bench.tool("go", {"GOROOT": folder})
    assert bool(bench.check(GO).toolchain) == lent
    assert ("Checks cannot be shown" in bench.missing) != lent


def test_system_folders_need_no_listing_and_a_missing_language_is_named(bench):
    bench.runtimes = {"bubblewrap"}
    bench.check(GO)
    assert "No go that suits" in bench.missing
    bench.tool("go", {"GOROOT": "/usr"})
    assert bench.check().toolchain == ()
    assert "No go that suits" not in bench.missing


def test_hosts_come_from_the_users_tools_without_credentials(bench):
    proxies = "https://me:hunter2@Proxy.test:8443/go|https://hunter2/x@odd.test,file:///m,direct"
    bench.tool("go", {"GOPROXY": proxies, "GOSUMDB": "sums.test+abc+key"})
    assert bench.propose(GO).sandbox.network == ("proxy.test", "sums.test")
    assert "hunter2" not in bench.text + bench.found + bench.missing


def test_hosts_that_no_tool_names_are_left_out(bench):
    assert bench.propose(GO).sandbox.network == ()
    assert "`network` under [sandbox]" in bench.missing


NODE = {"package.json": {"scripts": {"test": "tap"}, "devDependencies": {"tap": "1"}}}
PYTHON = {"test_a.py": "def test_a(): pass\n"}


@pytest.mark.parametrize(
    ("files", "tool", "command"),
    [
        (NODE, "npm", "npm install --no-package-lock"),
        (NODE | {"package-lock.json": {}}, "npm", "npm ci"),
        (NODE | {"pnpm-lock.yaml": ""}, "pnpm", "pnpm install --frozen-lockfile ||"),
        (PYTHON | {"pyproject.toml": "", "uv.lock": ""}, "uv", "uv sync --frozen ||"),
        (PYTHON | {"poetry.lock": ""}, "poetry", "POETRY_VIRTUALENVS_IN_PROJECT=true poetry"),
    ],
)
def test_set_up_needs_the_tool_and_cannot_fail_a_run(bench, files, tool, command):
    assert bench.propose(files).worktrees.setup == ""
    bench.tool(tool, {})
    setup = bench.propose().worktrees.setup
    assert setup.strip().startswith(command)
    ran = bench.run(setup)
    assert ran.returncode == 0
    assert "dependencies are not installed" in ran.stdout


def test_python_dependencies_go_into_the_worktree(bench):
    bench.real_python()
    pyproject = "[build-system]\nrequires = []\n[project]\noptional-dependencies.test = ['b']\n"
    files = PYTHON | {"requirements.txt": "c\n", "pyproject.toml": pyproject}
    setup = bench.propose(files).worktrees.setup
    assert (
        "python3 -m venv .venv && .venv/bin/pip install -r requirements.txt -e '.[test]'" in setup
    )


def test_copying_secrets_is_only_suggested(bench):
    bench.commit({".gitignore": ".env\n.env.local\nnode_modules\n", ".env.example": "", "a/b": ""})
    bench.write(dict.fromkeys([".env", "a/.env.local", "only/.env", "node_modules/x/.env"], ""))
    assert bench.propose().worktrees.copy == ()
    chosen = settings.parse(bench.text.replace("# copy =", "copy ="))
    assert chosen.worktrees.copy == (".env", "a/.env.local", "only/.env")
    assert "`copy`" in bench.found
