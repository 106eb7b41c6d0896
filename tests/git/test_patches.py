import base64

from hypothesis import given
from hypothesis import strategies as st

from acc.redaction import Redactor
from acc.redaction.patches import redact

KEY_LINES = [base64.b64encode(bytes(range(n, n + 48))).decode() for n in (200, 120, 160)]
PARTS = [
    *KEY_LINES,
    *(f"-----{end} PRIVATE KEY-----" for end in ("BEGIN", "END")),
    "x = 1",
    "+",
    "",
]


@given(
    st.lists(st.tuples(st.sampled_from("+- "), st.sampled_from(["", "  "]), st.sampled_from(PARTS)))
)
def test_a_redacted_patch_keeps_its_signs_and_no_line_of_a_key(rows):
    lines = ["".join(row) for row in rows]
    shown = redact(Redactor(), "".join(f"{line}\n" for line in lines)).split("\n")[:-1]
    assert [line[0] for line in shown] == [line[0] for line in lines]
    assert not any(key in line for line in shown for key in KEY_LINES)
    assert all(a == b for a, b in zip(lines, shown, strict=True) if a.endswith("x = 1"))
