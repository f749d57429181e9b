"""The shapes around a pixel, at several scales, as features that hardly depend on their direction.

They come from the gradient and the Hessian of each level of a Gaussian pyramid, and from openings by short rods.
The weights of `strokes.py` were trained on exactly these, so any change here needs them trained again.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from .algebra import interpolated
from .grids import box_mean

SCALES = 4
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


def shapes_at(maps: np.ndarray, level: np.ndarray, mask: np.ndarray, places: np.ndarray) -> Iterator[np.ndarray]:
    """Yield (places, features) for each map. The level shows where a stroke goes on beyond the mask."""
    shared = [
        (_shapes(_softened(image)), inside) for image, inside in zip(_pyramid(level), _pyramid(mask), strict=True)
    ]
    for amounts in maps:
        yield np.hstack(
            [
                interpolated(cv2.merge(list(_features(_softened(image), *shared[scale]))), places / 2**scale)
                for scale, image in enumerate(_pyramid(np.log1p(5 * amounts)))
            ]
        )


def _pyramid(image: np.ndarray) -> list[np.ndarray]:
    images: list[np.ndarray] = [image.astype(np.float32)]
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
        shapes += [box_mean(coherence**3 * size, side) / box_mean(size, side) for side in WORD_SIDES]
    return shapes


def _pooled(image: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(image, (9, 9), POOL)
