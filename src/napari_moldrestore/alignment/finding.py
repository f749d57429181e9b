"""From a rough start or the user's points to an alignment, coarse to fine, or to the refusal of the pair."""

import numpy as np
from numpy.typing import ArrayLike

from ..errors import MoldRestoreError, NoMatch
from ..progress import SILENT, Progress
from .patches import PATCHES_ACROSS, matched
from .starts import rough_starts
from .transform import Alignment, reduced

SMALLEST_SIDE = 64
COARSE_SIDE, FEATURE_SIDE = 480, 900
"""The longest side at which the fit is judged, and at which SIFT looks."""
LEAST_FIT, GOOD_FIT = 0.2, 0.5
FEWEST_POINTS, POINT_SLACK = 3, 0.01
"""The user's points may miss by this share of the picture's longer side."""


def align(
    fixed: np.ndarray, moving: np.ndarray, *, points: ArrayLike | None = None, progress: Progress = SILENT
) -> Alignment:
    """Find how two grey (rows, columns) pictures of any sizes lie on each other, or raise `NoMatch`. NaN is no-data.

    `points` is (3 or more, 4): a place's row and column in the fixed picture, and then in the moving one. They need
    only be rough. If the pictures' detail confirms nothing near them, they are taken as they are, with a fit of zero.
    """
    if points is not None:
        return _from_points(fixed, moving, np.asarray(points, float), progress)
    if min(*fixed.shape, *moving.shape) < SMALLEST_SIDE:
        raise NoMatch(f"Pictures of under {SMALLEST_SIDE} pixels a side are too small to be aligned.")
    progress.update(0, "Aligning")
    (small, shrinking), (other, other_shrinking) = (
        reduced(picture, max(picture.shape) / FEATURE_SIDE) for picture in (fixed, moving)
    )
    best = Alignment(np.eye(3))
    for start in rough_starts(small, other, progress.part(0, 0.8)):
        progress.check()
        found = _settled(small, other, start, max(small.shape) / COARSE_SIDE)
        best = max(best, found, key=lambda one: one.fit)
        if best.fit >= GOOD_FIT:
            break
    if best.fit < LEAST_FIT:
        raise NoMatch("The two pictures do not match: too little of their detail agrees, however they are laid.")
    whole = Alignment(np.linalg.inv(other_shrinking) @ best.matrix @ shrinking, best.fit)
    return _sharpened(fixed, moving, whole, progress.part(0.8, 1))


def align_nearby(fixed: np.ndarray, moving: np.ndarray) -> Alignment | None:
    """The same for pictures from one camera that has hardly moved, quickly. None if they tell nothing."""
    if min(*fixed.shape, *moving.shape) < SMALLEST_SIDE:
        return None
    found = matched(fixed, moving, np.eye(3), PATCHES_ACROSS // 2)
    if found.fit >= GOOD_FIT:
        return found
    found = _settled(fixed, moving, np.eye(3), max(fixed.shape) / COARSE_SIDE)
    return _sharpened(fixed, moving, found, SILENT) if found.fit >= LEAST_FIT else None


def _from_points(fixed: np.ndarray, moving: np.ndarray, points: np.ndarray, progress: Progress) -> Alignment:
    from skimage.transform import estimate_transform

    if points.ndim != 2 or points.shape[1] != 4 or len(points) < FEWEST_POINTS or not np.isfinite(points).all():
        raise MoldRestoreError(f"At least {FEWEST_POINTS} matching points are needed, each with two rows and columns.")
    here, there, slack = points[:, :2], points[:, 2:], max(3, POINT_SLACK * max(fixed.shape))
    if np.ptp(here, axis=0).max() < 10 * slack or not np.ptp(there, axis=0).any():
        raise NoMatch("The points lie too close together. Choose them far apart, near the corners.")

    def meets(alignment: Alignment, within: float) -> bool:
        return bool(np.linalg.norm(alignment.locate(here) - there, axis=1).max() <= within * alignment.scale)

    # Each kind needs a point more than would fix it, or any points at all would pass.
    for kind in ("similarity", "affine", "projective")[: len(points) - FEWEST_POINTS + 1]:
        if (transform := estimate_transform(kind, here, there)) and meets(start := Alignment(transform.params), slack):
            found = _settled(fixed, moving, start.matrix, max(fixed.shape) / COARSE_SIDE)
            confirmed = found.fit >= LEAST_FIT and meets(found, 3 * slack)
            return _sharpened(fixed, moving, found, progress) if confirmed else start
    raise NoMatch("The points contradict each other: no turn, shift and scale fits them all. Choose them again.")


def _settled(fixed: np.ndarray, moving: np.ndarray, matrix: np.ndarray, factor: float) -> Alignment:
    """From a rough start to the fit at this reduction. A first round at half that size reaches twice as far."""
    if not 1 / 50 < Alignment(matrix).scale < 50:
        return Alignment(matrix)
    factor = max(1, factor, 1 / Alignment(matrix).scale)
    if min(fixed.shape) >= 4 * SMALLEST_SIDE * factor / 1.5:
        matrix = _at_level(fixed, moving, matrix, 2 * factor, 1).matrix
    return _at_level(fixed, moving, matrix, factor, 3)


def _sharpened(fixed: np.ndarray, moving: np.ndarray, found: Alignment, progress: Progress) -> Alignment:
    """On to the pixels of the coarser picture, or until the detail gives out. The fit stays the coarse level's."""
    matrix, factor, finest = found.matrix, max(fixed.shape) / COARSE_SIDE, max(1, 1 / found.scale)
    while factor > finest:
        progress.update(finest / factor, "Aligning")
        factor = max(finest, factor / 3)
        if (finer := _at_level(fixed, moving, matrix, factor, 2)).fit < LEAST_FIT:
            break
        matrix = finer.matrix
    return Alignment(matrix / matrix[2, 2], found.fit)


def _at_level(fixed: np.ndarray, moving: np.ndarray, matrix: np.ndarray, factor: float, rounds: int) -> Alignment:
    small, shrinking = reduced(fixed, factor)
    other, other_shrinking = reduced(moving, factor * Alignment(matrix).scale)
    found = Alignment(other_shrinking @ matrix @ np.linalg.inv(shrinking))
    for _ in range(rounds):
        if not (found := matched(small, other, found.matrix, PATCHES_ACROSS)).fit:
            break
    return Alignment(np.linalg.inv(other_shrinking) @ found.matrix @ shrinking, found.fit)
