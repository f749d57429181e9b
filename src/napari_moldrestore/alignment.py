"""Laying one picture of an object over another: infrared over colour, a later date over an earlier, band over band.

Pictures are compared by the direction of their edges, which outlasts a change of lamp or wavelength, even where dark
and light change places. A rough start comes from the framing, from SIFT (doi:10.1023/B:VISI.0000029664.99615.94), from
a search over turns and scales, or from the user's points. Small patches are then matched one by one, from coarse to
fine, and the simplest transform that explains them is fitted with RANSAC. The share of patches that agree is the fit.
What a lens or a cockled sheet adds to that is a smooth bend, from the same patches.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

import cv2
import numpy as np
from numpy.typing import ArrayLike

from .errors import MoldRestoreError, NoMatch
from .progress import SILENT, Progress
from .tiling import Window

SMALLEST_SIDE = 64
COARSE_SIDE, FEATURE_SIDE, SEARCH_SIDE = 480, 900, 96
"""The longest side at which the fit is judged, at which SIFT looks, and at which turns and scales are tried."""
PATCH, PATCHES_ACROSS, REACH = 32, 14, 8
"""A patch's side, the most patches along a side of the picture, and how far each is sought, in a level's pixels."""
AGREES = 1.25
"""A patch agrees within this many of a level's pixels. By chance, one in fifty does."""
DISTINCT = 0.85
"""A patch counts only if its second best place scores less than this share of its best. That rules out a weave."""
LEAST_FIT, GOOD_FIT, FEWEST_AGREEING = 0.2, 0.5, 7
FEWEST_POINTS, POINT_SLACK = 3, 0.01
"""The user's points may miss by this share of the picture's longer side."""
BEND_ACROSS, BEND_SIGMA = 32, 0.8
"""The most patches along a side from which a bend is taken, and its smoothing, in the steps between them."""
_SWAP = np.array([[0.0, 1, 0], [1, 0, 0], [0, 0, 1]])
"""Between our (row, column) and OpenCV's (x, y)."""


