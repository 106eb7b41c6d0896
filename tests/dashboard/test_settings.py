import tomllib

from playwright.sync_api import expect

from tests.support.browser import go
from tests.support.project import until

SETTINGS = """\
# Ours
[policies]
keep_awake = false
max_rounds = 3 # enough

# Quiet, please
[notifications]
desktop = false

[graph]
enabled = false

[checks]
runtime = "bubblewrap"
required.test = '''
true
true'''
"""


def test_agents_and_policies_are_edited_and_the_comments_stay(project, browser):
    path = project.root / "acc.toml"
    path.write_text(SETTINGS)
    project.acc("up", "--detach")
    page = browser.open(project, "/settings/policies")

    page.get_by_label("Rounds of rework").fill("500")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("max_rounds")
    assert path.read_text() == SETTINGS
    page.get_by_label("Rounds of rework").fill("5")
    page.get_by_label("Labels that merge unasked").fill("docs, chore")
    page.get_by_label("Stall", exact=True).uncheck()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved to acc.toml")).to_be_visible()

    page.get_by_role("link", name="Agents").click()
    page.get_by_role("button", name="Add an agent").click()
    page.get_by_label("Name", exact=True).fill("dev")
    page.get_by_label("Coding tool").select_option("scripted")
    page.get_by_role("button", name="Add agent").click()
    page.get_by_role("button", name="Cannot run").click()
    page.get_by_label("Runs at once").fill("3")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("3 at once")).to_be_visible()

    page.get_by_role("link", name="Checks").click()
    page.get_by_label("Its inputs").fill("a.lock, b.lock")
    page.get_by_role("button", name="Save").click()
    until(lambda: "b.lock" in path.read_text())

    text = path.read_text()
    for kept in (
        "# Ours\n[policies]",
        "max_rounds = 5 # enough",
        "# Quiet, please\n[notifications]",
    ):
        assert kept in text
    saved, in_effect = tomllib.loads(text), project.get("/state")["projects"][0]["config"]
    assert saved["agents"] == {"dev": {"harness": "scripted", "concurrency": 3}}
    assert saved["checks"]["required"] == {"test": "true\ntrue"}
    assert saved["policies"]["rules"] == {"stall": False}
    assert in_effect["policies"]["auto_merge"] == ["docs", "chore"]

    go(page, "/settings/file")
    page.get_by_role("textbox").fill(f"{text}# From the page\n")
    path.write_text(f"{text}# By hand\n")
    page.get_by_role("button", name="Save and put into effect").click()
    expect(page.get_by_role("alert")).to_contain_text("has been edited since")
    assert path.read_text().endswith("# By hand\n")
