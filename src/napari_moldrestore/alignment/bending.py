"""The smooth bend that a lens or a cockled sheet adds to an alignment."""

from dataclasses import replace
from itertools import product

import cv2
import numpy as np

from ..progress import SILENT, Progress
from .finding import COARSE_SIDE
from .patches import AGREES, FEWEST_AGREEING, REACH, patch_grid, patch_scores, peak_of
from .transform import Alignment, Bend, reduced, translation

BEND_ACROSS, BEND_SIGMA = 32, 0.8
"""The most patches along a side from which a bend is taken, and its smoothing, in the steps between them."""


def bent(fixed: np.ndarray, moving: np.ndarray, found: Alignment, progress: Progress = SILENT) -> Alignment:
    """The alignment with the smooth bends on which neighbouring patches agree. A spot that has grown bends nothing."""
    finest = max(1, 1 / found.scale)
    factors = [finest] * 3
    while factors[0] * 2 * COARSE_SIDE < max(fixed.shape):
        factors.insert(0, 3 * factors[0])
    for factor in factors:
        small, shrinking = reduced(fixed, factor)
        other, other_shrinking = reduced(moving, factor * found.scale)
        matrix, steps = other_shrinking @ found.matrix @ np.linalg.inv(shrinking), np.diag(shrinking)[:2]
        side, (tops, lefts) = patch_grid(small.shape, BEND_ACROSS)
        rows, columns = ((at + side / 2) / step - 0.5 for at, step in zip((tops, lefts), steps, strict=True))
        so_far = sum((bend.at(rows, columns) for bend in found.bends), np.zeros((len(rows), len(columns), 2))) * steps
        shifts = np.full(so_far.shape, np.nan)
        for (down, top), (across, left) in product(enumerate(tops), enumerate(lefts)):
            progress.check()
            scores = patch_scores(small, other, matrix @ translation(so_far[down, across]), top, left, side)
            if scores is not None and (peak := peak_of(scores)) is not None:
                shifts[down, across] = peak - REACH
        if np.isfinite(shifts[..., 0]).sum() >= FEWEST_AGREEING and (agreed := _agreed(shifts)).any():
            found = replace(found, bends=(*found.bends, Bend(rows, columns, agreed / steps)))
    return found


def _agreed(shifts: np.ndarray) -> np.ndarray:
    """A grid of shifts with gaps, smoothed, and shrunk as far as each patch's neighbours fail to foretell it."""
    from scipy.ndimage import convolve, median_filter

    bell = cv2.getGaussianKernel(7, BEND_SIGMA)
    bell = bell @ bell.T / bell.max() ** 2

    def mean(known: np.ndarray, weights: np.ndarray) -> np.ndarray:
        sums = convolve(np.where(known, shifts, 0), weights[..., None], mode="constant")
        return sums / (convolve(1.0 * known, weights[..., None], mode="constant") + 0.01)

    known, around = np.isfinite(shifts[..., :1]), np.where(bell < bell.max(), bell, 0)
    usual = median_filter(np.where(known, shifts, mean(known, around)), (3, 3, 1), mode="nearest")
    known &= np.linalg.norm(shifts - usual, axis=2, keepdims=True) < AGREES
    foretold, found = mean(known, around)[known[..., 0]], shifts[known[..., 0]]
    trust = np.sum(foretold * found) / (np.sum(foretold**2) + 1e-9)
    return mean(known, bell) * np.clip(2 * trust - 1, 0, 1)
