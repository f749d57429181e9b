"""Signs that a restoration went wrong somewhere. Each is a map of how plainly it shows, in CIELAB units, or zero."""

import cv2
import numpy as np
from scipy import ndimage

from ...detection import spots
from ...restoration.by_hand.membrane import membrane
from ...tiling import grown, scattered
from .overview import Overview

VISIBLE = 4.0
"""The least contrast that is worth a look."""
LINES = ((3, 13), (7, 27))
"""Half the greatest width and the least length of a line, in pixels. No round spot is both that thin and that long."""
DIRECTIONS = 12
FADED = 0.65
"""A line that keeps less of its contrast than this is as good as gone."""
SLENDER = 2.5
"""The least length of a mark over its width."""
STRAIGHT = 0.4
"""The least share of a mark that lies along straight stretches. A drift of specks has less."""
UNBROKEN = 2.0
"""How much more it counts if the rest of the line is still there, outside the mask."""
NEARBY = 12
"""Pixels around a spot within which its paint is expected to go on."""
COMMON_PERCENT = 3
"""A colour that this much of the clean picture has is a paint or an ink, wherever it lies."""
SPOT_REACH = 20
"""Half the width of the largest spot that is looked for outside the mask."""
ALIKE = 0.97
"""The least cosine between how a missed spot and a restored one differ from the paint, over the wide bands."""
FAINTEST = 0.1
"""A smaller change in the logs has no direction to go by."""
ALONE = 0.03
"""The most of the ring around a spot that may look like it. The knot or the end of a line has more."""
THICK = 4.5
"""The least radius of a cluster. The knots of handwriting are thinner."""
MOST_SPOTS = 300
"""Of each sign, only the largest candidates are weighed."""


def vanished_lines(view: Overview) -> np.ndarray:
    """Thin, long marks, dark or light, that lost much of their contrast."""
    found = np.zeros(view.mask.shape, np.float32)
    for sign in (1, -1):
        before, after = (cv2.GaussianBlur(sign * image[..., 0], (0, 0), 0.7) for image in (view.before, view.after))
        changed = view.mask & (after - before > VISIBLE)  # The gap between two spots looks like a line, but stays.
        for reach, length in LINES:
            was, left = _valleys(before, reach), cv2.dilate(_valleys(after, reach), spots.SQUARE)
            line = _along_lines(was, length)
            lost = changed & (line - left > VISIBLE) & (left < FADED * line)
            # A spot beside a line seems to prolong it. So each mark is judged by its own shape, at half its contrast.
            marks = changed & (was - left > np.maximum(VISIBLE, 0.5 * _strongest((was - left) * changed, reach)))
            numbers, areas = spots.label_spots(marks)
            depths = np.zeros(len(areas), np.float32)
            np.maximum.at(depths, numbers[marks], cv2.distanceTransform(marks.view(np.uint8), cv2.DIST_L2, 3)[marks])
            straight = np.bincount(numbers[lost], minlength=len(areas)) > STRAIGHT * areas
            rest = ~view.mask & (np.minimum(line, left) > VISIBLE)
            goes_on = np.bincount(numbers[spots.grow(rest, 3)], minlength=len(areas)) > 0
            weights = (
                np.where(goes_on, UNBROKEN, areas >= 2 * length) * straight * (areas > SLENDER * (2 * depths) ** 2)
            )
            weights[0] = 0
            np.maximum(found, (line - left) * lost * weights.astype(np.float32)[numbers], out=found)
    return found


def stayed_spots(view: Overview) -> np.ndarray:
    """Patches in the mask that stand out much as they did, in a colour that is not one of the object's."""
    ground = np.nan_to_num(membrane(np.where(view.mask[..., None], np.float32("nan"), view.before)))
    was, now = (cv2.GaussianBlur(image, (0, 0), 1) - ground for image in (view.before, view.after))
    stands = (np.linalg.norm(now, axis=2) > VISIBLE) & (_dot(now, was) > 0.5 * _dot(was, was))
    found = np.zeros(view.mask.shape, np.float32)
    anywhere = view.before[scattered(~view.mask, 5000)]
    gone = view.before[scattered(np.linalg.norm(now - was, axis=2) > 2 * VISIBLE, 5000)]
    for around, spot in _candidates(view.mask & ~view.settled & stands):
        nearby = view.before[around][spots.grow(spot, NEARBY) & ~view.mask[around]]
        own, apart = np.median(view.after[around][spot], axis=0), np.linalg.norm(now[around][spot], axis=1).mean()
        if _apart(own, anywhere, 0.1) < min(2 * VISIBLE, _apart(own, gone, 2)):  # A rare paint, and unlike the damage.
            continue
        apart = min(apart, _apart(own, nearby, 1), _apart(own, anywhere, COMMON_PERCENT))
        removed = np.linalg.norm(now[around][spot] - was[around][spot], axis=1).mean()
        found[around][spot] = apart * (apart > max(VISIBLE, 0.5 * removed))  # Otherwise more likely paint, laid bare.
    return found


