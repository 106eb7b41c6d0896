from playwright.sync_api import expect

from tests.support.browser import drag, press
from tests.support.busy_day import add
from tests.support.project import is_alive, until

WAITS = "agent.quota(42, None); agent.say(agent.prompt); sys.stdin.read()"


def queues(project):
    agents = project.get("/team")["agents"]
    return {agent["name"]: [each["issue"][4:] for each in agent["next"]] for agent in agents}


def test_issues_move_by_mouse_and_by_keyboard(project, browser):
    project.agent("one", WAITS).agent("two", WAITS).reviewer().up().acc("pause")
    for title in ("Alpha", "Beta", "Gamma"):
        add(project, title, "one")
    add(project, "Delta", blocked_by=["ACC-1"])
    page = browser.open(project)
    row = lambda title: page.get_by_role("link", name=title)  # noqa: E731
    card = lambda name: page.get_by_role("region", name=name, exact=True)  # noqa: E731

    def becomes(one, two=""):
        wanted = {"one": list(one), "two": list(two), "rev": []}
        until(lambda: queues(project) == wanted, lambda: queues(project))
        for name, numbers in wanted.items():
            expect(card(name).locator(".next .key")).to_have_text([f"ACC-{n}" for n in numbers])

    drag(page, row("Gamma"), row("Alpha"), down=0.2)
    becomes("312")
    drag(page, row("Delta"), row("Alpha"), down=0.8)
    becomes("3142")
    drag(page, row("Beta"), card("two"))
    becomes("314", "2")
    drag(page, row("Gamma"), page.get_by_role("complementary", name="Backlog"))
    becomes("14", "2")

    drag(page, row("Gamma"), card("rev"), drop=False)
    expect(card("rev")).to_contain_text("has the role reviewer")
    page.mouse.up()
    expect(card("rev").get_by_role("button", name="Dismiss")).to_be_visible()
    assert project.issue("ACC-3")["state"] == "backlog"

    row("Delta").focus()
    press(page, "Space", "ArrowUp", "Space")
    becomes("41", "2")
    press(page, "Space", "ArrowRight", "ArrowUp", "Enter")
    becomes("1", "42")
    expect(row("Delta")).to_be_focused()
    press(page, "Space", "ArrowDown", "Escape", "j")
    expect(row("Beta")).to_be_focused()
    becomes("1", "42")

    page.get_by_role("button", name="Resume all").click()
    expect(card("two")).to_contain_text("Waits for ACC-1 to be merged")
    expect(card("one")).to_contain_text("42% used")
    drag(page, row("Alpha"), card("two"))
    page.get_by_role("button", name="Reassign", exact=True).click()
    until(lambda: project.issue()["agent"] == "two")


def test_terms_are_edited_before_dispatch_and_stop_all_stops(project, browser):
    project.agent("dev", WAITS).up()
    add(project, "Alpha")
    page = browser.open(project, "/issues/ACC-1")
    page.get_by_role("button", name="Assign…").click()
    page.get_by_label("Extra checks").fill("test=true")
    page.get_by_role("button", name="Edit the prompt first").click()
    expect(page.get_by_role("alert")).to_contain_text("test is a required check")
    page.get_by_label("Extra checks").fill("lint = test a=a")
    page.get_by_role("button", name="Edit the prompt first").click()
    prompt = page.get_by_role("textbox", name="Prompt")
    expect(prompt).to_be_editable()
    assert "Alpha" in prompt.input_value() and not project.issue()["runs"]
    prompt.fill("My own words")
    page.get_by_label("Scope").fill("src/**\n\n docs/** ")
    page.get_by_role("button", name="Save and start").click()

    assert "My own words" in project.hears("R1")
    [terms] = [each["terms"] for each in project.get("/state")["assignments"]]
    assert (terms["scope"], terms["extra_checks"]) == (["src/**", "docs/**"], {"lint": "test a=a"})

    pid = project.get("/runs/R1")["pid"]
    page.get_by_role("button", name="Stop all").click()
    press(page, "Enter")
    expect(page.get_by_text("Everything is stopped")).to_be_visible()
    until(lambda: not is_alive(pid))
    expect(page.get_by_role("button", name="Retry…")).to_be_visible()
    page.get_by_role("main").get_by_role("button", name="Release").click()
    until(lambda: not project.get("/status")["kill_switch"])
    page.get_by_role("dialog").get_by_role("button", name="Resume").click()
    project.hears("R2")
