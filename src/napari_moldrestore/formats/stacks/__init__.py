"""Scans made of pictures: a folder with one for each band, or the pages of a TIFF."""
