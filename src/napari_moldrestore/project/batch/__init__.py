"""Restoring a whole collection of scans."""
