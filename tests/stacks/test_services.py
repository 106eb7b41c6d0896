"""Checks with `services`, against a real PostgreSQL."""

import socket
from pathlib import Path

import pytest

from tests.support.docker_bed import IMAGE
from tests.support.project import until
from tests.support.stack_bed import DB, POSTGRES, SCHEMA, WEB, compose_file, ours

pytestmark = pytest.mark.real

QUERY = "psql -h db -Atc 'select name from items'"
REACH = """
import socket, sys
for host in sys.argv[2:]:
    try:
        socket.create_connection((host, int(sys.argv[1])), 2).close()
        print("reached", host)
    except OSError:
        print("cannot reach", host)
print("interfaces:", *[line.split(":")[0].strip() for line in open("/proc/net/route")][1:], "end")
"""


@pytest.fixture
def shop(shop, postgres):
    shop.commit({"compose.yaml": compose_file(db=DB, web=WEB), "reach.py": REACH})
    check(shop, QUERY)
    return shop


def check(project, command, services=("db",), **more):
    table = {"command": command, "services": list(services), **more}
    project.config["checks"] = {"runtime": "docker", "image": POSTGRES, "required": {"test": table}}
    project.save_config()


def log_of(project, check):
    return project.api("GET", f"/api/checks/{check['id']}/log").text


def baseline(project):
    [result] = project.acc("baseline")["checks"]
    return result


def test_a_job_whose_check_has_a_database_and_no_way_out(shop, engine):
    engine.docker("network", "create", "outside")
    query = ("network", "inspect", "--format={{(index .IPAM.Config 0).Gateway}}", "outside")
    host = engine.docker(*query).stdout.strip()
    with socket.create_server(("", 0)) as listener:
        reach = f"{listener.getsockname()[1]} {host} 127.0.0.1"
        # An ordinary container does get there.
        control = ("run", "--rm", "--network=outside", IMAGE, "python3", "-c", REACH)
        assert f"reached {host}" in engine.docker(*control, *reach.split()).stdout
        listener.accept()[0].close()

        # PostgreSQL runs the same program, so the service is as shut in as the check.
        from_db = f"copy items from program 'python3 /reach.py {reach}'"
        db = DB | {"volumes": [*DB["volumes"], "./reach.py:/reach.py"]}
        shop.commit({"compose.yaml": compose_file(db=db, web=WEB)})
        check(shop, f'python3 reach.py {reach} && psql -h shop-db -c "{from_db}" && {QUERY}')
        shop.agent("dev", """
            pathlib.Path("compose.yaml").write_text("services: {db: {image: other}}")
            commit("db/stock.sql", "insert into items values ('teapot');")
            hand_off()
        """)  # fmt: skip
        shop.reviewer().up().start()
        issue = shop.merges()

        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    [ran] = [each for each in issue["checks"] if each["sha"] == shop.tip()]
    lines = [line for line in log_of(shop, ran).splitlines() if not line.startswith("[acc]")]
    shut_in = [f"cannot reach {host}", "cannot reach 127.0.0.1", "interfaces: end"]
    assert (ran["status"], lines) == ("passed", [*shut_in, "COPY 3", "kettle", "teapot", *shut_in])
    assert ours(engine) == engine.docker("volume", "ls", "--quiet").stdout.split() == []


@pytest.mark.slow
def test_a_trial_a_receipt_and_the_digest_know_the_services(shop, engine):
    shop.agent("dev", "commit(); agent.say(agent.call('run_checks')); hand_off()")
    shop.reviewer().up().start()
    shop.merges()
    assert "test: passed" in shop.said("R1")[0]
    (receipt := shop.folder / "receipt.md").write_text(shop.text("receipt", "ACC-1", "-o", "-"))

    same = shop.text("verify", receipt, "--rerun")
    made = engine.docker("create", POSTGRES).stdout.strip()
    engine.docker("commit", "--change=ENV NEWER=1", made, "newer-postgres")
    (shop.root / "compose.yaml").write_text(compose_file(db=DB | {"image": "newer-postgres"}))
    other = shop.text("verify", receipt, "--rerun")

    assert "in the same environment" in same and "in another environment" in other


