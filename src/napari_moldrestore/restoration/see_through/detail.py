"""From the working copy back to the scan's own pixels and bands.

The solution gives each spectrum's outline. What the working copy left out, in space or in wavelength, comes from the
measured pixel itself, as far as the paint shows through.
"""

import numpy as np

from ...cube import Cube
from ...model.algebra import interpolated
from ...model.bands import DARK, from_log, interpolation, to_log
from ...model.grids import box_mean
from ...model.palette import NO_DONOR, Palette
from ...model.registration import registered
from ...model.working_copy import WorkingCopy
from ...tiling import Window, scattered
from .solver import Solution

SAMPLE = 1500
RIDGE = 1e-3
BRIGHTEST = 1.1
"""No paint is restored to more than this much of white."""
NOISE_SHARE = 0.3
"""Detail under a layer is this much noise, which must not be amplified as the layer is divided out."""
ROUGH = 0.08
"""Where the layer's effect, in log reflectance, bends by this much between pixels, half of the detail is its own."""


class Detail:
    def __init__(self, cube: Cube, palette: Palette, split_nm: float, rng: np.random.Generator) -> None:
        self._scan = scan = palette.scan
        weights = scan.bands.weights * np.float32(scan.bands.white)
        self._smooth = interpolation(cube.wavelengths, weights, split_nm)
        self._averaged = np.count_nonzero(weights) > weights.shape[1]
        # A regression on this object's clean spectra knows their shape within each wide band.
        rows, columns = scattered(palette.donors != NO_DONOR, SAMPLE, rng)
        spectra = cube.pixels(rows * scan.step, columns * scan.step) * weights.any(axis=1) / scan.bands.white
        spectra = np.where(weights.any(axis=1), spectra, 0)
        spectra = spectra[(spectra @ weights < scan.bands.ceiling).all(axis=1)]
        wide = spectra @ weights
        fine = (spectra - wide @ self._smooth) * weights.any(axis=1)
        fitted = np.linalg.solve(wide.T @ wide + RIDGE * np.eye(wide.shape[1]), wide.T @ fine)
        self._sharp = (self._smooth + fitted).astype(np.float32)
        left = (fine - wide @ fitted)[:, weights[:, scan.bands.visible].any(axis=1)]
        self.fine_variance = float(np.sum(left**2) / max(left.size, 1))
        """What the wide bands leave unexplained of a band below the split."""

    def spectra(
        self, solution: Solution, made: np.ndarray, window: Window, places: np.ndarray, measured: np.ndarray
    ) -> np.ndarray:
        """The paint at (pixels, 2) places in the working copy's window, where the scan has these (pixels, bands).

        `made` is the share of each of the solution's corrections that is to be made.
        """
        spectra = self._corrected(solution, window, places, measured)
        withheld = interpolated(solution.image(1 - made[None]), places)[:, 0]
        some = np.flatnonzero(withheld)
        spectra[some] += withheld[some, None] * np.nan_to_num(measured[some] - spectra[some], posinf=0, neginf=0)
        return spectra

    def _corrected(self, solution: Solution, window: Window, places: np.ndarray, measured: np.ndarray) -> np.ndarray:
        scan, bands = self._scan, self._scan.bands
        paint, seen, shown, trust = (interpolated(field, places) for field in _fields(scan, solution, window))
        known = np.isfinite(measured)
        if not known.all():
            measured = np.where(known, measured, from_log(seen) @ self._sharp * bands.white)
        wide = measured @ bands.weights
        trust *= wide.max(axis=1, keepdims=True) < bands.ceiling.min() if scan.step == 1 else 1
        own = to_log(wide)
        paint += (own - seen) * _amplified(shown) * trust * (wide < bands.ceiling)
        spectra = np.minimum(from_log(paint), np.maximum(wide, BRIGHTEST)) * bands.white
        if not self._averaged:
            return np.maximum(spectra @ self._smooth, 0)
        through = np.clip(shown * (wide + DARK) / np.exp(paint), 0, 1)
        veil = (wide * bands.white - through * spectra) @ self._smooth
        spectra, through = spectra @ self._sharp, np.clip(through @ self._smooth, 0, 1)
        fine = measured - through * spectra - veil
        fine -= fine @ bands.weights @ (self._smooth * bands.white)
        spectra += fine * _amplified(through) * (wide < bands.ceiling).all(axis=1, keepdims=True)
        return np.clip(spectra, 0, np.maximum(measured, BRIGHTEST * bands.white), out=spectra)


def _amplified(shown: np.ndarray) -> np.ndarray:
    """Wiener's gain, in place of 1 / shown."""
    return shown / (1 - NOISE_SHARE + NOISE_SHARE * shown * shown)


def _fields(scan: WorkingCopy, solution: Solution, window: Window) -> tuple[np.ndarray, ...]:
    """Maps of the paint and of what was seen, out of register again; how much paint shows; and the detail's worth."""
    seen = np.ascontiguousarray(scan.image[window])
    paint, shown = seen.copy(), np.ones_like(seen)
    paint[solution.where], shown[solution.where] = solution.paint.T, solution.covered.by_paint.T
    effect = solution.image((solution.paint - solution.seen).mean(axis=0))
    bends = 9 / 2 * (effect - box_mean(effect, 3))
    trust = 1 / (1 + box_mean(bends**2, 3) / (ROUGH * scan.step) ** 2)
    if scan.registration is not None:
        paint, seen = (to_log(registered(from_log(logs), -scan.registration)) for logs in (paint, seen))
    return paint, seen, shown, trust[..., None]
