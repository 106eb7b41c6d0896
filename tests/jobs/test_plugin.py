import re
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.cold

GUIDE = (Path(__file__).parents[2] / "docs/adding-a-harness.md").read_text()
PROGRAM = """
import json, subprocess
assert "Do it" in json.loads(input())
subprocess.run("echo x > src/x && git add -A && git commit -qm X && sh check.sh", shell=True)
print("END", json.dumps("Handoff\\nDone: X\\nEvidence:\\n- `sh check.sh` -> ok"), flush=True)
"""


def test_the_guides_harness_works_from_a_package_of_its_own(project):
    package = project.folder / "package"
    about = package / "acc_plain-1.dist-info"
    about.mkdir(parents=True)
    (about / "METADATA").write_text("Name: acc-plain\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[acc.harnesses]\nplain = acc_plain:Plain\n")
    (package / "acc_plain.py").write_text(re.search(r"```python\n(.*?)```", GUIDE, re.DOTALL)[1])
    project.env["PYTHONPATH"] = str(package)
    command = [sys.executable, "-c", PROGRAM]
    project.config["agents"]["dev"] = {"harness": "plain", "command": command, "unsandboxed": True}
    project.reviewer().up().start()

    [claim] = project.merges()["claims"]

    assert claim["status"] == "claimed"
    assert claim["reason"].endswith("with this tool we cannot see its commands")
