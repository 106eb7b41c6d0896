import os
import shutil

import pytest

from acc.context import sources
from acc.core import dispatch, outcomes
from acc.core.context import RenewContext
from acc.errors import Refusal
from acc.onboarding import context as doctor
from acc.services.context import briefing, freezer

SECRET = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
FILES = {
    ".acc/contract.md": "\ufeffMoney is in cents.\r\n\r\n",
    ".acc/brief.md": "A shop.",
    ".acc/skills/sql/SKILL.md": "---\ndescription: >\n  For schema\n  changes.\n---\nGo.",
    ".acc/skills/sql/scripts/new.sh": f"TOKEN={SECRET}\n",
    ".acc/skills/sql/logo.png": b"\x89PNG\0",
    ".acc/skills/sql/.env": "hidden",
}


def versions(team):
    return {each.name: each.since for each in team.shared.freezer.versions(team.assignment())}


def test_an_assignment_reads_what_was_frozen_whatever_changes_later(team):
    team.save(FILES)
    team.assign()
    team.save({".acc/contract.md": "Money is a float.", ".acc/skills/new/SKILL.md": "New."})
    shutil.rmtree(team.root / ".acc/skills/sql")
    team.restart()
    team.assign("ACC-2")

    assert team.tool("contract").partition("\n\n")[2] == "Money is in cents.\r\n\r\n"
    assert team.tool("contract", key="ACC-2").endswith("Money is a float.")
    assert "scripts/new.sh" in team.tool("SQL") and ".env" not in team.tool("sql")
    assert team.tool("sql/scripts/new.sh").endswith("TOKEN=[redacted]\n")
    assert not any(SECRET in path.read_text() for path in (team.data / "frozen").iterdir())
    for text in (team.prompt(), team.tool()):
        assert all(part.version in text for part in team.shared.freezer.parts(team.assignment()))
        assert "For schema changes." in text
    assert "in cents" in team.prompt() and "A shop." in team.prompt()
    assert versions(team) == {"contract": "changed", "brief": "", "sql": "removed", "new": "added"}
    with pytest.raises(Refusal, match=r"not frozen. It is not UTF-8"):
        team.tool("sql/logo.png")
    for name in ("new", "skill:new", "sql/../../contract.md", "sql/.env"):
        with pytest.raises(Refusal):
            team.tool(name)


def test_a_review_has_the_versions_of_the_work(team):
    team.save(FILES)
    team.assign()
    team.story.hand_off()
    team.save({".acc/contract.md": "Later."})
    team.look()
    team.story.prove()

    [review] = [each for each in team.state.assignments if each.kind == "review"]
    assert review.context_at == team.assignment().context_at != team.state.project.context_at


def test_versions_are_renewed_only_until_dispatch(team):
    team.assign()
    team.note({"contract.md": "A note is no contract."})
    assert (team.assignment().context_at, team.prompt()) == (0, "")
    with pytest.raises(Refusal, match="no contract"):
        team.tool("contract")
    team.save(FILES)
    team.look()
    team.story.owner(RenewContext("ACC-1"))
    assert "in cents" in team.tool("contract")

    team.story.run()
    with pytest.raises(Refusal, match="has been dispatched"):
        team.story.owner(RenewContext("ACC-1"))


def test_a_look_at_unchanged_files_reads_none_and_records_nothing(team, monkeypatch):
    monkeypatch.setattr(freezer, "SETTLED_AFTER", -1)
    team.save(FILES)
    team.look()
    seq = team.state.seq
    with monkeypatch.context() as patch:
        patch.delattr(sources.Source, "read")
        team.look()
    os.utime(team.root / ".acc/brief.md", (1, 1))
    team.look()
    assert team.state.seq == seq

    team.save({".acc/skills/sql/scripts/new.sh": "Another."})
    team.look()
    assert team.state.seq == seq + 1


def test_a_lost_version_is_restored_from_the_files_or_else_fails_preflight(team):
    team.save(FILES)
    team.assign()
    shutil.rmtree(team.data / "frozen")
    assert "in cents" in team.prompt()

    team.save({".acc/contract.md": "Later."})
    (team.data / "frozen" / team.shared.freezer.parts()[0].digest).write_text("Tampered.")
    with pytest.raises(Refusal, match=r"lost the frozen contract .* `acc context renew ACC-1`"):
        team.prompt()
    team.story.log.execute(dispatch.Dispatch())
    team.story.log.execute(outcomes.FinishRun("R1", "failed", "launch_failed"))
    team.story.owner(RenewContext("ACC-1"))
    assert "Later." in team.prompt()


