"""First use: what `acc init` proposes, and what `acc doctor` looks for."""
