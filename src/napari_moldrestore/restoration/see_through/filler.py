"""The method as the driver sees it: fitted once, then asked for tiles."""

import numpy as np

from ...cube import Cube
from ...model.damage import learn_damage
from ...model.grids import box_mean, near
from ...model.palette import NO_DONOR, RIM, Palette, spiral
from ...model.working_copy import working_copy
from ...progress import Progress
from ...tiling import THREADS, Window, coarser, grown, serial_blas
from ..method import CommonSettings, Filler, Patch
from .detail import Detail
from .notes import describe
from .restraint import restraint
from .solver import Solution
from .uncertainty import predicted_error, shadow_error, unmatched

MARGIN, STAIN_MARGIN = 8, 32
"""Pixels of the working copy further away than this have no say that shows, so tiles meet without a seam. Under an
even stain, a whole passage of painting may take its correction from further off."""
NO_DAMAGE = 0.02
"""A pixel stays as it was measured if neither it nor its neighbours carry this amount, which dims no band by 2%."""


class SeeThrough(Filler):
    threads = min(THREADS, 4)  # More would only wait for Python's lock.

    def __init__(self, cube: Cube, mask: np.ndarray, settings: CommonSettings, progress: Progress) -> None:
        rng = np.random.default_rng(settings.seed)
        with serial_blas():
            self._scan = scan = working_copy(cube, mask, settings.split_nm, rng, progress.part(0, 0.3))
            self.damage = learn_damage(scan, scan.covering(mask), rng, progress.part(0.3, 1))
            self._detail = Detail(cube, self.damage.palette, settings.split_nm, rng)
        self._cube, self.notes = cube, describe(self.damage, scan.covering(mask))
        self._margin = STAIN_MARGIN if self.damage.layer.stained else MARGIN
        self.tile, self.reach = Filler.tile * scan.step, (self._margin + 2) * scan.step
        self._latest: tuple[np.ndarray, np.ndarray, Palette] | None = None

    def fill(self, window: Window, mask: np.ndarray) -> Patch:
        rows, columns = np.nonzero(mask[window])
        rows, columns, step = rows + window[0].start, columns + window[1].start, self._scan.step
        around, solution = self._solved(window, mask)
        doubt = shadow_error(self.damage, rows // step, columns // step)
        if solution is None:
            nothing = np.zeros(len(rows), np.float32)
            spectra = np.full((len(rows), self._cube.shape[2]), np.nan, np.float32)
            return Patch(spectra, doubt, doubt > 0, nothing.astype(np.uint8), nothing)
        places = (np.column_stack([rows, columns]) + 0.5) / step - 0.5 - (around[0].start, around[1].start)
        error = predicted_error(self.damage.palette, solution, self._detail.fine_variance)
        made, withheld = restraint(self.damage.palette, solution, error)
        spectra = self._detail.spectra(solution, made, around, places, self._cube.pixels(rows, columns))

        own = rows // step - around[0].start, columns // step - around[1].start
        amounts = solution.image(solution.amounts.sum(axis=0))
        damaged = (solution.where & (np.maximum(amounts, box_mean(amounts, 3)) >= NO_DAMAGE))[own]
        spectra[~damaged] = np.nan
        kinds = solution.image(solution.amounts.argmax(axis=0) + 1).astype(np.uint8)
        wary = solution.image(unmatched(solution) | withheld) > 0
        error = np.maximum(solution.image(error)[own], doubt)
        return Patch(spectra, error, wary[own] | (doubt > 0), kinds[own] * damaged, amounts[own] * damaged)

    def evidence(self, row: int, column: int, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The rows, columns and weights of the clean pixels that a restored pixel was drawn from."""
        palette, step = self._for(mask)[1], self._scan.step
        place = np.array([row, column]) // step
        classes = self.damage.believe(place[:1], place[1:], palette).classes[:, 0]
        steps, weights = spiral()
        inside = ((place + steps >= 0) & (place + steps < palette.donors.shape)).all(axis=1)
        places, weights = (place + steps)[inside], weights[inside]
        kept = palette.donors[*places.T] != NO_DONOR
        places, weights, labels = places[kept], weights[kept], palette.donors[*places[kept].T]
        weights = classes[labels] * weights / np.bincount(labels, weights)[labels]
        rows, columns = np.minimum(places * step + step // 2, np.subtract(mask.shape, 1)).T
        return rows, columns, weights / (weights.sum() + 1e-30)

    def _solved(self, window: Window, mask: np.ndarray) -> tuple[Window, Solution | None]:
        """The working copy's window around this one of the scan's, and the solution there if it holds any damage."""
        step, (where, palette) = self._scan.step, self._for(mask)
        around, _ = grown(coarser(window, step), self._margin, where.shape)
        return around, Solution(self.damage, palette, around, where[around]) if where[around].any() else None

    def _for(self, mask: np.ndarray) -> tuple[np.ndarray, Palette]:
        """The pixels to solve, and the palette without donors among them. The mask may have been corrected."""
        if self._latest is None or self._latest[0] is not mask:
            damage, masked = self.damage, self._scan.covering(mask)
            # Damage that the mask missed is solved too, though never written, or it would pass for the paint.
            where = (masked | (damage.missed & near(masked, RIM))) & ~damage.spared & ~self._scan.backdrop
            palette = damage.palette.without(where)
            self._latest = mask, where, palette
        return self._latest[1:]
