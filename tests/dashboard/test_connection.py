"""Signing in, and catching up."""

import contextlib

from playwright.sync_api import expect

from tests.support.browser import Browser, state_in
from tests.support.busy_day import add
from tests.support.project import Project, until

TALKER = """
agent.say("before")
wait_for("down")
agent.say("meanwhile")
wait_for("up")
agent.say("after")
work()
"""


def test_two_browsers_and_the_engine_hold_equal_state_after_a_restart(project, browser, chromium):
    project.agent("dev", TALKER).reviewer().up().start()
    with contextlib.closing(Browser(chromium)) as other:
        pages = [browser.open(project, "/consoles?runs=R1"), other.open(project, "/issues")]
        said = pages[0].locator(".line.said")
        expect(said).to_have_text(["before"])

        project.crash()
        for page in pages:
            expect(page.get_by_text("Offline")).to_be_visible()
        project.open_gate("down")
        project.up()
        add(project, "Added after the restart")
        for page in pages:
            expect(page.get_by_text("Offline")).to_be_hidden()
        project.open_gate("up")
        expect(said).to_have_text(["before", "meanwhile", "after", "Done."])
        expect(pages[1].get_by_text("Added after the restart")).to_be_visible()
        project.merges()

        for page in pages:
            until(lambda page=page: state_in(page) == project.get("/state"))
        assert len(project.get("/state")["runs"]) == 2


def test_two_projects_stay_signed_in_and_no_address_holds_a_token(project, browser, folder):
    (folder / "other").mkdir()
    with contextlib.closing(Project(folder / "other")) as other:
        links = [each.up().acc("open")["url"] for each in (project, other)]
        pages = [browser.visit(link) for link in links]
        for page, each in zip(pages, (project, other), strict=True):
            expect(page.get_by_role("heading", name="Canvas")).to_be_visible()
            add(each, f"Only in {each.folder.name}")
        for page, each in zip(pages, (project, other), strict=True):
            page.reload()
            expect(page.get_by_text("Only in")).to_have_text(f"Only in {each.folder.name}")
            assert page.url == f"{each.data.address().url}/"
        assert not browser.context.cookies()
        assert not [url for url in browser.requested if "acc_" in url]

        project.acc("open", "--sign-out")
        expect(pages[0].get_by_text("not signed in")).to_be_visible()
        expect(pages[0].get_by_text("Only in")).to_be_hidden()
        expect(browser.visit(links[0]).get_by_text("has been used")).to_be_visible()
        expect(pages[1].get_by_text("Only in")).to_be_visible()
        browser.open(project)
        expect(pages[0].get_by_text("Only in")).to_be_visible()
