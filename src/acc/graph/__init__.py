"""The code graph. Graphify extracts it in a child process, and queries read an index of it."""
