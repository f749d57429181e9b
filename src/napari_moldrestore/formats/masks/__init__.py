"""Masks, scribbles and pigment classes as picture files."""