def missed_spots(view: Overview, strokes: np.ndarray, dabs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Round patches outside the mask that differ from the paint as the removed damage did.

    The second map has those under a Clean stroke, and there also clusters that have the very colour of the dabs.
    """
    alone, crossed = np.zeros((2, *view.mask.shape), np.float32)
    changes = (view.removed[around][spot].mean(axis=0) for around, spot in _candidates(view.mask & ~view.settled))
    known = np.array([change / size for change in changes if (size := np.linalg.norm(change)) > FAINTEST])
    if not len(known):
        return alone, crossed
    dabbed, anywhere = (view.before[scattered(where, 5000)] for where in (dabs, ~view.mask))
    smooth = cv2.GaussianBlur(view.after[..., 0], (0, 0), 1)
    ground = cv2.medianBlur(np.rint(2.55 * smooth).clip(0, 255).astype(np.uint8), 2 * SPOT_REACH + 1) / np.float32(2.55)
    for sign in (1, -1):
        contrast = sign * (smooth - ground)
        cores = (contrast > np.maximum(VISIBLE, 0.5 * _strongest(contrast, 6))) & ~view.mask
        for around, spot in _candidates(cores, SPOT_REACH):
            ring = spots.grow(spot, 5) & ~spots.grow(spot, 2)
            if not ring.any() or (view.mask | view.settled)[around][spots.grow(spot, 2)].any():
                continue
            lightness = sign * smooth[around]
            paint = lightness <= np.percentile(lightness[ring], 25)
            like = lightness > (np.median(lightness[spot]) + np.median(lightness[ring & paint])) / 2
            change = view.logs[around][spot].mean(axis=0) - np.median(view.logs[around][ring & paint], axis=0)
            if np.max(known @ change) <= ALIKE * np.linalg.norm(change):
                continue
            strength, stroked = contrast[around][spot].mean(), strokes[around][spot].any()
            depth = cv2.distanceTransform(np.pad(spot, 1).astype(np.uint8), cv2.DIST_L2, 3).max()
            lone = spot.sum() < 2 * np.pi * depth**2 and like[ring].mean() < ALONE
            own = np.median(view.before[around][spot], axis=0)
            rare = _apart(own, anywhere, COMMON_PERCENT) > VISIBLE
            if lone and (stroked or rare):
                (crossed if stroked else alone)[around][spot] = strength
            elif stroked and rare and depth >= THICK and _elongation(spot) < SLENDER:
                crossed[around][spot] = strength * (_apart(own, dabbed, 10) < 0.3 * strength)
    return alone, crossed


def _apart(own: np.ndarray, colours: np.ndarray, percent: float) -> float:
    """The distance from a colour within which this much of the others lie."""
    return float(np.percentile(np.linalg.norm(colours - own, axis=1), percent)) if len(colours) else np.inf


def _elongation(spot: np.ndarray) -> float:
    """Its length over its width, from its second moments."""
    least, most = np.linalg.eigvalsh(np.cov(np.nonzero(spot)))
    return float(np.sqrt(most / least))


def _candidates(where: np.ndarray, widest: int | None = None) -> list[tuple[tuple[slice, slice], np.ndarray]]:
    """The largest patches that are more than a thin line, each as a window with a margin and its pixels there."""
    numbers, areas = spots.label_spots(spots.grow(spots.grow(where, -2), 2) & where)
    windows = ndimage.find_objects(numbers)
    order = [at for at in np.argsort(-areas[1:], kind="stable") if not widest or areas[at + 1] < np.pi * widest**2]
    arounds = ((at, grown(windows[at], NEARBY, where.shape)[0]) for at in order[:MOST_SPOTS])
    return [(around, numbers[around] == at + 1) for at, around in arounds]


def _strongest(contrast: np.ndarray, reach: int) -> np.ndarray:
    return cv2.dilate(contrast, np.ones((2 * reach + 1, 2 * reach + 1), np.uint8))


def _valleys(lightness: np.ndarray, reach: int) -> np.ndarray:
    """How much darker than both its sides each pixel is, in marks of at most twice this width."""
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * reach + 1, 2 * reach + 1))
    return cv2.morphologyEx(lightness, cv2.MORPH_BLACKHAT, disc)


def _along_lines(contrast: np.ndarray, length: int) -> np.ndarray:
    """The contrast that holds along a straight stretch of this length through each pixel, in the best direction."""
    best, half = np.zeros_like(contrast), length // 2
    wide = cv2.dilate(contrast, np.ones((2, 2), np.uint8))  # A line one pixel wide need not follow the stretch exactly.
    for angle in np.arange(DIRECTIONS) * np.pi / DIRECTIONS:
        steps = np.rint(np.outer(np.arange(-half, half + 1), (np.sin(angle), np.cos(angle)))).astype(int) + half
        stretch = np.zeros((length, length), np.uint8)
        stretch[*steps.T] = 1
        opened = cv2.morphologyEx(wide, cv2.MORPH_OPEN, stretch, borderType=cv2.BORDER_CONSTANT, borderValue=(0,))
        np.maximum(best, opened, out=best)
    return np.minimum(best, contrast)


def _dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("...c,...c->...", first, second)
