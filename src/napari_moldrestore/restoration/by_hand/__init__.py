"""The conservator's last word on a restored spot: what was decided, and how that is laid over any result."""
