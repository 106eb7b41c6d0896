"""Shared context: freezing it, reading it, editing it, and writing notes back."""
