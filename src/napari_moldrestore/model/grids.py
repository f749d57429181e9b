"""Neighbours, distances and gaps on a grid of pixels."""

from collections.abc import Callable
from functools import reduce

import cv2
import numpy as np

STEPS = np.array([(0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)])
CLOSENESS = np.array([[1]] * 4 + [[0.5]] * 4, np.float32)
"""(8, 1): the weight of the neighbour at each step."""
LINE_WIDTH, LINE_LENGTH, SLENDER = 7, 9, 3.5
"""A line is narrower and longer than this. Its squared span is this many times its area, where a disc's is 2.5."""
FAINTEST_LINE, LINE_SHARE = 0.1, 0.3
"""A ridge stands at least this amount high, and makes up this share of the amount there."""
STRAIGHT, LINE_CONTRAST = 5, 4.0
"""A line runs straight for this many pixels, and bends the picture this much more across than along, in squares."""
HEIGHT_OF_BEND = 4.0
"""From the RMS second derivative around a thin line to its height."""
FRONT = 0.8
"""A ridge whose two sides differ by this share of its height is the front of a stain."""


def depths(inside: np.ndarray) -> np.ndarray:
    """How many steps, diagonal ones included, each pixel lies inside, up to 255. The picture's border is no edge."""
    return np.minimum(cv2.distanceTransform(inside.astype(np.uint8), cv2.DIST_C, 3), 255).astype(np.uint8)


def near(where: np.ndarray, steps: int) -> np.ndarray:
    return cv2.dilate(where.astype(np.uint8), np.ones((2 * steps + 1,) * 2, np.uint8)).view(bool)


def grey_grown(image: np.ndarray) -> np.ndarray:
    """The largest of each pixel and its eight neighbours."""
    return cv2.dilate(image, np.ones((3, 3), np.uint8))


def opened(image: np.ndarray, side: int) -> np.ndarray:
    """Without the peaks that are narrower than this."""
    return cv2.morphologyEx(image, cv2.MORPH_OPEN, np.ones((side, side), np.uint8))


def box_mean(image: np.ndarray, side: int) -> np.ndarray:
    return cv2.blur(image.astype(np.float32, copy=False), (side, side)).reshape(image.shape)


def median(image: np.ndarray, side: int, largest: float) -> np.ndarray:
    """Of values from 0 to `largest`, in 255 steps, since only bytes can be filtered quickly over a wide square."""
    unit = np.float32(largest / 255)
    return cv2.medianBlur(cv2.convertScaleAbs(image.clip(0), alpha=1 / float(unit)), side) * unit


def shrunk(image: np.ndarray, step: int) -> np.ndarray:
    """The means of blocks of step x step pixels. Blocks at the far borders are padded with those borders."""
    if step == 1:
        return image
    short = [-length % step for length in image.shape[:2]]
    if any(short):
        image = cv2.copyMakeBorder(image, 0, short[0], 0, short[1], cv2.BORDER_REPLICATE).reshape(
            image.shape[0] + short[0], image.shape[1] + short[1], *image.shape[2:]
        )
    size = image.shape[1] // step, image.shape[0] // step
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA).reshape(*size[::-1], *image.shape[2:])


def enlarged(image: np.ndarray, step: int, size: tuple[int, ...]) -> np.ndarray:
    """Undo `shrunk` by bilinear interpolation, for a picture of this size."""
    large = cv2.resize(image, None, fx=step, fy=step, interpolation=cv2.INTER_LINEAR)
    return large.reshape(*large.shape[:2], *image.shape[2:])[: size[0], : size[1]]


def filled(image: np.ndarray, confidence: np.ndarray) -> np.ndarray:
    """Blend in the surroundings as far as the confidence, from 0 to 1, falls short (the pull-push algorithm).

    Both are (rows, columns, channels); the confidence may have one channel for all.
    """
    if max(image.shape[:2]) == 1 or confidence.min() >= 1:
        return image
    coarse = shrunk(confidence, 2)
    around = filled(shrunk(image * confidence, 2) / (coarse + 1e-9), np.minimum(4 * coarse, 1))
    return confidence * image + (1 - confidence) * enlarged(around, 2, image.shape)


def structure_tensor(
    mean: Callable[[np.ndarray], np.ndarray], *gradients: tuple[np.ndarray, np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """The mean squared gradient along the direction in which it is least, and in which it is most.

    On a plateau both are small. On a line or an edge only the second is large, and on grain or specks both are.
    Each channel's gradient is given as its two components.
    """
    first, second, cross = (
        mean(reduce(np.add, (pair[i] * pair[j] for pair in gradients))) for i, j in ((0, 0), (1, 1), (0, 1))
    )
    middle, spread = (first + second) / 2, np.sqrt(((first - second) / 2) ** 2 + cross**2)
    return np.maximum(middle - spread, 0), middle + spread


def without_lines(amounts: np.ndarray) -> np.ndarray:
    """A map of amounts, less the object's own lines, which may pass for damage.

    A line is a narrow ridge that runs on. A tide line does too, but it has the stain on one side and none on the other.
    """
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (LINE_WIDTH, LINE_WIDTH))
    ground = cv2.morphologyEx(amounts, cv2.MORPH_OPEN, disc)
    height, step = amounts - ground, cv2.morphologyEx(ground, cv2.MORPH_GRADIENT, disc)
    ridge = height > np.maximum(FAINTEST_LINE, LINE_SHARE * amounts)
    count, numbers, boxes, _ = cv2.connectedComponentsWithStats(ridge.view(np.uint8))
    spans = np.hypot(boxes[:, cv2.CC_STAT_WIDTH], boxes[:, cv2.CC_STAT_HEIGHT])
    heights, steps = (np.bincount(numbers[ridge], values[ridge], count) for values in (height, step))
    is_line = (spans > LINE_LENGTH) & (spans**2 > SLENDER * boxes[:, cv2.CC_STAT_AREA]) & (steps < FRONT * heights)
    return np.where(near(is_line[numbers], 1), ground, amounts)


def line_height(image: np.ndarray) -> np.ndarray:
    """The height of the thin line or the edge through each pixel. Spots, grain and soft slopes give little."""
    least, most = bends(image, 1)
    return np.sqrt(np.maximum(most - LINE_CONTRAST * least, 0))


def bends(image: np.ndarray, scale: int) -> tuple[np.ndarray, np.ndarray]:
    """The `structure_tensor` of the gradient, as squared heights, for shapes about three times `scale` wide."""
    smooth = cv2.GaussianBlur(image, (4 * scale + 1,) * 2, 0.8 * scale, borderType=cv2.BORDER_REPLICATE)
    factor = HEIGHT_OF_BEND * scale**2 / 4
    down, cross, across = (cv2.Sobel(smooth, -1, order, 2 - order, scale=factor) for order in range(3))
    side = (STRAIGHT - 1) * scale + 1
    return structure_tensor(lambda products: box_mean(products, side), (down, cross), (cross, across))


def grain(image: np.ndarray, side: int) -> np.ndarray:
    """The RMS gradient around each pixel, along its smoothest direction. Plateaus, lines and edges have none."""
    padded = np.pad(image, ((0, 1), (0, 1)), "edge")
    diagonals = padded[1:, 1:] - padded[:-1, :-1], padded[1:, :-1] - padded[:-1, 1:]
    return np.sqrt(structure_tensor(lambda products: box_mean(products, side) / 2, diagonals)[0])
