"""Linear, by its GraphQL API."""
