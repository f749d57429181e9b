"""What inverse PCA and inverse MNF share: transform, take out the components that hold the mold, transform back."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ..cube import Cube
from ..errors import MoldRestoreError
from ..progress import Progress
from ..settings import setting
from ..tiling import THREADS, Window, scattered, thinned
from .components import SAMPLES, Components, bridged, ceiling_of, usable
from .method import CommonSettings, Filler, Patch
from .telea import inpainted

OFFERED = 12
"""Later components hold little but noise."""

Transform = Callable[[Any, np.ndarray], np.ndarray]
"""From spectral's statistics of the scan, and the steps between neighbouring pixels, a (bands, components) matrix."""


@dataclass(frozen=True)
class Settings(CommonSettings):
    components: str = setting(
        "", "Mold components", "Their numbers, such as 2, 5. Leave this empty to have them picked from the mask"
    )


@dataclass(frozen=True, eq=False)
class Decomposition:
    components: Components
    mask: np.ndarray
    moldiness: np.ndarray
    """For each component, the mold's squared effect on it over the error of filling it in from the surroundings."""

    @classmethod
    def of(cls, cube: Cube, mask: np.ndarray, transform: Transform, progress: Progress) -> Self:
        import spectral

        progress.update(0, "Finding the components")
        rows, columns = scattered(np.ones_like(mask), 2 * SAMPLES)
        here = cube.pixels(rows, columns)
        bands, spectra = usable(cube, here, cube.good)
        steps = bridged(here[:, bands] - cube.pixels(rows, np.minimum(columns + 1, mask.shape[1] - 1))[:, bands])
        ceiling = ceiling_of(spectra)
        steps = steps[np.abs(steps).max(axis=1) <= ceiling]  # Without no-data and glints.
        if min(len(steps), len(spectra)) < 2 or not spectra.std(axis=0).any():
            raise MoldRestoreError(f"{cube.name} varies too little to be split into components. Choose another method.")
        statistics = spectral.GaussianStats(spectra.mean(axis=0), np.atleast_2d(np.cov(spectra.T)), len(spectra))
        forward = transform(statistics, steps.astype(float))[:, :OFFERED]
        # The components are uncorrelated, so the way back is a regression. That holds with constant bands too.
        shared = statistics.cov @ forward
        variances = (forward * shared).sum(axis=0)
        real = variances > 1e-10 * variances[0]
        forward, back = forward[:, real].astype(np.float32), (shared[:, real] / variances[real]).T.astype(np.float32)
        components = Components(cube, bands, statistics.mean, forward, back, ceiling)
        progress.update(0.5, "Finding the mold's components")
        return cls(components, mask, _moldiness(components, mask))

    def chosen(self, text: str = "") -> list[int]:
        """The components to take out, counted from 0: those that the text names, or else those that the mold rules."""
        count = len(self.moldiness)
        if not (words := text.replace(",", " ").split()):
            return np.flatnonzero(self.moldiness > 1).tolist() or [int(self.moldiness.argmax())]
        if not set(words) <= {str(number + 1) for number in range(count)}:
            raise MoldRestoreError(
                f"The mold's components must be numbers from 1 to {count}, such as 2, 3; not '{text}'."
            )
        return sorted({int(word) - 1 for word in words})

    def only(self, chosen: list[int]) -> Components:
        return replace(self.components, forward=self.components.forward[:, chosen], back=self.components.back[chosen])

    def thumbnails(self, width: int = 160) -> np.ndarray:
        """(components, rows, columns) uint8, each stretched on its own."""
        scores = np.moveaxis(self.components.image(thinned(self.mask.shape, width)), 2, 0)
        low, high = np.nanpercentile(scores, [1, 99], axis=(1, 2), keepdims=True)
        return (255 * np.nan_to_num((scores - low) / (high - low + 1e-30)).clip(0, 1)).astype(np.uint8)

    def whole_image(self, text: str, progress: Progress) -> Cube:
        """The published form, which flattens the components everywhere and so changes clean paint too. In memory."""
        cube, mold = self.components.cube, self.only(self.chosen(text))
        spectra = np.empty(cube.shape, np.float32)
        for strip in progress.over(cube.strips(), "Transforming back"):
            spectra[strip] = cube.read(strip)
            spectra[strip][..., mold.bands] -= np.nan_to_num(mold.image(strip)) @ mold.back
        return Cube.from_array(spectra, cube.wavelengths, good=cube.good, name=cube.name)

    def filler(self, settings: Settings) -> Filler:
        chosen = self.chosen(settings.components)
        removal = Removal(self.only(chosen), settings.split_nm)
        removal.notes = (f"Components taken out as damage: {', '.join(str(number + 1) for number in chosen)}.",)
        return removal


@dataclass(eq=False)
class Removal(Filler):
    """Under the mask, the mold's components take the values around the spot. Flattening them would leave a seam."""

    mold: Components
    split_nm: float
    threads = THREADS

    def fill(self, window: Window, mask: np.ndarray) -> Patch:
        cube = self.mold.cube
        rows, columns = np.nonzero(mask[window])
        at = (rows + window[0].start, columns + window[1].start)
        spectra = cube.pixels(*at)
        spectra[:, self.mold.bands] += (inpainted(self.mold, window, mask) - self.mold.at(*at)) @ self.mold.back
        spectra[:, cube.wavelengths >= self.split_nm] = np.nan
        return Patch(spectra)


def _moldiness(components: Components, mask: np.ndarray) -> np.ndarray:
    """Compare masked pixels with the nearest clean ones, and those with clean pixels as far away again."""
    from scipy.ndimage import binary_dilation
    from scipy.spatial import KDTree

    inside = np.transpose(scattered(mask, SAMPLES // 2))
    rim = np.argwhere(binary_dilation(mask) & ~mask)
    nearest = rim[KDTree(rim).query(inside)[1]]
    beyond = np.clip(2 * nearest - inside, 0, np.array(mask.shape) - 1)
    moldy, clean, further = (components.at(*at.T) for at in (inside, nearest, beyond))
    known = np.isfinite(moldy + clean).all(axis=1)
    fair = known & np.isfinite(further).all(axis=1) & ~mask[tuple(beyond.T)]
    both, paint = (
        np.square(scores - clean)[pairs].sum(axis=0) / max(1, pairs.sum())
        for scores, pairs in ((moldy, known), (further, fair))
    )
    return np.maximum(both - paint, 0) / (paint + 1e-30)
