"""Writing and drawing that pass for damage.

An ink that occurs only under the mask may have the very spectrum of thicker damage. Only its shape then tells it:
a stroke runs on at an even width, which no colony, speck or stain does. A small perceptron judges each pixel by the
shapes around it in the map of amounts, and the pixels are then judged together. It sees no colours.
`training/train_strokes.py` rebuilds it.
"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from ..progress import SILENT, Progress
from ..tiling import Window, in_parallel, touched
from .grids import box_mean, near
from .shapes import Shapes

WEIGHTS = Path(__file__).with_suffix(".npz")
TILE = 320
"""Smaller tiles waste more on their margins, and larger ones leave the processor's cache."""
FAINTEST = 0.08
"""The mask is drawn in to this amount, so that a loose one gives the same answer as a tight one."""
OPAQUE = 5.0
"""If three quarters of the mask hold this amount, the damage is a crust through which no writing shows."""
SMALLEST, SHORTEST = 60, 6.0
"""A patch of likely pixels must have this area, and be this many times as long as it is wide."""
USUAL_ODDS, LEAST_EVIDENCE = 1.5, 0.6
"""Its mean log odds, less the first, times the root of its length in widths, must reach the second."""
SURE_ODDS = 2.2
"""With these, half that length will do in twice that area, if it is no crust: a spot may cut one letter from a word."""
STAINED_ODDS = 0.9
"""In place of the first, under an even stain alone, where no chains of colonies pass for strokes."""
LETTER_ODDS, LETTER_GAP = 0.7, 12
"""A patch with these mean log odds will do if it comes this near to such a one, as the next letter of a word does."""
SOFT_EDGE, SPECK_SIDE = 2, 5
"""In pixels: how far ink fades out beyond a stroke, and the side of the median that takes off specks."""


def find_strokes(
    amounts: np.ndarray, level: np.ndarray, mask: np.ndarray, *, stained: bool = False, progress: Progress = SILENT
) -> np.ndarray:
    """From (substances, rows, columns) amounts and the mean visible log. Each stroke comes with its soft edge."""
    total = amounts.sum(axis=0, dtype=np.float32)
    mask = mask & near(box_mean(total, 3) > FAINTEST, 1)
    if not mask.any() or np.quantile(total[mask], 0.25) > OPAQUE:
        return np.zeros_like(mask)
    # Specks outshine a paler word, so they are taken off too. And an ink may have been learned as a further substance.
    shapes = Shapes([total, np.minimum(total, cv2.medianBlur(total, SPECK_SIDE)), *amounts[1:]], level, mask)
    usual = STAINED_ODDS if stained and len(amounts) == 1 else USUAL_ODDS
    found = [_plain(odds, total, usual) for odds in _stroke_odds(shapes, mask, progress)]
    return mask & near(np.any(found, axis=0), SOFT_EDGE)


def _plain(odds: np.ndarray, amounts: np.ndarray, usual: float) -> np.ndarray:
    if not (likely := odds > 0).any():
        return likely
    count, numbers = cv2.connectedComponents(likely.view(np.uint8))
    numbers = np.asarray(numbers, np.intp)
    depth = cv2.distanceTransform(likely.view(np.uint8), cv2.DIST_L2, 3)
    areas = np.bincount(numbers[likely], minlength=count)
    mean_odds, mean_depth, mean_amount = (
        np.bincount(numbers[likely], part[likely], count) / areas.clip(1) for part in (odds, depth, amounts)
    )
    width = 4 * mean_depth - 1.5  # Depths count from the centres of the pixels outside.
    length = areas / width**2
    evidence = (mean_odds - usual) * np.sqrt(length)
    long = (evidence > LEAST_EVIDENCE) & (areas >= SMALLEST) & (length >= SHORTEST)
    sure = (mean_odds > SURE_ODDS) & (areas >= 2 * SMALLEST) & (length >= SHORTEST / 2) & (mean_amount < OPAQUE)
    plain = (long | sure)[numbers]
    beside = np.bincount(numbers[likely & near(plain, LETTER_GAP)], minlength=count) > 0
    return (beside & (mean_odds > LETTER_ODDS))[numbers]


def _stroke_odds(shapes: Shapes, mask: np.ndarray, progress: Progress) -> Iterator[np.ndarray]:
    """Yield the log odds for each map. They are minus infinity outside the mask."""

    def judge(tile: Window) -> np.ndarray:
        values = shapes.at(np.argwhere(mask[tile]) + np.array([tile[0].start, tile[1].start]))
        for number, (weights, bias) in enumerate(_layers()):
            values = weights.T @ (np.maximum(values, 0, out=values) if number else values)
            values += bias[:, None]
        return values[:, 0]

    windows = touched(mask, size=TILE)
    judged = zip(progress.over(windows, "Looking for writing"), in_parallel(judge, windows), strict=True)
    for parts in zip(*(values for _, values in judged), strict=True):
        odds = np.full(mask.shape, -np.inf, np.float32)
        for tile, part in zip(windows, parts, strict=True):
            odds[tile][mask[tile]] = part
        yield odds


@cache
def _layers() -> list[tuple[np.ndarray, np.ndarray]]:
    with np.load(WEIGHTS) as stored:
        arrays = list(stored.values())
    return list(zip(arrays[::2], arrays[1::2], strict=True))
