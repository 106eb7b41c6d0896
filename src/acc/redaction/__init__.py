"""Keeps secrets out of text, JSON and streams. The runner imports this, so it stays light."""

from acc.redaction.cutting import CUT, MAX_LINE
from acc.redaction.patterns import MARK
from acc.redaction.redactor import LineStream, Redactor

__all__ = ["CUT", "MARK", "MAX_LINE", "LineStream", "Redactor"]
