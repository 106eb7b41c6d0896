import pytest

from tests.support.story import story
from tests.support.trackers import FAKES, REMOTE
from tests.support.trackers.bench import bench_for
from tests.support.trackers.office import Office

__all__ = ["story"]


@pytest.fixture(params=REMOTE)
def office(request, story, tmp_path, monkeypatch):
    with bench_for(FAKES[request.param](), tmp_path, monkeypatch) as bench:
        yield Office(story, bench)
