"""Nothing starts while the disk is nearly full."""

from acc.core.base import Command


class ReportDisk(Command, frozen=True):
    pass
