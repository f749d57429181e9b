"""All that the adaptive detector needs from a scan, read once and reused for every stroke."""

import numpy as np

from ..cube import Cube
from ..errors import MoldRestoreError
from ..formats.scratch import scratch_array
from ..model.mixture import first_shares, log_density, quadratic_terms, refine
from ..progress import SILENT, Progress
from ..tiling import in_parallel, tiles
from .lattice import Lattice

WIDE_BANDS = 16
DARK = 0.05
"""Added to reflectance (white is 1) before taking logs, so that noise in black paint stays small."""


class Features:
    """The logs of a few wide bands at every pixel, and their statistics on a lattice."""

    def __init__(self, cube: Cube, progress: Progress = SILENT) -> None:
        self.size = cube.size
        weights, white = _wide_bands(cube)
        self.nm = cube.wavelengths @ weights
        self.logs = scratch_array((*cube.size, len(self.nm)), np.dtype(np.float32))
        """Zero where `known` is false."""
        self.known = np.empty(cube.size, bool)
        """False where a wide band is missing."""
        self.blank = np.empty(cube.size, bool)
        """True where all are."""
        strips = tiles(cube.size, max(1, 2**15 // cube.size[1]))
        read = in_parallel(lambda strip: cube.project(weights / white, strip), strips)
        for strip, wide in zip(progress.over(strips, "Reading the scan"), read, strict=True):
            missing = ~np.isfinite(wide)
            self.known[strip], self.blank[strip] = ~missing.any(2), missing.all(2)
            self.logs[strip] = np.where(self.known[strip][..., None], np.log(np.clip(wide, 0, 20) + DARK), 0)

        self.lattice = Lattice(cube.size)
        self.sample, self.usable = self.at(self.lattice.rows, self.lattice.columns)
        if self.usable.sum() < 2 * len(self.nm):
            raise MoldRestoreError(f"{cube.name} has too few whole spectra to find mold in. Paint the mask by hand.")
        self._measure_noise()
        self.terms = self.terms_of(self.sample)
        rng = np.random.default_rng(0)
        everything = self.mixture_of(rng.permutation(self.sample[self.usable])[:8000], 24, rng)
        self.commonness = log_density(everything, self.terms)
        """How common each lattice pixel's spectrum is in this scan, as a log density."""

    def at(self, rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The logs at these pixels, and whether they are known. Beyond the picture, its border stands in."""
        at = np.ravel_multi_index((rows, columns), self.size, mode="clip")
        return self.logs.reshape(-1, len(self.nm)).take(at, axis=0), self.known.take(at)

    def terms_of(self, logs: np.ndarray) -> np.ndarray:
        """What a mixture is fitted to. Whitening first keeps its single-precision sums exact enough."""
        return quadratic_terms((logs - self._centre) @ self._whitening)

    def mixture_of(self, logs: np.ndarray, components: int, rng: np.random.Generator) -> np.ndarray:
        return refine(self.terms_of(logs), first_shares(logs, components, rng), self.floor)[0]

    def _measure_noise(self) -> None:
        least = 1e-7 * np.eye(len(self.nm))
        steps = self._step(0, 1)[self.usable]
        sizes = np.einsum("nd,nd->n", steps, steps)
        steps = steps[sizes <= np.percentile(sizes, 70)]  # Not across outlines.
        texture = steps.T @ steps.astype(float) / (2 * len(steps)) + least
        self.noise = np.diag(1 / np.diag(np.linalg.inv(texture)))
        """The covariance of what no other band explains."""
        self.to_texture_units = whitening(texture + 0.1 * self.noise)

        sample = self.sample[self.usable]
        self._centre = sample.mean(0)
        self._whitening = whitening(np.cov(sample.T) + self.noise)
        self.floor = 0.1 * self._whitening.T @ self.noise @ self._whitening + 1e3 * least
        """The tightest covariance that a mixture may have."""

        # A derivative over 5 x 3 pixels, which the weave and the noise disturb little.
        taps = [(reach, aside) for reach in (1, 2) for aside in (-1, 0, 1)]
        slopes = np.zeros((2, *self.sample.shape), np.float32)
        for reach, aside in taps:
            slopes[0] += self._step(reach, aside) - self._step(-reach, aside)
            slopes[1] += self._step(aside, reach) - self._step(aside, -reach)
        self.slopes = slopes @ self.to_texture_units
        """(2, lattice, bands): how the spectrum changes down and across."""
        change = np.einsum("snd,snd->n", self.slopes, self.slopes)
        self.change = change + np.median(change[self.usable]) + 1e-6
        """Their squared size, which the median keeps clear of zero."""

    def _step(self, down: int, across: int) -> np.ndarray:
        logs, known = self.at(self.lattice.rows + down, self.lattice.columns + across)
        return (logs - self.sample) * (known & self.usable)[:, None]


def whitening(covariance: np.ndarray) -> np.ndarray:
    """The matrix that gives row vectors of this covariance a unit one."""
    return np.linalg.inv(np.linalg.cholesky(covariance)).T.astype(np.float32)


def _wide_bands(cube: Cube) -> tuple[np.ndarray, float]:
    """(bands, wide bands) weights, and the level of the scan's bright paint."""
    down, across = (slice(None, None, max(1, length // 48)) for length in cube.size)
    glance = cube.read((down, across))
    glance = glance.reshape(-1, cube.shape[2])
    used = np.flatnonzero(cube.usable_bands(glance))
    if len(used) < 2:
        raise MoldRestoreError(f"{cube.name} has too few usable bands to find mold in. Paint the mask by hand.")
    groups = np.arange(len(used))
    if len(used) > WIDE_BANDS + 4:
        # Equal steps of photon energy are narrow in the visible, where mold shows, even if the scan reaches 2500 nm.
        energy = 1 / np.maximum(cube.wavelengths[used], 1)
        share = (energy[0] - energy) / max(energy[0] - energy[-1], 1e-12)
        groups = np.unique(np.minimum(share * WIDE_BANDS, WIDE_BANDS - 1).astype(int), return_inverse=True)[1]
    weights = np.zeros((cube.shape[2], groups.max() + 1))
    weights[used, groups] = 1
    return weights / weights.sum(0), max(float(np.nanpercentile(glance[:, used], 99)), 1e-20)
