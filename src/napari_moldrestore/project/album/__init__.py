"""A folder of scans or photographs whose leaves learn from one another's marks."""
