"""Maps of colour difference: how much was changed, and how far off the prediction may be."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from .. import colour
from ..cube import Cube
from ..progress import SILENT, Progress
from ..restoration.result import Restoration
from ..tiling import in_parallel, touched
from .visibility import uncertainty_as_difference

RAMP = ("#ffffd9", "#7fcdbb", "#1d91c0", "#253494", "#081d58")
"""From ColorBrewer's YlGnBu. It darkens steadily, so it reads the same to the colour-blind."""
UNMATCHED = "#e66100"
TOPS = (4, 10, 20, 40, 80)


@dataclass(frozen=True, eq=False)
class Map:
    name: str
    values: np.ndarray
    """NaN outside the mask, where the painting shows through."""
    top: float
    """The end of its scale."""
    sentence: str
    unmatched: np.ndarray | None = None


def difference_map(result: Restoration, truth: Cube | None = None, progress: Progress = SILENT) -> Map:
    values = np.zeros(result.mask.shape, np.float32)
    tiles = touched(result.mask, size=256)
    differences = in_parallel(partial(colour.difference, truth or result.before, result.after), tiles)
    for tile, difference in zip(progress.over(tiles, "Comparing colours"), differences, strict=True):
        values[tile] = difference
    if truth is not None:
        return _described("Error against the truth", values, result, "On this simulated mold, the real error is")
    return _described("Colour difference", values, result, "Restoring changed the colour by")


def uncertainty_map(result: Restoration, progress: Progress = SILENT) -> Map:
    values = uncertainty_as_difference(result, progress=progress)
    return _described("Uncertainty", values, result, "The predicted error is", result.unmatched)


def _described(
    name: str, values: np.ndarray, result: Restoration, lead: str, unmatched: np.ndarray | None = None
) -> Map:
    values = np.where(result.mask, values, np.float32("nan"))
    known = values[np.isfinite(values)]
    middle, high = np.percentile(known, [50, 95]) if len(known) else (0, 0)
    sentence = f"{lead} under {middle:.1f} ΔE in half of the restored pixels, and under {high:.1f} ΔE in 95%."
    if count := 0 if unmatched is None else np.count_nonzero(unmatched):
        sentence += f" For {count:,} of them the paint was guessed: be most wary there."
    top = next((top for top in TOPS if top >= high), TOPS[-1])
    return Map(name, values, top, sentence, unmatched if count else None)
