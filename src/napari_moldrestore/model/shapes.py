"""The shapes around a pixel, at several scales, as features that hardly depend on their direction.

They come from the gradient and the Hessian of each level of a Gaussian pyramid, and from openings by short rods.
The weights of `strokes.py` were trained on exactly these, so any change here needs them trained again.
"""

from collections.abc import Iterable, Iterator
from itertools import product

import cv2
import numpy as np

from ..tiling import grown
from .algebra import fast
from .grids import box_mean

SCALES, FEATURES = 4, 32
REACH = 16
"""All that a feature depends on lies within this many pixels of its own scale."""
POOL, FLAT = 1.6, 0.01
"""Shapes are pooled over this standard deviation. Lower ones than the second figure count as none."""
WORD_SIDES = (7, 17)
"""How far they keep to one direction is also averaged over squares of these sides."""
RODS = [
    np.ones((1, 7), np.uint8),
    np.ones((7, 1), np.uint8),
    np.eye(5, dtype=np.uint8),
    np.eye(5, dtype=np.uint8)[::-1].copy(),
]
SQUARE = np.ones((5, 5), np.uint8)


class Shapes:
    """Of some (rows, columns) maps of amounts. The level shows where a stroke goes on beyond the mask."""

    def __init__(self, maps: Iterable[np.ndarray], level: np.ndarray, mask: np.ndarray) -> None:
        self._maps = [_pyramid(np.log1p(5 * amounts)) for amounts in maps]
        self._level, self._mask = _pyramid(level), _pyramid(mask)

    def at(self, places: np.ndarray) -> np.ndarray:
        """(maps, features, places) for (places, 2). The time goes by the area of the box around them."""
        values = np.empty((len(self._maps), SCALES, FEATURES, len(places)), np.float32)
        for scale, (level, mask) in enumerate(zip(self._level, self._mask, strict=True)):
            first, last = places.min(axis=0) >> scale, places.max(axis=0) >> scale
            box, _ = grown((slice(first[0], last[0] + 1), slice(first[1], last[1] + 1)), REACH, level.shape)
            taps = _bilinear_taps(places / 2**scale - (box[0].start, box[1].start), level[box].shape)
            others = _shapes(_softened(level[box]))
            for rows, amounts in zip(values[:, scale], self._maps, strict=True):
                for row, image in zip(rows, _features(_softened(amounts[scale][box]), others, mask[box]), strict=True):
                    _gather(image.ravel(), *taps, row)
        return values.reshape(len(values), -1, len(places))


def _bilinear_taps(places: np.ndarray, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """(taps, places) flat indices and weights. Places that are all whole need only one."""
    corner = places.astype(np.intp)
    down, across = (places - corner).T
    steps = list(product(*((0, 1) if part.any() else (0,) for part in (down, across))))
    indices = [np.ravel_multi_index(tuple((corner + step).T), shape, mode="clip") for step in steps]
    weights = [np.abs((1 - row - down) * (1 - column - across)) for row, column in steps]
    return np.array(indices, np.uint32), np.array(weights, np.float32)


@fast
def _gather(image: np.ndarray, indices: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    out[:] = 0
    for tap in range(len(indices)):
        for place in range(len(out)):
            out[place] += weights[tap, place] * image[indices[tap, place]]


def _pyramid(image: np.ndarray) -> list[np.ndarray]:
    images: list[np.ndarray] = [image.astype(np.float32, copy=False)]
    while len(images) < SCALES:
        images.append(cv2.pyrDown(images[-1]))
    return images


def _softened(image: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(image, (3, 3), 0.7)


def _features(amounts: np.ndarray, others: list[np.ndarray], mask: np.ndarray) -> Iterator[np.ndarray]:
    """`others` are the `_shapes` of the level."""
    shapes = _shapes(amounts)
    rods = np.array([cv2.morphologyEx(amounts, cv2.MORPH_OPEN, rod) for rod in RODS])
    least, most = cv2.erode(amounts, SQUARE), cv2.dilate(amounts, SQUARE)
    yield from (*shapes, *others, mask, amounts, _pooled(shapes[0] * others[0]))
    yield from (amounts - part for part in (_pooled(amounts), least, most, rods.max(axis=0), rods.min(axis=0)))


def _shapes(image: np.ndarray) -> list[np.ndarray]:
    """The Laplacian first; then how far the bends and the slopes keep to one direction, and how large they are."""
    across, down = (cv2.Sobel(image, -1, order, 1 - order, scale=1 / 8) for order in (1, 0))
    second, cross, first = (cv2.Sobel(image, -1, order, 2 - order, scale=1 / 4) for order in range(3))
    laplacian, stretch, shear = first + second, first - second, 2 * cross
    saddle, slope = cv2.magnitude(stretch, shear), cv2.magnitude(across, down)
    bending, sloping = (_pooled(part) + FLAT**2 for part in (laplacian**2 + saddle**2, slope**2))
    crests = np.minimum(laplacian, 0)
    lines, ridges = (
        cv2.magnitude(_pooled(stretch * part), _pooled(shear * part)) / bending for part in (laplacian, crests)
    )
    edges = cv2.magnitude(_pooled(across**2 - down**2), _pooled(2 * across * down)) / sloping
    bend, steep = np.sqrt(bending), np.sqrt(sloping)
    shapes = [laplacian / bend, saddle / bend, slope / steep, lines, ridges, edges, np.log(bend), np.log(steep)]
    for coherence, size in ((lines, bend), (edges, steep)):  # One speck may be long, but all of a word is strokes.
        weighted = coherence**2 * coherence * size
        shapes += [box_mean(weighted, side) / box_mean(size, side) for side in WORD_SIDES]
    return shapes


def _pooled(image: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(image, (9, 9), POOL)
