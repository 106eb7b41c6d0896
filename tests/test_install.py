"""The package works from a wheel that is built from a git URL, away from the checkout."""

import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

pytestmark = pytest.mark.cold

ROOT = Path(__file__).parents[1]
BUILT = shutil.ignore_patterns("dashboard", "node_modules")


@pytest.mark.timeout(400)
def test_an_installed_copy_runs_the_demo_and_serves_the_dashboard(project):
    for name in ("pyproject.toml", "hatch_build.py", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, project.root)
    shutil.copytree(ROOT / "src/acc", project.root / "src/acc", ignore=BUILT)
    shutil.copytree(ROOT / "web", project.root / "web", ignore=BUILT)
    project.git("add", "--all")
    project.git("commit", "-qm", "The package")
    pip, offline = [sys.executable, "-m", "pip", "-q"], ["--no-deps", "--no-build-isolation"]
    source = f"git+{project.root.as_uri()}"
    subprocess.run([*pip, "wheel", *offline, "-w", project.folder, source], check=True)
    [target] = project.folder.glob("*.whl")
    place = project.folder / "venv"
    venv.create(place, symlinks=True)
    # Its dependencies are borrowed from ours. A folder named in a .pth file has its own ignored, so
    # our editable copy stays out of sight.
    [packages] = place.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    install = [
        place / "bin/python",
        "-m",
        "pip",
        "-q",
        "install",
        "--ignore-installed",
        "--no-warn-conflicts",
    ]
    subprocess.run([*install, *offline, target], check=True)
    project.program = [str(place / "bin/acc")]

    project.up()
    assets = re.findall(r'"(/assets/[^"]+)"', project.api("GET", "/").text)
    assert {Path(each).suffix for each in assets} == {".js", ".css", ".svg"}
    assert {project.api("GET", each).status_code for each in assets} == {200}
    assert (packages / "acc/services/templates/implement.md").exists()
    issues = project.acc("demo", "--yes", cwd=project.home)
    assert [issue["state"] for issue in issues] == ["verified", "verified"]
