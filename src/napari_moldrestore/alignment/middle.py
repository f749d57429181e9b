"""Telling two objects apart that were photographed on one mount, whose ruler and colour chart align perfectly."""

from dataclasses import replace

import cv2
import numpy as np

from .finding import COARSE_SIDE
from .transform import Alignment, reduced, without_gaps

MIDDLE = 0.4
"""The share of each side that is taken to show the object."""
SIGMA, CELL = 1.2, 24
"""Of the gradients, and of the squares within which an edge keeps its sign, in pixels at `COARSE_SIDE`."""
LEAST_DETAIL, FEWEST_PIXELS = 0.005, 4000
"""A middle tells nothing below this RMS gradient, as a share of its brightness, or with fewer pixels."""
LEAST_SHARED = 0.3
"""Of the plainer middle's gradient, the other has about all if it shows the same object, and up to 0.2 by chance."""
ON_ONE_MOUNT = (
    "Their surroundings match, but their middles do not: they show two objects on one mount, or the object was moved "
    "on it."
)


def middles_differ(
    fixed: np.ndarray, moving: np.ndarray, alignment: Alignment, ignored: np.ndarray | None = None
) -> bool:
    """Whether both pictures have detail in the middle, and neither has the other's. One may well add to it, or lose it.

    `ignored` is true on the fixed picture's pixels that may have changed.
    """
    factor = max(1, max(fixed.shape) / COARSE_SIDE, 1 / alignment.scale)
    (small, shrinking), (other, other_shrinking) = reduced(fixed, factor), reduced(moving, factor * alignment.scale)
    middle = tuple(slice(round(side * (1 - MIDDLE) / 2), round(side * (1 + MIDDLE) / 2)) for side in small.shape)
    lines = ((np.arange(part.start, part.stop) + 0.5) / shrinking[at, at] - 0.5 for at, part in enumerate(middle))
    places = replace(alignment, matrix=other_shrinking @ alignment.matrix).places_at(*lines).astype(np.float32)
    small, laid = small[middle], cv2.remap(other, places[..., 1], places[..., 0], cv2.INTER_LINEAR, borderValue=np.nan)
    known = np.isfinite(small + laid) & (ignored is None or reduced(ignored, factor)[0][middle] == 0)
    known = cv2.erode(known.view(np.uint8), np.ones((7, 7), np.uint8))
    if (count := np.count_nonzero(known)) < FEWEST_PIXELS:
        return False
    first, second = (_gradient(without_gaps(picture)) * known[..., None] for picture in (small, laid))
    plainer = min(np.sum(first**2), np.sum(second**2))
    shared = np.abs(cv2.blur((first * second).sum(axis=2), (CELL, CELL))).sum()
    return bool(plainer >= count * LEAST_DETAIL**2 and shared < LEAST_SHARED * plainer)


def _gradient(picture: np.ndarray) -> np.ndarray:
    return np.dstack(np.gradient(cv2.GaussianBlur(picture, (0, 0), SIGMA))) / (picture.mean() + 1e-9)
