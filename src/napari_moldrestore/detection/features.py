"""All that the adaptive detector needs from a scan, read once and reused for every stroke."""

from functools import cached_property

import numpy as np

from ..cube import Cube
from ..errors import MoldRestoreError
from ..model.bands import SPLIT_NM
from ..model.grids import shrunk
from ..model.mixture import first_shares, log_density, quadratic_terms, refine
from ..model.noise import LEAST_VARIANCE, texture_and_noise
from ..model.working_copy import working_copy
from ..progress import SILENT, Progress
from ..tiling import Window, grown, in_parallel, tiles
from .labels import CLEAN, MOLD
from .lattice import Lattice
from .shapes import line_share

FAINT_LINE, LINE_REACH = 0.05, 12
"""In log reflectance; and how many pixels a line's measure looks around."""
ON_LINE = 0.4
"""The share of lines around a pixel from which it lies on one."""
FEW_BANDS = 4
"""With no more, as in a photograph, many a paint looks just like another under damage."""
COMMON_PAINTS, COMMON_SAMPLE = 24, 8000
OVERVIEW_SIDE = 500


class Features:
    """The model's working copy of the scan, its lines, and its statistics on a lattice."""

    def __init__(self, cube: Cube, progress: Progress = SILENT) -> None:
        rng = np.random.default_rng(0)
        scan = working_copy(cube, None, SPLIT_NM, rng, progress)
        self.name, self.size, self.nm, self.logs = cube.name, scan.measured.shape, scan.bands.nm, scan.image
        self.step, self._covering = scan.step, scan.covering
        """Each pixel here stands for step x step of the scan's. All places and distances are the working copy's."""
        self.visible = self.nm <= max(self.nm[0], 700)
        self.known, self.blank = scan.measured, scan.blank
        self.lattice = Lattice(self.size)
        self.sample, self.usable = self.at(self.lattice.rows, self.lattice.columns)
        if self.usable.sum() < 2 * len(self.nm):
            raise MoldRestoreError(f"{cube.name} has too few whole spectra to find damage in. Paint the mask by hand.")
        self.lines = self._find_lines()
        """uint8, from 0 to 255: how far the picture around each pixel is thin lines and edges, and not spots."""
        self.on_line = self.lines[self.lattice.rows, self.lattice.columns] > 255 * ON_LINE
        self.level = np.where(self.usable, self.level_of(self.sample), self.sample[self.usable].mean())
        """On the lattice: which pixels lie on lines, and their mean visible log."""
        self.few_bands = len(self.nm) <= FEW_BANDS
        self._measure_noise()
        self.terms = self.terms_of(self.sample)
        self.common = self.mixture_of(rng.permutation(self.sample[self.usable])[:COMMON_SAMPLE], COMMON_PAINTS, rng)
        self.commonness = log_density(self.common, self.terms)
        """How common each lattice pixel's spectrum is in this scan, as a log density."""

    @cached_property
    def overview(self) -> tuple[np.ndarray, int]:
        """The logs, shrunk to at most `OVERVIEW_SIDE`, and the step by which they were."""
        step = -(-max(self.size) // OVERVIEW_SIDE)
        return shrunk(self.logs, step), step

    def at(self, rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The logs at these pixels, and whether they are known. Beyond the picture, its border stands in."""
        at = np.ravel_multi_index((rows, columns), self.size, mode="clip")
        return self.logs.reshape(-1, len(self.nm)).take(at, axis=0), self.known.take(at)

    def shrunk(self, scribbles: np.ndarray) -> np.ndarray:
        """The scan's scribbles on the working copy. Where both brushes touch one of its pixels, Clean counts."""
        if self.step == 1:
            return scribbles
        dabbed, stroked = (self._covering(scribbles == label) for label in (MOLD, CLEAN))
        return np.where(stroked, np.uint8(CLEAN), dabbed * np.uint8(MOLD))

    def level_of(self, logs: np.ndarray) -> np.ndarray:
        """The mean visible log."""
        return logs @ (self.visible / self.visible.sum()).astype(np.float32)

    def terms_of(self, logs: np.ndarray) -> np.ndarray:
        """What a mixture is fitted to. Whitening first keeps its single-precision sums exact enough."""
        return quadratic_terms((logs - self._centre) @ self._whitening)

    def mixture_of(self, logs: np.ndarray, components: int, rng: np.random.Generator) -> np.ndarray:
        return refine(self.terms_of(logs), first_shares(logs, components, rng), self.floor)[0]

    def _find_lines(self) -> np.ndarray:
        def find(strip: Window) -> np.ndarray:
            around, inner = grown(strip, LINE_REACH, self.size)
            return (255 * line_share(self.level_of(self.logs[around]), (1,), FAINT_LINE)[inner]).astype(np.uint8)

        return np.vstack(list(in_parallel(find, tiles(self.size, 256))))

    def _measure_noise(self) -> None:
        least = LEAST_VARIANCE * np.eye(len(self.nm))
        texture, noise = texture_and_noise(self._step(0, 1)[self.usable])
        self.noise = np.diag(noise)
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
