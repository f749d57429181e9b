"""A curve, as the dock's plots, the figures and the tables all take it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..cube import Cube
from .continuum import remove_continuum

DAMAGE_COLOUR, CLEAN_COLOUR = "#e8710a", "#2f8fe0"
"""The same in every plot, and the hues of the two brushes. A restored curve is its measured one's colour, dashed."""
SHALLOWEST_VALLEY = 0.005
WHOLE_RANGE = (-np.inf, np.inf)


@dataclass(frozen=True, eq=False)
class Curve:
    name: str
    colour: str
    nm: np.ndarray
    """Ascending. Curves over something other than wavelength put that here."""
    values: np.ndarray
    """NaN leaves a gap."""
    spread: np.ndarray | None = None
    """One standard deviation."""
    pixels: int = 0
    """How many pixels it is the mean of."""
    dashed: bool = False
    """A prediction, and not a measurement."""
    valley: int | None = None
    """The index of the deepest valley, once the continuum is removed."""
    channels: tuple[str, ...] = ()
    """The names of a photograph's channels. They are too few and too wide for a curve, and are drawn as bars."""
    remark: str = ""
    """What it is, if it is no mean of pixels."""

    @property
    def caption(self) -> str:
        """What a legend says after the name."""
        if self.remark:
            return self.remark
        if self.valley is not None:
            return f"valley {self.nm[self.valley]:.0f} nm"
        return f"{self.pixels:,} px" if self.pixels else ""

    @property
    def is_sparse(self) -> bool:
        """With so few bands a plot shows each as a dot, since the line between them was not measured."""
        return len(self.nm) <= 24

    def without_continuum(self, low_nm: float = -np.inf, high_nm: float = np.inf) -> Self:
        """The part within a range, divided by that part's continuum, with its deepest valley found.

        It has no spread: that is mostly a spread of brightness, which the division is meant to take out.
        """
        inside = (self.nm >= low_nm) & (self.nm <= high_nm)
        nm, values = self.nm[inside], self.values[inside]
        removed = remove_continuum(values, nm)
        valley = int(np.nanargmin(removed)) if (removed < 1 - SHALLOWEST_VALLEY).any() else None
        return replace(self, nm=nm, values=removed, spread=None, valley=valley)


def mean_curve(name: str, colour: str, cube: Cube, spectra: np.ndarray, *, dashed: bool = False) -> Curve:
    """The mean and spread of (pixels, bands) spectra of a cube. Bad bands and no-data are left out."""
    known = np.isfinite(spectra) & cube.good
    count = known.sum(axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = spectra.sum(axis=0, where=known, dtype=float) / count
        spread = np.sqrt(np.square(spectra - mean).sum(axis=0, where=known) / count)
    pixels = int(known.any(axis=1).sum())
    return for_cube(Curve(name, colour, cube.wavelengths, mean, spread if pixels > 1 else None, pixels, dashed), cube)


def for_cube(curve: Curve, cube: Cube) -> Curve:
    """The curve itself, or a photograph's bars. Only its colours are restored, so its infrared has no dashed bar."""
    if cube.photograph is None:
        return curve
    shown = np.arange(cube.shape[2]) < (cube.photograph.colours if curve.dashed else np.inf)
    return replace(curve, values=np.where(shown, curve.values, np.nan), channels=cube.photograph.band_names)


def bar_places(curves: Sequence[Curve]) -> list[tuple[np.ndarray, float]]:
    """The centres and the width of each curve's bars, side by side around 0, 1, 2 and so on."""
    width = 0.8 / max(len(curves), 2)
    return [(np.arange(len(one.nm)) + (at - (len(curves) - 1) / 2) * width, width) for at, one in enumerate(curves)]
