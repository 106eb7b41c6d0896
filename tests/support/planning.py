"""A lead with a plan of three issues, each of which builds on those before it."""

LEAD = """
issues = [
    dict(id="ui", title="Add the sign-in button", depends_on=["api", "store"], scope=["src/ui*"]),
    dict(id="store", title="Store passkeys", scope=["src/store*"], assignee="dev", priority="High"),
    dict(id="api", title="Verify a passkey", depends_on=["Store"], description="Use the store."),
]
issues = [dict(each, criteria=["It has a test"]) for each in issues]
agent.say(agent.prompt)
agent.say(agent.call("propose_plan", summary="Loop", issues=[dict(issues[0], depends_on=["ui"])]))
agent.call("propose_plan", summary="From the store up", notes="No **new** library.", issues=issues)
agent.finish("Planned.")
"""
DEV = """
agent.say(" ".join(sorted(os.listdir("src"))))
work("src/" + {"ACC-2": "store", "ACC-3": "api", "ACC-4": "ui"}[os.environ["ACC_ISSUE"]])
"""


def staff(project):
    return project.agent("lead", LEAD, role="lead").agent("dev", DEV, concurrency=3).reviewer()
