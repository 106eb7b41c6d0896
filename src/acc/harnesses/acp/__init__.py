"""The Agent Client Protocol, and presets for the tools that speak it."""
