import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

pytest_plugins = ["tests.support.docker_bed", "tests.support.project", "tests.support.remote"]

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
