from tests.support.trackers.fake import FakeTracker


class FakeGitHub(FakeTracker):
    pass
