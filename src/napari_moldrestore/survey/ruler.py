"""The pixel size, from two marks on a ruler in the picture."""

import math
from collections.abc import Sequence

from ..errors import MoldRestoreError

NEAREST = 20
"""Pixels. Between nearer marks, a slip of one pixel would change every area by over a tenth."""


def span_of(first: Sequence[float], second: Sequence[float]) -> float:
    """The distance in pixels between two marks, each a row and a column."""
    if not (span := math.dist(first, second)) >= NEAREST:
        raise MoldRestoreError(f"The marks are {span:.0f} pixels apart. Choose two that are at least {NEAREST} apart.")
    return span


def pixel_mm_between(first: Sequence[float], second: Sequence[float], mm: float) -> float:
    if not 0 < mm < math.inf:
        raise MoldRestoreError("The distance between the two marks must be a number of mm above 0.")
    return float(f"{mm / span_of(first, second):.5g}")
