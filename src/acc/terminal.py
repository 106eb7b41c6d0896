_CONTROLS = dict.fromkeys([*range(9), 11, 12, *range(14, 32), *range(127, 160)], "\ufffd")
_REPLACEMENTS = _CONTROLS | {13: ""} | dict.fromkeys([*range(0x202A, 0x202F)], "\ufffd")


def printable(text: str) -> str:
    """Other people's text cannot move the cursor, hide a line or reverse one."""
    return text.translate(_REPLACEMENTS)
