"""Keeps the tracker and the log in step: issues come in, and the outbox goes out."""
