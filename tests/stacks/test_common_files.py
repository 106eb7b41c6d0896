"""Compose files as projects commonly write them, on a real engine."""

import json

import pytest

from tests.stacks.test_stacks import BUILT, DOCKERFILE, GET, page, shows
from tests.support.docker_bed import IMAGE
from tests.support.stack_bed import WEB, compose_file, fetch

pytestmark = [pytest.mark.real, pytest.mark.slow]

LOADS_ONCE = WEB | {
    "command": "sh -c 'cp -r /site /tmp/s; cd /tmp/s; exec python3 -m http.server 8000'"
}


@pytest.mark.parametrize("web", [LOADS_ONCE, BUILT], ids=["loaded", "built"])
@pytest.mark.parametrize("restarts", [False, True])
def test_the_reviewer_gets_the_code_that_was_handed_off(shop, web, restarts):
    shop.commit({"compose.yaml": compose_file(web=web), "Dockerfile": DOCKERFILE})
    shop.config["stack"] = {"per_assignment": True}
    ask = 'agent.call("request_docker", action="restart"); agent.hear(); ' * restarts
    shop.agent("dev", f'commit("src/app.txt", "two"); {ask}hand_off()')
    shop.reviewer(GET + "agent.say(get()); approve()").up().start()
    if restarts:
        shop.answers("docker_action")

    assert shop.hears("R2").strip() == "two"


def test_qa_that_is_sent_back_gets_the_new_tip(shop):
    shop.config["stack"] = {"per_assignment": True}
    shop.agent("qa", GET + 'agent.say(get()); agent.finish("Report.")', role="qa")
    shop.agent("dev", 'work("src/app.txt", "two")').reviewer().up().start("Test it", "qa")
    shop.asks("report")
    shop.start("Change", "dev")
    shop.merges("ACC-2")
    shop.answers("report", "reject", "--reason", "Test again")

    assert [shop.hears(run).strip() for run in ("R1", "R4")] == ["one", "two"]


def test_a_request_that_is_out_of_date_leaves_the_stack_up(shop):
    shop.config["stack"] = {"per_assignment": True}
    shop.agent("dev", 'agent.call("request_docker", action="restart"); agent.say(agent.hear())')
    shop.up().start()
    shop.asks("docker_action")
    (shop.root / "compose.yaml").write_text(compose_file(web=WEB | {"environment": {"A": "1"}}))
    shop.answers("docker_action")

    assert "is up. The Compose files" in shop.hears("R1")


def test_a_key_in_place_of_a_committed_placeholder_is_not_read(shop):
    web = WEB | {"env_file": "dev.env"}
    shop.commit({"compose.yaml": compose_file(web=web), "dev.env": "TOKEN=changeme\n"})
    (shop.root / "dev.env").write_text("TOKEN=real-horse-battery\n")
    shop.git("update-index", "--skip-worktree", "dev.env")

    assert "stack.share" in shop.up().refused("stack", "up")


def test_an_ignored_file_is_not_mounted_as_a_folder(shop):
    model = json.loads(compose_file(web=WEB | {"secrets": ["pw"]}))
    shop.commit({"compose.yaml": json.dumps(model | {"secrets": {"pw": {"file": "pw.txt"}}})})
    (shop.root / "pw.txt").write_text("horse")

    assert "mounts pw.txt" in shop.up().refused("stack", "up")


def test_a_siblings_image_is_not_taken_from_the_owners_last_build(shop):
    base = {"build": {"context": ".", "dockerfile": "base"}, "image": "shop-base"}
    files = {"base": DOCKERFILE, "Dockerfile": "FROM shop-base:latest\n"}
    shop.commit(files | {"compose.yaml": compose_file(base=base, web=BUILT)})

    assert "additional_contexts" in shop.up().refused("stack", "up")


def test_a_job_runs_once_and_a_service_may_restart_until_its_database_is_up(shop):
    policy = {"restart_policy": {"condition": "on-failure"}}
    job = {"image": IMAGE, "command": "echo migrated", "deploy": policy}
    db = {"image": IMAGE, "command": "sh -c 'sleep 2; exec python3 -m http.server 5432'"}
    command = ["bash", "-c", f": </dev/tcp/db/5432 && exec {WEB['command']}"]
    web = WEB | {"restart": "on-failure", "depends_on": ["db"], "command": command}
    shop.commit({"compose.yaml": compose_file(web=web, db=db, job=job)})

    assert page(shop.up().acc("stack", "up")) == "one\n"
    assert shop.text("stack", "logs", "--service", "job").count("migrated") == 1


def test_a_mount_within_a_mount_outlasts_a_second_start(shop):
    web = WEB | {"volumes": ["./src:/site", "./other.txt:/site/app.txt"]}
    shop.commit({"compose.yaml": compose_file(web=web), "other.txt": "other"})
    shows(shop.up().acc("stack", "up"), "other")

    assert fetch(f"{shop.acc('stack', 'up')['preview']}/app.txt") == "other"


def test_a_mount_that_its_container_takes_over_still_follows_edits(shop):
    shop.program = ["setpriv", "--bounding-set=-all", "--inh-caps=-all", *shop.program]
    web = WEB | {"command": f"sh -c 'chown -R 33 /site; exec {WEB['command']}'"}
    shop.commit({"compose.yaml": compose_file(web=web)})
    shop.config["stack"] = {"per_assignment": True}
    shop.agent("dev", 'agent.write("src/app.txt", "two"); agent.say("Done"); wait_for("never")')
    shop.up().start()
    shop.hears("R1")

    shows(shop.get("/stacks/ACC-1"), "two")
    shop.acc("stack", "down", "ACC-1")
    shows(shop.acc("stack", "up", "ACC-1", "--rebuild"), "two")


def test_two_services_whose_image_has_one_port_are_refused_for_a_check(shop, engine):
    made = engine.docker("create", IMAGE, "true").stdout.strip()
    engine.docker("commit", "--change=EXPOSE 8000", made, "served")
    engine.docker("rm", made)
    service = {"image": "served", "command": "python3 -m http.server 8000"}
    shop.commit({"compose.yaml": compose_file(a=service, b=service)})
    check = {"command": "true", "services": ["a", "b"]}
    shop.config["checks"] = {"runtime": "docker", "image": IMAGE, "required": {"test": check}}
    shop.save_config()

    ran = shop.run("baseline")
    assert "a and b use port 8000" in " ".join((ran.stdout + ran.stderr).split())
