"""Filing a condition survey: its tables, its damage map and its report."""
