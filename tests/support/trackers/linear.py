from tests.support.trackers.fake import FakeTracker


class FakeLinear(FakeTracker):
    pass
