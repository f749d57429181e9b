"""The Restore step."""
