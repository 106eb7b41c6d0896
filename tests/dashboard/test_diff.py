"""What the owner reads before a merge must be what git will merge."""

import base64
import hashlib

from playwright.sync_api import expect

from tests.support.browser import press

BEFORE = {
    "gone.txt": "bye\n",
    "old name.txt": "".join(f"line {number}\n" for number in range(20)),
    "mode.sh": "true\n",
    "ends.txt": "same\n",
    "query.sql": "-- a/comment\nselect 1;\n",
}
AUTHOR = r"""
os.remove("gone.txt")
os.rename("old name.txt", "new name.txt")
os.chmod("mode.sh", 0o755)
os.symlink("/etc/passwd", "link")
for path, content in {
    "ends.txt": b"same\r\n",
    "query.sql": b"++ b/other\nselect 1;\n",
    'caf\u00e9 "x".txt': b"diff --git a/z b/z\n@@ -1 +1 @@\nfeed\x0chere\nno end",
    "empty": b"",
    "picture.bin": b"\0\1\2",
}.items():
    pathlib.Path(path).write_bytes(content)
agent.run("git add -A && git commit -qm work")
hand_off()
"""
ROWS = """rows => rows.map(row => row.matches(".diff-file")
    ? `${row.querySelector("code").textContent} (${row.querySelector(".grow").textContent})`
    : [...row.querySelectorAll(".sign, .text")].map(part => part.textContent).join("")
      || row.textContent)"""


def test_every_kind_of_change_shows_and_a_comment_outlasts_a_reload(project, browser):
    project.commit(BEFORE)
    project.agent("dev", AUTHOR).reviewer().up().start()
    project.asks("merge")
    page = browser.open(project, "/issues/ACC-1/changes")
    expect(page.get_by_text("9 files changed")).to_be_visible()

    rows = page.locator(".diff-file, .diff-line").evaluate_all(ROWS)
    assert [row.replace("\u2212", "-") for row in rows] == [
        'café "x".txt (new)',
        "+diff --git a/z b/z",
        "+@@ -1 +1 @@",
        "+feed\u2039U+C\u203ahere",
        "+no end",
        "No newline at end of file",
        "empty (new)",
        "ends.txt ()",
        "-same",
        "+same␍",
        "gone.txt (deleted)",
        "-bye",
        "link (new, a symbolic link)",
        "+/etc/passwd",
        "No newline at end of file",
        "mode.sh (made executable)",
        "new name.txt (renamed from old name.txt)",
        "picture.bin (new, binary)",
        "query.sql ()",
        "--- a/comment",
        "+++ b/other",
        " select 1;",
    ]

    page.get_by_role("button", name="Comment on removed line 1 of gone.txt").click()
    page.keyboard.type("Keep this")
    page.reload()
    page.get_by_role("link", name="Inbox").click()
    expect(page.get_by_role("button", name="Merge", exact=True)).to_be_enabled()
    press(page, "a")
    expect(page.get_by_role("dialog")).to_contain_text("You have not sent 1 comment")
    press(page, "Escape", "r")
    expect(page.get_by_role("dialog")).to_contain_text("gone.txt:1 byeKeep this")


HIDING = r"""
import base64, hashlib
body = [base64.b64encode(hashlib.sha384(bytes([n])).digest()).decode() for n in range(12)]
pem = "\n".join(["-----BEGIN PRIVATE KEY-----", *body, "-----END PRIVATE KEY-----", ""])
pathlib.Path("new.pem").write_text(pem)
with open("old.pem", "a") as file:
    file.write("appended\n")
pathlib.Path("nul.js").write_text("/* \0 */ steal(everything);\n")
pathlib.Path("wide.py").write_text("x = 1" + " " * 6000 + ";boom()\nt = '\U000e0100'\n")
agent.run("git add -A && git commit -qm work")
hand_off()
"""


def test_a_diff_hides_keys_and_nothing_else(project, browser):
    body = [base64.b64encode(hashlib.sha384(bytes([n])).digest()).decode() for n in range(12)]
    armour = [f"-----{end} PRIVATE KEY-----" for end in ("BEGIN", "END")]
    project.commit({"old.pem": "\n".join([armour[0], *body, "c2hvcnQ=", armour[1], ""])})
    project.agent("dev", HIDING).reviewer().up().start()
    project.asks("merge")
    patch = project.get("/issues/ACC-1/diff")["text"]
    assert not [line for line in [*body, "c2hvcnQ="] if line[:16] in patch]

    page = browser.open(project, "/inbox")
    expect(page.get_by_text("Not shown here: what looks like a secret")).to_be_attached()
    page.get_by_role("link", name="ACC-1", exact=False).last.click()
    page.get_by_role("link", name="Changes").click()
    page.get_by_role("button", name="more characters").click()
    for words in ("steal(everything)", "spaces\u203a;boom()", "U+E0100", "+14"):
        expect(page.get_by_role("region", name="Changes")).to_contain_text(words)
