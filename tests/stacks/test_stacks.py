"""Stacks on a real engine, with real Compose."""

import json
from pathlib import Path

import httpx
import pytest

from tests.support.docker_bed import IMAGE
from tests.support.project import until
from tests.support.stack_bed import DB, WEB, compose_file, fetch, ours

pytestmark = pytest.mark.real

BUILT = {key: value for key, value in WEB.items() if key not in ("image", "volumes")}
BUILT |= {"build": ".", "image": "shop-web"}
DOCKERFILE = f"FROM {IMAGE}\nCOPY src /site\n"
GET = """
import urllib.request
def get():
    return urllib.request.urlopen(os.environ["ACC_STACK_URL"] + "/app.txt").read().decode()
"""


def stack(project, id="project"):
    return project.get(f"/stacks/{id}")


def becomes(project, status, id="project"):
    return until(lambda: (s := stack(project, id))["status"] == status and s, project._story)


def page(view):
    return fetch(f"{view['preview']}/app.txt")


def shows(view, text):
    def look():
        try:
            return page(view) == text
        except httpx.HTTPError:
            return False

    until(look, text)


def running(engine):
    return engine.docker("ps", "--format={{.Names}}").stdout.split()


def test_two_stacks_at_once_and_the_issues_goes_when_it_merges(shop, engine):
    shop.config["stack"] = {"per_assignment": True}
    shop.agent("dev", GET + """
agent.say(get() + os.environ["ACC_STACK_PORTS"])
agent.write("src/app.txt", "two")
wait_for("seen")
commit()
hand_off()
""")  # fmt: skip
    shop.reviewer(GET + "agent.say(get()); approve()").up().start()

    main = shop.acc("stack", "up")
    first = shop.hears("R1")
    [_, own] = shop.acc("stack", "list")

    assert first == f"one\n{own['services'][0]['ports'][0]['port']}"
    shows(own, "two")
    assert page(main) == "one\n"
    assert "GET /app.txt" in shop.text("stack", "logs", "ACC-1")
    published = engine.docker("ps", "--format={{.Ports}}").stdout.split()
    assert sorted(published) == sorted(f"{s['preview'][7:]}->8000/tcp" for s in (main, own))

    shop.open_gate("seen")
    shop.merges()

    assert shop.said("R2")[0] == "two"
    shows(main, "two")
    until(lambda: not [name for name in ours(engine) if "acc-1" in name])
    until(lambda: not (shop.data.stacks / "ACC-1").exists())


def test_an_agent_asks_and_is_resumed_with_the_result(shop):
    shop.agent("dev", GET + """
if agent.resumed:
    agent.say(agent.prompt + get() + agent.call("read_stack"))
    work()
else:
    agent.write("src/app.txt", "two")
    for _ in range(2):
        agent.call("request_docker", action="up", reason="To try the page")
    agent.finish("Waiting.")
""")  # fmt: skip
    shop.up().start()
    asked = shop.asks("docker_action")
    until(lambda: shop.issue()["runs"][0]["ended"])

    assert "To try the page" in asked["title"] and asked["expires"]
    assert (len(shop.get("/inbox")), stack(shop, "ACC-1")["status"]) == (1, "down")
    shop.acc("decide", asked["id"], "approve")

    told = shop.hears("R2")
    assert "Your stack is up." in told and "two" in told and "web: healthy" in told
    assert "already approved" in shop.refused("decide", asked["id"], "approve")


@pytest.mark.slow
def test_a_request_is_declined_expires_or_no_longer_fits(shop, engine):
    shop.agent("dev", """
        for _ in range(3):
            agent.call("request_docker", action="up")
            agent.say(agent.hear())
        work()
    """)  # fmt: skip
    shop.config["policies"]["decision_ttl"] = 300
    shop.fake_clock().up().start()

    shop.answers("docker_action", "reject", "--reason", "Not today")
    shop.asks("docker_action")
    shop.skip(301)
    until(lambda: len([said for said in shop.said("R1") if "declined" in said]) == 2)
    shop.asks("docker_action")
    (shop.root / "compose.yaml").write_text(compose_file(web=WEB, more=WEB))
    shop.answers("docker_action")
    shop.reaches("in_review")

    declined, expired, changed, *_ = shop.said("R1")
    assert "Not today" in declined and "in time" in expired and "have changed" in changed
    assert ours(engine) == []


