"""A scan as the model sees it: log wide bands, in register, and no finer than the damage needs."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ..cube import Cube
from ..errors import MoldRestoreError
from ..formats.scratch import scratch_array
from ..progress import Progress
from ..tiling import Window, grown, in_parallel, tiles
from .bands import WideBands, find_wide_bands, to_log
from .grids import enlarged, filled, shrunk
from .registration import REACH, find_registration, registered

STRIP, READ_WIDTH = 64, 1024
"""Rows of the copy that are worked on at a time, and columns of the scan that are read at a time."""
FEW_PIXELS = 60_000
"""A mask up to this size is solved at full resolution, and a larger one is never shrunk below a tenth of this."""
MOST_PIXELS = 6_000_000
"""Damage is sought on a copy of at most this size. In a larger capture, single pixels are finer than any spot."""
STEPS = (2, 4, 8)
PATCH, PATCHES = 24, 240
"""The side of the patches that judge the damage's finest detail, which every step divides, and how many there are."""
LOST_DETAIL = 0.035
"""The RMS, in log reflectance, of the damage's detail that may be left out. It is about 1 CIEDE2000."""


@dataclass(frozen=True, eq=False)
class WorkingCopy:
    bands: WideBands
    image: np.ndarray
    """(rows, columns, wide bands) logs. Gaps are filled from their surroundings."""
    measured: np.ndarray
    """False where a band is missing or saturated. Such a pixel is never evidence."""
    blank: np.ndarray
    """True where every band is missing."""
    backdrop: np.ndarray
    """True on black that reaches outside the mask, and so is neither paint nor damage."""
    step: int
    """Each of its pixels is the mean of step x step of the scan's."""
    registration: np.ndarray | None

    @cached_property
    def level(self) -> np.ndarray:
        """(rows, columns): the mean visible log."""
        return self.image @ (self.bands.visible / self.bands.visible.sum()).astype(np.float32)

    def covering(self, mask: np.ndarray) -> np.ndarray:
        """The copy's pixels that hold any of this mask of the scan's."""
        return _covering(mask, self.step)


def working_copy(
    cube: Cube, mask: np.ndarray | None, split_nm: float, rng: np.random.Generator, progress: Progress
) -> WorkingCopy:
    """With no mask yet, it has at most `MOST_PIXELS`, and all black is backdrop."""
    bands = find_wide_bands(cube, split_nm)
    step = (
        math.ceil(math.sqrt(math.prod(cube.size) / MOST_PIXELS))
        if mask is None
        else _coarsest_step(cube, bands, mask, rng)
    )
    size = -(-cube.size[0] // step), -(-cube.size[1] // step)
    image = np.asarray(scratch_array((*size, len(bands.nm)), np.dtype(np.float32)))
    measured, black, blank = np.empty(size, bool), np.empty(size, bool), np.zeros(size, bool)

    def read(strip: Window) -> None:
        down, across = (slice(part.start * step, part.stop * step) for part in strip)
        wide = cube.project(bands.weights, (down, across))
        if wide.max() < bands.ceiling.min():  # Never so with NaN.
            image[strip], measured[strip] = shrunk(wide, step), True
        else:
            known = wide < bands.ceiling
            share = shrunk(known.astype(np.float32), step)
            means = shrunk(np.where(known, wide, 0), step) / (share + 1e-9)
            image[strip], measured[strip] = filled(means, np.ceil(share)), share.min(axis=2) > 0
            blank[strip] = ~_covering(~np.isnan(wide).all(axis=2), step)
        black[strip] = _all_below(image[strip], bands.backdrop)

    strips = tiles(size, STRIP, READ_WIDTH // step)
    for _ in zip(progress.over(strips, "Reading the scan"), in_parallel(read, strips), strict=True):
        pass
    inside = np.zeros(size, bool) if mask is None else _covering(mask, step)
    if mask is not None and not (measured & inside).any():
        raise MoldRestoreError("The scan has no data under the mask, so there is nothing to restore.")

    registration = find_registration(image, rng)
    logs = image if registration is None else np.asarray(scratch_array(image.shape, image.dtype))

    def finish(strip: Window) -> None:
        around, inner = grown(strip, REACH, size)
        logs[strip] = to_log(image[strip] if registration is None else registered(image[around], registration)[inner])

    list(in_parallel(finish, tiles(size, STRIP)))
    return WorkingCopy(bands, logs, measured, blank, _reaching_out(black & measured, inside), step, registration)


def _covering(mask: np.ndarray, step: int) -> np.ndarray:
    return mask if step == 1 else shrunk(mask.astype(np.uint8) * np.uint8(255), step) > 0


def _all_below(image: np.ndarray, level: float) -> np.ndarray:
    below = image[..., -1] < level
    below[below] = image[below].max(axis=1) < level
    return below


def _reaching_out(black: np.ndarray, mask: np.ndarray) -> np.ndarray:
    if not (black & mask).any():
        return black
    count, areas = cv2.connectedComponents(black.view(np.uint8))
    return black & (np.bincount(areas[black & ~mask], minlength=count) > 0)[np.asarray(areas, np.intp)]


def _coarsest_step(cube: Cube, bands: WideBands, mask: np.ndarray, rng: np.random.Generator) -> int:
    """Shrinking loses some of the paint's detail, which is put back later, and some of the damage's, which is not.

    The damage's is what is lost under the mask beyond what is lost outside it.
    """
    count = np.count_nonzero(mask)
    if count <= FEW_PIXELS or min(cube.size) < 4 * PATCH:
        return 1
    corners = rng.integers(0, np.subtract(cube.size, PATCH), (200 * PATCHES, 2))
    masked = mask[*(corners + PATCH // 2).T]
    corners = np.vstack([corners[masked][:PATCHES], corners[~masked][:PATCHES]])
    rows, columns = (corners.T[:, :, None] + np.reshape(np.indices((PATCH, PATCH)), (2, 1, -1))).reshape(2, -1)
    patches = np.empty((len(rows), len(bands.nm)), np.float32)
    for part, _ in tiles(patches.shape, 8 * PATCH**2):
        patches[part] = np.nan_to_num(cube.pixels(rows[part], columns[part])) @ bands.weights
    patches = patches.reshape(-1, PATCH, len(bands.nm))[..., bands.nm <= max(700, bands.nm[0])]
    logs, inside = to_log(patches), mask[rows, columns].reshape(-1, PATCH)
    sound = (patches < bands.ceiling[: logs.shape[-1]]).all(axis=2).reshape(len(corners), -1).all(axis=1)
    chosen = 1
    for step in STEPS:
        lost = np.mean((logs - enlarged(to_log(shrunk(patches, step)), step, logs.shape)) ** 2, axis=2)
        counted = np.zeros((len(corners), PATCH, PATCH), bool)
        counted[sound, step // 2 : -step // 2, step // 2 : -step // 2] = True  # Beyond lies another patch.
        under, outside = (lost[counted.reshape(inside.shape) & side] for side in (inside, ~inside))
        if count < step**2 * FEW_PIXELS / 10 or not (under.size and outside.size):
            break
        if under.mean() - outside.mean() > LOST_DETAIL**2:
            break
        chosen = step
    return chosen
