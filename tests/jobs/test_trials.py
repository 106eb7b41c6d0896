"""The agents' tool `run_checks`."""

import asyncio

from acc.services.slots import Slots
from tests.runtimes.bench import Sleepers
from tests.support.project import until

# Gives up on the call as soon as the trial has begun, as a tool that timed out would.
ASK_AND_LEAVE = """
import threading
def ask_and_leave():
    call = dict(name="run_checks", arguments={})
    threading.Thread(target=agent.mcp, args=["tools/call"], kwargs=call, daemon=True).start()
    wait_for("began")
"""


def trials(project):
    return [trial["status"] for trial in project.get("/state")["trials"]]


def test_a_trial_sees_uncommitted_work_and_proves_nothing(project):
    project.config["checks"]["required"]["deps"] = {
        "command": "true",
        "prepare": "true",
        "prepare_inputs": ["lock"],
        "paths": ["lock"],
    }
    project.agent("dev", """
        pathlib.Path("src/new").write_text("BUG")
        agent.say(agent.call("run_checks"))
        agent.say(agent.call("run_checks"))
        agent.say(agent.call("run_checks", checks=["nope"]))
        for number in range(9):
            pathlib.Path("lock").write_text(str(number))
            last = agent.call("run_checks", checks=["deps"])
        agent.say(last)
        os.remove("lock")
        agent.say(agent.call("run_checks"))
        commit("src/new", "fine")
        hand_off(evidence=[dict(command="run_checks", result="all passed")])
    """)  # fmt: skip
    project.up().start()

    issue = project.reaches("in_review")

    failed, repeated, unknown, unprepared, too_many, _ = project.said("R1")
    assert "test: failed" in failed and "src/new:BUG" in failed
    assert repeated == failed
    assert "The checks are: test, deps" in unknown
    assert "deps: not run" in unprepared
    assert "10 times" in too_many
    trial, real = (c for c in project.get("/state")["checks"] if c["purpose"] != "base")
    assert (trial["purpose"], trial["issue"], issue["checks"]) == ("trial", "ACC-1", [real])
    [claim] = issue["claims"]
    assert (claim["status"], "no evidence" in claim["reason"]) == ("claimed", True)


def test_an_agent_may_end_its_turn_to_wait_and_a_restart_loses_nothing(project):
    gates = project.folder / "gates"
    gates.mkdir()
    project.config["checks"]["toolchain"] = [str(gates)]
    project.config["checks"]["required"]["test"] = f"until [ -e {gates}/go ]; do sleep 0.05; done"
    project.agent("dev", ASK_AND_LEAVE + """
if agent.resumed:
    commit()
    hand_off()
else:
    pathlib.Path("src/new").write_text("new")
    ask_and_leave()
    agent.finish("I will wait.")
""")  # fmt: skip
    project.up().start()
    until(lambda: project.get("/state")["checks"])
    project.open_gate("began")
    until(lambda: project.get("/state")["trials"][0]["awaited"])
    assert "its trial of the checks" in project.text("issue", "show", "ACC-1")
    project.crash()
    project.up()

    (gates / "go").touch()

    issue = project.reaches("in_review")
    assert [run["status"] for run in issue["runs"]] == ["succeeded"] * 2
    assert "test: passed" in project.said("R2", "user")[0]
    assert trials(project) == ["heard"]


def test_a_trial_is_no_stall_and_ends_with_its_run_or_the_kill_switch(project):
    sleepers = Sleepers()
    project.config["checks"]["required"]["test"] = sleepers.command
    project.agent("dev", 'agent.call("run_checks"); time.sleep(60)').fake_clock().up().start()
    until(sleepers.alive)
    project.skip(3600)
    project.acc("stop", "R1")
    until(lambda: trials(project) == ["dropped"] and not sleepers.alive())
    project.reaches("blocked")
    assert "nudged" not in project.text("events")

    project.acc("retry", "ACC-1")
    until(sleepers.alive)
    project.acc("kill-all")

    until(lambda: trials(project) == ["dropped"] * 2 and not sleepers.alive())
    assert [check["status"] for check in project.get("/state")["checks"]] == ["error"] * 2


def test_trials_wait_behind_real_checks_and_leave_them_a_slot():
    async def order(size, names):
        slots, began = Slots(lambda: size), []

        async def run(name):
            async with slots.take(can_wait=name.startswith("trial")):
                began.append(name)
                await asyncio.sleep(0.01)

        await asyncio.gather(*map(run, names))
        return began

    assert asyncio.run(order(1, ["real1", "trial", "real2"])) == ["real1", "real2", "trial"]
    assert asyncio.run(order(2, ["trial1", "trial2", "real"])) == ["trial1", "real", "trial2"]


def test_a_trial_runs_named_checks_and_tells_what_failed_before(project):
    project.config["checks"]["required"]["e2e"] = {"command": "false", "paths": ["web/"]}
    project.agent("dev", "commit(); agent.say(agent.call('run_checks')); sys.stdin.read()").up()
    project.acc("issue", "add", "Do", "--body", "## Acceptance criteria\n- Works (check: e2e)")
    project.acc("assign", "ACC-1", "dev")

    told = project.hears("R1")

    assert "e2e: failed" in told and told.count("fails without your changes too") == 1
