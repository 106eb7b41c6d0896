"""Reads what a change does to a project's tests, from its files and from runs of its checks."""
