"""`make bench`: times the dashboard in headless Chromium, beside a real engine. Needs Linux."""

import json
import statistics
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from tests.support.browser import Browser, go, launch
from tests.support.busy_day import add
from tests.support.project import Project, until

SAMPLES = 5
ISSUES = 10_000
LINES = 100_000
RUNS = 32
LINES_A_SECOND = 20

# Resolves once a frame that shows the thing has been painted.
PAINTED = """async (selector, text) => {
    const isThere = () => [...document.querySelectorAll(selector)]
        .some((each) => each.textContent.includes(text));
    while (!isThere()) await new Promise(requestAnimationFrame);
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    return performance.now();
}"""
AFTER_KEY = f"""([selector, text]) => {{
    window.took = new Promise((done) => addEventListener("keydown", done, {{ once: true }}))
        .then(async (event) => await ({PAINTED})(selector, text) - event.timeStamp);
}}"""
FRAMES = """async (step) => {
    const list = document.querySelector(".virtual"), times = [];
    for (let last = await new Promise(requestAnimationFrame); times.length < 300; ) {
        if (step) list.scrollTop -= step;
        const now = await new Promise(requestAnimationFrame);
        times.push(now - last);
        last = now;
    }
    return times;
}"""
# Prints each line of a file, and pauses at the empty ones.
STREAM = """#!/bin/sh
read -r _prompt
while :; do
    while IFS= read -r line; do
        if [ -n "$line" ]; then printf '%s\\n' "$line"; else sleep 0.25; fi
    done < "$1"
done
"""


