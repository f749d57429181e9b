"""The synthetic painting: its paints, its brushes and its motifs, and the scan that is made of it."""

from .scan import EDITION, arguments_of, clean_sample, make_sample

__all__ = ["EDITION", "arguments_of", "clean_sample", "make_sample"]
