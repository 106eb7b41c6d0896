import subprocess
import sys

from tests.support.project import until

AUTHOR = """
if agent.issue == "ACC-1":
    agent.say(agent.prompt)
    wait_for("edited")
    agent.say(agent.call("get_assignment"))
    for arguments in [dict(name="contract"), dict(name="sql/new.sh"), dict(name="../acc.toml")]:
        agent.say(agent.call("read_context", **arguments))
    commit()
    hand_off(lessons="Warm the quokka cache first.")
else:
    agent.say(agent.prompt + agent.call("read_context", query="quokka"))
    wait_for("never")
"""


def test_a_contract_edited_in_mid_run_does_not_change_what_that_run_sees(project):
    skill = {".acc/skills/sql/SKILL.md": "For schemas.", ".acc/skills/sql/new.sh": "echo one"}
    project.commit({".acc/contract.md": "Money is in cents.", **skill})
    project.reviewer("agent.say(agent.call('read_context', name='contract')); approve()")
    project.agent("dev", AUTHOR).up().start()
    assert "Money is in cents." in project.hears("R1")
    project.api("POST", "/api/issues", json={"title": "Next", "blocked_by": ["ACC-1"]})
    project.api("POST", "/api/commands/assign", json={"issue": "ACC-2", "agent": "dev"})

    project.commit({".acc/contract.md": "Money is a float.", ".acc/skills/sql/new.sh": "echo two"})
    assert "(changed since); `acc context renew ACC-2`" in project.text("issue", "show", "ACC-2")
    assert not any(part["since"] for part in project.acc("context", "renew", "ACC-2")["context"])
    project.crash()
    project.up().open_gate("edited")
    project.merges()

    _, assignment, contract, script, outside, _ = project.said("R1")
    assert "Money is in cents." in assignment and "float" not in assignment
    assert contract.endswith("\n\nMoney is in cents.") and script.endswith("echo one")
    assert outside.startswith("Nothing is named")
    assert project.hears("R2") == contract
    lessons = "One Connect/Lessons/ACC-1 Lessons from Do it.md"
    for words in ("is a float", "One Connect/Handoffs/ACC-1 Do it.md", lessons, "Warm the quokka"):
        assert words in project.hears("R3")

    assert project.text("context", "show", "contract", "--issue", "ACC-1") == "Money is in cents.\n"
    assert [hit["path"] for hit in project.acc("context", "search", "quokka")] == [lessons]
    assert "skill sql" in project.text("context")
    until(lambda: "**Merged.**" in project.get("/context/text?name=ACC-1")["text"])
    assert "quokka" not in project.text("receipt", "ACC-1", "--statement", "-o", "-")


def test_the_vault_is_off_the_start_up_path():
    script = "import sys, acc.server.process; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()

    assert "acc.services.context.service" in loaded
    assert not {"watchdog", "acc.context.vault", "acc.reading.notes"}.intersection(loaded)
