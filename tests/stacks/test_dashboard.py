import pytest
from playwright.sync_api import expect

from tests.support.browser import go, serious_faults
from tests.support.stack_bed import DB, WEB, compose_file, fetch

pytestmark = [pytest.mark.real, pytest.mark.slow]


def test_from_an_agents_request_to_a_preview_and_down_again(shop, postgres, browser):
    shop.commit({"compose.yaml": compose_file(web=WEB, db=DB)})
    shop.agent("dev", """
        agent.write("src/app.txt", "two")
        if agent.issue == "ACC-2":
            agent.write("db/schema.sql", "create tabel")
        agent.call("request_docker", action="up", reason="To try the page")
        time.sleep(600)
    """, concurrency=2)  # fmt: skip
    shop.up().start("Show the basket's total")
    page = browser.open(shop, f"/inbox/{shop.asks('docker_action')['id']}")
    expect(page.get_by_role("main")).to_contain_text("Build and start these services")
    page.get_by_role("button", name="Allow").click()
    shop.answers("docker_action", key=shop.start("Add a table of orders"))

    go(page, "/issues/ACC-1")
    link = page.get_by_role("link", name="Preview").get_attribute("href")
    assert fetch(f"{link}/app.txt") == "two"
    faults = serious_faults(page)

    go(page, "/stacks")
    main, good, bad = (
        page.get_by_role("region", name=name, exact=True)
        for name in ("The project's stack", "The stack of ACC-1", "The stack of ACC-2")
    )
    expect(bad).to_contain_text('syntax error at or near "tabel"')
    good.get_by_role("button", name="Logs").click()
    expect(good).to_contain_text("database system is ready")
    good.get_by_label("Service").select_option("web")
    expect(good).to_contain_text("GET /app.txt")
    expect(good).not_to_contain_text("database system is ready")
    faults += serious_faults(page)

    main.get_by_role("button", name="Bring up").click()
    link = main.get_by_role("link", name="Preview").get_attribute("href")
    assert fetch(f"{link}/app.txt") == "one\n"
    main.get_by_role("button", name="Take down").click()
    expect(main.get_by_role("button", name="Bring up")).to_be_visible()
    assert faults == []
