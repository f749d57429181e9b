"""The whole spot around one click, for mold that the detector has missed."""

import cv2
import numpy as np

from ..errors import MoldRestoreError
from ..tiling import grown
from . import spots
from .features import Features
from .guidance import UNSURE

REACHES = (16, 48, 144)
"""A spot is looked for within each of these distances in turn."""
LEVELS = 24
STANDS_OUT = 1.3
"""The least contrast of a spot, against how much its surroundings vary."""


def spot_around(features: Features, prediction: np.ndarray, row: int, column: int) -> np.ndarray:
    """As a mask of the scan: what the detector half believes in, or else the patch that looks like the click."""
    if prediction[row, column] >= UNSURE[0]:
        return spots.spot_at(prediction >= 0.7 * prediction[row, column], row, column)
    found, step = np.zeros(features.size, bool), features.step
    row, column = row // step, column // step
    for reach in REACHES:
        window, (down, across) = grown((slice(row, row + 1), slice(column, column + 1)), reach, features.size)
        logs = cv2.GaussianBlur(np.asarray(features.logs[window]), (0, 0), 1.0)
        unlike = np.linalg.norm(logs - logs[down, across], axis=2)
        contrast, spot = _clearest(unlike, down.start, across.start)
        if contrast > STANDS_OUT:
            found[window] = spots.grow(spot, 1)  # With its faint rim.
            found &= ~features.blank
            return found.repeat(step, axis=0).repeat(step, axis=1)[: len(prediction), : prediction.shape[1]]
    raise MoldRestoreError("No spot stands out here. Click its middle, or paint it by hand.")


def _clearest(unlike: np.ndarray, row: int, column: int) -> tuple[float, np.ndarray]:
    """Flood outwards from the pixel, and stop where the ring around the flood is the most even and the most unlike."""
    best = 0.0, np.zeros(unlike.shape, bool)
    for level in np.geomspace(0.02, 1, LEVELS) * unlike.max():
        spot = spots.spot_at(unlike <= level, row, column)
        if spot.mean() > 0.4:
            break
        if spot.sum() >= 5 and (ring := unlike[spots.grow(spot, 4) & ~spots.grow(spot, 1)]).size:
            low, middle = np.percentile(ring, (10, 50))
            contrast = (low - np.median(unlike[spot])) / (middle - low + 0.1 * middle + 1e-6)
            best = max(best, (contrast, spot), key=lambda pair: pair[0])
    return best
