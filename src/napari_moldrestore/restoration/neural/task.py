"""What every network is asked to do: predict the visible spectrum of a pixel from the near infrared."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from ...cube import Cube
from ...errors import MoldRestoreError
from ...progress import Progress
from ...settings import setting
from ...tiling import Window, grown, scattered, touched
from ..components import SAMPLES, Components, bridged, usable
from ..method import CommonSettings, Filler, Patch
from .network import Examples

TILE = 256
MOST_MASKED = 4_000_000
"""The predictions are kept in memory, about 100 bytes a pixel."""
FAINTEST = 3e-4
"""Differences of shape with less than this share of the variance are mostly noise, and are not scaled up further."""


@dataclass(frozen=True)
class NetworkSettings(CommonSettings):
    infrared_to_nm: float = setting(
        974.0, "Infrared used up to (nm)", "The longest wavelength that the network looks at", low=300, high=2500
    )


def steps_setting(default: int) -> int:
    return setting(default, "Training steps", "Longer training is slower and a little more exact", low=1, high=200_000)


@dataclass(frozen=True, eq=False)
class Task:
    cube: Cube
    mask: np.ndarray
    visible: Components
    binning: np.ndarray
    """(bands, bins): the near infrared is averaged into a few wider bands, which loses little but noise."""
    centre: np.ndarray
    whitening: np.ndarray

    @classmethod
    def of(
        cls, cube: Cube, mask: np.ndarray, settings: NetworkSettings, bins: int, wanted: np.ndarray | None = None
    ) -> Self:
        """`wanted` picks the bands to restore, by default all those below the split."""
        if np.count_nonzero(mask) > MOST_MASKED:
            raise MoldRestoreError(
                f"The mask has over {MOST_MASKED:,} pixels, too many for a network. Work on a detail of {cube.name}."
            )
        nm = cube.wavelengths
        infrared = cube.good & (nm >= settings.split_nm)
        if (within := infrared & (nm <= settings.infrared_to_nm)).any():
            infrared = within
        bands, spectra = usable(cube, cube.pixels(*scattered(~mask, SAMPLES)), infrared)
        groups = np.array_split(bands, min(bins, len(bands)))
        binning = np.stack([np.isin(np.arange(len(nm)), group) / len(group) for group in groups], axis=1)
        binned = spectra @ binning[bands]
        # Brightness dwarfs the differences of shape that tell paints apart, so those are scaled up to meet it.
        variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(binned.T, bias=True)))
        whitening = axes / np.sqrt(np.abs(variances) + (FAINTEST * variances[-1] or 1)) @ axes.T
        visible = Components.principal(cube, mask, nm < settings.split_nm if wanted is None else wanted)
        return cls(cube, mask, visible, binning, binned.mean(axis=0), whitening)

    def tiles_of(self, where: np.ndarray) -> list[Window]:
        return touched(where, size=TILE)

    def infrared(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """The binned near infrared, and where it was measured. No-data takes the nearest measured pixel's values."""
        image = self.cube.project(self.binning, window)
        measured = np.isfinite(image).all(axis=2)
        if not measured.any():
            image[:] = self.centre
        elif not measured.all():
            from scipy.ndimage import distance_transform_edt

            image = image[tuple(distance_transform_edt(~measured, return_distances=False, return_indices=True))]
        return image, measured

    def infrared_at(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The binned near infrared of some pixels, NaN for no-data."""
        bands = self.binning.any(axis=1)
        return (bridged(self.cube.pixels(rows, columns)[:, bands]) @ self.binning[bands]).astype(np.float32)

    def standard(self, infrared: np.ndarray) -> np.ndarray:
        """As a network takes it. A glint is clipped, lest it throw the training."""
        return np.clip((infrared - self.centre) @ self.whitening, -10, 10).astype(np.float32)

    def padded(self, window: Window, margin: int) -> tuple[np.ndarray, np.ndarray]:
        """Standard inputs with a margin all round, mirrored at the scan's edge; and the window's measured pixels."""
        around, inner = grown(window, margin, self.mask.shape)
        image, measured = self.infrared(around)
        widths = [
            (margin - part.start, margin - size + part.stop) for part, size in zip(inner, image.shape[:2], strict=True)
        ]
        return np.pad(self.standard(image), [*widths, (0, 0)], "symmetric"), measured[inner]

    def examples(self, parts: Iterable[Examples]) -> Examples:
        """The examples of all tiles, less those with nothing to learn from."""
        found = [part[np.isfinite(part.targets).any(axis=tuple(range(1, part.targets.ndim)))] for part in parts]
        if any(map(len, found)):
            return Examples(
                *(np.concatenate([getattr(part, name) for part in found]) for name in ("inputs", "targets"))
            )
        raise MoldRestoreError(
            f"{self.cube.name} has no clean pixels with data near the mask. Leave some clean paint unmasked."
        )

    def predicted(self, predict: Callable[[Window], np.ndarray], progress: Progress) -> Prediction:
        """Gather the scores of each tile's masked pixels, so that the network is no longer needed."""
        index = np.cumsum(self.mask, dtype=np.int32).reshape(self.mask.shape) - 1
        scores = np.empty((index[-1, -1] + 1, len(self.visible.back)), np.float32)
        for window in progress.over(self.tiles_of(self.mask), "Predicting the paint"):
            scores[index[window][self.mask[window]]] = predict(window)
        return Prediction(self.visible, index, scores)


@dataclass(eq=False)
class Prediction(Filler):
    visible: Components
    index: np.ndarray
    scores: np.ndarray

    def fill(self, window: Window, mask: np.ndarray) -> Patch:
        return Patch(self.visible.spectra(self.scores[self.index[window][mask[window]]]))


def split(examples: Examples, share: float, seed: int) -> tuple[Examples, Examples]:
    """A random share for training, and the rest for validation."""
    order = np.random.default_rng(seed).permutation(len(examples))
    cut = max(1, int(share * len(order)))
    return examples[order[:cut]], examples[order[min(cut, len(order) - 1) :]]
