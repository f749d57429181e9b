"""A sense of shape: writing is long and thin, colonies are round, and a stain covers all that it encloses.

Beliefs run from 0 to 1. They are treated at every threshold at once, so that the sensitivity is a plain comparison.
"""

import cv2
import numpy as np

from ..model.grids import bends, grey_grown, opened
from .spots import grow, label_spots

ROUNDNESS = 4.0
"""How much more a bend in both directions counts for a spot than a bend in one does for a line."""
POOL, WIDE_POOL = 2.0, 3.5
"""In pixels: how far around a pixel its own shape is judged, and the lines that it may be part of."""
FAINTEST_SHAPE, LINE_SHAPED = 0.2, 0.5
"""A belief is itself a line if this share of its shapes, of at least that height, are lines."""
OFF_LINES, AMONG_LINES, COMPANY = 0.2, 0.4, 14
"""The share of lines around it up to which a spot is believed alone, or within that many pixels of one that is."""
WIDER_THAN_WRITING = 13
CORE = 0.7
"""A spot is as certain as its core, where this belief counts as even odds."""
RIM, ACROSS_LINES, PLAIN_LINE = 5, 2, 0.7
"""A core vouches for this many pixels up to a plain line, and then for as many more over anything."""
FAINT_RIM = 2
"""A soft spot may fade out over this many pixels more."""
HALO, HALO_LINE, FAINTEST_HALO, HALO_SPREADS = 4, 0.5, 0.03, 3.5
"""A halo is this wide, and has less than this share of lines. It differs from the ground by this much log reflectance,
plus this many of the ground's standard deviations."""
SPECK, SPECK_BELIEF, DRIFT_REACH, DRIFT = 40, 0.4, 9.0, 3.0
"""Where that many specks, of up to this area and of this belief, lie within reach, the haze between them counts too."""
STAIN_SHARE, BAY = 0.05, 0.7
"""A stain covers this share of the picture. It fills its bays, up to this radius relative to the root of its area."""
DENSE, BRIGHT = 0.7, 0.75
"""A shape as large as a stain is paint if it is this much darker, in log reflectance, than this quantile of all."""
OUTLINED, SMALLEST_SHAPE = 0.7, 150
"""A painted shape has a crisp edge along this share of its outline, and this area at least."""


def line_share(image: np.ndarray, scales: tuple[int, ...], faintest: float) -> np.ndarray:
    """From 0 to 1: the share of the shapes around each pixel that are lines or edges at least this high."""
    straight = round_ = np.zeros_like(image)
    for scale in scales:
        least, most = bends(image, scale)
        straight, round_ = straight + most - least, round_ + ROUNDNESS * least
    straight, round_ = blurred(straight, POOL), blurred(round_, POOL)
    return straight / (straight + round_ + faintest**2)


def cores(belief: np.ndarray, lines: np.ndarray, dabbed: np.ndarray) -> np.ndarray:
    """The belief in pixels that may start a spot, which lines, lettering and folds may not."""
    lines = blurred(lines, WIDE_POOL)
    wide = opened(belief, WIDER_THAN_WRITING)
    spotlike = line_share(belief, (1, 2, 4), FAINTEST_SHAPE) < LINE_SHAPED
    alone = np.maximum(belief * (spotlike & (lines < OFF_LINES) | dabbed), wide)
    company = cv2.dilate(alone, np.ones((2 * COMPANY + 1,) * 2, np.uint8))
    believed = np.maximum(alone, np.minimum(belief, company) * (spotlike & (lines < AMONG_LINES)))
    return np.interp(believed, (0, CORE, 1), (0, 0.5, 1)).astype(np.float32)


def spread(cores: np.ndarray, belief: np.ndarray, lines: np.ndarray, faint: np.ndarray) -> np.ndarray:
    """The cores with their rims, by hysteresis."""
    for room in [belief * (lines < PLAIN_LINE)] * RIM + [belief] * ACROSS_LINES:
        cores = np.maximum(cores, np.minimum(grey_grown(cores), room))
    # A colony's outermost pixel is too faint to tell, but would be left as a halo.
    cores = grey_grown(cores)
    for _ in range(FAINT_RIM):
        cores = np.maximum(cores, grey_grown(cores) * faint)
    return cores


