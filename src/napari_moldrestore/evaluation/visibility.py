"""How visible a restoration's predicted error would be."""

import numpy as np

from .. import colour
from ..cube import Cube
from ..errors import MoldRestoreError
from ..progress import SILENT, Progress
from ..restoration.result import Restoration
from ..tiling import Window, in_parallel, tiles

KNOTS_NM = np.arange(400, 801, 40)
ERROR_SHAPES = np.array([np.ones(len(KNOTS_NM)), *(np.cos(np.pi * (KNOTS_NM - 400) / span) for span in (300, 150))])
"""Errors are smooth in wavelength: too light or dark, too warm or cool, too green or purple."""
SHAPE_SHARES = np.array([0.6, 0.28, 0.12])
TYPICAL = 0.6
"""The mean visible error over the RMS one. Errors are heavy-tailed, and part of each is noise that averages out."""


def uncertainty_as_difference(result: Restoration, *, progress: Progress = SILENT) -> np.ndarray:
    """The predicted RMSE as a float32 map of CIEDE2000, zero outside the mask.

    Each restored spectrum is disturbed by its RMSE in a few typical ways, and the colour differences are averaged.
    """
    if (uncertainty := result.uncertainty) is None:
        raise MoldRestoreError("This method does not predict its error. Restore with see-through to get that.")
    cube, found = result.after, np.zeros(result.after.size, np.float32)
    weights = knot_weights(cube)

    def judge(strip: Window) -> None:
        where = uncertainty[strip] > 0
        found[strip][where] = as_difference(cube.project(weights, strip)[where], uncertainty[strip][where])

    strips = [strip for strip in tiles(cube.size, 128) if (uncertainty[strip] > 0).any()]
    list(in_parallel(judge, progress.over(strips, "Judging the uncertainty")))
    return found


def knot_weights(cube: Cube) -> np.ndarray:
    """(bands, knots) weights that give a spectrum at `KNOTS_NM`."""
    weights = np.maximum(1 - np.abs(cube.wavelengths[:, None] - KNOTS_NM) / 40, 0) * cube.good[:, None]
    for knot in np.flatnonzero(~weights.any(axis=0)):
        weights[cube.band_at(KNOTS_NM[knot]), knot] = 1
    return weights / weights.sum(axis=0)


def as_difference(spectra: np.ndarray, rmse: np.ndarray) -> np.ndarray:
    """The CIEDE2000 to expect of (pixels, knots) spectra that have these predicted errors."""
    errors = ERROR_SHAPES[:, None] * np.sqrt(spectra.clip(0) + 0.01)  # Largest where the paint reflects most.
    errors *= TYPICAL * rmse[:, None] / np.sqrt(np.mean(errors**2, axis=2, keepdims=True))
    apart = colour.ciede2000(*(colour.lab(spectra + side * errors, KNOTS_NM) for side in (-0.5, 0.5)))
    return np.sqrt(SHAPE_SHARES @ apart**2)
