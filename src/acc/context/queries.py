"""Text as SQLite's full-text index is to see it. No query text is ever syntax."""

import re
import unicodedata

MOST_WORDS = 32
GAP = "\u200b"

# Scripts that put no spaces between words: Thai, Lao, kana, Han, and Hangul, which joins particles.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003134f"
_RUN = re.compile(f"([{_UNSPACED}]+)")
_FILLERS = """
    a an and are as at be but by can do does for from has have how i if in into is it its not of on
    or our should so that the their then this to was we what when where which why will with you
"""
FILLERS = frozenset(_FILLERS.split())


def indexed(text: str) -> str:
    """Each character of those scripts becomes a word, so that any run of them is a phrase."""
    if text.isascii():
        return text
    text = unicodedata.normalize("NFC", text)
    return _RUN.sub(lambda run: f"{GAP}{GAP.join(run[0])}{GAP}", text)


def shown(text: str) -> str:
    return " ".join(text.replace(GAP, "").split())


def terms(query: str) -> list[str]:
    """Its words, and its "quoted phrases"."""
    clean = re.sub(r"[\x00-\x1f\ud800-\udfff]", " ", query[:2000])
    found = (phrase or word for phrase, word in re.findall(r'"([^"]+)"|([^\s"]+)', clean))
    words = (each for each in found if any(map(str.isalnum, each)))
    return list(dict.fromkeys(words))[:MOST_WORDS]


def loose_terms(query: str) -> list[str]:
    """Those of which any one makes a note worth a look. An unspaced run gives each of its pairs."""
    found = []
    for term in terms(query):
        for at, piece in enumerate(_RUN.split(term)):
            pairs = [piece[n : n + 2] for n in range(max(1, len(piece) - 1))]
            found += pairs if at % 2 else [piece.lower().strip(".,:;?!()")]
    telling = (each for each in found if each not in FILLERS and any(map(str.isalnum, each)))
    return list(dict.fromkeys(telling))[:MOST_WORDS]


def phrase(term: str) -> str:
    """Neither kind of term holds a double quote."""
    return f'"{indexed(term)}"'
