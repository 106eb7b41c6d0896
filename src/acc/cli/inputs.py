"""Text that the owner gives in a file."""

import click

from acc.errors import Refusal

MAX_CHARACTERS = 200_000
FILE = click.Path(allow_dash=True)


def read_text(path: str) -> str:
    try:
        with click.open_file(path, encoding="utf-8-sig") as file:
            text: str = file.read(MAX_CHARACTERS + 1)
    except OSError as error:
        cause = f"{path} cannot be read: {error.strerror}."
        raise Refusal("bad_file", cause, "Give a text file, or - for standard input.") from None
    except UnicodeDecodeError:
        raise Refusal("bad_file", f"{path} is not UTF-8 text.", "Save it as UTF-8.") from None
    if "\0" in text:
        raise Refusal("bad_file", f"{path} is not UTF-8 text.", "Save it as UTF-8.")
    if not text.strip():
        raise Refusal("bad_file", f"{path} is empty.", "Write the text there, or leave it out.")
    if len(text) > MAX_CHARACTERS:
        cause = f"{path} has over {MAX_CHARACTERS:,} characters."
        raise Refusal("bad_file", cause, "Commit the long text, and name its file instead.")
    return text
