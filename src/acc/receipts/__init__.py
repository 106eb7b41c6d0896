"""Portable proof of one issue's work: writing it from the log, and verifying it anywhere."""
