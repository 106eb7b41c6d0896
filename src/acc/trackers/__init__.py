"""Where issues live: one Protocol, and a module for each tracker."""
