from contextlib import nullcontext

from tests.support.trackers.github import FakeGitHub
from tests.support.trackers.linear import FakeLinear


class NoFake(nullcontext):
    """The local tracker is tested as it is."""

    TOKEN_ENV, token = "UNUSED_TOKEN", "unused"

    def settings(self):
        return {"kind": "local"}


REMOTE = ["github", "linear"]
FAKES = {"local": NoFake, "github": FakeGitHub, "linear": FakeLinear}
