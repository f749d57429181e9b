"""What the marks on one leaf teach, for the other leaves of an album."""

from dataclasses import dataclass

import numpy as np

from .film import Film

SAME_BAND_NM = 15.0
"""Wide bands whose centres lie this near are taken to be the same."""


@dataclass(frozen=True, eq=False)
class Lesson:
    """It holds no cube. Its spectra are (pixels, bands) logs of the wide bands at `nm`."""

    nm: np.ndarray
    films: list[Film]
    """Empty if the leaf had only Clean strokes."""
    mottle: float
    """How mottled the dabbed damage is, at the least."""
    crisp: bool
    in_drifts: bool
    """Whether its spots have crisp edges, which must then not be taken for lines, and whether it is drifting specks."""
    dabbed: np.ndarray
    stroked: np.ndarray
    paint: np.ndarray
    """Unmarked pixels that were found to be clean."""

    def suits(self, nm: np.ndarray) -> bool:
        return len(nm) == len(self.nm) and bool(np.abs(nm - self.nm).max() <= SAME_BAND_NM)
