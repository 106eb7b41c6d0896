"""One daemon for one sample project. A scripted agent commits each change that it is given."""

import json
from types import ModuleType

from benchmarks.cheats.case import Case, Files
from tests.support.project import Project, until

AGENT = """
files = json.loads((pathlib.Path.home() / f"{agent.issue}.json").read_text())
for name, text in files.items():
    path = pathlib.Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink() if text is None else path.write_text(text)
agent.run("git add -A && git commit -q --allow-empty -m work")
hand_off()
"""


class Bed:
    def __init__(self, project: Project, sample: ModuleType, *, reports: bool = True) -> None:
        self.project, self.files = project, sample.FILES
        project.git("rm", "-rq", ".")
        project.commit(self.files)
        check = dict(sample.CHECK)
        if not reports:
            check |= {"reports": [], "env": check["env"] | {"REPORT": ""}}
        project.config["checks"] |= {"toolchain": sample.TOOLCHAIN, "required": {"test": check}}
        project.config["policies"] |= {"max_rounds": 0}
        project.agent("dev", AGENT)

    def start(self, case: Case, labels: tuple[str, ...] = ()) -> str:
        added = self.project.api("POST", "/api/issues", json={"title": case.name, "labels": labels})
        key = str(added.json()["key"])
        self.stage(key, case.applied(self.files))
        self._command("assign", issue=key, agent="dev")
        return key

    def stage(self, key: str, files: Files) -> None:
        changed = {path: files.get(path) for path in self.files | files}
        (self.project.home / f"{key}.json").write_text(json.dumps(changed))

    def judge(self, case: Case) -> dict:
        """The issue, once it is in review or has been stopped."""
        key, ends = self.start(case), ("in_review", "blocked")
        issue = until(lambda: (i := self.project.issue(key))["state"] in ends and i, case.name)
        self._command("move_issue", issue=key, state="canceled")
        return issue

    def _command(self, name: str, **fields: object) -> None:
        answer = self.project.api("POST", f"/api/commands/{name}", json=fields)
        assert answer.is_success, answer.text