def said(number: int) -> str:
    words = "the quick brown fox jumps over the lazy dog " * (1 + number % 4)
    text = f"Line {number}: " + (f"**{words.strip()}** in `app.py`" if number % 3 else words)
    return json.dumps(
        {"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}}
    )


def ran(number: int) -> str:
    call = {"type": "tool_use", "id": f"c{number}", "name": "Bash", "input": {"command": "make"}}
    result = {"type": "tool_result", "tool_use_id": f"c{number}", "content": "3 passed in 0.1s"}
    pairs = (("assistant", call), ("user", result))
    return "\n".join(json.dumps({"type": t, "message": {"content": [c]}}) for t, c in pairs)


@contextmanager
def new_project(script: str, output: list[str], agents: int) -> Iterator[Project]:
    cache = Path.home() / ".cache"
    with (
        tempfile.TemporaryDirectory(dir=cache) as folder,
        closing(Project(Path(folder))) as project,
    ):
        program, lines = project.folder / "agent.sh", project.folder / "lines"
        program.write_text(script)
        program.chmod(0o755)
        lines.write_text("\n".join(output) + "\n")
        agent = {"harness": "scripted", "command": [str(program), str(lines)], "unsandboxed": True}
        project.config["agents"] = {f"a{n}": agent | {"concurrency": 8} for n in range(agents)}
        yield project.up()


def painted(page: Page, selector: str, text: str) -> float:
    """In milliseconds since the page began to load."""
    return page.evaluate(f"([selector, text]) => ({PAINTED})(selector, text)", [selector, text])


def after_key(page: Page, key: str, selector: str, text: str) -> float:
    page.evaluate(AFTER_KEY, [selector, text])
    page.keyboard.press(key)
    return page.evaluate("window.took")


def report(name: str, times: list[float]) -> None:
    print(f"{name:58} {statistics.median(times):6.0f} ms  ({min(times):.0f} to {max(times):.0f})")


def report_frames(name: str, times: list[float]) -> None:
    p95 = statistics.quantiles(times, n=20)[-1]
    print(f"{name:58} {1000 / statistics.mean(times):6.0f} frames a second, p95 {p95:.0f} ms")


def many_issues(browser: Browser) -> None:
    with new_project(STREAM, [""], 4) as project:
        for number in range(ISSUES):
            add(project, f"Make part {number} of the shop work", labels=[f"area-{number % 40}"])
        page = browser.open(project)
        tools = browser.context.new_cdp_session(page)
        for path in ("/", "/issues?view=board", "/issues"):
            times = []
            for _ in range(SAMPLES):
                tools.send("Network.clearBrowserCache")
                page.goto(project.data.address().url + path, wait_until="commit")
                times.append(painted(page, "[data-row]", "Make part"))
            report(f"{ISSUES:,} issues: load {path}, nothing cached", times)
        page.keyboard.press("/")
        times = []
        for _ in range(SAMPLES):
            times.append(after_key(page, "x", ".empty", "Nothing matches"))
            times.append(after_key(page, "Backspace", "[data-row]", "Make part"))
        report(f"{ISSUES:,} issues: a key in the search box", times)
        page.get_by_role("heading", name="Issues").click()
        screens = {
            "c": ".agent",
            "a": ".audit-row",
            "u": ".empty",
            "n": ".empty",
            "s": ".issue-row",
        }
        for key, selector in screens.items():
            times = []
            for _ in range(SAMPLES):
                page.get_by_role("link", name="Settings").click()
                page.keyboard.press("g")
                times.append(after_key(page, key, selector, ""))
            report(f"{ISSUES:,} issues: go to {page.title().partition(' ')[0]}", times)
        page.close()


def long_console(browser: Browser) -> None:
    script = '#!/bin/sh\nread -r _prompt\ncat "$1"\ncat > /dev/null\n'
    with new_project(script, [said(number) for number in range(LINES)], 1) as project:
        add(project, "Talk", "a0")
        output = project.data.runs / "R1/stdout.jsonl"
        until(lambda: output.exists() and f"Line {LINES - 1}:" in output.read_text()[-999:])
        page, times = browser.open(project), []
        for _ in range(SAMPLES):
            page.goto(f"{project.data.address().url}/consoles", wait_until="commit")
            times.append(painted(page, ".line", f"Line {LINES - 1}:"))
        report(f"{LINES:,} lines: load to the last one", times)
        report_frames(f"{LINES:,} lines: scroll 40 px a frame", page.evaluate(FRAMES, 40))
        report_frames(f"{LINES:,} lines: scroll 200 px a frame", page.evaluate(FRAMES, 200))
        page.get_by_role("button", name="Find").click()
        page.keyboard.type("line 4242")
        painted(page, ".found", "Line 4242:")
        report(f"{LINES:,} lines: a key in Find", [after_key(page, "4", ".found", "Line 42424:")])
        page.close()


def many_runs(browser: Browser) -> None:
    each_pause = LINES_A_SECOND // 4
    output = [ran(0)]
    for number in range(LINES_A_SECOND * 2):
        output += [said(number), *[""] * (number % each_pause == each_pause - 1)]
    with new_project(STREAM, output, RUNS // 8) as project:
        for number in range(RUNS):
            add(project, f"Stream {number}", f"a{number // 8}")
        until(lambda: sum(run["commands"] > 1 for run in project.get("/state")["runs"]) == RUNS)
        page = browser.open(project)
        for name, path, shown in (("canvas", "/", ".doing"), ("consoles", "/consoles", ".line")):
            go(page, path)
            painted(page, shown, "Line")
            report_frames(f"{RUNS} runs streaming: {name}", page.evaluate(FRAMES, 0))
            times = []
            for _ in range(SAMPLES * 2):
                times.append(after_key(page, "c", "dialog", "New issue"))
                page.keyboard.press("Escape")
                page.wait_for_timeout(330)
            report(f"{RUNS} runs streaming: {name}, key to dialog", times)
        page.close()
        project.acc("kill-all")


def main() -> None:
    (Path.home() / ".cache").mkdir(exist_ok=True)
    with sync_playwright() as playwright:
        chromium = launch(playwright)
        for measure in (many_issues, long_console, many_runs):
            with closing(Browser(chromium)) as browser:
                measure(browser)


if __name__ == "__main__":
    main()
