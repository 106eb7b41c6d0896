from typing import get_args

from acc.core.event_kinds import TYPES, EventKind
from acc.core.transaction import EVENT_TYPES


def test_every_event_type_has_exactly_one_kind():
    listed = sorted(type for types in TYPES.values() for type in types)

    assert listed == sorted(each.__struct_config__.tag for each in EVENT_TYPES)
    assert set(TYPES) == set(get_args(EventKind))
