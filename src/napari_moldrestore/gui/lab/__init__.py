"""The window in which methods are compared."""
