import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from acc.reading import markdown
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


H, B = "## Acceptance criteria\n", "**Acceptance criteria**\n\n"
ONE, TWO = "- [ ] a\n", "- [ ] b\n"


@pytest.mark.parametrize(
    "title",
    [
        "## :white_check_mark: Acceptance Criteria",
        "## Acceptance Criteria :dart:",
        "## \u2139\ufe0f Acceptance Criteria",
        "<details>\n<summary>Acceptance criteria</summary>",
        "<details open><summary>\n<b>Acceptance criteria</b>\n</summary>",
        "<details><summary><h3>Acceptance criteria</h3></summary>",
        '<h2 id="ac">Acceptance criteria</h2>',
        "<b>Acceptance criteria:</b>",
        "<u>Acceptance criteria</u>",
        "<p><strong>Acceptance criteria</strong></p>",
        "## Acceptance Criteria / Definition of Done",
        "## Requirements & Acceptance Criteria",
        "## Acceptance criteria for v1",
        "**Acceptance criteria - MVP**",
        "## User acceptance criteria",
        "Proposed acceptance criteria:",
        "A/C:",
        f"## Acceptance tests\n- run them\n{H}",
        f"## Proposed acceptance criteria\n- old\n{H}",
    ],
)
@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_other_titles(title, gap):
    body = title + gap + ONE + TWO

    assert parse(body) == ["a", "b"]
    assert tick(body, ["b"], True) == body.replace("[ ] b", "[x] b")


@pytest.mark.parametrize("title", [H, B, "Acceptance criteria:\n"])
@pytest.mark.parametrize("label", ["{}:\n", "**{}**\n", "**{}:**\n\n", "<b>{}</b>\n", "\n{}\n"])
@pytest.mark.parametrize("between", ["", "\n", "\n---\n", "\nSee the design.\n\n", "notes"])
@pytest.mark.parametrize("box", ["[ ] ", ""])
def test_every_group_counts(title, label, between, box):
    between = f"{label.format('Notes')}- no\n" if between == "notes" else between
    groups = [f"{label.format(name)}- {box}{name[0]}\n" for name in ("api", "browser", "cli")]

    assert parse(title + between.join(groups) + "\n**Steps to reproduce**\n- no") == [*"abc"]


@pytest.mark.parametrize("title", [H, B])
@pytest.mark.parametrize(
    "after",
    [
        "**Technical notes**\n- no",
        "### Implementation notes\nRedis:\n- [ ] no",
        "### Out of scope for now\n- no",
        "### Notes\n- no\n### Rollout\n- no",
        "### Screenshots\n- no",
        "Related issues:\n- #12",
        "<details><summary>What I saw</summary>\n\n- no\n\n</details>",
        "```[tasklist]\n### Tasks\n- [ ] no\n```",
        "```gherkin\nGiven an example\n```",
        "---\n\n- [x] I searched for duplicates",
        "- [ ] ~~dropped~~",
        "- [ ] <del>dropped</del>",
        "\\* A footnote",
    ],
)
def test_what_follows_a_checklist_is_no_criterion(title, after):
    assert parse(f"{title}{ONE}{TWO}\n{after}") == ["a", "b"]


@pytest.mark.parametrize(
    "body",
    [
        f"{H}{ONE}\n---\n{TWO}",
        f"{H}{ONE}\n---\n- b",
        f"{H}{ONE}### Logs\n{TWO}",
        f"{H}{ONE}### Expected behaviour\n- b",
        f"{H}{ONE}### Notes page\n- b",
        f"{H}{ONE}### Technical notes\n- no\n### Frontend\n{TWO}",
        f"{H}{ONE}  Notes:\n  - no\n{TWO}",
        f"{H}{ONE}\n<img src=x>\n{TWO}",
        f"{H}{ONE}<details><summary>More</summary>\n\n{TWO}</details>",
        f"{H}{ONE}<details><summary>Logs</summary>\n\n- no\n</details>\n\n{TWO}",
        H + "".join(f"<details><summary>UI</summary>\n\n- {x}\n</details>\n" for x in "ab"),
        f"<details><summary>Acceptance criteria</summary>\n\n{ONE}## UI\n{TWO}</details>\n\n- no",
        "<h2>Acceptance criteria</h2><ul><li>a</li>\n<li><p>b</p></li></ul>",
        f"```[tasklist]\n### Acceptance criteria\n{ONE}{TWO}```\n- [ ] no",
        f"{B}```[tasklist]\n### Tasks\n{ONE}{TWO}```",
        f"## Acceptance criteria for the API\n{ONE}## Acceptance criteria for the UI\n{TWO}",
        f"{B}{ONE}\nFrontend:\n{TWO}",
        f"{B}{ONE}{TWO}\n**Rollout**\n- [ ] no",
        f"{B}All of these:\n{ONE}{TWO}\nWhat I tried:\n- no",
        f"{B}a\nb\n\n**Rollout**\n- no",
        f"{H}| # | Criterion |\n|---|:-:|\n| 1 | a |\n| 2 | b |",
        f"{H}Done | Criterion\n--|--\n[x] | a\n[ ] | b",
        f"{H}\\- a\n1\\. b",
        f"{'- ' * 12}deep\n{H}{ONE}{TWO}",
    ],
)
def test_both_criteria_are_found(body):
    assert parse(body) == ["a", "b"]


@pytest.mark.parametrize(
    "title", ["## Missing acceptance criteria", "## Notes on acceptance criteria", f"{B}**Tasks**"]
)
def test_a_mention_is_no_title(title):
    assert parse(f"{title}\n{ONE}") == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "It loads in under\ntwo seconds.\nIt works.",
            ["It loads in under two seconds.", "It works."],
        ),
        ("It loads\nin under\n`t` or so", ["It loads", "in under", "`t` or so"]),
        ("It loads\nin under\ntwo seconds.", ["It loads in under two seconds."]),
        ("It calls the\nAPI", ["It calls the API"]),
        ("Works offline\nnpm test passes", ["Works offline", "npm test passes"]),
        ("Given a user,\nwhen x\nthen y.", ["Given a user,", "when x", "then y."]),
        ("- [ ] a\n### Logs\n- API\n  - [ ] b", ["a", "API", "b"]),
        ("- ~~Old~~ new ~~words~~", ["~~Old~~ new ~~words~~"]),
        (
            "```gherkin\nFeature: F\n@tag\nScenario: A\n  Given a\n  Then b\nScenario: B\n```",
            ["Scenario: A Given a Then b", "Scenario: B"],
        ),
    ],
)
def test_texts(text, expected):
    assert parse(H + text) == expected


@pytest.mark.parametrize("bullet", ["", "* ", "\\- ", "\\* "])
def test_an_escaped_box_is_a_box(bullet):
    body = f"{H}{bullet}\\[ \\] a\n{bullet}\\[ \\] b"

    assert parse(body) == parse(tick(body, ["b"], True)) == ["a", "b"]
    assert tick(body, ["b"], True) == body.replace("[ \\] b", "[x\\] b")


@pytest.mark.parametrize(
    "slow", [">" * 90 + "a\n" * 4000, "> # a\nb\n" * 2000], ids=["deep", "many"]
)
def test_quotes_are_read_within_a_budget(slow, monkeypatch):
    scanned, real = [], markdown.blockquote

    def counted(state, start, end, silent):
        scanned.append(0 if silent else end - start)
        return real(state, start, end, silent)

    monkeypatch.setattr(markdown, "blockquote", counted)

    assert parse(f"{slow}\n{H}{ONE}") == ["a"]
    assert 0 < sum(scanned) < 2 * markdown.MOST_QUOTED
