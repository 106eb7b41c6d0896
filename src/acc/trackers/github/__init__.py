"""GitHub Issues, by its REST API."""
