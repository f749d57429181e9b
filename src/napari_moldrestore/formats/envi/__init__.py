"""ENVI headers and their data files."""