@pytest.mark.slow
def test_the_reviewer_sees_the_work_built_and_the_agents_compose_file_is_ignored(shop, engine):
    shop.commit({"compose.yaml": compose_file(web=BUILT), "Dockerfile": DOCKERFILE})
    shop.config["stack"] = {"per_assignment": True}
    shop.agent("dev", """
        pathlib.Path("compose.yaml").write_text("services: {web: {privileged: true}}")
        work("src/app.txt", "two")
    """)  # fmt: skip
    shop.reviewer(GET + "agent.say(get()); approve()").up().start()

    assert shop.hears("R2") == "two"
    [image] = ours(engine, "image")
    assert image.endswith("-acc-1-web")
    shop.merges()
    until(lambda: ours(engine) == [])


@pytest.mark.slow
def test_data_and_ports_survive_and_look_alikes_are_left_alone(shop, engine, postgres):
    shop.commit({"compose.yaml": compose_file(web=BUILT, db=DB), "Dockerfile": DOCKERFILE})
    engine.docker("volume", "create", "shop-data")
    engine.docker("tag", IMAGE, "shop-web")
    first = shop.up().acc("stack", "up")
    db, web = ours(engine, "container")
    name = db.removesuffix("-db-1")
    alike = [f"--label=com.docker.compose.{each}" for each in (f"project={name}", "service=old")]
    another = ["--label=one-connect.stacks=other", "--label=one-connect.stack=acc-other-project"]
    another += ["--label=com.docker.compose.config-hash=0"]
    # The last is the owner's own container, of our image, whose labels it inherits.
    theirs = {"shop-db": [IMAGE], f"{name}-old-1": [*alike, IMAGE], "other": [*another, IMAGE]}
    for each, options in (theirs | {"mine": [f"{name}-web"]}).items():
        engine.docker("run", "-d", f"--name={each}", "--network=none", *options, "sleep", "600")
    engine.docker("volume", "create", *alike, f"{name}_old")
    engine.docker("network", "create", *alike, f"{name}_old")

    def sql(text):
        return engine.docker("exec", db, "psql", "-h", "shop-db", "-Atc", text).stdout.split()

    sql("insert into items values ('teapot')")
    shop.acc("stack", "down")
    assert web not in running(engine)
    shop.crash()
    assert shop.up().acc("stack", "up") == first
    assert sql("select name from items") == ["kettle", "teapot"]
    shop.acc("kill-all")
    shop.acc("stack", "down", "--volumes")
    shop.acc("clean")

    assert set(running(engine)) == {*theirs, "mine"}
    assert set(engine.docker("volume", "ls", "-q").stdout.split()) == {"shop-data", f"{name}_old"}
    networks = engine.docker("network", "ls", "--format={{.Name}}").stdout.split()
    assert set(networks) == {"host", "none", f"{name}_old"}
    assert len(set(engine.docker("inspect", "-f{{.Id}}", IMAGE, "shop-web").stdout.split())) == 1


@pytest.mark.slow
def test_a_crash_in_mid_start_and_the_kill_switch_with_no_daemon(shop, engine):
    late = WEB | {"command": f"sh -c 'sleep 2; exec {WEB['command']}'", "restart": "always"}
    shop.commit({"compose.yaml": compose_file(web=late)})
    shop.up().api("POST", "/api/stacks/project", json={"action": "up"})
    until(lambda: running(engine))
    shop.crash()
    assert page(becomes(shop.up(), "up")) == "one\n"

    shop.crash()
    shop.acc("kill-all")
    assert running(engine) == []
    assert stack(shop.up())["status"] == "halted"
    assert "kill switch" in shop.refused("stack", "up")
    shop.acc("kill-all", "--release")
    assert page(becomes(shop, "up")) == "one\n"


