"""Every screen, empty and busy."""

import contextlib
import re

from playwright.sync_api import expect

from tests.support import busy_day
from tests.support.browser import HALF, Browser, go, press, serious_faults
from tests.support.project import until

EMPTY = {
    "/": "Start with an agent",
    "/inbox": "Nothing needs you",
    "/issues": "No issues yet",
    "/consoles": "No runs yet",
    "/stacks": "No Compose file yet",
    "/deliver": "Nothing is pushed unasked",
    "/tracker": "Issues are kept on this machine",
    "/digest": "Nothing has happened",
    "/usage": "No runs in this period",
    "/scorecards": "No work to score yet",
    "/settings/checks": "Required checks",
    "/settings/allowed": "Always allowed",
    "/issues/ACC-9": "No such issue",
    "/nowhere": "There is no such page",
}
BUSY = {
    "/": "Waits for ACC-6 to be merged",
    "/issues": "Export orders as CSV",
    "/issues?view=board": "Export orders as CSV",
    "/issues/ACC-2": "Only integers are summed",
    "/issues/ACC-2/changes": "2 files changed",
    "/consoles": "Wiring the new field",
    "/deliver": "1 merged, and not yet in main",
    "/digest?hours=168": "Waiting for you: 3",
    "/audit": "Drop the legacy cart cookie",
    "/usage": "Over time",
    "/settings/agents": "2 at once",
    "/settings/policies": "Peer review",
    "/settings/file": "Save and put into effect",
    "/settings/engine": "Data folder",
}


def faults_of(page, screens):
    faults = []
    for path, words in screens.items():
        go(page, path)
        expect(page.get_by_role("main")).to_contain_text(words)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        faults += serious_faults(page)
    return faults


def test_empty_screens_teach_the_first_step(project, browser):
    project.up()
    assert faults_of(browser.open(project), EMPTY) == []


def test_axe_finds_nothing_serious_on_a_busy_day(project, browser, chromium):
    keys = busy_day.busy(project)
    items = {f"/inbox/{project.asks(kind, key)['id']}": "Console" for kind, key in keys.items()}
    page = browser.open(project)
    faults = faults_of(page, BUSY | items)
    go(page, "/issues/ACC-12")
    expect(page.get_by_role("button", name="Assign…")).to_be_visible()
    for key in ("a", "c", "Control+k", "?"):
        press(page, key)
        expect(page.get_by_role("dialog")).to_be_visible()
        faults += serious_faults(page)
        press(page, "Escape")
    with contextlib.closing(Browser(chromium, viewport=HALF, color_scheme="dark")) as dark:
        faults += faults_of(dark.open(project), dict(list(BUSY.items())[:6]) | items)
    assert faults == []


def test_the_inbox_is_cleared_by_keyboard_and_the_audit_says_so(project, browser):
    keys = busy_day.busy(project, days=0)
    ids = {kind: project.asks(kind, key)["id"] for kind, key in keys.items()}
    page = browser.open(project)

    def show(kind, button):
        go(page, f"/inbox/{ids[kind]}")
        expect(page.get_by_role("button", name=button, exact=True)).to_be_enabled()

    def decision(kind):
        found = next(each for each in project.get("/state")["decisions"] if each["id"] == ids[kind])
        return found["status"], found["reason"]

    show("approval", "Allow")
    expect(page.get_by_role("region", name="Details")).to_contain_text(
        "git push --force origin main"
    )
    press(page, "a")
    expect(page.get_by_role("dialog")).to_contain_text("cannot be undone")
    press(page, "Enter")  # The focus is on Cancel.
    expect(page.get_by_role("dialog")).to_be_hidden()
    press(page, "r")
    page.keyboard.type("Never force")
    press(page, "Control+Enter")
    until(lambda: decision("approval") == ("rejected", "Never force"))

    show("question", "Answer")
    press(page, "a")
    page.keyboard.type("Ours")
    press(page, "Control+Enter")
    until(lambda: decision("question") == ("approved", "Ours"))

    show("alert", "Dismiss")
    press(page, "a")
    until(lambda: ids["alert"] not in [item["id"] for item in project.get("/inbox")])
    assert decision("merge") == ("pending", "")

    go(page, "/audit")
    page.get_by_label("Actor").select_option("human:owner")
    page.get_by_role("combobox", name="Kind").select_option("decision")
    rows = page.locator(".audit-row")
    expect(rows).to_have_text([re.compile("Ours"), re.compile("Never force")])
    page.get_by_role("searchbox", name="Issue").fill(keys["question"].lower())
    expect(rows).to_have_text([re.compile("Ours")])

    go(page, "/issues")
    page.get_by_label("Label").select_option("api")
    expect(page.locator(".issue-row")).to_have_count(2)
    page.get_by_label("Search issues").fill("WEBHOOKS retry")
    page.get_by_role("link", name="Board").click()
    page.reload()
    expect(page.locator(".issue-card")).to_have_text([re.compile("Retry webhooks")])
