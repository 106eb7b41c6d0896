import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

pytest_plugins = [
    "tests.support.docker_bed",
    "tests.support.forks",
    "tests.support.project",
    "tests.support.remote",
]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def folder():
    """An empty folder outside the system's temp folder, where data folders are refused."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "one-connect-tests"
    cache.mkdir(parents=True, exist_ok=True)
    path = Path(tempfile.mkdtemp(dir=cache)).resolve()
    yield path
    shutil.rmtree(path, ignore_errors=True)


def pytest_configure(config):
    config.addinivalue_line("markers", "cold: `project` starts its programs anew, and forks none")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Coding tools take seconds to start, so CI runs their main job, and the sandboxes' test."""
    in_ci = ("test_a_job_", "test_from_issue_add_to_verified", "test_the_sandbox_holds")
    for item in items:
        if item.path.parent.name == "real" and not item.name.startswith(in_ci):
            item.add_marker(pytest.mark.slow)
