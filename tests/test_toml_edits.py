"""An edit changes what it names, and no other line."""

import copy
import re
import tomllib

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from acc import settings_edits
from acc.errors import Refusal

PLAIN = """\
# The file's own note

[policies]
max_rounds = 3   # enough

# Ann writes
[agents.ann]
model = 'big'  # for now
# concurrency = 2

# Bob reviews
[agents.bob]
role = "reviewer"
# The hosts
[sandbox]
network = [
  "a.example",  # packages
  "b.example",
]
"""
TANGLED = """\
# The file's own note
agents.cy.model = "small"  # dotted
budgets = {per_day = 5}  # inline

[agents.ann]
  role = 'lead'  # indented

[policies]
rules.idle = false  # noisy
"max_rounds"=1

[checks]
prepare = '''
[agents.no]
# no comment
x = ]
'''  # a block
required = { test = "true", web = { command = 'x', env.TZ = "UTC", reports = [
  "a.xml",  # inside
] } }

# Out of order
[agents.bob]  # on the heading
[checks.env]
A = "#1"
"""


def edit(text, *changes):
    return settings_edits.with_values(text, [(tuple(key.split(".")), v) for key, v in changes])


ANN = "# Ann writes\n[agents.ann]\nmodel = 'big'  # for now\n# concurrency = 2\n\n"
BOB = '# Bob reviews\n[agents.bob]\nrole = "reviewer"\n'


@pytest.mark.parametrize(
    ("text", "key", "value", "old", "new"),
    [
        (PLAIN, "policies.max_rounds", 5, "3   # enough", "5   # enough"),
        (PLAIN, "policies.rules.stall", False, "# Ann", "[policies.rules]\nstall = false\n\n# Ann"),
        (PLAIN, "agents.ann", None, ANN, ""),
        (PLAIN, "agents.bob", None, BOB, ""),
        (PLAIN, "agents.bob.role", None, 'role = "reviewer"\n', ""),
        (PLAIN, "agents.bob.model", "m", BOB, f'{BOB}model = "m"\n'),
        (PLAIN, "agents.cy", {"role": "qa"}, BOB, f'{BOB}\n[agents.cy]\nrole = "qa"\n\n'),
        (PLAIN, "agents.ann", {"model": "m", "role": None}, "'big'", '"m"'),
        (PLAIN, "sandbox.network", ["a.example", "c"], '"b.example"', '"c"'),
        (TANGLED, "policies.rules.stall", False, "# noisy\n", "# noisy\nrules.stall = false\n"),
        (TANGLED, "budgets.per_issue", 2.5, "= 5}", "= 5, per_issue = 2.5}"),
        (TANGLED, "checks.required.web.env.TZ", "CET", '"UTC"', '"CET"'),
        (TANGLED, "agents.ann.enabled", False, "# indented\n", "# indented\n  enabled = false\n"),
        (TANGLED, "agents.di", {}, "[checks.env]", "\n[agents.di]\n\n[checks.env]"),
        (TANGLED, "checks.prepare", "a\nb\n", "[agents.no]\n# no comment\nx = ]\n", "a\nb\n"),
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_the_exact_text(text, key, value, old, new, end):
    assert old in text
    edited = edit(text.replace("\n", end), (key, value))
    assert edited == text.replace(old, new).replace("\n", end)


def test_an_agent_outlives_its_last_key():
    assert tomllib.loads(edit(TANGLED, ("agents.cy.model", None)))["agents"]["cy"] == {}


def test_the_comment_at_the_top_is_the_files():
    assert edit("# Ours\n[agents.ann]\nrole = 'qa'", ("agents.ann", None)) == "# Ours\n"


@pytest.mark.parametrize(
    ("key", "value"), [("policies.max_rounds.x", 1), ("sandbox.read", [None]), ("a", [{"b": 1}])]
)
def test_what_toml_cannot_hold_there_is_refused(key, value):
    with pytest.raises(Refusal) as caught:
        edit(PLAIN, (key, value))
    assert caught.value.code == "bad_value"


def places(table, at=()):
    for name, value in table.items():
        yield (*at, name)
        if isinstance(value, dict):
            yield from places(value, (*at, name))


def leaves(table, at=()):
    """All but empty tables, which come and go with dotted keys."""
    found = {}
    for name, value in table.items():
        found |= leaves(value, (*at, name)) if isinstance(value, dict) else {(*at, name): value}
    return found


NAMES = st.sampled_from(["ann", "rules", "role", "env", "a b", "x.y", "é=", "#"])
TEXTS = st.text("ab #'\"\\[]=\n\r\t\x1b\x7fé\u2028", max_size=6)
VALUES = st.recursive(
    st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | TEXTS
    | st.lists(TEXTS | st.sampled_from(["a.example", "b.example", "a.xml"]), max_size=4),
    lambda inner: st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=4,
)


@hypothesis_settings(max_examples=400)
@given(st.sampled_from([PLAIN, TANGLED, PLAIN.strip()]), st.sampled_from(["\n", "\r\n"]), st.data())
def test_any_edits_give_the_same_data_as_on_a_dict(text, end, data):
    text = text.replace("\n", end)
    for _ in range(4):
        before = tomllib.loads(text)
        key = data.draw(st.sampled_from([("agents",), *places(before)]))
        expected = table = copy.deepcopy(before)
        for name in key[:-1]:
            table = table[name]
        if isinstance(table.get(key[-1]), dict) and data.draw(st.booleans()):
            table, key = table[key[-1]], (*key, data.draw(NAMES))
        old, value = table.pop(key[-1], None), data.draw(st.none() | VALUES)
        table |= {} if value is None else {key[-1]: value}

        edited = settings_edits.with_values(text, [(key, value)])

        after = tomllib.loads(edited)
        assert {k: repr(v) for k, v in leaves(after).items()} == {
            k: repr(v) for k, v in leaves(expected).items()
        }
        assert (key in places(after)) == (value is not None)
        if text.count("\n") > 1:
            assert set(re.findall(r"\r?\n", edited)) <= {end}
        if value is not None and not isinstance(old, dict | list) and key != ("checks", "prepare"):
            comments = re.compile(r"# [A-Za-z][a-z' ]{4,}")
            assert comments.findall(edited) == comments.findall(text)
        text = edited
