"""No answer lands on what the owner has not seen, and nothing typed is lost."""

import os
import signal

from playwright.sync_api import expect

from tests.support.browser import go, press
from tests.support.busy_day import add, command
from tests.support.project import until

AUTHOR = """
if "Slow" in agent.prompt:
    agent.say("here")
    sys.stdin.read()
work(f"src/{agent.issue}.txt")
"""


def pending(project):
    return [item["issue"] for item in project.get("/inbox")]


def test_typing_and_haste_merge_nothing(project, browser):
    project.agent("dev", AUTHOR, concurrency=4).reviewer().up()
    add(project, "Slow", "dev")
    for title in ("Two", "Three", "Four"):
        project.asks("merge", add(project, title, "dev"))
    page = browser.open(project, "/consoles?runs=R1")

    page.get_by_label("Message to dev").focus()
    page.keyboard.type("fix the ")
    command(project, "stop_run", run="R1")
    expect(page.get_by_role("button", name="Retry with this")).to_be_visible()
    page.keyboard.type("login page")
    expect(page.get_by_label("Message to dev")).to_have_value("fix the login page")
    press(page, "Control+a", "Backspace")
    page.keyboard.type("login page")
    assert page.url.endswith("R1")

    held = []
    page.route("**/diff", lambda route: held.append(route))
    go(page, "/inbox")
    expect(page.get_by_text("Loading the changes")).to_be_visible()
    page.wait_for_timeout(500)
    press(page, "a")
    expect(page.get_by_role("button", name="Merge", exact=True)).to_be_disabled()
    page.unroute("**/diff")

    go(page, "/inbox")
    page.get_by_role("button", name="Comment on line 1").click()
    page.keyboard.type("Not this one")
    page.get_by_role("button", name="Merge the 2 unflagged").click()
    page.get_by_role("button", name="Merge them").click()
    project.reaches("verified", "ACC-4")
    assert pending(project) == ["ACC-2"]


def test_a_review_is_of_the_commit_that_it_opened_on(project, browser):
    project.agent("dev", "work()").up().start()
    first = project.asks("review")
    page = browser.open(project, "/issues/ACC-1")
    page.get_by_role("button", name="Actions on ACC-1").click()
    page.get_by_role("menuitem", name="Review it myself").click()
    page.get_by_label("What should change").fill("This is wrong")
    press(page, "Control+Enter", "Escape")
    expect(page.get_by_text("Press Esc again")).to_be_visible()
    assert project.asks("review") == first

    project.acc("review", "ACC-1", "reject", "--reason", "Redo it")
    second = project.asks("review")
    page.get_by_label("Verdict").select_option("approve")
    page.get_by_role("button", name="Send the review").click()
    expect(page.get_by_role("dialog")).to_contain_text("has been handed off again")
    assert project.asks("review") == second != first


def test_queued_work_waits_for_its_prompt_and_a_hung_engine_is_named(project, browser):
    project.agent("dev", "agent.say(agent.prompt); sys.stdin.read()").up().acc("pause")
    add(project, "One", "dev")
    page = browser.open(project)
    page.get_by_role("button", name="Actions on ACC-1").click()
    page.get_by_role("menuitem", name="Edit prompt").click()
    prompt = page.get_by_role("textbox", name="Prompt")
    expect(prompt).to_be_editable()
    prompt.fill("Mine")
    project.acc("resume")
    assert not project.issue()["runs"]

    pid = project.data.address().pid
    os.kill(pid, signal.SIGSTOP)
    try:
        press(page, "Control+.", "Enter")
        expect(page.get_by_role("dialog", name="Stop everything")).to_contain_text("acc kill-all")
    finally:
        os.kill(pid, signal.SIGCONT)
    page.get_by_role("dialog", name="Stop everything").get_by_role("button", name="Cancel").click()
    page.get_by_role("button", name="Save").click()
    until(lambda: not project.get("/state")["assignments"][0]["terms"]["held"])
    assert "Mine" in project.get("/issues/ACC-1/prompt")["prompt"]


def test_several_issues_at_once_and_the_way_back(project, browser):
    project.agent("dev", "work()").up().acc("pause")
    for number in range(60):
        add(project, f"Part {number + 1}")
    page = browser.open(project, "/issues")
    expect(page.get_by_role("link", name="Part 60")).to_be_visible()
    press(page, "j", "x", "j", "j", "x")
    page.get_by_role("region", name="Selected issues").get_by_role("button", name="Assign").click()
    press(page, "Control+Enter")
    until(lambda: len(project.get("/issues?state=next")) == 2)
    assert [each["key"] for each in project.get("/issues?state=next")] == ["ACC-58", "ACC-60"]

    expect(page.get_by_role("dialog")).to_be_hidden()
    press(page, "Control+k")
    page.keyboard.type("acc-3\n")
    expect(page.get_by_role("heading", name="Part 3")).to_be_visible()
    page.go_back()
    expect(page.locator("a[href$='/ACC-3']")).to_be_focused()
    press(page, "Control+k")
    page.keyboard.type("cancel acc-60")
    page.get_by_role("option", name="Cancel issue").click()
    page.get_by_role("button", name="Cancel the issue").click()
    project.reaches("canceled", "ACC-60")