@pytest.mark.parametrize(
    ("settings", "files", "cause"),
    [
        ({"contract": "no.md"}, {}, "no.md is missing.*correct `contract`"),
        ({"skills": ("none",)}, {}, "none is missing"),
        ({"vault": "gone"}, {}, "gone is missing"),
        ({"folders": ("Wrok",)}, {}, "Wrok is missing"),
        ({}, {".acc/brief.md": "x" * 300_000}, "over 256 kB"),
        ({}, {".acc/brief.md": "Café".encode("utf-16")}, "not UTF-8"),
        ({}, {".acc/brief.md/inside": ""}, "not an ordinary file"),
        ({"skills": ("a", "b/x")}, {"a/x/SKILL.md": "", "b/x/SKILL.md": ""}, "Two skills"),
    ],
)
def test_nothing_is_assigned_while_the_context_is_broken(team, settings, files, cause):
    team.configure(**settings)
    team.save(files)

    with pytest.raises(Refusal, match=cause) as refused:
        team.assign()
    found = doctor.examine(team.root, team.state.config.context)
    assert ("missing", "context", str(refused.value)) in list(found)


def test_a_link_in_the_checkout_cannot_lead_to_the_owners_files(team, tmp_path, monkeypatch):
    team.save({"private.md": "Private.", "skills/mine/SKILL.md": "Mine."}, tmp_path)
    team.save({".acc/skills/sql/SKILL.md": "Go."})
    (team.root / ".acc/skills/sql/linked.md").symlink_to(tmp_path / "private.md")
    (team.root / ".acc/contract.md").symlink_to(tmp_path / "private.md")
    with pytest.raises(Refusal, match="reached through a link"):
        team.assign()
    assert not any("Private" in path.read_text() for path in (team.data / "frozen").iterdir())

    monkeypatch.setenv("HOME", str(tmp_path))
    team.configure(contract="~/private.md", skills=("../skills/mine",))
    team.assign()
    assert team.tool("contract").endswith("Private.") and team.tool("mine").endswith("Mine.")


def test_a_long_contract_comes_in_pages(team):
    text = "".join(f"Rule {n}.\n" for n in range(2500))
    team.save({".acc/contract.md": text})
    team.assign()

    assert "".join(team.tool("contract", page=n).partition("\n\n")[2] for n in (1, 2, 3)) == text
    assert "page 2" in team.prompt() and len(team.prompt()) < briefing.PAGE + 1000
    with pytest.raises(Refusal, match="The last is 3"):
        team.tool("contract", page=4)


def test_an_edit_keeps_line_ends_and_never_overwrites_a_later_one(team):
    team.save(FILES)
    editor, path = team.shared.editor, team.root / ".acc/contract.md"
    first = team.run(editor.show("contract"))
    second = team.run(editor.save("contract", first.version, "One.\nTwo.\n"))
    assert path.read_bytes() == b"\xef\xbb\xbfOne.\r\nTwo.\r\n"

    script = team.run(editor.show("skill:sql/scripts/new.sh"))
    assert not script.editable and SECRET not in script.text
    for name, version, text, cause in [
        ("contract", first.version, "Stale.", "edited since"),
        ("contract", second.version, SECRET, "secret"),
        (script.name, script.version, script.text, "secret"),
        ("skill:sql/../../../acc.toml", "", "x", "There is no"),
        ("skill:sql/new.md", "", "x", "There is no"),
        ("../acc.toml", "", "x", "There is no"),
    ]:
        with pytest.raises(Refusal, match=cause):
            team.run(editor.save(name, version, text))
    assert path.read_bytes() == b"\xef\xbb\xbfOne.\r\nTwo.\r\n"


def test_a_new_skill(team):
    team.save({".acc/skills/odd/SKILL.md": "---\ndescription: Use when: it rains\n---\n"})
    team.run(team.shared.editor.add_skill("db-2", 'Use when: "it" #breaks'))

    described = [part.description for part in team.shared.freezer.parts()]
    assert described == ['Use when: "it" #breaks', "Use when: it rains"]
    for name in ("db-2", "../up", "A b", "", "x\n"):
        with pytest.raises(Refusal):
            team.run(team.shared.editor.add_skill(name, "Any."))
