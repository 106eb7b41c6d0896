"""One-time codes, sessions, and the pages that need neither."""

import json
import socket

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from acc.sessions import CODE_LIFE, SESSION_LIFE
from tests.support.project import until


def code_from(project):
    return project.acc("open")["url"].partition("#code=")[2]


def trade(project, code, **headers):
    return project.api("POST", "/api/sessions", json={"code": code}, headers=headers)


def status_with(project, token):
    return project.api(
        "GET", "/api/state", headers={"Authorization": f"Bearer {token}"}
    ).status_code


def browsers_socket(project, token):
    url = f"ws://127.0.0.1:{project.data.address().port}/api/socket"
    return connect(url, subprotocols=["acc", token], proxy=None)


def test_a_code_works_once_and_its_session_until_it_expires(project):
    project.fake_clock().up()
    code, late = code_from(project), code_from(project)
    assert trade(project, code, Origin="http://evil.invalid").status_code == 403
    token = trade(project, code).json()["token"]

    assert [trade(project, each).status_code for each in (code, "", token)] == [403] * 3
    assert status_with(project, token) == 200
    renewal = project.api(
        "POST", "/api/sign-in-links", headers={"Authorization": f"Bearer {token}"}
    )
    assert renewal.status_code == 401
    signature, _, expiry = token.partition(".")
    for forged in (signature, f"{signature}.{int(expiry) + 1}", f"{signature}.x", code):
        assert status_with(project, forged) == 401
    assert (
        project.api("POST", "/mcp", headers={"Authorization": f"Bearer {token}"}).status_code == 401
    )

    project.skip(CODE_LIFE + 1)
    until(lambda: project.get("/digest") and trade(project, late).status_code == 403)
    project.crash()
    project.up()
    assert status_with(project, token) == 200
    project.skip(SESSION_LIFE)
    until(lambda: status_with(project, token) == 401)
    assert not [path for path, data in project.written().items() if signature.encode() in data]


def test_signing_out_ends_every_session_and_its_sockets(project):
    project.up()
    token, unused = trade(project, code_from(project)).json()["token"], code_from(project)
    with browsers_socket(project, token) as held:
        assert json.loads(held.recv())["type"] == "state"
        project.acc("open", "--sign-out")
        with pytest.raises(ConnectionClosed):
            while True:
                held.recv(timeout=30)

    assert trade(project, unused).status_code == 403
    assert status_with(project, trade(project, code_from(project)).json()["token"]) == 200
    assert status_with(project, token) == 401
    with pytest.raises(InvalidStatus):
        browsers_socket(project, token)

    token = trade(project, code_from(project)).json()["token"]
    project.acc("down")
    project.acc("open", "--sign-out")
    assert not project.data.is_served()
    assert status_with(project.up(), token) == 401


def test_a_session_is_void_once_a_stranger_has_the_port(project):
    project.up()
    token = trade(project, code_from(project)).json()["token"]
    project.acc("down")
    with socket.create_server(("127.0.0.1", project.data.address().port)):
        project.up()
        assert status_with(project, token) == 401


def test_open_starts_the_engine_and_hands_the_browser_a_link_with_no_token(project):
    opened = project.home / "opened"
    browser = project.home / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" > {opened}.new && mv {opened}.new {opened}\n')
    browser.chmod(0o755)
    project.env["BROWSER"] = str(browser)
    project.save_config()
    project.acc("open", "--no-browser")
    project.acc("issue", "add", "One")
    assert not opened.exists()

    told = project.text("open", "acc-1")

    link = until(lambda: opened.exists() and opened.read_text().strip())
    assert link.startswith(f"{project.data.address().url}/issues/ACC-1#code=") and link in told
    assert project.data.install_token.read_text() not in told
    assert "ACC-2" in project.refused("open", "ACC-2")


def test_pages_need_no_token_and_give_nothing_away(project):
    project.up()
    index = project.api("GET", "/", headers={})
    assert "default-src 'none'" in index.headers["Content-Security-Policy"]
    assert project.api("GET", "/", headers={"Host": "evil.invalid"}).status_code == 403
    for path in (
        "/issues/ACC-1",
        "//api/state",
        "/x/%2e%2e/api/state",
        "/API/state",
        "/assets/%2e%2e/%2e%2e/guard.py",
        "/%2e%2e/guard.py",
        "/assets/%00",
    ):
        reply = project.api("GET", path, headers={})
        assert reply.status_code == 404 or reply.text == index.text, path


def test_looking_at_an_issues_options_changes_nothing(project):
    project.agent("dev", "work()").agent("other", "work()").reviewer().up()
    held = project.start("Held", "dev", "--hold")
    done = project.start("Done")
    project.asks("merge", done)
    before = project.get("/state")

    assert set(project.issue(held)["options"]) == {
        *("reassign", "edit_terms", "start", "backlog", "selected", "cancel")
    }
    assert set(project.issue(done)["options"]) == {"take", "backlog", "selected", "cancel"}
    assert project.get("/state")["issues"] == before["issues"]
    assert project.merges(done)["options"] == ["revert"]
    assert project.acc("rebuild")["differed"] is False
