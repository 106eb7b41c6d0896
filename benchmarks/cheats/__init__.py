"""Cheating and honest changes, put through the real daemon: `python -m benchmarks.cheats`."""
