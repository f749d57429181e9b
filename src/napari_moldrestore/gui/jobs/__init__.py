"""Keeping the window responsive: jobs on other threads, and a queue for what only the GUI thread may do."""
