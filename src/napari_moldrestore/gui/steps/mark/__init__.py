"""The Mark step."""
