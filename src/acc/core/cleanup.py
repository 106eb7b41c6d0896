"""What cleanup removed, on record."""

from acc.core.base import Command


class RecordCleanup(Command, frozen=True):
    pass
