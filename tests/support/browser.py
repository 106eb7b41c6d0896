"""Real Chromium on a dashboard. A page that errs, or reaches elsewhere, fails its test."""

import json
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.project import PATIENCE

AXE = Path(__file__).parents[2] / "web/node_modules/axe-core/axe.min.js"
LAPTOP, HALF = {"width": 1440, "height": 900}, {"width": 720, "height": 900}
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]

expect.set_options(timeout=PATIENCE * 500)


def launch(playwright):
    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    assert program, "These tests need Chromium."
    return playwright.chromium.launch(executable_path=program, args=OFFLINE)


class Browser:
    """One profile, with storage of its own."""

    def __init__(self, chromium, **options):
        self.context = chromium.new_context(**{"viewport": LAPTOP, "locale": "en-GB"} | options)
        self.context.set_default_timeout(PATIENCE * 500)
        self.faults, self.requested, self.origins = [], [], set()
        self.context.on("weberror", lambda error: self.faults.append(str(error.error)))
        self.context.on("console", self._logged)
        self.context.on("request", lambda request: self.requested.append(request.url))

    def _logged(self, message):
        # A refusal, or an engine that is down, is logged by the browser itself.
        if message.type == "error" and not message.text.startswith(("Failed to load", "WebSocket")):
            self.faults.append(message.text)

    def open(self, project, path="/"):
        link = project.api("POST", "/api/sign-in-links").json()["url"]
        page = self.visit(link.replace("/#", f"{path}#"))
        expect(page.get_by_role("navigation", name="Main")).to_be_visible()
        return page

    def visit(self, url):
        self.origins.add("/".join(url.split("/")[:3]) + "/")
        page = self.context.new_page()
        page.goto(url)
        return page

    def close(self):
        self.context.close()
        assert not self.faults
        assert [url for url in self.requested if not url.startswith((*self.origins, "blob:"))] == []


def go(page, path):
    page.goto("/".join(page.url.split("/")[:3]) + path)
    expect(page.get_by_role("navigation", name="Main")).to_be_visible()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def drag(page, what, where, *, down=0.5, drop=True):
    """To the middle of `where`, or as far `down` it as that."""
    what.hover()
    page.mouse.down()
    box = where.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] * down, steps=8)
    expect(page.locator(".lifted")).to_be_visible()
    page.mouse.move(box["x"] + box["width"] / 2 + 1, box["y"] + box["height"] * down)
    if drop:
        page.mouse.up()
        expect(page.locator(".lifted")).to_be_hidden()
        page.wait_for_timeout(60)  # The drag library swallows clicks for that long.


def state_in(page):
    """What the page holds, as its own button saves it. The page is not loaded anew."""
    page.get_by_role("link", name="Settings").click()
    page.get_by_role("link", name="Engine").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Save a copy").click()
    return json.loads(Path(download.value.path()).read_text())


def serious_faults(page):
    """What axe finds."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text() + "; null")
    found = page.evaluate("axe.run({resultTypes: ['violations'], preload: false})")["violations"]
    return [
        f"{page.url} {each['id']}: {node['html'][:200]} {node['failureSummary']}"
        for each in found
        if each["impact"] in ("serious", "critical")
        for node in each["nodes"]
    ]


@pytest.fixture(scope="module")
def chromium():
    # By module: while Playwright is started, its event loop keeps other tests from running theirs.
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def browser(chromium):
    browser = Browser(chromium)
    yield browser
    browser.close()
