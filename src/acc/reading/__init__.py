"""Pure readers of what people and agents write."""
