"""The manual names every setting, command, failure and kind of Decision."""

from pathlib import Path

import pytest

from acc.cli import acc
from acc.core import access, config, decisions, failures

ROOT = Path(__file__).parents[1]
MANUAL = "".join(path.read_text() for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")])
SECTIONS = set(config.Section.__subclasses__()) - {config.Config}

assert access, "importing it registers every kind of Decision"


@pytest.mark.parametrize(
    "names",
    [
        {f"`{field}`" for s in SECTIONS for field in s.__struct_fields__} - {"`required`"},
        {f"acc {name}" for name in acc.commands},
        {f"`{name}`" for name in [*failures.FAILURES, *decisions.KINDS]},
    ],
    ids=["settings", "commands", "failures and Decisions"],
)
def test_nothing_is_left_out(names):
    assert {name for name in names if name not in MANUAL} == set()
