"""The synthetic painting: its paints, its brushes and its motifs, and the scan that is made of it."""

from .scan import arguments_of, clean_sample, make_sample

__all__ = ["arguments_of", "clean_sample", "make_sample"]
