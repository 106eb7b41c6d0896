"""One Connect: run a team of coding agents, and merge only what is proved."""
