"""Finding a scan's wavelengths in lists, tables and names."""
