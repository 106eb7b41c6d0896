"""The files that a team shares: the contract, the brief, skills, and the vault of notes."""
