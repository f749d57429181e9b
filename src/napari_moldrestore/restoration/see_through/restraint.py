"""Leaving in place what cannot be removed with confidence.

A paint that passes for damage is explained badly, so the error predicted for its correction is about as large as the
correction itself. Real damage is mostly known far better than that. Over a small patch,

    doubt = Σ error change / Σ (change + noise) change

and the share of the correction that is made falls from 1 to 0 as the doubt rises.
"""

from typing import NamedTuple

import cv2
import numpy as np

from ...model.palette import Palette
from .solver import Solution

PATCH = 2.0
"""The standard deviation of the patch, in pixels."""
DOUBTS = (0.4, 1.0)
"""All of a correction is made up to the first, and none from the second."""
NOISE = 0.015
"""In reflectance. The error of a change this small is mostly the sensor's noise, which says nothing against it."""
CLEARING, CLEARING_SIDE = (0.35, 0.55), 5
"""A crust passes this much more in its clearest band than in the visible ones, over a square of this side. The doubt
is then about which paint lies beneath, and a guess is nearer the truth than the crust is."""
PLAIN = 0.02
"""A patch is marked if most of its correction is withheld, and that is this much reflectance."""


class Restraint(NamedTuple):
    made: np.ndarray
    """From 0 to 1: the share of each pixel's correction that is made."""
    withheld: np.ndarray
    """True where damage may plainly stay."""


def restraint(palette: Palette, solution: Solution, error: np.ndarray) -> Restraint:
    """`error` is each pixel's predicted one."""
    bands = palette.scan.bands
    change = (np.exp(solution.paint) - np.exp(solution.seen))[bands.visible]
    change = np.sqrt(np.mean(change**2, axis=0))
    products, squares = (
        cv2.GaussianBlur(solution.image(change * values), (0, 0), PATCH)[solution.where]
        for values in (error / bands.white, change + NOISE)
    )
    made = np.interp(products / (squares + 1e-12), DOUBTS, (1, 0)).astype(np.float32)
    # An unknown paint has only its surroundings' correction, and a stain only what its front showed.
    made = np.maximum(made, np.maximum(solution.unknown, solution.unmeasured | solution.stained))
    passed = solution.covered.transmittance
    clearing = solution.smoothed(passed.max(axis=0) - passed[bands.visible].mean(axis=0), CLEARING_SIDE)
    made = np.maximum(made, np.interp(clearing, CLEARING, (0, 1)).astype(np.float32))
    return Restraint(made, (made < 0.5) & ((1 - made) * change > PLAIN))
