import json

from playwright.sync_api import expect

from tests.support.busy_day import add, command
from tests.support.project import until

LINES = 3000
CHATTY = f"""
for number in range({LINES}):
    agent.say(f"{{agent.issue}} line {{number}}.")
agent.write("src/app.txt", "one\\nmore\\n")
agent.run("echo '1 failed, 2 passed in 0.10s'; exit 1")
while True:
    agent.say("Heard " + agent.hear().splitlines()[-1])
"""


def test_consoles_side_by_side(project, browser):
    project.agent("dev", CHATTY, concurrency=2).up()
    for title in ("Alpha", "Beta"):
        add(project, title, "dev")
    heard = {}
    page = browser.open(project)
    page.on(
        "websocket",
        lambda socket: socket.on(
            "framereceived", lambda frame: heard.setdefault(socket.url, []).append(frame)
        ),
    )
    page.get_by_role("link", name="Consoles 2").click()
    one, two = (page.get_by_role("region", name=f"Console {id}") for id in ("R1", "R2"))

    for console in (one, two):
        expect(console.get_by_text("1 failed, 2 passed", exact=True)).to_be_in_viewport()
        expect(console.get_by_text("exit 1", exact=True)).to_be_visible()
        expect(console.locator(".diff-line.add .text")).to_have_text(["more"])
        assert console.locator(".line").count() < 100
    [first] = ["".join(frames) for url, frames in heard.items() if url.endswith("/R1/socket")]
    assert "ACC-1 line" in first and "ACC-2" not in first

    one.get_by_role("button", name="Find").click()
    page.keyboard.type("LINE 7.")
    expect(one.get_by_text("1 of 1")).to_be_visible()
    expect(one.get_by_text("ACC-1 line 7.")).to_be_in_viewport()
    for console in (one, two):
        console.get_by_label("Message to dev").fill("hello")
        page.keyboard.press("Enter")
    expect(two.get_by_text("Heard hello")).to_be_in_viewport()
    until(lambda: "Heard hello" in project.said("R1"))
    expect(one.get_by_text("ACC-1 line 7.")).to_be_in_viewport()
    one.get_by_role("button", name="Follow").click()
    expect(one.get_by_text("Heard hello")).to_be_in_viewport()

    two.get_by_role("button", name="Stop R2").click()
    page.get_by_role("button", name="Stop", exact=True).click()
    expect(two.get_by_text("Stopped · 1 command · 1 edit")).to_be_visible()
    assert project.get("/runs/R1")["status"] == "running"


def test_text_from_agents_and_trackers_runs_and_loads_nothing(project, browser):
    """Every address is the engine's own, where a request for it would be seen."""
    project.up()
    bait = f"{project.data.address().url}/bait"
    text = (
        f'<img src={bait} onerror="window.ran=1"><script>window.ran=1</script>\n\n'
        f"<style>@import '{bait}';</style><iframe src={bait}></iframe>\n\n"
        f"![picture]({bait}) [script](javascript:window.ran=1) [data](data:text/html,x)"
    )
    script = f"""
    text = {json.dumps(text)}
    agent.say(text)
    agent.write("src/<img src=x>.txt", text + "safe\\u202etxt.exe\\n")
    agent.run("git add -A && git commit -qm work")
    agent.call("post_handoff", done=text, evidence=[dict(command="<b>x</b>", result=text[:200])])
    agent.finish(text[:300])
    """
    project.agent("dev", script).reviewer().reload()
    add(project, text[:120], "dev", body=text[:400], labels=["<img src=x>"])
    project.asks("merge")

    page = browser.open(project)
    for path in (
        "/",
        "/issues",
        "/issues/ACC-1",
        "/consoles?runs=R1",
        "/audit",
        "/digest",
        "/inbox",
    ):
        page.goto(project.data.address().url + path)
        expect(page.get_by_role("main")).to_contain_text("<img src=")
        assert page.locator("main :is(img, script, style, iframe)").count() == 0
        links = page.locator("a").evaluate_all("links => links.map(link => link.protocol)")
        assert set(links) == {"http:"} and page.evaluate("window.ran") is None
    expect(page.get_by_role("link", name="[image: picture]")).to_be_attached()
    page.keyboard.press("d")
    expect(page.get_by_text("safe‹U+202E›txt.exe")).to_be_attached()  # noqa: RUF001
    assert not [url for url in browser.requested if "bait" in url]


def test_markdown_that_is_hard_to_parse_shows_to_its_end(project, browser):
    hard = [
        "- " * 3000,
        "> " * 3000,
        "www.a" + "." * 29000,
        "[" * 990 + "a " * 13000 + "]" * 990,
        "*a **b " * 2000 + "c** d* " * 2000,
        "a|" * 330 + "\n" + "-|" * 330 + "\n" + "b\n" * 330 + "\n",
        "[also]: # ",
    ]
    script = f"""
    for number, text in enumerate({hard!r}):
        agent.say(f"{{text}}(end{{number}})")
        agent.hear()
    """
    project.agent("dev", script).up().start()
    page = browser.open(project, "/consoles?runs=R1")
    page.get_by_role("button", name="Find").click()
    for number in range(len(hard)):
        page.get_by_label("Find in this console").fill(f"(end{number})")
        expect(page.locator(".found")).to_contain_text(f"(end{number})")
        command(project, "send_message", run="R1", text="Go on")
