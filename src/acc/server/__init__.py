"""The HTTP door: a module for each area, and no business rules."""
