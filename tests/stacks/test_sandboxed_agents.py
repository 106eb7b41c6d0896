"""The real coding tools, from inside their sandboxes, against a real stack."""

import contextlib

import pytest

from tests.real.beds.base import Run
from tests.real.beds.claude import ClaudeBed
from tests.real.beds.codex import CodexBed
from tests.real.test_contract import work

pytestmark = [pytest.mark.real, pytest.mark.slow]

PROBE = """
import os, urllib.request
print("It says", urllib.request.urlopen(os.environ["ACC_STACK_URL"] + "/app.txt").read().decode())
"""


@pytest.mark.parametrize("kind", [ClaudeBed, CodexBed], ids=["claude", "codex"])
def test_an_agents_own_command_reaches_its_stack(shop, kind):
    shop.commit({"probe.py": PROBE})
    shop.config["stack"] = {"per_assignment": True}
    with contextlib.ExitStack() as stack:
        bed = kind(shop, stack)
        bed.agent("dev", [Run("python3 probe.py"), *work()])
        shop.up().start()
        shop.reaches("in_review")

        assert "It says one" in bed.requests("dev")[-1]
