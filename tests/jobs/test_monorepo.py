"""`acc init` on real monorepos, whose packages come from the real registries."""

import asyncio
import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from msgspec.structs import replace

from acc import settings
from acc.git.export import Source
from acc.git.repository import Repository
from acc.onboarding import runtime
from acc.onboarding.proposal import propose
from acc.redaction import Redactor
from acc.runtimes import network
from acc.runtimes.workshop import Workshop
from tests.support.project import until

PNPM = Path(__file__).parents[2] / ".tools/pnpm/node_modules/.bin/pnpm"

LIB = "packages/lib/src/index.js"
PRICES = "python/src/prices/__init__.py"
DOUBLE = 'exports.double = (n) => (require("is-number")(n) ? n * 2 : null);\n'
TOTAL = "import six\n\ndef total(items):\n    return sum(six.itervalues(items))\n"


def node_test(expression, expected):
    check = f'require("node:assert").equal({expression}, {expected})'
    return f'require("node:test")("works", () => {check});\n'


def package(name, **fields):
    scripts = {"test": "node --test", **fields.pop("scripts", {})}
    return json.dumps({"name": name, "version": "1.0.0", "scripts": scripts, **fields})


WORKSPACE = {
    ".gitignore": "node_modules\ndist\n.venv\n*.egg-info\n__pycache__\nacc.toml\n",
    "pnpm-workspace.yaml": "packages:\n  - packages/*\n",
    "packages/lib/package.json": package(
        "@shop/lib",
        main="dist/index.js",
        files=["dist"],
        scripts={"build": "mkdir -p dist && cp src/index.js dist"},
        dependencies={"is-number": "7.0.0"},
    ),
    LIB: DOUBLE,
    "packages/lib/lib.test.js": node_test('require(".").double("x")', "null"),
    "packages/app/package.json": package("app", dependencies={"@shop/lib": "workspace:*"}),
    "packages/app/app.test.js": node_test('require("@shop/lib").double(3)', 6),
}
PYTHON = {
    "python/pyproject.toml": '[project]\nname = "prices"\nversion = "1"\n',
    "python/requirements.txt": "six==1.16.0\n",
    PRICES: TOTAL,
    "python/tests/test_total.py": "import prices\n\n"
    "def test_total():\n    assert prices.total({'a': 1, 'b': 2}) == 3\n",
}


