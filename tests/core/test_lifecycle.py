from itertools import pairwise, product
from typing import get_args

import pytest

from acc.core.lifecycle import CATEGORIES, EDGES, GATES, SIDE, IssueState, walk
from acc.errors import Refusal

STATES = get_args(IssueState)


def test_every_state_has_edges_and_a_category_and_can_be_reached():
    assert set(EDGES) == set(CATEGORIES) == set(STATES)
    for state in STATES:
        assert ["backlog", *walk("backlog", state, set(GATES))][-1] == state


def test_a_walk_records_every_state_on_the_way():
    assert walk("backlog", "running", set()) == ["selected", "next", "now", "running"]
    assert walk("approved", "verified", set(GATES)) == ["merged", "verified"]
    assert walk("merged", "deployed", set(GATES)) == ["release_candidate", "deployed"]


@pytest.mark.parametrize(
    "proved", [set(), {"approved"}, {"approved", "merged"}, set(GATES)], ids=len
)
def test_no_walk_leaves_the_edges_cuts_through_a_side_state_or_crosses_a_shut_gate(proved):
    for start, goal in product(STATES, STATES):
        try:
            path = walk(start, goal, proved)
        except Refusal:
            continue
        assert all(after in EDGES[before] for before, after in pairwise([start, *path]))
        assert not set(path[:-1]) & set(SIDE)
        assert set(path) & set(GATES) <= proved


def test_a_refusal_names_the_missing_evidence():
    with pytest.raises(Refusal, match="approving review"):
        walk("running", "verified", set())
    with pytest.raises(Refusal, match="cannot go from verified to backlog"):
        walk("verified", "backlog", set(GATES))
