from playwright.sync_api import expect

from tests.support.browser import go, serious_faults
from tests.support.project import until
from tests.support.trackers import FakeGitHub


def test_from_connecting_a_tracker_through_the_dry_run_to_live(project, browser):
    with FakeGitHub() as fake:
        fake.add("Ours <img src=x onerror=alert(1)>")
        fake.add("A stranger's", member=False)
        fake.add("A teammate's", status="in_progress")
        project.env[fake.TOKEN_ENV] = fake.token
        project.agent("dev", "work()").up()
        page = browser.open(project, "/tracker")
        main = page.get_by_role("main")

        page.get_by_role("link", name="Connect a tracker").click()
        page.get_by_label("Tracker", exact=True).select_option("GitHub")
        page.get_by_label("Repository").fill("team/app")
        page.get_by_label("API URL").fill(fake.url)
        faults = serious_faults(page)
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_text("Saved to acc.toml")).to_be_visible()
        go(page, "/issues")
        expect(main).to_contain_text("Outsider")
        expect(main).to_contain_text("Drift")
        page.get_by_role("button", name="Assign 1…").click()
        page.get_by_role("dialog").get_by_role("button", name="Assign").click()
        project.asks("review")

        go(page, "/tracker")
        page.get_by_text("Comment on the handoff").click()
        expect(main).to_contain_text("verified: `sh check.sh`")
        expect(main).to_contain_text("In progress in the tracker without a live run")
        faults += serious_faults(page)
        assert not fake.writes()

        go(page, "/settings/tracker")
        page.get_by_label("Live").check()
        page.get_by_role("button", name="Save").click()
        go(page, f"/inbox/{project.asks('tracker_backlog', None)['id']}")
        page.get_by_role("button", name="Send them").click()
        until(lambda: fake.issue(1).comments)

        go(page, "/issues/ACC-1")
        expect(page.get_by_role("link", name="Open it there")).to_be_visible()
        assert (fake.issue(1).status, faults) == ("in_review", [])
        project.acc("down")
