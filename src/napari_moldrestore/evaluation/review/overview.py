"""Before and after in a few bands, at a size that can be searched as a whole."""

import math
from dataclasses import dataclass

import numpy as np

from ... import colour
from ...cube import Cube
from ...progress import Progress
from ...restoration.by_hand.applying import done_by_hand
from ...restoration.by_hand.membrane import membrane
from ...restoration.result import Restoration

MOST_PIXELS = 1_500_000
"""A larger scan is averaged in blocks."""
WIDE_BANDS = 6
DARK = 0.05
"""Added to reflectance before taking logs, so that noise in black paint stays small."""


@dataclass(frozen=True, eq=False)
class Overview:
    step: int
    """The scan's pixels across one of its own."""
    before: np.ndarray
    """(rows, columns, 3) CIELAB, as is `after`. No-data is filled in from around it."""
    after: np.ndarray
    logs: np.ndarray
    """(rows, columns, bands) logs of wide bands, as measured."""
    removed: np.ndarray
    """The same less those of the restoration: what the method took for damage."""
    mask: np.ndarray
    settled: np.ndarray
    """True where the conservator has had the last word, or nothing was measured."""


def overview(result: Restoration, progress: Progress) -> Overview:
    step = math.ceil(math.sqrt(result.mask.size / MOST_PIXELS))
    cube = result.before
    groups = np.array_split(np.flatnonzero(cube.good), min(WIDE_BANDS, int(cube.good.sum())))
    wide = np.stack([np.isin(np.arange(cube.shape[2]), group) for group in groups], axis=1)
    weights = np.hstack([colour.xyz_weights(cube), wide])
    weights /= weights.sum(axis=0)
    before = _reduced(cube, weights, step, progress.part(0, 0.5))
    after = _reduced(result.after, weights, step, progress.part(0.5, 1))
    settled = done_by_hand(result) > 0
    settled = in_blocks(settled if result.protected is None else settled | result.protected, step) > 0
    settled |= np.isnan(before).any(axis=2)
    before, after = (np.nan_to_num(membrane(image)) for image in (before, after))
    logs, later = (np.log(image[..., 3:].clip(0, 20) + DARK) for image in (before, after))
    before, after = (colour.relative_xyz_to_lab(image[..., :3], cube).astype(np.float32) for image in (before, after))
    return Overview(step, before, after, logs, logs - later, in_blocks(result.mask, step) > 0, settled)


def in_blocks(image: np.ndarray, step: int) -> np.ndarray:
    """The means of squares of this side, as float32. Those at the far edges are smaller."""
    for axis in (0, 1):
        starts = np.arange(0, image.shape[axis], step)
        counts = np.diff(starts, append=image.shape[axis]).astype(np.float32)
        image = np.add.reduceat(image, starts, axis, np.float32) / counts.reshape(-1, *[1] * (image.ndim - axis - 1))
    return image


def _reduced(cube: Cube, weights: np.ndarray, step: int, progress: Progress) -> np.ndarray:
    tops = range(0, cube.size[0], 32 * step)
    strips = ((slice(top, top + 32 * step), slice(None)) for top in progress.over(tops, "Looking over the result"))
    return np.concatenate([in_blocks(cube.project(weights, strip), step) for strip in strips])
