"""Effects. Each service has one job, and works out what it owes from the state."""
