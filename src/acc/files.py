import os
from pathlib import Path


def end_of(path: Path, size: int) -> str:
    """The last whole lines of a text file that fit in `size` bytes; empty if it is missing."""
    if not path.exists():
        return ""
    with path.open("rb") as file:
        cut = file.seek(max(0, file.seek(0, os.SEEK_END) - size)) > 0
        text = file.read().decode(errors="replace")
    return (text.partition("\n")[2] or text if cut else text).strip()
