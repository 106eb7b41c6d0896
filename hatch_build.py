"""Builds the dashboard into the package, so that a wheel, or an install from git, has it."""

import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

REMEDY = "Building the dashboard needs npm, with Node.js 26 or later. A built wheel does not."


class DashboardHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if not shutil.which("npm"):
            raise SystemExit(REMEDY)
        for arguments in (["ci", "--omit=dev", "--ignore-scripts"], ["run", "build"]):
            if subprocess.run(["npm", *arguments], cwd=Path(self.root, "web")).returncode:
                raise SystemExit(REMEDY)
