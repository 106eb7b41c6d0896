import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from acc.reading.criteria import parse, tick

TITLES = [
    "## Acceptance criteria",
    "# ACCEPTANCE CRITERIA:",
    "##Acceptance Criteria",
    "### ✅ Acceptance criteria (required)",
    "## 3. **Acceptance criteria**",
    "Acceptance criteria\n---",
    "**Acceptance criteria**",
    "**Acceptance Criteria:**",
    "acceptance criteria:",
    "AC:",
    "Definition of Done",
    "Done when:",
]
BULLETS = [
    "- [ ] ",
    "- [x] ",
    "* [X] ",
    "- [] ",
    "-[ ] ",
    "[ ] ",
    "+ ",
    "1. ",
    "2) [ ] ",
    "• ",
    "    - ",
]
TEXTS = ["`parse()` returns a list", "[docs](a.md) are **updated**", "--force works", "Prints: ok"]


@given(
    st.sampled_from(["", "\ufeff", "Steps:\n- [ ] other\n\n", "Some prose.\n\n"]),
    st.sampled_from(TITLES),
    st.sampled_from(BULLETS),
    st.lists(st.sampled_from(TEXTS), min_size=1),
    st.sampled_from(["", "\nThanks!", "\n# Other\n- other", "**Notes**\n- other"]),
    st.sampled_from(["\n", "\r\n", "\n\n"]),
)
def test_checklists_as_people_type_them(before, title, bullet, texts, after, newline):
    lines = [before + title, *(bullet + text for text in texts), after]
    assert parse(newline.join(lines)) == texts


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("## Acceptance criteria\n- a\n  - b\n- c\n  wrapped", ["a", "b", "c wrapped"]),
        ("## Acceptance criteria\nAll of:\n### API\n- a\n### UI\n- b\n## More\n- c", ["a", "b"]),
        ("## Acceptance criteria\n- a\n\nOut of scope:\n- b", ["a"]),
        ("## Acceptance criteria\n<!--\n- example\n-->\n- a <!-- why -->\n- [ ]", ["a"]),
        ("## Acceptance criteria\n- a\n  ```\n  - code\n  ```\n- b", ["a", "b"]),
        ("- Acceptance criteria:\n  - a\n- Estimate: 2", ["a"]),
        ("> **Acceptance criteria**\n> - a", ["a"]),
        ("Acceptance criteria: it builds", ["it builds"]),
        ("## Definition of done\n- a\n## Acceptance criteria\n- b", ["b"]),
        ("### Acceptance criteria\n\nOne\nTwo\n\n### Terms\n\n- [x] I agree", ["One", "Two"]),
        ("### Acceptance criteria\n\n_No response_\n\n### Terms\n\n- [x] I agree", []),
        ("```\n## Acceptance criteria\n- a\n```", []),
        ("The acceptance criteria are unclear.\n- a", []),
        ("Acceptance criteria:\n2) a\n3) b", ["a", "b"]),
        ("## Acceptance criteria\n    - a\n    - b", ["a", "b"]),
        ("Acceptance criteria:\n\t* a\n\t* b", ["a", "b"]),
        ("- [ ] a", []),
        ("", []),
    ],
)
def test_bodies(body, expected):
    assert parse(body) == expected


@given(st.text())
def test_criteria_are_single_lines_with_text(text):
    for criterion in parse(f"## Acceptance criteria\n{text}"):
        assert criterion.strip()
        assert "\n" not in criterion


@given(
    st.sampled_from(["", "\ufeff", "Steps:\n- [ ] other\n\n", "```\n- [ ] --force works\n```\n"]),
    st.sampled_from(TITLES),
    st.sampled_from(BULLETS),
    st.lists(st.sampled_from(TEXTS), min_size=1, unique=True),
    st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    st.booleans(),
)
def test_ticking_changes_only_those_boxes(before, title, bullet, texts, newline, met):
    def body(first):
        lines = [before + title, first + texts[0], *(bullet + text for text in texts[1:])]
        return newline.join([*lines, "# Other", f"- [ ] {texts[0]}"])

    is_right = met == ("x" in bullet.lower())
    ticked = bullet if is_right else re.sub(r"\[.?\]", "[x]" if met else "[ ]", bullet)

    assert tick(body(bullet), texts[:1], met) == body(ticked)


@given(st.text("-[] x\n\r#a>`1.\t\u2028\x0b\x00", max_size=60))
def test_ticking_never_changes_the_criteria(text):
    body = f"## Acceptance criteria\n{text}"
    assert parse(tick(body, parse(body), True)) == parse(body)


def test_an_issue_form_may_fence_its_answer():
    body = "### Acceptance criteria\n\n```Markdown\n- [ ] a\n- [ ] b\n```\n\n### Logs\n\n- c"

    assert parse(body) == ["a", "b"]
    assert tick(body, ["b"], True) == body.replace("[ ] b", "[x] b")
