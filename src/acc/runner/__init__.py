"""The detached process that owns a coding CLI's pipes, and the daemon's `handle` on it.

Only `handle` is for the daemon. The rest runs once per agent, so it imports as little as it can:
no `typing`, `pathlib`, `subprocess` or `dataclasses`, which together would add half its memory.
"""
