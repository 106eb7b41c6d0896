"""A project with something on every screen: runs, queues, evidence, Decisions and history."""

from tests.support.project import until

DAY = 86400
CHECK = "python3 -m unittest"
TESTS = """import unittest

from shop.cart import total


class Cart(unittest.TestCase):
    def test_an_empty_cart_is_free(self):
        self.assertEqual(total([]), 0)
"""
PROOF = """
    def test_a_coupon_stops_at_zero(self):
        self.assertEqual(total([(999, 2)], percent_off=150), 0)
"""
FILES = {
    ".gitignore": "__pycache__/\n",
    "test_cart.py": TESTS,
    "shop/cart.py": """def total(items, percent_off=0):
    amount = sum(cents / 100 * count for cents, count in items)
    return round(amount * (100 - percent_off))
""",
}
CRITERIA = """Totals drift by a cent when a coupon applies, because we sum **floats**.

## Acceptance criteria
- [ ] Totals are summed in whole cents
- [ ] A coupon never makes a total negative (check: test)
"""
CART = """def total(items, percent_off=0):
    amount = sum(cents * count for cents, count in items)
    return amount - amount * min(percent_off, 100) // 100
"""
ENGINEER = f"""
number = int(agent.issue.split("-")[1])
agent.use(38_000 + number * 7919 % 50_000, 2_000 + number * 997 % 4000)
agent.quota(QUOTA, time.time() + 9 * 86400)

def finish(done):
    agent.run("git add -A && git commit -qm work")
    result = agent.run({CHECK!r}).splitlines()[-1]
    claims = [dict(command={CHECK!r}, result=result), dict(command="ruff check", result="clean")]
    agent.call("post_handoff", done=done, evidence=claims)
    agent.finish(done, cost_usd=0.2 + number % 5 / 7)
    sys.exit()

if "whole cents" in agent.prompt:
    agent.write("shop/cart.py", {CART!r})
    agent.write("test_cart.py", {TESTS + PROOF!r})
    finish("Totals are now summed in whole cents, and a coupon is capped at 100%.")
elif "currency" in agent.prompt:
    agent.call("ask_human", question="Show prices in the **buyer's** currency, or ours?")
    agent.finish("Waiting for an answer.")
elif "release notes" in agent.prompt:
    agent.run("git push --force origin main")
    sys.stdin.read()
elif "flaky" in agent.prompt:
    sys.exit(3)
elif "[long]" not in agent.prompt:
    agent.write(f"shop/part_{{number}}.py", f"PART = {{number}}\\n")
    finish("Done, with a test.")
else:
    agent.say("The failing case first.\\n\\n1. Reproduce it in `shop/cart.py`\\n2. Fix it")
    agent.write("shop/cart.py", "def total(items):\\n    return None\\n")
    agent.run({CHECK!r})
    agent.say("That fails as expected. Now the **fix**:")
    agent.write("shop/cart.py", {CART!r})
    agent.run({CHECK!r})
    agent.say(LAST)
    sys.stdin.read()
"""
REVIEWER = """
agent.use(21_000, 900)
count = 2 if "whole cents" in agent.call("get_assignment") else 1
notes = ["Only integers are summed.", "The percentage is capped."]
criteria = [dict(index=n + 1, met=True, note=notes[n]) for n in range(count)]
findings = [dict(title="Name the constant 100", severity="nit", path="shop/cart.py")]
agent.call("submit_review", verdict="approve", summary="Small and right.", criteria=criteria,
           findings=findings)
agent.finish("Reviewed.", cost_usd=0.1)
"""
MERGED = [
    "Add a health endpoint",
    "Cache product thumbnails",
    "Validate postcodes",
    "Trim the logs",
]
BACKLOG = [
    ("Checkout fails on an expired session", "urgent", ["bug"]),
    ("Export orders as CSV", "high", ["orders"]),
    ("Rate-limit the search endpoint", "high", ["api", "security"]),
    ("Add a dark theme to receipts", "medium", ["design"]),
    ("Retry webhooks with backoff", "medium", ["api"]),
    ("Document the refund flow", "low", ["docs"]),
    ("Drop the legacy cart cookie", "none", []),
]


def command(project, name, **fields):
    return project.api("POST", f"/api/commands/{name}", json=fields).raise_for_status().json()


def add(project, title, agent=None, held=False, **draft):
    key = project.api("POST", "/api/issues", json={"title": title, **draft}).json()["key"]
    if agent:
        command(project, "assign", issue=key, agent=agent, held=held)
    return key


def staffed(project):
    project.commit(FILES)
    project.config["checks"]["required"] = {"test": CHECK}
    project.config["policies"] |= {"stall_after": 30 * DAY, "decision_ttl": 30 * DAY}
    for name, quota, last, more in (
        (
            "backend",
            42,
            "The tests pass. Checking the callers of total() next.",
            {"concurrency": 2},
        ),
        ("frontend", 81, "Wiring the new field into the order form.", {}),
    ):
        script = f"QUOTA, LAST = {quota}, {last!r}\n{ENGINEER}"
        project.agent(name, script, login=name, **more)
    return project.agent("critic", REVIEWER, role="reviewer", login="critic")


def busy(project, days=1):
    """The keys of the issues that wait for the owner, by what they wait for."""
    staffed(project).fake_clock().skip(-days * DAY)
    project.up()
    for number, title in enumerate(MERGED[:days]):
        key = add(project, title, ("backend", "frontend")[number % 2])
        command(project, "decide", id=project.asks("merge", key)["id"], approve=True)
        project.reaches("verified", key)
        project.skip(DAY)
    keys = {
        "merge": add(
            project, "Sum totals in whole cents", "backend", body=CRITERIA, labels=["bug"]
        ),
        "question": add(project, "Show prices in another currency", "frontend"),
        "alert": add(project, "Find the flaky payment test", "frontend", labels=["tests"]),
        "approval": add(project, "Publish the release notes", "backend", priority="high"),
    }
    for kind, key in keys.items():
        project.asks(kind, key)
    first = add(project, "Fix rounding on partial refunds", "backend", body="[long]")
    add(project, "Add gift notes to the order form", "frontend", body="[long]", priority="medium")
    add(project, "Email a receipt after a refund", "backend", blocked_by=[first])
    add(project, "Index orders by customer", "backend")
    add(project, "Keyboard focus in the cart drawer", "frontend", labels=["design"])
    add(project, "Rewrite the empty cart page", "frontend", held=True)
    for title, priority, labels in BACKLOG:
        add(project, title, priority=priority, labels=labels)
    runs = [run for run in project.get("/state")["runs"] if run["ended"] is None]
    for run in runs[1:]:
        until(lambda run=run: len(project.said(run["id"])) == 3)
    return keys
