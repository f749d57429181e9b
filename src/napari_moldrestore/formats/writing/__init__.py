"""Safe writing: whole or not at all, and never over an original."""
