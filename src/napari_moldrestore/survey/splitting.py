"""Parting two kinds that one of the model's substances explains together, since its colour may drift.

Foxing and a brownish black mold are such a pair. Spot by spot they still form two clusters, in colour and in depth.
"""

import numpy as np

from ..cube import Cube
from ..detection.spots import grow, label_spots
from ..model.bands import to_log
from ..model.layer import Optics
from ..progress import Progress

EDGES_NM = (400, 500, 600, 750, 1000)
"""Of the wide bands in which spots are compared."""
SCATTERING, THICKEST = 0.08, 2.0
"""A dark film is taken to scatter this share of what it absorbs. It hides the paint at this absorption."""
SMALLEST, FULL_AREA, FAINT, DARK_PAINT = 12, 100, 0.04, 0.1
"""A spot of so many pixels has a say, which grows up to this area, this absorption and this reflectance beneath."""
COLOUR_SCATTER, DEPTH_SCATTER = 0.025, 0.35
"""How far spots of one kind usually differ: in their absorption's centroid over the bands, and in its logarithm."""
FEWEST_SPOTS, LEAST_SHARE = 1.5, 0.08
"""Each cluster needs the say of so many spots, and this share of the area."""
LEAST_COLOUR, LEAST_DISTANCE, LEAST_GAP = 0.7, 3.0, 3.2
"""The two must lie so many scatters apart in colour alone and in all, and so many of their own standard deviations."""


def wide_bands(cube: Cube, where: np.ndarray, progress: Progress) -> np.ndarray:
    """(pixels, up to 4) float32 mean reflectance, in row-major order."""
    band = np.digitize(cube.wavelengths.clip(EDGES_NM[0]), EDGES_NM)
    members = (band[:, None] == np.arange(1, len(EDGES_NM))) & cube.good[:, None]
    members = members[:, members.any(axis=0)]
    weights = (members / members.sum(axis=0)).astype(np.float32)
    strips = (strip for strip in progress.over(cube.strips(), "Comparing the spots") if where[strip].any())
    parts = [np.nan_to_num(cube.read(strip)[where[strip]]) @ weights for strip in strips]
    return np.concatenate([np.empty((0, weights.shape[1]), np.float32), *parts]).clip(0.005, 1)


def split(kinds: np.ndarray, plain: np.ndarray, seen: np.ndarray, paint: np.ndarray) -> np.ndarray:
    """The map with new numbers on some plain pixels. `seen` and `paint` are the `wide_bands` of those pixels."""
    own = kinds[plain]
    for number in np.unique(own) if seen.shape[1] > 1 else ():
        among = np.flatnonzero(own == number)
        darkens = seen[among].sum(axis=1) < paint[among].sum(axis=1)
        if darkens.mean() > 0.5:  # A pale film's look is mostly the paint's.
            spot = label_spots(grow(plain & (kinds == number), 1))[0][plain][among] - 1
            own[among[_other_spots(spot, seen[among], paint[among])[spot]]] = own.max() + 1
    kinds = kinds.copy()
    kinds[plain] = own
    return kinds


def _other_spots(spot: np.ndarray, seen: np.ndarray, paint: np.ndarray) -> np.ndarray:
    """For each spot, whether it is of a second kind. The arrays have a row for each pixel."""
    areas = np.bincount(spot)
    seen, paint = (
        np.exp(np.column_stack([np.bincount(spot, band) for band in np.log(each).T]) / areas[:, None])
        for each in (seen, paint)
    )
    absorption = _absorption(seen, paint)
    depth, colour = absorption.mean(axis=1), absorption @ np.linspace(0, 1, seen.shape[1]) / absorption.sum(axis=1)
    clarity = np.minimum(depth / FAINT, 1) * np.minimum(paint.min(axis=1) / DARK_PAINT, 1)
    weights = (areas >= SMALLEST) * np.minimum(areas / FULL_AREA, 1) * clarity**2
    other = _two_clusters(np.column_stack([colour / COLOUR_SCATTER, np.log(depth) / DEPTH_SCATTER]), weights)
    return other & (LEAST_SHARE <= areas[other].sum() / len(spot) <= 1 - LEAST_SHARE)


def _absorption(seen: np.ndarray, paint: np.ndarray) -> np.ndarray:
    """Kubelka's K in each band, by bisection. Unlike the ratio of the two, it is the same on dark and light paint."""
    absorption = np.log(paint / seen).clip(0) / 2
    for _ in range(3):
        scattering = SCATTERING * absorption.mean(axis=1, keepdims=True)
        absorption = np.full(seen.shape, THICKEST / 2)
        for step in THICKEST / 2 ** np.arange(2, 11):
            lighter = Optics(to_log(paint), absorption, scattering).look > to_log(seen)
            absorption += np.where(lighter, step, -step)
    return absorption


def _two_clusters(points: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Weighted k-means on (spots, 2) colours and depths: true for one cluster, or nowhere unless they stand apart."""
    nowhere = np.zeros(len(points), bool)
    if weights.sum() < 2 * FEWEST_SPOTS:
        return nowhere
    # Outliers are drawn in, or they would make a cluster of their own.
    points = points.clip(*np.quantile(points, (0.05, 0.95), axis=0, weights=weights, method="inverted_cdf"))
    along = (points - np.average(points, 0, weights)) @ np.linalg.eigh(np.cov(points.T, aweights=weights))[1][:, -1]
    for _ in range(20):
        sides = along <= 0, along > 0
        if not (least := min(weights[side].sum() for side in sides)):
            return nowhere
        first, second = (np.average(points[side], 0, weights[side]) for side in sides)
        distance = float(np.linalg.norm(second - first))
        along = (points - (first + second) / 2) @ (second - first) / distance
    deviation = np.sqrt(np.average((np.abs(along) - distance / 2) ** 2, weights=weights))
    apart = abs(second - first)[0] >= LEAST_COLOUR and distance >= max(LEAST_DISTANCE, LEAST_GAP * deviation)
    return along > 0 if apart and least >= FEWEST_SPOTS else nowhere
