"""What every restoration method provides.

A method is a module with a frozen `Settings` dataclass and one function,

    fit(cube: Cube, mask: np.ndarray, settings: Settings, progress: Progress) -> Filler

which learns what it needs from the whole scan, once. The driver then asks the filler for one tile after another.
The mask is boolean, of the cube's size, and neither empty nor full.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from ..model.bands import SPLIT_NM
from ..settings import setting
from ..tiling import Window


@dataclass(frozen=True)
class CommonSettings:
    split_nm: float = setting(
        SPLIT_NM, "Clear above (nm)", "The published methods trust only the bands above this", low=300, high=2500
    )
    seed: int = setting(
        0, "Variation", "Some choices are drawn by lot. The same number gives the same result", low=0, high=2**31 - 1
    )


@dataclass(frozen=True, eq=False)
class Patch:
    """A window's masked pixels, in row-major order."""

    spectra: np.ndarray
    """(pixels, bands) reflectance. NaN leaves a value as it was measured."""
    uncertainty: np.ndarray | None = None
    """Each pixel's predicted RMSE in reflectance."""
    unmatched: np.ndarray | None = None
    """True where the paint is a guess: nothing clean resembles it, or it cannot be told from the damage."""
    kinds: np.ndarray | None = None
    """uint8: each pixel's main kind of damage, numbered from 1, or 0 for none."""
    amounts: np.ndarray | None = None
    """The optical depth of its damage, in the band where that is greatest."""


class Filler(ABC):
    """A method that has been fitted to a scan."""

    threads = 1
    """How many tiles it may be asked for at once."""
    tile = 144
    """The longest side of a tile."""
    reach: int | None = None
    """How far around a mask correction the result must be renewed. None if a correction needs a new fit."""
    notes: tuple[str, ...] = ()
    """What it found or chose, in plain sentences for the dock and the report."""

    @abstractmethod
    def fill(self, window: Window, mask: np.ndarray) -> Patch:
        """Restore the pixels of `mask[window]`. The mask is the whole scan's."""

    def evidence(self, row: int, column: int, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
        """The rows, columns and weights of the clean pixels that a restored pixel was drawn from, if it names them."""
        return None
