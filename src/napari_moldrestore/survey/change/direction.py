"""On which of the two dates a changed pixel is the damaged one, and of which kind that damage is."""

from dataclasses import dataclass

import cv2
import numpy as np

from ...tiling import scattered
from ..measuring import DamageSurvey
from .overlay import Overlay

REACH = 14
"""A pixel is compared with the unchanged paint up to this far away."""
OFFSETS = [(0, 0)] + [
    (round(radius * np.sin(angle)), round(radius * np.cos(angle)))
    for radius in (3, 7, REACH)
    for angle in np.arange(6) * np.pi / 3 + radius
]
EXAMPLES, NARROWEST_DEGREES, WIDEST_DEGREES = 2000, 20, 50
"""A kind's tint is learned from so many pixels. A change within an angle between these two can be of that kind."""
OTHER = 255


@dataclass(frozen=True, eq=False)
class Tints:
    """What each of the earlier kinds does to the logarithm of a colour."""

    directions: np.ndarray
    """(kinds, 3) unit vectors."""
    least_cosines: np.ndarray

    def kind_of(self, paint: np.ndarray, damaged: np.ndarray) -> np.ndarray:
        """For (pixels, 3) XYZ, the kind's place in the survey from 1, or `OTHER`."""
        if not len(self.directions):
            return np.full(len(paint), OTHER, np.uint8)
        cosines = _tint(paint, damaged) @ self.directions.T
        cosines[cosines < self.least_cosines] = -1
        return np.where(cosines.max(axis=1) > -1, cosines.argmax(axis=1) + 1, OTHER).astype(np.uint8)


def tints_of(survey: DamageSurvey | None, overlay: Overlay) -> Tints:
    if survey is None:
        return Tints(np.zeros((0, 3)), np.ones(0))
    count = len(survey.kinds)
    directions, least, counted = np.zeros((count, 3)), np.ones(count), survey.counted
    for at in range(count):
        where = scattered(counted == at + 1, EXAMPLES)
        paint, damaged = (
            np.nan_to_num(cube.pixels(*where)) @ overlay.own_weights for cube in (survey.fit.after, survey.fit.before)
        )
        if len(tints := _tint(paint, damaged)):
            directions[at] = (middle := np.median(tints, axis=0)) / (np.linalg.norm(middle) + 1e-9)
            spread = np.degrees(np.arccos(np.quantile(tints @ directions[at], 0.25).clip(-1, 1)))
            least[at] = np.cos(np.radians(np.clip(3 * spread, NARROWEST_DEGREES, WIDEST_DEGREES)))
    return Tints(directions, least)


def strangeness(earlier: np.ndarray, later: np.ndarray, changed: np.ndarray, paint: np.ndarray) -> np.ndarray:
    """For each changed pixel, how much less it resembles the `paint` around it on the later date than on the earlier.

    The pictures are CIELAB. It runs from -1 to 1, as a share of the change, and is 0 where no paint is within reach.
    """
    rows, columns = np.nonzero(changed)
    if not paint.any():
        return np.zeros(len(rows), np.float32)
    apart, nearest = cv2.distanceTransformWithLabels(
        (~paint).view(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    colours = np.zeros((int(nearest.max()) + 1, 3), np.float32)
    colours[nearest[paint]] = (earlier[paint] + later[paint]) / 2
    own = np.stack([earlier[changed], later[changed]])
    last_row, last_column = np.subtract(changed.shape, 1)
    distances = [
        np.linalg.norm(
            own - colours[nearest[(rows + down).clip(0, last_row), (columns + to).clip(0, last_column)]], axis=2
        )
        for down, to in OFFSETS
    ]
    before, after = np.sort(distances, axis=0)[: len(OFFSETS) // 3].mean(axis=0)
    return (after - before) / (np.linalg.norm(own[1] - own[0], axis=1) + 1e-6) * (apart[changed] <= REACH)


def _tint(paint: np.ndarray, damaged: np.ndarray) -> np.ndarray:
    change = np.log(damaged.clip(0.005) / paint.clip(0.005))
    return change / (np.linalg.norm(change, axis=1, keepdims=True) + 1e-9)
