"""The same object on two dates: one capture laid over the other, and what has changed between them."""
