"""How a coding tool is driven: one Protocol, and a module for each tool."""
