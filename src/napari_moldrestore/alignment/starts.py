"""Rough first guesses at an alignment: from the framing, from SIFT, and from a search over turns and scales."""

from collections.abc import Iterator
from itertools import product

import cv2
import numpy as np

from ..progress import Progress
from .patches import edges
from .transform import reduced, translation, warped, without_gaps

SEARCH_SIDE = 96
"""The longest side at which turns and scales are tried."""
FEWEST_FEATURES = 3


def rough_starts(fixed: np.ndarray, moving: np.ndarray, progress: Progress) -> Iterator[np.ndarray]:
    """Rough matrices, the cheapest first."""
    framing = float(np.sqrt(moving.size / fixed.size))
    yield from _searched(fixed, moving, [(0, framing)], progress.part(0, 0.1))
    yield from _by_features(fixed, moving)
    degrees = (quarter + tilt for quarter in (0, 90, 180, 270) for tilt in range(-12, 13, 4))
    yield from _searched(fixed, moving, list(product(degrees, framing * 1.07 ** np.arange(-8, 9))), progress)


def _by_features(fixed: np.ndarray, moving: np.ndarray) -> Iterator[np.ndarray]:
    sift, equaliser = cv2.SIFT.create(3000, contrastThreshold=0.02), cv2.createCLAHE(3, (6, 6))

    def features(picture: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        picture = without_gaps(picture)
        levels = np.interp(picture, np.quantile(picture, [0.002, 0.998]), [0, 255]).astype(np.uint8)
        places, descriptors = sift.detectAndCompute(equaliser.apply(levels), None)
        return np.array([place.pt[::-1] for place in places]), descriptors

    here, wanted = features(fixed)
    for sign in (1, -1):
        there, offered = features(sign * moving)
        if wanted is None or offered is None or len(offered) < 2:
            return
        nearest = cv2.BFMatcher().knnMatch(wanted, offered, k=2)
        pairs = [(one.queryIdx, one.trainIdx) for one, second in nearest if one.distance < 0.85 * second.distance]
        if len(pairs) >= FEWEST_FEATURES:
            ours, theirs = np.transpose(pairs)
            matrix, _ = cv2.estimateAffinePartial2D(here[ours], there[theirs], ransacReprojThreshold=5, maxIters=20_000)
            if matrix is not None:
                yield np.vstack([matrix, [0, 0, 1]])


def _searched(
    fixed: np.ndarray, moving: np.ndarray, poses: list[tuple[int, float]], progress: Progress
) -> Iterator[np.ndarray]:
    """The best few of these turns, in degrees, and scales, each with its best shift."""
    factor = max(1, max(fixed.shape) / SEARCH_SIDE)
    small, shrinking = reduced(fixed, factor)
    other, other_shrinking = reduced(moving, factor * np.sqrt(moving.size / fixed.size))
    wanted, other, margin = edges(without_gaps(small)), without_gaps(other), np.array(small.shape) // 3
    size, found = tuple(small.shape + 2 * margin), []
    for degrees, scale in progress.over(poses, "Aligning"):
        turn = np.vstack([cv2.getRotationMatrix2D((0, 0), degrees, scale), [0, 0, 1]])
        pose = translation(np.subtract(moving.shape, 1) / 2) @ turn @ translation(np.subtract(1, fixed.shape) / 2)
        matrix = other_shrinking @ pose @ np.linalg.inv(shrinking) @ translation(-margin)
        inside = warped(np.ones_like(other), matrix, size, cv2.INTER_NEAREST, cv2.BORDER_CONSTANT)
        offered = edges(warped(other, matrix, size, cv2.INTER_LINEAR, cv2.BORDER_REFLECT)) * inside[..., None]
        scores = cv2.matchTemplate(offered, wanted, cv2.TM_CCORR)
        at = np.unravel_index(scores.argmax(), scores.shape)
        moved = np.linalg.inv(other_shrinking) @ matrix @ translation(at) @ shrinking
        found.append(((scores[at] - scores.mean()) / np.sqrt(inside.sum() + 1), moved))
    yield from (matrix for _, matrix in sorted(found, key=lambda entry: -entry[0])[:4])
