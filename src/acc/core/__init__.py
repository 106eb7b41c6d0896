"""Records, commands, events and rules. Nothing here does I/O."""
