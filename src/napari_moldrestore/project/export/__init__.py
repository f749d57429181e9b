"""What is filed: the restored scan with its recipe, the pictures and the report."""
