from playwright.sync_api import expect

from tests.support.browser import go, serious_faults
from tests.support.planning import staff


def test_a_goal_is_planned_edited_and_queued(project, browser):
    staff(project).up()
    page = browser.open(project, "/issues")
    page.get_by_role("button", name="Plan a goal…").click()
    page.get_by_role("textbox", name="Goal").fill("Add passkeys")
    page.get_by_role("button", name="Plan it").click()
    page.get_by_role("link", name="Queue a plan of 3 issues").click()
    project.acc("pause")

    page.get_by_role("button", name="Edit api").click()
    page.get_by_label("After").fill("ui")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("wait for each other")
    faults = serious_faults(page)
    page.get_by_role("button", name="Remove it").click()
    expect(page.get_by_role("heading", name="Queue a plan of 2 issues")).to_be_visible()
    faults += serious_faults(page)
    page.get_by_role("button", name="Queue it").click()

    project.reaches("approved")
    go(page, "/issues/ACC-1")
    page.get_by_role("figure").get_by_role("link", name="ACC-3").click()
    expect(page.get_by_role("heading", name="Add the sign-in button")).to_be_visible()
    assert (project.issue("ACC-3")["blocked_by"], faults) == (["ACC-2"], [])