def with_halos(belief: np.ndarray, level: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """A rim that has the colour of some paint still differs from the ground just beyond it, in mean visible log."""
    beyond = (~grow(belief >= 0.5, HALO)).astype(np.float32)
    weight = blurred(beyond, HALO) + 1e-4
    ground, squares = (blurred(beyond * values, HALO) / weight for values in (level, level**2))
    like_the_spot = (blurred(level, 0.7) - ground) * np.sign(blurred((level - ground) * (belief >= 0.5), HALO))
    halo = like_the_spot > FAINTEST_HALO + HALO_SPREADS * np.sqrt(np.abs(squares - ground**2))
    halo &= (lines < HALO_LINE) & (weight > 0.01)
    for _ in range(HALO):
        belief = np.maximum(belief, grey_grown(belief) * halo)
    return belief


def specks(found: np.ndarray) -> np.ndarray:
    """A map in which each small spot adds up to 1."""
    numbers, areas = label_spots(found)
    return ((areas <= SPECK) / areas.clip(1)).astype(np.float32)[numbers] * found


def haze(cores: np.ndarray) -> np.ndarray:
    """The belief in what lies between the specks of a drift, much of which is too fine to find."""
    nearby = blurred(specks(cores >= SPECK_BELIEF), DRIFT_REACH) * (2 * np.pi * DRIFT_REACH**2)
    return np.minimum(nearby * (0.5 / DRIFT), 0.6)


def stains(found: np.ndarray, marked: np.ndarray) -> np.ndarray:
    """The marked spots that cover much of the picture, with the paints and the writing that they lie over."""
    numbers, areas = label_spots(found)
    large = np.isin(numbers, numbers[marked & found]) & (areas > STAIN_SHARE * found.size)[numbers]
    if not large.any():
        return large
    reach = BAY * np.sqrt(np.count_nonzero(large))
    large |= np.isin(numbers, numbers[marked & found & (distance_to(large) < reach / 3)])  # Writing may cut it up.
    closed = distance_to(distance_to(large) > reach) > reach
    hull = cv2.fillConvexPoly(np.zeros(large.shape, np.uint8), cv2.convexHull(cv2.findNonZero(large.view(np.uint8))), 1)
    return large | (closed & (hull > 0))


def dark_shapes(level: np.ndarray, marked: np.ndarray | None = None) -> np.ndarray:
    """What is too large for a colony and too dark for a stain, in a map of mean visible logs.

    With marks, only the marked shapes, and none if the other marks lie on something as dark.
    """
    dark = blurred(level, POOL) < np.quantile(level, BRIGHT) - DENSE
    reach = np.sqrt(STAIN_SHARE * level.size) / 8
    numbers, areas = label_spots(distance_to(distance_to(~dark) > reach) <= reach)
    large = (numbers > 0) & (areas > STAIN_SHARE * level.size)[numbers]
    if marked is None:
        return large
    large &= np.isin(numbers, numbers[marked])
    elsewhere = level[marked & (distance_to(large) > reach)]
    if large.any() and elsewhere.size and np.median(elsewhere) < np.median(level[large]) + DENSE / 2:
        return np.zeros_like(large)
    return large


def outlined(found: np.ndarray, marked: np.ndarray, on_line: np.ndarray) -> tuple[np.ndarray, float]:
    """The wide, unmarked spots that have a crisp edge nearly all around, as paint does; and the marked ones' share."""
    holes, areas = label_spots(~found)
    found = found | (areas <= SPECK)[holes] & ~grow(~grow(found, 2), 2)  # A shape may have a pattern of dots.
    numbers, areas = label_spots(grow(grow(found, -2), 2))
    edge = found & ~grow(found, -1)
    crisp, whole = (np.bincount(numbers[edge], values[edge], len(areas)) for values in (grow(on_line, 1), edge))
    painted, dabbed = (crisp > OUTLINED * whole) & (areas > SMALLEST_SHAPE), np.setdiff1d(numbers[marked], 0)
    painted[[0, *dabbed]] = False
    return painted[numbers], float(crisp[dabbed].sum() / max(whole[dabbed].sum(), 1))


def mostly(shapes: np.ndarray, holds: np.ndarray) -> np.ndarray:
    """The shapes in most of which this holds."""
    numbers, areas = label_spots(shapes)
    return shapes & (np.bincount(numbers[holds], minlength=len(areas)) > areas / 2)[numbers]


def distance_to(where: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform((~where).view(np.uint8), cv2.DIST_L2, 3)


def blurred(image: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(image, (2 * int(3 * sigma) + 1,) * 2, sigma)