@pytest.mark.slow
def test_services_start_in_order_and_end_with_a_timeout(shop, engine):
    seed = {
        "image": POSTGRES,
        "command": ["sh", "-c", "psql -h db -c \"insert into items values ('$$WHAT')\""],
        "environment": {"WHAT": "two\nlines"},
        "depends_on": {"db": {"condition": "service_healthy"}},
    }
    web = WEB | {"depends_on": {"seed": {"condition": "service_completed_successfully"}}}
    shop.commit({"compose.yaml": compose_file(db=DB, seed=seed, web=web | {"profiles": ["x"]})})
    get = "import urllib.request as r; print(r.urlopen('http://web:8000/app.txt').read())"
    check(shop, f'{QUERY} && python3 -c "{get}" && sleep 60', ["web"], timeout=3)

    result = baseline(shop)

    assert result["status"] == "failed" and "3 s" in result["detail"], result
    assert "kettle\ntwo\nlines\nb'one\\n'" in Path(result["log"]).read_text()
    assert ours(engine) == []


@pytest.mark.slow
def test_a_service_that_does_not_come_up_is_not_the_authors_failure(shop, engine):
    secret = "correct-horse-battery"
    broken = {"command": "sh -c 'echo no $$DB_PASSWORD; exit 3'"}
    broken["environment"] = {"DB_PASSWORD": secret}
    (shop.root / "compose.yaml").write_text(compose_file(db=DB | broken))
    shop.agent("dev", "commit(); agent.say(agent.call('run_checks')); hand_off()").up().start()

    alert = shop.asks("alert")

    assert "db did not come up: it exited with 3" in alert["title"]
    assert "db did not come up" in shop.said("R1")[0]
    assert [each["status"] for each in shop.issue()["checks"]] == ["error"]
    assert not [path for path, data in shop.written().items() if secret.encode() in data]
    shop.git("checkout", "compose.yaml")
    shop.reload()
    assert len(shop.reaches("in_review")["runs"]) == 1


@pytest.mark.slow
def test_a_broken_init_file_is_shown_and_can_be_sent_back(shop):
    shop.agent("dev", 'commit("db/z.sql", "select 1;" if agent.resumed else "oops;"); hand_off()')
    shop.up().start()

    assert 'syntax error at or near "oops"' in shop.asks("alert")["title"]
    head = shop.git("rev-parse", shop.issue()["branch"])
    comment = {"issue": "ACC-1", "head": head, "message": "Mend db/z.sql."}
    shop.api("POST", "/api/commands/comment", json=comment).raise_for_status()

    assert len(shop.reaches("in_review")["runs"]) == 2


@pytest.mark.slow
def test_a_killed_daemons_services_go_with_the_next_daemon_or_the_kill_switch(shop, engine):
    check(shop, "sleep 600")
    shop.agent("dev", "commit(); hand_off()").up().start()

    def running():
        ids = engine.docker("ps", "--quiet").stdout.split()
        return len(ids) == 3 and set(ids)

    first = until(running)
    shop.crash()
    shop.up()
    until(lambda: (now := running()) and now.isdisjoint(first))
    shop.crash()
    shop.acc("kill-all")
    assert engine.docker("ps", "--all", "--quiet").stdout == ""


@pytest.mark.slow
def test_a_link_in_the_commit_cannot_hand_a_service_the_hosts_files(shop):
    (shop.home / "private").mkdir()
    (shop.home / "private/schema.sql").write_text(SCHEMA)
    shop.git("rm", "-rq", "db")
    (shop.root / "db").symlink_to(shop.home / "private")
    shop.git("add", "db")
    shop.git("commit", "-qm", "Link")

    assert "db is a link that leads out of the repository" in baseline(shop)["detail"]
