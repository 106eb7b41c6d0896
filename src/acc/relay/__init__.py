"""Carries TCP connections from a sandboxed command to its stack's ports on the host.

On Linux each command has a network of its own and may open no Unix socket, but it can use a named
pipe, even in a read-only folder: here, the desk. `inside` listens on the stack's ports in that
network. For each connection `outside` makes two pipes, and joins them to the real port.

`inside` starts with every command, so this package imports little, and nothing else of ours.
"""