@pytest.mark.slow
def test_only_what_the_owner_lists_is_read_and_a_failure_hides_it(shop):
    secrets = {"LISTED_TOKEN": "listed-horse-battery", "OTHER_TOKEN": "other-horse-battery"}
    shop.env |= secrets
    (shop.root / ".env").write_text("FILE_TOKEN=file-horse-battery\n")
    (shop.root / "app.env").write_text("APP_TOKEN='app-horse$battery'\n")
    env = {name: f"${{{name}}}" for name in [*secrets, "FILE_TOKEN"]}
    sizes = " ".join(f"$${{#{name}}}" for name in [*env, "APP_TOKEN"])
    command = ["sh", "-c", f"env | grep TOKEN; echo sizes {sizes}; exit 3"]
    web = WEB | {"environment": env, "env_file": "app.env", "command": command}
    web |= {"ports": ["${PORT:-80}:8000"], "volumes": ["${SITE:-./src}:/site"]}
    shop.commit({"compose.yaml": compose_file(web=web)})

    assert "app.env, which is no plain file as it is committed" in shop.up().refused("stack", "up")
    shop.config["stack"] = {"env": ["LISTED_TOKEN"], "share": ["app.env"]}
    shop.reload()
    ran = shop.run("stack", "up")

    assert "web exited with 3" in ran.stderr and "sizes 20 0 0 17" in ran.stderr
    assert "blank: FILE_TOKEN, OTHER_TOKEN." in ran.stderr
    shop.config["stack"]["share"] += [".env"]
    shop.reload()
    again = shop.run("stack", "up")
    assert "sizes 20 0 18 17" in again.stderr
    shown = ran.stderr + again.stderr + shop.text("stack", "logs") + json.dumps(shop.get("/state"))
    assert "horse" not in shown
    assert not [path for path, data in shop.written().items() if b"horse" in data]


@pytest.mark.slow
def test_a_way_into_the_host_takes_the_owners_word(shop):
    (shop.home / "lent").mkdir()
    web = WEB | {"cap_add": ["SYS_NICE"], "volumes": [*WEB["volumes"], "~/lent:/lent"]}
    shop.commit({"compose.yaml": compose_file(web=web)})
    shop.config["stack"] = {"per_assignment": True}
    shop.agent("dev", "work()").up().acc("issue", "add", "Do it")

    why = f"web has `cap_add`, the path {shop.home}/lent"
    assert why in shop.refused("stack", "up")
    assert why in shop.run("doctor").stdout
    assert why in json.dumps(shop.get("/issues/ACC-1/preflight?agent=dev"))
    shop.config["stack"]["trusted"] = ["web"]
    shop.reload()
    assert page(shop.acc("stack", "up")) == "one\n"


@pytest.mark.slow
def test_a_run_does_not_start_without_its_stack(shop):
    shop.commit({"compose.yaml": compose_file(web=BUILT), "Dockerfile": DOCKERFILE + "COPY oops /"})
    shop.config["stack"] = {"per_assignment": True}
    shop.agent("dev", "work()").up().start()

    [run] = shop.reaches("failed")["runs"]

    assert run["failure"] == "stack_failed"
    assert "could not be built" in stack(shop, "ACC-1")["problem"]
    assert "COPY oops" in shop.text("stack", "logs", "ACC-1")


@pytest.mark.slow
def test_what_a_container_wrote_as_another_user_is_removed(shop, engine):
    # With no capabilities, root has no more right to other users' files than anybody.
    shop.program = ["setpriv", "--bounding-set=-all", "--inh-caps=-all", *shop.program]
    litter = "mkdir -m 700 /site/cache && touch /site/cache/x && chown -R 999 /site/cache /db"
    web = WEB | {"command": f"sh -c '{litter}; exec {WEB['command']}'"}
    shop.commit({"compose.yaml": compose_file(web=web | {"volumes": ["./src:/site", "./pg:/db"]})})
    shop.agent("dev", "time.sleep(600)").up().start()
    until(lambda: shop.issue()["state"] == "running")
    shop.acc("stack", "up", "acc-1")
    assert list(shop.data.stacks.glob("ACC-1/mounts/*/cache/x"))
    assert not Path(shop.issue()["worktree"], "src/cache").exists()

    shop.acc("cancel", "ACC-1")

    until(lambda: not (shop.data.stacks / "ACC-1").exists(), shop._story)
    assert ours(engine) == []


@pytest.mark.slow
def test_a_stack_that_cannot_be_taken_down_says_so(shop, engine):
    shop.up().acc("stack", "up")
    [network] = ours(engine, "network")
    engine.docker("run", "-d", "--name=mine", f"--network={network}", IMAGE, "sleep", "600")

    assert "active endpoints" in shop.refused("stack", "down")

    engine.docker("rm", "--force", "mine")
    shop.reload()
    becomes(shop, "down")
