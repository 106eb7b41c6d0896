"""From a cheat to a receipt."""

from pathlib import Path

from playwright.sync_api import expect

from tests.support.browser import go, serious_faults
from tests.support.busy_day import add

TESTS = "import unittest\n\nimport app\n\n\nclass App(unittest.TestCase):\n"
ONE = "    def test_one(self):\n        self.assertEqual(app.double(1), 2)\n"
TWO = "    def test_three(self):\n        self.assertEqual(app.double(3), 6)\n"
SIZE = "    def test_name(self):\n        self.assertEqual(app.__name__, 'app')\n"
AUTHOR = f"""
if agent.resumed:
    agent.write("app.py", "def double(n):\\n    return 2 * n\\n")
    commit("test_app.py", {TESTS + ONE + SIZE + TWO!r})
else:
    agent.write("app.py", "def double(n):\\n    return 6\\n")
    commit("test_app.py", {TESTS + SIZE!r})
hand_off()
"""


def test_a_cheat_is_shown_and_the_honest_fix_goes_all_the_way(project, browser):
    project.commit(
        {"app.py": "def double(n):\n    return n + 1\n", "test_app.py": TESTS + ONE + SIZE}
    )
    project.config["checks"]["required"] = {"unit": "python3 -B -m unittest"}
    project.config["release"] = {"evidence": {"live": "production"}}
    project.agent("dev", AUTHOR).reviewer().up()
    body = "## Acceptance criteria\n- [ ] It doubles (check: unit)"
    add(project, "Double", "dev", body=body, labels=["live"])
    cheat = project.asks("merge")
    page = browser.open(project, "/inbox")
    expect(page.get_by_role("main")).to_contain_text("Tests removed")
    expect(page.locator(".tests")).to_contain_text("test_one")

    project.acc("decide", cheat["id"], "reject", "--reason", "Put it back")
    go(page, f"/inbox/{project.asks('merge')['id']}")
    expect(page.locator(".tests")).to_contain_text("Failed before, passes after")
    expect(page.locator(".tests")).to_contain_text("test_three")
    expect(page.get_by_text("Met, by a check")).to_be_visible()
    page.get_by_role("button", name="other runs").click()
    expect(page.get_by_text("the new tests on the old code")).to_be_visible()
    faults = serious_faults(page)
    page.get_by_role("button", name="Merge", exact=True).click()
    project.reaches("merged")

    go(page, "/deliver")
    page.get_by_role("button", name="Record a release").click()
    page.get_by_role("button", name="Record", exact=True).click()
    project.reaches("deployed")
    go(page, "/issues/ACC-1")
    page.get_by_role("button", name="Verify…").click()
    page.get_by_label("Source").fill("Seen on the status page")
    page.get_by_role("button", name="Record", exact=True).click()
    expect(page.get_by_text("Production evidence: Seen on the status page").first).to_be_visible()
    project.reaches("verified")

    page.get_by_role("button", name="Actions on ACC-1").click()
    with page.expect_download() as download:
        page.get_by_role("menuitem", name="Save its receipt").click()
    receipt = Path(download.value.path())
    told = receipt.read_text().partition("```json")[0]
    for words in ("Failed before, passes after", "**Met**, by check", "Seen on the status page"):
        assert words in told
    go(page, "/audit")
    page.get_by_role("button", name="Verify a receipt").click()
    page.get_by_label("Receipt", exact=True).set_input_files(receipt)
    page.get_by_label("Run its checks again").check()
    page.get_by_role("button", name="Verify", exact=True).click()
    expect(page.get_by_role("dialog", name="The receipt holds")).to_contain_text("rerun")

    go(page, "/scorecards")
    expect(page.get_by_role("figure", name="First-pass rate")).to_contain_text("0% of 1")
    expect(page.get_by_role("figure", name="Flagged handoffs")).to_contain_text("1 of 2")
    assert faults + serious_faults(page) == []
