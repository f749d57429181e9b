"""Matching small patches by the direction of their edges, and the simplest transform on which they agree."""

from itertools import product

import cv2
import numpy as np

from .transform import Alignment, translation, warped

PATCH, PATCHES_ACROSS, REACH = 32, 14, 8
"""A patch's side, the most patches along a side of the picture, and how far each is sought, in a level's pixels."""
AGREES = 1.25
"""A patch agrees within this many of a level's pixels. By chance, one in fifty does."""
DISTINCT = 0.85
"""A patch counts only if its second best place scores less than this share of its best. That rules out a weave."""
FEWEST_AGREEING = 7


def matched(fixed: np.ndarray, moving: np.ndarray, matrix: np.ndarray, across: int) -> Alignment:
    """Seek each patch near where the matrix puts it, and fit a better one. Without agreement, it stays as it is."""
    side, corners = patch_grid(fixed.shape, across)
    moving, rough, tried, pairs = np.ascontiguousarray(moving), Alignment(matrix), 0, []
    for top, left in product(*corners):
        if (scores := patch_scores(fixed, moving, matrix, top, left, side)) is not None:
            tried += 1
            if (peak := peak_of(scores)) is not None:
                centre = np.array([top, left]) + (side - 1) / 2
                pairs.append((centre, centre + peak - REACH))
    if len(pairs) < FEWEST_AGREEING:
        return rough
    correction, agreeing = _simplest(*np.swapaxes(pairs, 0, 1).copy())
    return Alignment(matrix @ correction, agreeing / tried) if agreeing >= FEWEST_AGREEING else rough


def patch_grid(shape: tuple[int, ...], across: int) -> tuple[int, list[np.ndarray]]:
    """The side of a grid's patches, which do not overlap, and their tops and lefts."""
    side = int(np.clip(min(shape) // 6, PATCH // 2, PATCH))
    return side, [np.linspace(0, length - side, min(length // side, across)).astype(int) for length in shape]


def patch_scores(
    fixed: np.ndarray, moving: np.ndarray, matrix: np.ndarray, top: int, left: int, side: int
) -> np.ndarray | None:
    """How well a patch matches within reach of where the matrix puts it. None if it is outside, blank or has gaps."""
    there = Alignment(matrix).locate(np.array([top, left]) + (side - 1) / 2)[0]
    if not (there >= 0).all() or (there >= moving.shape).any():
        return None
    wanted = fixed[top : top + side, left : left + side].astype(np.float32)
    window = matrix @ translation((top - REACH, left - REACH))
    offered = warped(moving, window, (side + 2 * REACH,) * 2, cv2.INTER_LINEAR, cv2.BORDER_REPLICATE)
    if not (np.ptp(wanted) > 0 and np.ptp(offered) > 0):
        return None
    return cv2.matchTemplate(edges(offered.astype(np.float32)), edges(wanted), cv2.TM_CCOEFF_NORMED)


def peak_of(scores: np.ndarray) -> np.ndarray | None:
    """Where the scores are highest, between the pixels. None at their edge, or if another place is nearly as good."""
    row, column = np.unravel_index(scores.argmax(), scores.shape)
    if not (0 < row < scores.shape[0] - 1 and 0 < column < scores.shape[1] - 1):
        return None
    summits = np.sort(scores[scores == cv2.dilate(scores, np.ones((3, 3)))])
    if len(summits) > 1 and summits[-2] >= DISTINCT * summits[-1]:
        return None
    before, best, after = np.transpose([scores[row - 1 : row + 2, column], scores[row, column - 1 : column + 2]])
    return np.array([row, column]) + (after - before) / (2 * (2 * best - before - after) + 1e-9)


def _simplest(here: np.ndarray, there: np.ndarray) -> tuple[np.ndarray, int]:
    """A similarity, or an affine map or a homography where that is clearly better, and how many points agree."""
    best: np.ndarray = np.eye(3)
    lowest, agreeing = np.inf, 0
    for fitter, unknowns in ((cv2.estimateAffinePartial2D, 4), (cv2.estimateAffine2D, 6), (cv2.findHomography, 8)):
        matrix = fitter(here, there, method=cv2.RANSAC, ransacReprojThreshold=AGREES)[0]
        if matrix is None or not np.isfinite(matrix).all():
            continue
        matrix = np.vstack([matrix, [0, 0, 1]])[:3]
        misses = np.linalg.norm(Alignment(matrix).locate(here) - there, axis=1)
        count = int(np.count_nonzero(misses < AGREES))
        # Schwarz's criterion, with outliers held at the threshold.
        spread = np.mean(np.minimum(misses, AGREES) ** 2) + 1e-4
        cost = 2 * len(here) * np.log(spread) + 2 * unknowns * np.log(2 * len(here))
        if cost < lowest and (unknowns == 4 or count >= 2 * unknowns) and 0.7 < Alignment(matrix).scale < 1.4:
            best, lowest, agreeing = matrix, cost, count
    return best, agreeing


def edges(picture: np.ndarray) -> np.ndarray:
    """(rows, columns, 2): the gradient at twice its angle, so that its sign is lost, and of a length up to one."""
    smooth = cv2.GaussianBlur(picture, (0, 0), 0.8)
    down, across = (cv2.Sobel(smooth, cv2.CV_32F, *axis) for axis in ((0, 1), (1, 0)))
    energy = down**2 + across**2
    return np.dstack([down**2 - across**2, 2 * down * across]) / (energy + energy.mean() + 1e-30)[..., None]
