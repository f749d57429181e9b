"""Writing and drawing that pass for damage.

An ink that occurs only under the mask may have the very spectrum of thicker damage. Only its shape then tells it:
a stroke runs on at an even width, which no colony, speck or stain does. A small perceptron judges each pixel by the
shapes around it in the map of amounts, and the pixels are then judged together. It sees no colours and no direction.
`training/train_strokes.py` rebuilds it.
"""

from collections.abc import Iterator
from functools import cache
from itertools import product
from pathlib import Path

import cv2
import numpy as np

from ..tiling import THREADS, Window, grown, in_parallel
from .algebra import interpolated
from .grids import box_mean, near

WEIGHTS = Path(__file__).with_suffix(".npz")
SCALES, TILE, REACH = 4, 640, 80
"""The levels of the pyramid; and the side and margin of a tile, which are whole pixels of the coarsest."""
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
USUAL_ODDS, LEAST_EVIDENCE, SMALLEST = 1.5, 0.6, 60
"""The mean log odds of a patch, less the first, times the root of its length in widths, must reach the second."""
STAINED_ODDS = 0.9
"""In place of the first, under an even stain alone, where no chains of colonies pass for strokes."""
LETTER_ODDS, LETTER_GAP = 0.7, 12
"""A patch with these mean log odds will do if it comes this near to such a one, as the next letter of a word does."""
SOFT_EDGE, SPECK_SIDE = 2, 5


def find_strokes(amounts: np.ndarray, level: np.ndarray, mask: np.ndarray, *, stained: bool = False) -> np.ndarray:
    """From (substances, rows, columns) amounts and the mean visible log. Each stroke comes with its soft edge."""
    total = amounts.sum(axis=0, dtype=np.float32)
    # Specks outshine a paler word, so they are taken off too. And an ink may have been learned as a further substance.
    maps = np.array([total, np.minimum(total, cv2.medianBlur(total, SPECK_SIDE)), *amounts[1:]], np.float32)
    usual = STAINED_ODDS if stained and len(amounts) == 1 else USUAL_ODDS
    found = [_plain(odds, usual) for odds in stroke_odds(maps, level, mask)]
    return mask & near(np.any(found, axis=0), SOFT_EDGE)


def _plain(odds: np.ndarray, usual: float) -> np.ndarray:
    likely = odds > 0
    count, numbers = cv2.connectedComponents(likely.view(np.uint8))
    depth = cv2.distanceTransform(likely.view(np.uint8), cv2.DIST_L2, 3)
    areas = np.bincount(numbers[likely], minlength=count)
    mean_odds, mean_depth = (
        np.bincount(numbers[likely], part[likely], count) / areas.clip(1) for part in (odds, depth)
    )
    width = 4 * mean_depth - 1.5  # Depths count from the centres of the pixels outside.
    evidence = (mean_odds - usual) * np.sqrt(areas / width**2)
    plain = ((evidence > LEAST_EVIDENCE) & (areas >= SMALLEST))[numbers]
    beside = np.bincount(numbers[likely & near(plain, LETTER_GAP)], minlength=count) > 0
    return (beside & (mean_odds > LETTER_ODDS))[numbers]


def stroke_odds(maps: np.ndarray, level: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Log odds for each of (maps, rows, columns) amounts. They are minus infinity outside the mask."""
    odds = np.full(maps.shape, -np.inf, np.float32)

    def judge(tile: Window) -> None:
        around, inner = grown(tile, REACH, mask.shape)
        places = np.argwhere(mask[tile]) + np.array([inner[0].start, inner[1].start])
        for found, values in zip(odds, shapes_at(maps[:, *around], level[around], mask[around], places), strict=True):
            for number, (weights, bias) in enumerate(_layers()):
                values = (np.maximum(values, 0, out=values) if number else values) @ weights + bias
            found[tile][mask[tile]] = values[:, 0]

    cuts = ([slice(at, min(at + TILE, length)) for at in range(0, length, TILE)] for length in mask.shape)
    # Two at a time, since a full tile's features take a third of a gigabyte.
    list(in_parallel(judge, [tile for tile in product(*cuts) if mask[tile].any()], min(THREADS, 2)))
    return odds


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
    images = [image.astype(np.float32)]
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


@cache
def _layers() -> list[tuple[np.ndarray, np.ndarray]]:
    with np.load(WEIGHTS) as stored:
        arrays = list(stored.values())
    return list(zip(arrays[::2], arrays[1::2], strict=True))
