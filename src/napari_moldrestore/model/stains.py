"""Wide stains. A paint that occurs only under one may pass for another paint under a thicker stain.

But a stain does not follow the drawing. Where its amount jumps all along a painted outline, it is the paint that
changes. And a stain that has no grain is smooth, and hardly thicker deep inside than behind its front.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from .fronts import Stain
from .grids import box_mean, grain, near, opened

WIDE, DEEPEST = 12, 30
"""A spot can hide a whole painted shape where it is this many pixels deep, if somewhere it reaches the second depth."""
DEEPEST_OF_ONE = 20
"""This depth will do if there is only one substance. With more, the dark core of a halo would pass for a shape."""
GROUND, FAINTEST = 0.3, 0.06
"""The stain's own amount is this quantile of those in the wide spots. Below the second figure, they are loose masks."""
JUMP, SIDE = 2.0, 5
"""A shape seems to carry this many times the amount beside it, within a square of this side."""
OUTLINED, SHORTEST_OUTLINE, SMALLEST = 0.6, 40, 150
"""It does so along this share of its outline within the mask. That is at least this long, around this area."""
PLATEAU, LEVEL = 0.5, 0.25
"""This share of it has the amount around it, to within the second share. The thick of a drift is more uneven."""
SMOOTHEST = 0.25
"""Grain is judged by this share of an area."""
EVEN_GRAIN, EVEN_RISE = 2.2, 2.5
"""An even stain is such a spot. It has at most this many times the grain of clean paint, and in its middle this
many times the amount of its rim."""
COLONY_GRAINS = (1.3, 1.8)
"""Seen from close by, a colony is nearly as smooth. So without a tide line, a stain has at most the first of these
grains if it rises more, and the second if it does not."""
MIDDLE = 0.7
"""That middle begins at this share of its greatest depth."""
SPECKLED = 0.22
"""In a drift of specks, half of the amounts differ from the mean around them by more than this share."""
PLAIN_FRONT = 0.15
"""Behind a front of this amount, a speckle that is no rougher than clean paint is the sensor's noise on a dark one."""
BEHIND_FRONT, HEADROOM = (8, 20), 1.3
"""That rim lies between these depths, and nothing deeper holds more than this many times its amount. Nor does the rim
itself hold more than this many times what the step at the front shows."""
WIDEST_SPOT = 30
"""What is longer than this inside an even stain is a word or a passage of brown paint."""


def wide_spots(depth: np.ndarray, substances: int) -> np.ndarray:
    deepest = DEEPEST if substances > 1 else DEEPEST_OF_ONE
    if depth.max() < deepest:
        return np.zeros(depth.shape, bool)
    count, numbers = cv2.connectedComponents((depth > WIDE).view(np.uint8))
    numbers = np.asarray(numbers, np.intp)
    deep = np.bincount(numbers[depth >= deepest], minlength=count) > 0
    return near(deep[numbers], WIDE) & (depth > 0)