@pytest.fixture
def owner(project, monkeypatch):
    """The project, on a machine with Node, Python and a way to the registries, and no pnpm."""
    tools = project.folder / "bin"
    tools.mkdir()
    for name in ("node", "npm", "npx"):
        (tools / name).symlink_to(shutil.which(name))
    for name in ("python3", f"python3.{sys.version_info.minor}"):
        (tools / name).symlink_to(Path(sys.executable).resolve())
    ways, certificates = network.host_settings()
    for name, path in ways.items():
        if path in certificates:
            ways[name] = str(project.folder / Path(path).name)
            Path(ways[name]).write_text(certificates[path])
    project.env |= ways | {"PATH": f"{tools}:/usr/bin:/bin"}
    for name in os.environ.keys() - project.env.keys() - {"PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    for name, value in project.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(runtime, "PREFERRED", ("bubblewrap",))
    project.git("rm", "-qr", ".")
    return project


def pnpm(project, *arguments):
    assert PNPM.exists(), "Run: make .tools/pnpm/.installed"
    ran = subprocess.run([PNPM, *arguments], cwd=project.root, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout.strip()


def lock(project):
    pnpm(project, "install")
    project.commit({"pnpm-lock.yaml": (project.root / "pnpm-lock.yaml").read_text()})


def init(project):
    """All that `acc init` writes, but for the agents."""
    text = asyncio.run(propose(project.root)).text
    project.config = tomllib.loads(text) | {
        name: project.config[name] for name in ("agents", "policies", "notifications")
    }
    return settings.parse(text)


def results(project, key, start=0):
    checks = project.issue(key)["checks"][start:]
    return {check["name"]: (check["status"], check["prepared"]) for check in checks}


def test_a_pnpm_workspace_with_a_python_package_beside_it(owner):
    (owner.folder / "bin/pnpm").symlink_to(PNPM)
    root = {
        "packageManager": f"pnpm@{pnpm(owner, '--version')}",
        "scripts": {"test": "pnpm -r test"},
    }
    owner.commit(WORKSPACE | PYTHON | {"package.json": json.dumps(root)})
    lock(owner)
    assert set(init(owner).checks.required) == {"lib", "app", "python"}
    owner.agent("dev", f"""
        match os.environ["ACC_RUN"]:
            case "R1":
                assert os.path.isdir("packages/lib/node_modules/is-number")
                subprocess.run(["python/.venv/bin/python", "-c", "import six"], check=True)
                commit({LIB!r}, {DOUBLE.replace("n * 2", "n + n")!r})
            case "R2":
                commit({PRICES!r}, {TOTAL.replace("items", "things")!r})
                commit({LIB!r}, {DOUBLE.replace("n * 2", "n * 3")!r})
            case "R3":
                wait_for("second-try")
                agent.run("git checkout integration -- packages")
                commit({PRICES!r}, {TOTAL.replace("sum", "max")!r})
            case _:
                wait_for("never")
        hand_off()
    """)  # fmt: skip
    owner.up().start()

    owner.reaches("in_review")
    first = results(owner, "ACC-1")
    assert first.keys() == {"lib", "app"}
    assert sorted(first.values()) == [("passed", "cached"), ("passed", "fresh")]
    owner.acc("review", "ACC-1", "approve")
    owner.merges()
    assert "n + n" in owner.git("show", f"integration:{LIB}")
    proved = owner.tip()

    def tried(times):
        until(lambda: len(owner.issue("ACC-2")["runs"]) > times, lambda: owner.text("events"))

    owner.start()
    until(lambda: owner.issue("ACC-2")["checks"], lambda: owner.text("events"))
    tried(1)
    assert results(owner, "ACC-2") == {
        "lib": ("passed", "cached"),
        "app": ("failed", "cached"),
        "python": ("passed", "fresh"),
    }
    owner.open_gate("second-try")
    tried(2)
    assert results(owner, "ACC-2", start=3) == {"python": ("failed", "cached")}
    assert "assert 2 == 3" in owner.text("logs", owner.issue("ACC-2")["checks"][-1]["id"])
    assert owner.tip() == proved


def test_an_injected_package_is_the_commits_own_and_the_owner_needs_no_pnpm(owner):
    copies = "injectWorkspacePackages: true\ndedupeInjectedDeps: false\n"
    owner.commit(WORKSPACE | {"package.json": "{}"})
    owner.commit({"pnpm-workspace.yaml": WORKSPACE["pnpm-workspace.yaml"] + copies})
    lock(owner)
    assert ".pnpm" in (owner.root / "packages/app/node_modules/@shop/lib").resolve().parts
    checks = init(owner).checks
    spec = checks.spec("app", checks.required["app"])
    spec = replace(spec, command=f"({spec.command}); code=$?; cat {spec.reports[0]}; exit $code")
    workshop = Workshop(owner.folder / "checks", "test", Redactor())

    def check(sha):
        source, log = Source(Repository(owner.root, owner.root / ".git"), sha), owner.folder / sha
        return asyncio.run(workshop.run(sha, spec, source, log)), log.read_text()

    good, log = check(owner.git("rev-parse", "HEAD"))
    assert good.passed, log
    assert '<testcase name="works"' in log
    bad, log = check(owner.commit({LIB: DOUBLE.replace("n * 2", "n * 3")}))
    assert (bad.passed, bad.prepared) == (False, "cached")
    assert "9 == 6" in log
    assert "<failure" in log


def test_independent_checks_run_at_the_same_time(owner):
    gates = owner.folder / "gates"
    gates.mkdir()
    wait = f"echo at the gate; until [ -e {gates}/open ]; do sleep 0.05; done"
    manifest = package("any", scripts={"test": "sh wait.sh"})
    files = {"package.json": manifest, "wait.sh": wait}
    owner.commit({f"{folder}/{name}": files[name] for folder in "ab" for name in files})
    init(owner)
    owner.config["checks"].setdefault("toolchain", []).append(str(gates))  # so that checks see it
    owner.agent("dev", "commit('shared.txt'); hand_off()").up().start()

    for check in ("C1", "C2"):
        until(lambda check=check: "at the gate" in owner.run("logs", check).stdout)
    assert [check["status"] for check in owner.issue()["checks"]] == ["running", "running"]
    (gates / "open").touch()

    owner.reaches("in_review")
    assert results(owner, "ACC-1") == {"a": ("passed", "none"), "b": ("passed", "none")}
