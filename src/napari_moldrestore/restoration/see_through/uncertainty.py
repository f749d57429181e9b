"""How far a solution can be trusted.

The solver's own variance believes the model. So a pixel's predicted variance also sums signs that the model is wrong:

- how badly the model fits it (chi-square), and the whole correction if its paint is unknown;
- the *disagreement* between the paint that its own spectrum gave, and the paint that its neighbours led to;
- a *leftover*: the spot still differs from its surroundings in the way that it did before;
- a part of any correction by a further substance, which was learned from less, and may be part paint.

They weigh more where the damage is *dense*, and dims even its clearest band, since then no band is sure.
"""

import numpy as np

from ...model.damage import Damage
from ...model.grids import filled
from ...model.layer import HUES
from ...model.palette import Palette
from .solver import Solution

MISFIT, UNKNOWN, FURTHER, LEFTOVER, FINE = 2.4, 0.25, 0.02, 0.05, 1.0
ALONE, DISAGREEMENT = (0.18, 1.05), (0.55, 4.5, 0.75, 1.9)
"""The weights, set against the real errors on simulated damage of many kinds. `FINE` is that of hidden detail between
the wide bands. The last two rise with the density, and the last also with the dimming and with an unusual hue."""
UNKNOWN_COVER = 0.03
"""An unknown paint may lie under more or less than its surroundings do, except in an even stain."""
SOOT = 0.5
"""The chance that what looks like a shadow is damage, given that it was masked."""
WORST_MISFIT = 20.0
PATCH = 5
"""Disagreement is averaged over a square of this size, since errors come in patches."""
OPAQUE = 0.02
"""A layer that passes less than this share of the paint's contrast, in every band, hides it."""


def predicted_error(palette: Palette, solution: Solution, fine_variance: float) -> np.ndarray:
    """Each pixel's expected RMSE in reflectance, over the bands below the split."""
    bands = palette.scan.bands
    share = np.count_nonzero(bands.weights, axis=0) * bands.visible
    share = (share / share.sum()).astype(np.float32)
    paint, transmittance = np.exp(solution.paint), solution.covered.transmittance
    change, dense, dimmed = paint - np.exp(solution.seen), 1 - transmittance.max(axis=0), 1 - share @ transmittance
    signs = np.array([np.ones_like(dense), dense, dimmed, np.mean(solution.state[-HUES:] ** 2, axis=0)])
    around = filled(np.exp(palette.scan.image[solution.window][..., bands.visible]), _outside(solution))
    leftover = np.mean((around[solution.where].T - paint[bands.visible]) * change[bands.visible], axis=0).clip(0)
    variance = MISFIT * np.minimum(solution.chi_square, WORST_MISFIT) * (share @ (solution.variance * paint**2))
    variance += (UNKNOWN * solution.unknown + FURTHER * (solution.amounts.argmax(axis=0) > 0)) * (share @ change**2)
    cover = solution.smoothed(solution.amounts.sum(axis=0).clip(0, 1), PATCH) * ~solution.even
    variance += UNKNOWN_COVER * solution.unknown * cover * (share @ paint**2)
    variance += np.dot(ALONE, signs[:2]) * (share @ (solution.variance_alone * paint**2))
    variance += np.dot(DISAGREEMENT, signs) * solution.smoothed(share @ (paint - np.exp(solution.alone)) ** 2, PATCH)
    variance += LEFTOVER * (dense + dimmed**4) * leftover + FINE * fine_variance * dimmed
    return bands.white * np.sqrt(variance.clip(0))


def shadow_error(damage: Damage, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The same for these pixels of the working copy, as far as they were spared as a shadow. It may have been soot."""
    scan = damage.palette.scan
    darkening = np.exp(scan.level[rows, columns]) * np.expm1(damage.shaded[rows, columns].astype(np.float32))
    return darkening * np.float32(scan.bands.white * SOOT**0.5)


def unmatched(solution: Solution) -> np.ndarray:
    """The pixels whose paint is a guess: it is like nothing clean, or nothing of it was measured."""
    return (solution.unknown > 0.5) | solution.unmeasured | (solution.covered.transmittance.max(axis=0) < OPAQUE)


def _outside(solution: Solution) -> np.ndarray:
    return (~solution.where)[..., None].astype(np.float32)
