"""From a new issue to its merge, with one round of line comments."""

import re
import subprocess

import pytest
from playwright.sync_api import expect

from tests.support.browser import drag, press
from tests.support.project import until

pytestmark = pytest.mark.cold

AUTHOR = """
if agent.resumed:
    agent.say(agent.prompt)
    work("src/app.txt", "one\\nTwo\\n")
else:
    agent.say("Reading the **issue**.")
    wait_for("go")
    work("src/app.txt", "one\\ntwo\\n")
"""


def reaches_the_author(project):
    heard = project.hears("R3")
    assert "src/app.txt" in heard and "two" in heard and "Capitalise this" in heard


def is_merged(project):
    project.reaches("verified")
    assert project.git("show", "integration:src/app.txt") == "one\nTwo"


def test_by_mouse(project, browser):
    project.agent("dev", AUTHOR).reviewer().up()
    page = browser.open(project)
    page.get_by_role("button", name="Add an issue").click()
    page.get_by_label("Title").fill("Count to two")
    page.get_by_role("button", name="Add issue").click()
    card = page.get_by_role("region", name="dev", exact=True)
    drag(page, page.get_by_role("link", name="Count to two"), card)

    card.get_by_role("link", name="Reading the").click()
    expect(page.get_by_role("region", name="Console R1").locator("strong")).to_have_text("issue")
    project.open_gate("go")
    first = project.asks("merge")
    page.get_by_role("link", name="Inbox 1").click()
    for words in ("1 check passed", "1 claim verified", "Approved by rev", "Met, says rev"):
        expect(page.get_by_text(words)).to_be_visible()
    page.get_by_text("sh check.sh").first.click()
    expect(page.get_by_text("in bubblewrap: sh check.sh")).to_be_visible()

    page.get_by_role("button", name="Comment on line 2 of src/app.txt").click()
    page.get_by_role("textbox").fill("Capitalise this")
    page.get_by_role("button", name="Send 1 comment").click()
    page.get_by_role("button", name="Send to the author").click()
    reaches_the_author(project)

    second = project.asks("merge")
    assert second["id"] != first["id"]
    page.get_by_role("navigation", name="Waiting for you").get_by_role("link").click()
    expect(page.get_by_role("heading", name=second["title"])).to_be_visible()
    expect(page.get_by_text("Two", exact=True)).to_be_visible()
    page.get_by_role("button", name="Merge", exact=True).click()
    is_merged(project)
    expect(page.get_by_text("Nothing needs you")).to_be_visible()

    page.get_by_role("link", name="Deliver").click()
    page.get_by_role("button", name="Prepare to land on main").click()
    page.get_by_role("button", name="Land on main…").click()
    page.get_by_role("button", name="Land", exact=True).click()
    expect(page.get_by_text("ACC-1 landed on main")).to_be_visible()
    expect(page.get_by_text("Landed", exact=True)).to_be_visible()
    assert (project.root / "src/app.txt").read_text() == "one\nTwo\n"


def test_by_keyboard(project, browser):
    project.agent("dev", AUTHOR).reviewer().up()
    project.open_gate("go")
    page = browser.open(project)
    press(page, "c")
    page.keyboard.type("Count to two\n")
    expect(page.get_by_role("link", name="Count to two")).to_be_visible()
    press(page, "/", "Enter", "Space", "ArrowRight")
    expect(page.get_by_text("ACC-1 to dev, place 1")).to_be_visible()
    press(page, "Space")

    project.asks("merge")
    press(page, "g", "i")
    expect(page.get_by_text("1 file changed")).to_be_visible()
    press(page, "d")
    expect(page.get_by_role("button", name="src/app.txt +1")).to_be_focused()
    press(page, "ArrowDown", "ArrowDown", "Enter")
    page.keyboard.type("Capitalise this")
    press(page, "Control+Enter", "s", "Control+Enter")
    reaches_the_author(project)

    second = project.asks("merge")
    expect(page.get_by_text("no longer waits for you")).to_be_visible()
    press(page, "a", "j")  # The first must answer nothing: the new Decision has not been seen.
    expect(page.get_by_role("heading", name=second["title"])).to_be_visible()
    assert project.asks("merge") == second
    expect(page.get_by_role("button", name="Merge", exact=True)).to_be_enabled()
    press(page, "a")
    is_merged(project)

    press(page, "Control+k")
    page.keyboard.type("acc-1\n")
    expect(page).to_have_url(re.compile("/issues/ACC-1$"))
    expect(page.get_by_role("list", name="Lifecycle: Verified")).to_be_visible()
    until(lambda: page.title() == "ACC-1 · repo")


def test_the_demo_opens_in_the_dashboard_and_leaves_nothing_behind(project, browser):
    command = [*project.program, "demo", "--open"]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, cwd=project.home, env=project.env, text=True, **pipes) as demo:
        try:
            page = browser.visit(next(line for line in demo.stdout if "#code=" in line).strip())
            expect(page.get_by_role("link", name="Estimate reading time")).to_be_visible()
            page.get_by_role("region", name="Needs you").get_by_role("link", name="DEMO-1").click()
            page.get_by_role("button", name="Merge", exact=True).click()
            assert any("DEMO-1" in line and "→ verified" in line for line in demo.stdout)
        finally:
            demo.terminate()
            ending = demo.stdout.read()
    assert demo.returncode == 0 and "acc init" in ending
    assert not list(project.data.path.iterdir())
    expect(page.get_by_text("Offline")).to_be_visible()
