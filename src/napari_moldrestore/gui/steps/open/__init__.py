"""The Open step."""