@dataclass(frozen=True, eq=False)
class Bend:
    """Shifts at the crossings of some rows and columns, which run straight between them."""

    rows: np.ndarray
    columns: np.ndarray
    shifts: np.ndarray
    """(rows, columns, 2)."""

    def at(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        down, across = (
            np.transpose([np.interp(wanted, known, one) for one in np.eye(len(known))])
            for wanted, known in ((rows, self.rows), (columns, self.columns))
        )
        return np.dstack([down @ self.shifts[..., axis] @ across.T for axis in (0, 1)])


@dataclass(frozen=True, eq=False)
class Alignment:
    """Where each pixel of a fixed picture lies in a moving one."""

    matrix: np.ndarray
    """(3, 3), from the fixed picture's (row, column, 1) to the moving one's. Whole numbers are pixels' centres."""
    fit: float = 0.0
    """The share of the patches with detail in both pictures that agree. Zero if only the user's points vouch for it."""
    bends: tuple["Bend", ...] = ()
    """Added to the fixed picture's places before the matrix. Only `places` follows them."""

    @property
    def scale(self) -> float:
        """How many of the moving picture's pixels one of the fixed picture's spans."""
        return float(np.sqrt(abs(np.linalg.det(self.matrix[:2, :2] / self.matrix[2, 2]))))

    def locate(self, points: ArrayLike) -> np.ndarray:
        """The moving picture's (points, 2) rows and columns for the fixed one's."""
        return cv2.perspectiveTransform(np.asarray(points, float).reshape(-1, 1, 2), self.matrix)[:, 0]

    def places(self, window: Window) -> np.ndarray:
        """The moving picture's (rows, columns, 2) rows and columns for a window of the fixed one."""
        rows, columns = (np.arange(part.start, part.stop, dtype=float) for part in window)
        here = np.dstack(np.meshgrid(rows, columns, indexing="ij")) + sum(bend.at(rows, columns) for bend in self.bends)
        return self.locate(here).reshape(here.shape)

    def inverse(self) -> "Alignment":
        return Alignment(np.linalg.inv(self.matrix), self.fit)

    def warp(self, moving: np.ndarray, size: tuple[int, int], *, extend: bool = False) -> np.ndarray:
        """One plane of the moving picture as float32, on the fixed one's rows and columns.

        It is NaN where that plane is NaN, and beyond its edge unless the edge is to `extend`.
        """
        plane, shrinking = _reduced(moving, self.scale if self.scale > 1.25 else 1)
        matrix, known = shrinking @ self.matrix, np.isfinite(plane)
        warped = _warped(_filled(plane), matrix, size, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
        border = cv2.BORDER_REPLICATE if extend else cv2.BORDER_CONSTANT
        warped[_warped(known.view(np.uint8), matrix, size, cv2.INTER_NEAREST, border) == 0] = np.nan
        return warped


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
        _reduced(picture, max(picture.shape) / FEATURE_SIDE) for picture in (fixed, moving)
    )
    best = Alignment(np.eye(3))
    for start in _starts(small, other, progress.part(0, 0.8)):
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
    found = _matched(fixed, moving, np.eye(3), PATCHES_ACROSS // 2)
    if found.fit >= GOOD_FIT:
        return found
    found = _settled(fixed, moving, np.eye(3), max(fixed.shape) / COARSE_SIDE)
    return _sharpened(fixed, moving, found, SILENT) if found.fit >= LEAST_FIT else None


def bent(fixed: np.ndarray, moving: np.ndarray, found: Alignment, progress: Progress = SILENT) -> Alignment:
    """The alignment with the smooth bends on which neighbouring patches agree. A spot that has grown bends nothing."""
    finest = max(1, 1 / found.scale)
    factors = [finest] * 3
    while factors[0] * 2 * COARSE_SIDE < max(fixed.shape):
        factors.insert(0, 3 * factors[0])
    for factor in factors:
        small, shrinking = _reduced(fixed, factor)
        other, other_shrinking = _reduced(moving, factor * found.scale)
        matrix, steps = other_shrinking @ found.matrix @ np.linalg.inv(shrinking), np.diag(shrinking)[:2]
        side, (tops, lefts) = _patches(small.shape, BEND_ACROSS)
        rows, columns = ((at + side / 2) / step - 0.5 for at, step in zip((tops, lefts), steps, strict=True))
        so_far = sum((bend.at(rows, columns) for bend in found.bends), np.zeros((len(rows), len(columns), 2))) * steps
        shifts = np.full(so_far.shape, np.nan)
        for (down, top), (across, left) in product(enumerate(tops), enumerate(lefts)):
            progress.check()
            scores = _scores(small, other, matrix @ _shift(so_far[down, across]), top, left, side)
            if scores is not None and (peak := _peak(scores)) is not None:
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


def _starts(fixed: np.ndarray, moving: np.ndarray, progress: Progress) -> Iterator[np.ndarray]:
    """Rough matrices, the cheapest first."""
    framing = float(np.sqrt(moving.size / fixed.size))
    yield from _searched(fixed, moving, [(0, framing)], progress.part(0, 0.1))
    yield from _by_features(fixed, moving)
    degrees = (quarter + tilt for quarter in (0, 90, 180, 270) for tilt in range(-12, 13, 4))
    yield from _searched(fixed, moving, list(product(degrees, framing * 1.07 ** np.arange(-8, 9))), progress)


def _by_features(fixed: np.ndarray, moving: np.ndarray) -> Iterator[np.ndarray]:
    sift, equaliser = cv2.SIFT.create(3000, contrastThreshold=0.02), cv2.createCLAHE(3, (6, 6))

    def features(picture: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        picture = _filled(picture)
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
        if len(pairs) >= FEWEST_POINTS:
            ours, theirs = np.transpose(pairs)
            matrix, _ = cv2.estimateAffinePartial2D(here[ours], there[theirs], ransacReprojThreshold=5, maxIters=20_000)
            if matrix is not None:
                yield np.vstack([matrix, [0, 0, 1]])


def _searched(
    fixed: np.ndarray, moving: np.ndarray, poses: list[tuple[int, float]], progress: Progress
) -> Iterator[np.ndarray]:
    """The best few of these turns, in degrees, and scales, each with its best shift."""
    factor = max(1, max(fixed.shape) / SEARCH_SIDE)
    small, shrinking = _reduced(fixed, factor)
    other, other_shrinking = _reduced(moving, factor * np.sqrt(moving.size / fixed.size))
    wanted, other, margin = _edges(_filled(small)), _filled(other), np.array(small.shape) // 3
    size, found = tuple(small.shape + 2 * margin), []
    for degrees, scale in progress.over(poses, "Aligning"):
        turn = np.vstack([cv2.getRotationMatrix2D((0, 0), degrees, scale), [0, 0, 1]])
        pose = _shift(np.subtract(moving.shape, 1) / 2) @ turn @ _shift(np.subtract(1, fixed.shape) / 2)
        matrix = other_shrinking @ pose @ np.linalg.inv(shrinking) @ _shift(-margin)
        inside = _warped(np.ones_like(other), matrix, size, cv2.INTER_NEAREST, cv2.BORDER_CONSTANT)
        offered = _edges(_warped(other, matrix, size, cv2.INTER_LINEAR, cv2.BORDER_REFLECT)) * inside[..., None]
        scores = cv2.matchTemplate(offered, wanted, cv2.TM_CCORR)
        at = np.unravel_index(scores.argmax(), scores.shape)
        moved = np.linalg.inv(other_shrinking) @ matrix @ _shift(at) @ shrinking
        found.append(((scores[at] - scores.mean()) / np.sqrt(inside.sum() + 1), moved))
    yield from (matrix for _, matrix in sorted(found, key=lambda entry: -entry[0])[:4])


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
    small, shrinking = _reduced(fixed, factor)
    other, other_shrinking = _reduced(moving, factor * Alignment(matrix).scale)
    found = Alignment(other_shrinking @ matrix @ np.linalg.inv(shrinking))
    for _ in range(rounds):
        if not (found := _matched(small, other, found.matrix, PATCHES_ACROSS)).fit:
            break
    return Alignment(np.linalg.inv(other_shrinking) @ found.matrix @ shrinking, found.fit)


def _matched(fixed: np.ndarray, moving: np.ndarray, matrix: np.ndarray, across: int) -> Alignment:
    """Seek each patch near where the matrix puts it, and fit a better one. Without agreement, it stays as it is."""
    side, corners = _patches(fixed.shape, across)
    moving, rough, tried, pairs = np.ascontiguousarray(moving), Alignment(matrix), 0, []
    for top, left in product(*corners):
        if (scores := _scores(fixed, moving, matrix, top, left, side)) is not None:
            tried += 1
            if (peak := _peak(scores)) is not None:
                centre = np.array([top, left]) + (side - 1) / 2
                pairs.append((centre, centre + peak - REACH))
    if len(pairs) < FEWEST_AGREEING:
        return rough
    correction, agreeing = _simplest(*np.swapaxes(pairs, 0, 1).copy())
    return Alignment(matrix @ correction, agreeing / tried) if agreeing >= FEWEST_AGREEING else rough


def _patches(shape: tuple[int, ...], across: int) -> tuple[int, list[np.ndarray]]:
    """The side of a grid's patches, which do not overlap, and their tops and lefts."""
    side = int(np.clip(min(shape) // 6, PATCH // 2, PATCH))
    return side, [np.linspace(0, length - side, min(length // side, across)).astype(int) for length in shape]


def _scores(
    fixed: np.ndarray, moving: np.ndarray, matrix: np.ndarray, top: int, left: int, side: int
) -> np.ndarray | None:
    """How well a patch matches within reach of where the matrix puts it. None if it is outside, blank or has gaps."""
    there = Alignment(matrix).locate(np.array([top, left]) + (side - 1) / 2)[0]
    if not (there >= 0).all() or (there >= moving.shape).any():
        return None
    wanted = fixed[top : top + side, left : left + side].astype(np.float32)
    window = matrix @ _shift((top - REACH, left - REACH))
    offered = _warped(moving, window, (side + 2 * REACH,) * 2, cv2.INTER_LINEAR, cv2.BORDER_REPLICATE)
    if not (np.ptp(wanted) > 0 and np.ptp(offered) > 0):
        return None
    return cv2.matchTemplate(_edges(offered.astype(np.float32)), _edges(wanted), cv2.TM_CCOEFF_NORMED)


def _peak(scores: np.ndarray) -> np.ndarray | None:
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


def _edges(picture: np.ndarray) -> np.ndarray:
    """(rows, columns, 2): the gradient at twice its angle, so that its sign is lost, and of a length up to one."""
    smooth = cv2.GaussianBlur(picture, (0, 0), 0.8)
    down, across = (cv2.Sobel(smooth, cv2.CV_32F, *axis) for axis in ((0, 1), (1, 0)))
    energy = down**2 + across**2
    return np.dstack([down**2 - across**2, 2 * down * across]) / (energy + energy.mean() + 1e-30)[..., None]


def _reduced(picture: np.ndarray, factor: float) -> tuple[np.ndarray, np.ndarray]:
    """The picture as float32, smaller by any factor above one, and the matrix from its pixels to the result's."""
    size = np.maximum(1, np.rint(np.divide(picture.shape, max(1, factor)))).astype(int)
    small = cv2.resize(picture.astype(np.float32, copy=False), tuple(size[::-1]), interpolation=cv2.INTER_AREA)
    return small, _shift((-0.5, -0.5)) @ np.diag([*size / picture.shape, 1]) @ _shift((0.5, 0.5))


def _filled(picture: np.ndarray) -> np.ndarray:
    known = np.isfinite(picture)
    return picture if known.all() else np.where(known, picture, picture[known].mean() if known.any() else 0)


def _warped(picture: np.ndarray, matrix: np.ndarray, size: tuple[int, ...], how: int, border: int) -> np.ndarray:
    flags = how | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(picture, _SWAP @ matrix @ _SWAP, size[::-1], flags=flags, borderMode=border)


def _shift(by: ArrayLike) -> np.ndarray:
    matrix = np.eye(3)
    matrix[:2, 2] = by
    return matrix
