"""SQLite: the event log, snapshots, the outbox and tail cursors."""