def relative_grain(level: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """The grain of a map of mean visible logs, over that of the smoothest quarter of the clean paint."""
    rough = grain(box_mean(level, 2), SIDE)
    return rough / (np.quantile(rough[depth == 0], SMOOTHEST) + 1e-4)


def smooth_spots(amounts: np.ndarray, depth: np.ndarray, rough: np.ndarray) -> Iterator[tuple[np.ndarray, float]]:
    """Yield a map of each wide one, out to the mask's edge, and its grain. `rough` is the `relative_grain`."""
    numbers = cv2.connectedComponents((depth > BEHIND_FRONT[0]).view(np.uint8))[1]
    for number in np.unique(numbers[depth >= DEEPEST_OF_ONE]):
        spot = numbers == number
        roughness = float(np.quantile(rough[spot], SMOOTHEST))
        if np.quantile(amounts[spot], GROUND) > FAINTEST and roughness < EVEN_GRAIN:
            yield near(spot, BEHIND_FRONT[0]) & (depth > 0), roughness


def is_level(amounts: np.ndarray, depth: np.ndarray, spot: np.ndarray) -> bool:
    """Whether a wide spot is hardly thicker in its middle than at its rim."""
    rim, middle = spot & _at_rim(depth), spot & (depth > MIDDLE * depth[spot].max())
    return bool(np.median(amounts[middle]) < EVEN_RISE * (np.median(amounts[rim]) + 1e-6))


def _at_rim(depth: np.ndarray) -> np.ndarray:
    return (depth > BEHIND_FRONT[0]) & (depth < BEHIND_FRONT[1])


def ceiling(stain: Stain, amounts: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """The most that each pixel deep inside an even stain may hold, and 0 elsewhere."""
    rim = amounts[stain.where & _at_rim(depth)]
    usual = np.median(rim[rim >= min(FAINTEST, rim.max())])  # Ink takes no stain, and would pull it down.
    if stain.amount is not None and stain.amount > FAINTEST:
        usual = np.clip(usual, stain.amount, HEADROOM * stain.amount)
    return (stain.where & (depth > WIDE)) * np.float32(HEADROOM * usual)


def is_drift(stain: Stain, amounts: np.ndarray, depth: np.ndarray, roughness: float) -> bool:
    """On a paint with a strong texture of its own, only its speckle tells a drift of specks from an even stain."""
    around, where = box_mean(amounts, SIDE + 2), stain.where & (depth > WIDE)
    if (stain.amount or 0) > PLAIN_FRONT and roughness < 1:
        return False
    return bool(np.median((np.abs(amounts - around) / (around + FAINTEST))[where]) > SPECKLED)


def soft_spots(thick: np.ndarray, on_line: np.ndarray) -> np.ndarray:
    """The thick patches of an even stain that are small and have no outline. The others are the paint's own detail."""
    count, numbers, boxes, _ = cv2.connectedComponentsWithStats(thick.view(np.uint8))
    numbers, outline = np.asarray(numbers, np.intp), thick & near(~thick, 1)
    crisp, whole = (np.bincount(numbers[where], minlength=count) for where in (outline & on_line, outline))
    small = boxes[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1) <= WIDEST_SPOT
    return thick & ~on_line & (small & (crisp < OUTLINED * whole))[numbers]


def enclosed_paints(amounts: np.ndarray, wide: np.ndarray, on_line: np.ndarray) -> np.ndarray:
    """All are (rows, columns). The amounts are needed only in the `wide_spots`. A shape may reach beyond the mask."""
    ground = np.quantile(amounts[wide], GROUND)
    if ground < FAINTEST:
        return np.zeros_like(wide)
    soft, square = box_mean(amounts, 3), np.ones((SIDE + 2,) * 2, np.uint8)
    beside = cv2.erode(soft, square)
    jumps = (cv2.dilate(soft, square) > JUMP * beside) & (beside > FAINTEST / 2) & near(on_line, 2)
    shapes = np.zeros_like(wide)
    # A shape may have a pattern of paler dots, which are closed first, or lie among specks, which are taken off first.
    for plain in (opened(-opened(-soft, SIDE), SIDE), -opened(-opened(soft, SIDE + 2), SIDE)):
        thick = plain > JUMP * ground
        count, numbers = cv2.connectedComponents(thick.view(np.uint8))
        numbers, outline = np.asarray(numbers, np.intp), thick & near(~thick, 1) & ~near(~wide, SIDE)
        crisp, whole, level, area = (
            np.bincount(numbers[where], minlength=count)
            for where in (outline & jumps, outline, np.abs(amounts - plain) < LEVEL * plain, thick)
        )
        outlined = (crisp > OUTLINED * whole) & (whole >= SHORTEST_OUTLINE)
        shapes |= (outlined & (area >= SMALLEST) & (level > PLATEAU * area))[numbers]
    return near(shapes, 1)
