"""What to tell the person who marks: how much is covered, and where another stroke would help."""

from collections.abc import Iterable

import cv2
import numpy as np

from . import spots
from .marking import Marking

UNSURE = (50, 200)
"""The range of predictions that could go either way."""
SETTLED_WITHIN = 4
"""Pixels around handwork that need no further stroke."""


def describe_mask(mask: np.ndarray) -> str:
    pixels, count = int(np.count_nonzero(mask)), spots.count_spots(mask)
    if not pixels:
        return "no damage"
    share = f"{pixels / mask.size:.1%}" if pixels >= 0.001 * mask.size else "under 0.1%"
    return f"{count:,} spot{'s' * (count > 1)}, {share} of the scan ({pixels:,} pixel{'s' * (pixels > 1)})"


def unsure_areas(marking: Marking) -> np.ndarray:
    """Where the forest could not decide, and no hand has. The thin edge that every spot has does not count."""
    unsure = spots.grow(spots.grow((marking.prediction >= UNSURE[0]) & (marking.prediction <= UNSURE[1]), -2), 2)
    settled = marking.scribbles | marking.corrections | marking.protected | marking.unsearched
    return unsure & ~spots.grow(settled > 0, SETTLED_WITHIN)


def next_place(unsure: np.ndarray, visited: Iterable[tuple[int, int]]) -> tuple[int, int] | None:
    """The innermost pixel of the largest unsure area that holds no visited pixel."""
    numbers, areas = spots.label_spots(unsure)
    areas[[0, *(numbers[pixel] for pixel in visited)]] = 0
    if not areas.any():
        return None
    depth = cv2.distanceTransform(np.pad(numbers == areas.argmax(), 1).astype(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    row, column = np.unravel_index(depth.argmax(), depth.shape)
    return int(row), int(column)
