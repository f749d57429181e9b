"""The few wide bands in which the model works, their scale, and the way back to all of the scan's bands."""

from dataclasses import dataclass

import numpy as np

from ..cube import Cube
from ..errors import MoldRestoreError

SPLIT_NM = 810.0
"""The published methods' border between the bands that mold dims and those that it does not."""
VISIBLE_BANDS, INFRARED_BANDS = 12, 6
"""More cost time and gain nothing."""
MULTISPECTRAL = 20
"""A scan with no more bands than this keeps them all."""
DARK = 0.03
"""Added to reflectance before taking logs, so that noise in black paint stays small."""
CALIBRATED = (0.05, 1.1)
"""A scan whose bright paint lies in this range is taken for reflectance, in which white is 1."""
BRIGHT_PAINT = 0.85
"""In any other scan, the bright paint is taken to reflect this much."""
GLARE = 4.0
"""A pixel this many times as bright as most of the scan is no paint, and does not set its scale."""
SATURATED = 1.5
"""No paint reflects this much of white."""
RARELY_CLIPPED = 0.05
"""A band's largest possible count marks saturation, unless more than this share of the scan is at it."""
BACKDROP = 0.01
"""No paint reflects this little of the bright paint's light in every band."""
GLANCE = 48
"""The scale is judged on a grid of this many rows and columns."""


@dataclass(frozen=True, eq=False)
class WideBands:
    weights: np.ndarray
    """(bands, wide bands). They average, and divide by `white`."""
    nm: np.ndarray
    visible: np.ndarray
    """The wide bands below the split. They come first."""
    white: float
    """The scan's value for a perfect white."""
    ceiling: np.ndarray
    """From this level on, each wide band is saturated."""
    backdrop: float
    """Below this level in every band, a pixel shows no object."""


def find_wide_bands(cube: Cube, split_nm: float) -> WideBands:
    """A band that is mostly no-data counts as a bad one."""
    down, across = (slice(None, None, max(1, length // GLANCE)) for length in cube.size)
    glance = cube.read((down, across)).reshape(-1, cube.shape[2])
    weights = averaging_weights(cube.wavelengths, cube.usable_bands(glance), split_nm)
    if not weights.size:
        raise MoldRestoreError(f"{cube.name} has no data. Check the scan and its calibration.")
    wide = np.nan_to_num(glance) @ weights
    peaks = wide.max(axis=1)
    if not (peaks := peaks[peaks > 0]).size:
        raise MoldRestoreError(f"{cube.name} is black. Check the scan and its calibration.")
    bright = float(np.quantile(peaks[peaks <= GLARE * np.quantile(peaks, 0.9)], 0.99))
    white = max(1.0, bright) if CALIBRATED[0] < bright < CALIBRATED[1] else bright / BRIGHT_PAINT
    ceiling = np.full(weights.shape[1], SATURATED)
    if cube.stored.dtype.kind in "ui" and cube.flat is None:
        clipped = np.nan_to_num(cube.full_scale()) @ weights
        rare = np.mean(wide >= clipped, axis=0) < RARELY_CLIPPED
        ceiling[rare] = np.minimum(clipped[rare] / white, SATURATED)
    nm = cube.wavelengths @ weights
    scaled = weights / np.float32(white)
    return WideBands(scaled, nm, nm < split_nm, white, ceiling.astype(np.float32), BACKDROP * bright / white)


def averaging_weights(nm: np.ndarray, good: np.ndarray, split_nm: float) -> np.ndarray:
    """(bands, wide bands). No wide band straddles the split."""
    groups = []
    for side, most in ((nm < split_nm, VISIBLE_BANDS), (nm >= split_nm, INFRARED_BANDS)):
        bands = np.flatnonzero(side & good)
        if len(bands) <= most or np.count_nonzero(good) <= MULTISPECTRAL:
            groups += list(bands[:, None])
            continue
        # Even steps in energy keep the near infrared finely cut, even when the scan runs on to 2500 nm.
        axis = nm[bands] if nm[bands[0]] < split_nm else -1 / nm[bands]
        group = np.digitize(axis, np.linspace(axis[0], axis[-1], most + 1)[1:-1])
        groups += np.split(bands, np.flatnonzero(np.diff(group)) + 1)
    weights = np.zeros((len(nm), len(groups)), np.float32)
    for column, bands in enumerate(groups):
        weights[bands, column] = 1 / len(bands)
    return weights


def interpolation(nm: np.ndarray, weights: np.ndarray, split_nm: float) -> np.ndarray:
    """(wide bands, bands): a smooth curve with the given wide-band means, free to jump at the split."""
    centres = nm @ weights
    lines = np.zeros(weights.T.shape)
    for wide, bands in ((centres < split_nm, nm < split_nm), (centres >= split_nm, nm >= split_nm)):
        for unit, row in zip(np.eye(wide.sum()), np.flatnonzero(wide), strict=True):
            lines[row, bands] = np.interp(nm[bands], centres[wide] + 1e-6 * np.arange(wide.sum()), unit)
    return (np.linalg.pinv(lines @ weights) @ lines).astype(np.float32)


def to_log(reflectance: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(reflectance + DARK, DARK / 4))


def from_log(logs: np.ndarray) -> np.ndarray:
    return np.exp(logs) - DARK
