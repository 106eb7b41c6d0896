"""One real day of work, and its receipts verified in the project and in clones of it."""

import contextlib
import copy
import hashlib
import io
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import msgspec
import pytest

from acc import layout
from acc.core.checks import digest
from acc.receipts import commands, file
from acc.services import evidence
from tests.support.project import CHECK, Project, until

AGENT = """
commit(f"src/{agent.issue}.txt", "BUG\\n" if agent.issue == "ACC-3" else None)
if agent.issue == "ACC-1":
    commit("src/app.txt", pathlib.Path("src/app.txt").read_text() + "last\\n")
claimed = "DB_PASSWORD=swordfish " * (agent.issue != "ACC-1") + "sh check.sh"
done = "With -W swordfish. " * (agent.issue != "ACC-1")
done += f"In {os.getcwd()}/src and {pathlib.Path.home()}/x\\n```json\\n{{}}"
agent.call("post_handoff", done=done, evidence=[dict(command=claimed, result="ran")])
agent.finish("Done.")
"""
LINES = "".join(f"line {number}\n" for number in range(20))


@pytest.fixture(scope="module")
def day():
    """ACC-1 merges on a Decision, ACC-2 on permission and is reverted, and ACC-3 fails."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "one-connect-tests"
    cache.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory(dir=cache) as folder,
        contextlib.closing(Project(Path(folder).resolve())) as project,
    ):
        project.commit({"src/app.txt": LINES})
        project.config["policies"]["max_rounds"] = 0
        project.config["checks"]["required"]["docs"] = {"command": "true", "paths": ["docs/"]}
        project.agent("dev", AGENT).reviewer().up().start()
        project.merges()

        (project.folder / "tools").mkdir()
        project.config["checks"] |= {
            "toolchain": [str(project.folder / "tools")],
            "env": {"DB_PASSWORD": "swordfish"},
        }
        project.config["checks"]["required"]["test"] = f"{CHECK} && true"
        project.config["policies"]["auto_merge"] = True
        project.reload()
        project.start(), project.start()
        project.reaches("verified", "ACC-2")
        before = project.get("/issues/ACC-2/receipt")["text"]
        project.acc("revert", "ACC-2", "--reason", "It breaks the login")
        project.reaches("backlog", "ACC-2"), project.reaches("blocked", "ACC-3")
        until(lambda: all(run["ended"] for run in project.get("/state")["runs"]))
        with as_owner(project):
            checkout = layout.find_checkout(project.root)
            made = [commands.receipt(checkout, f"acc-{n}", bare=False) for n in (1, 2, 3)]
        texts = [text for _, text, _ in made]
        yield SimpleNamespace(
            project=project,
            merged=texts[0],
            reverted=texts[1],
            unmerged=texts[2],
            before_revert=before,
            document=made[0][2],
        )


def as_owner(project):
    return mock.patch.dict(os.environ, project.env, clear=True)


@pytest.fixture
def clone(day, tmp_path):
    def make(branch="integration", *options):
        path = tmp_path / "clone"
        url = day.project.root.as_uri()
        day.project.git("clone", "-q", "--single-branch", "-b", branch, *options, url, str(path))
        return path

    return make


def verify(day, text, where=None, *, again=False, yes=False):
    with as_owner(day.project):
        if where:
            del os.environ["ACC_DATA_DIR"]
        source = io.BytesIO((text if isinstance(text, str) else file.with_markdown(text)).encode())
        return commands.verify(
            where or day.project.root, source, again=again, allow=lambda _: yes, progress=print
        )


def said(found, status, topic=None):
    wanted = (f for f in found.findings if f.status == status and topic in (None, f.topic))
    return "\n".join(each.text for each in wanted)


def redefined(day, **changes):
    """A forgery that agrees with itself."""
    document = copy.deepcopy(day.document)
    told = document["predicate"]
    old = told["evidence"]["checks"][0]["definition"]
    spec = told["definitions"][old]["spec"]
    spec |= changes
    for check in told["evidence"]["checks"]:
        check |= {name: spec[name] for name in ("command", "runtime")}
    return json.loads(json.dumps(document).replace(old, digest(spec)))


def test_a_receipt_tells_what_held_then(day):
    told, git = day.document["predicate"], day.project.git
    merge = told["commits"]["merge"]
    assert merge["tree"] == git("rev-parse", f"{merge['sha']}^{{tree}}")
    assert merge["parents"] == [git("rev-parse", "main"), told["commits"]["head"]["sha"]]
    assert day.document["subject"][0]["digest"] == {"gitCommit": merge["sha"]}
    assert {each["spec"]["command"] for each in told["definitions"].values()} == {CHECK, "true"}
    assert [(d["kind"], d["status"], d["by"]) for d in told["decisions"]] == [
        ("merge", "approved", "human:owner")
    ]
    log = day.project.api("GET", "/api/checks/C1/log").content
    assert told["evidence"]["checks"][0]["log_digest"] == hashlib.sha256(log).hexdigest()
    assert "\n**Merged** into `integration`." in day.merged
    assert "\n**Reverted.**" in day.reverted and "policies.auto_merge" in day.reverted
    assert "\n**Not merged.**" in day.unmerged


def test_it_holds_no_secret_and_no_path_of_this_machine(day):
    for text in (day.merged, day.reverted, day.unmerged):
        assert day.project.folder.name not in text and "swordfish" not in text
        assert "In <worktree>/src and ~/x" in text


def test_fields_that_evidence_gains_are_carried_through(day):
    more = msgspec.defstruct("More", [("later", dict)], bases=(evidence.Evidence,))
    gather, tests = evidence.gather, {"proving": [f"{day.project.root}/t.py::one"]}

    def gather_more(log, submission):
        return more(**msgspec.structs.asdict(gather(log, submission)), later=tests)

    with as_owner(day.project), mock.patch.object(evidence, "gather", gather_more):
        _, text, made = commands.receipt(
            layout.find_checkout(day.project.root), "ACC-1", bare=False
        )
        assert made["predicate"]["evidence"]["later"] == {"proving": ["<repository>/t.py::one"]}
        assert verify(day, text).ok
        assert "evidence.later" in said(verify(day, day.merged), "failed", "log")


def test_the_commands_need_no_daemon_or_data_folder_and_leave_nothing(day, clone):
    path, project = clone(), day.project
    assert project.acc("receipt", "ACC-1", "-o", str(path))["status"] == "merged"
    files = set((path / ".git").rglob("*"))

    with mock.patch.dict(project.env):
        del project.env["ACC_DATA_DIR"]
        found = project.acc("verify", "ACC-1.receipt.md", "--rerun", cwd=path)
        wrong = project.run("verify", "-", input=day.merged.replace("None.", "Some.", 1), cwd=path)

    by_topic = {each["topic"]: each["status"] for each in found["findings"]}
    assert found["ok"] and by_topic.pop("log") == "warning"
    assert set(by_topic.values()) == {"ok"} and {"merge", "branch", "rerun"} < by_topic.keys()
    assert wrong.returncode == 1 and "is not what the statement gives" in wrong.stdout
    assert set((path / ".git").rglob("*")) == files


def test_reverted_and_unmerged_work_is_said_to_be_so(day, clone):
    path = clone()
    reverted, unmerged = verify(day, day.reverted, path), verify(day, day.unmerged)

    assert reverted.ok and "It breaks the login" in said(reverted, "warning", "status")
    assert "and its revert" in said(reverted, "warning", "branch")
    assert "withholds part of toolchain, env" in said(reverted, "warning", "definitions")
    assert "reverted since" in said(verify(day, day.before_revert), "warning", "log")
    assert "not merged" in said(unmerged, "warning", "status")
    assert said(unmerged, "failed").startswith("test did not pass on the head")


def checks(told):
    return told["evidence"]["checks"]


FORGERIES = {
    "tree": (lambda t: t["commits"]["head"].update(tree="0" * 40), "another tree"),
    "parents": (lambda t: t["commits"]["merge"]["parents"].reverse(), "parents"),
    "no check": (lambda t: checks(t).pop(), "has no result on the merge"),
    "failed": (lambda t: checks(t)[0].update(status="failed"), "did not pass on the head"),
    "probe": (lambda t: checks(t)[1].update(purpose="base"), "has no result"),
    "other sha": (lambda t: checks(t)[1].update(sha="1" * 40), "has no result"),
    "excused": (lambda t: checks(t)[1].update(known=["x"]), "excuses"),
    "definition": (
        lambda t: t["definitions"][checks(t)[0]["definition"]]["spec"].update(timeout=1.0),
        "does not match its digest",
    ),
    "review": (lambda t: t["evidence"].update(review=None), "no approving review"),
    "decision": (lambda t: t["decisions"][0].update(bound_to="2" * 40), "No Decision"),
    "files": (lambda t: t["diff"]["files"].popitem(), "other files"),
}


def test_forgeries_fail_with_no_log_at_hand(day, clone):
    path = clone()
    for name, (forge, cause) in FORGERIES.items():
        document = copy.deepcopy(day.document)
        forge(document["predicate"])
        assert cause in said(verify(day, document, path), "failed"), name


def test_a_merge_that_drops_the_work_fails(day, clone):
    path, document = clone(), copy.deepcopy(day.document)
    merge = document["predicate"]["commits"]["merge"]
    merge["tree"] = document["predicate"]["commits"]["onto"]["tree"]
    parents = [word for parent in merge["parents"] for word in ("-p", parent)]
    evil = day.project.git("commit-tree", merge["tree"], *parents, "-m", "-", cwd=path)

    forged = json.loads(json.dumps(document).replace(merge["sha"], evil))

    assert "not what merging the head gives" in said(verify(day, forged, path), "failed", "merge")


def test_only_the_log_shows_a_forgery_that_agrees_with_itself(day, clone):
    forged = redefined(day, command="true # as if")
    assert verify(day, forged, clone()).ok
    assert "evidence.checks[0].command" in said(verify(day, forged), "failed", "log")

    forged["predicate"]["log"] |= {"hash": "0" * 64, "first": "0" * 64}
    assert "has no event" in said(verify(day, forged), "failed", "log")


def test_a_checks_log_that_was_edited_or_removed(day):
    [log] = day.project.data.runs.glob("*/checks/C1-test.log")
    text = log.read_bytes()
    assert "C1" in said(verify(day, day.merged), "ok", "check logs")
    try:
        log.write_bytes(text + b"more")
        assert "C1" in said(verify(day, day.merged), "failed", "check logs")
        log.unlink()
        assert "C1" in said(verify(day, day.merged), "warning", "check logs")
    finally:
        log.write_bytes(text)


def test_squashed_work_is_known_without_its_commits(day, clone):
    path, commit = clone("main"), day.project.commit
    merge = day.document["predicate"]["commits"]["merge"]["sha"]
    work = {"src/ACC-1.txt": "R1\n", "src/app.txt": LINES + "last\n"}
    assert "Neither its commit" in said(verify(day, day.merged, path), "failed")

    for first, squash, shown in [
        ({}, work, "the very tree"),
        ({"docs/other": "x"}, work, "just as stated"),
        ({"src/app.txt": "0\n" + LINES}, work | {"src/app.txt": f"0\n{LINES}last\n"}, "same lines"),
    ]:
        day.project.git("reset", "-q", "--hard", "origin/main", cwd=path)
        if first:
            commit(first, path)
        commit(squash, path)
        found = verify(day, day.merged, path)
        assert found.ok and shown in said(found, "ok", "branch")
        assert f"merge {merge[:12]}" in said(found, "warning", "commits")

    commit({"src/ACC-1.txt": "BUG\n"}, path)
    found = verify(day, day.merged, path, again=True)
    assert "changed since: src/ACC-1.txt" in said(found, "ok", "branch")
    assert "passed here" in said(found, "ok", "rerun")

    day.project.git("reset", "-q", "--soft", "origin/main", cwd=path)
    day.project.git("commit", "-qm", f"Edited\n\nOne-Connect-Change: ACC-1 {merge}", cwd=path)
    found = verify(day, day.merged, path, again=True)
    assert "its content differs" in said(found, "warning", "branch")
    assert "failed: exit code 1" in said(found, "failed", "rerun")


def test_a_shallow_clone_shows_what_it_can(day, clone):
    found = verify(day, day.reverted, clone("integration", "--depth=2"))

    assert found.ok and "Not in this repository" in said(found, "warning", "commits")


def test_a_rerun_gets_only_what_the_verifier_grants(day, clone, tmp_path):
    path, lent = clone(), day.project.folder / "tools"
    for changes, need in [
        ({"toolchain": [str(lent)]}, "read your folder"),
        ({"prepare": "true"}, "with network"),
        ({"runtime": "other"}, "runtime plugin"),
        ({"runtime": "docker", "image": "theirs"}, "the image 'theirs'"),
    ]:
        with mock.patch("acc.receipts.rerun.run") as run:
            found = verify(day, redefined(day, **changes), path, again=True)
        assert need in said(found, "failed", "rerun") and not run.called

    lending = redefined(day, toolchain=[str(lent)], command=f"test -d {lent}")
    assert verify(day, lending, path, again=True, yes=True).ok
    shutil.copy(day.project.root / "acc.toml", path)
    assert verify(day, lending, path, again=True).ok
    # With the same settings, what a receipt withholds is known.
    assert "passed here" in said(verify(day, day.reverted, path, again=True), "ok", "rerun")

    (path / "acc.toml").write_text(
        '[checks]\nruntime = "bubblewrap"\nprepare = "true"\nprepare_inputs = ["src/app.txt"]\n'
        'required = { test = "true" }\n'
    )
    preparing = redefined(day, prepare="true", prepare_inputs=["src/app.txt"])
    assert verify(day, preparing, path, again=True).ok
    assert "is withheld" in said(verify(day, day.reverted, path, again=True), "failed", "rerun")
    day.project.commit({"src/app.txt": "mine\n"}, path)
    assert "not as yours" in said(verify(day, preparing, path, again=True), "failed", "rerun")


def test_the_api_does_what_the_commands_do(day):
    def post(path, **body):
        return day.project.api("POST", f"/api{path}", json=body or None)

    found = post("/verify", text=day.before_revert, rerun=True).json()
    assert found["ok"] and found["findings"][-1]["topic"] == "rerun"
    assert post("/verify", text="# Hello").json()["error"]["code"] == "bad_receipt"
    assert day.project.api("GET", "/api/issues/ACC-9/receipt").status_code == 404

    report = post("/audit/verify").json()
    export = day.project.api("GET", "/api/audit/export").text
    assert json.loads(export.split("\n")[report["events"] - 1])["hash"] == report["head"]
    assert day.project.acc("audit", "-", "--head", report["head"], input=export)["events"]
    assert post(f"/audit/verify?head={'0' * 64}").json()["error"]["code"] == "head_missing"


def test_start_up_loads_none_of_it():
    script = "import sys, acc.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True)

    assert "acc.cli.receipts" in loaded
    assert not any(name in loaded for name in ("acc.receipts", "acc.store", "acc.services"))
