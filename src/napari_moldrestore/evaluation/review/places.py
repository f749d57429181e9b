"""From the signs of a fault to a short list of places, worst first."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from ...cube import of_size
from ...detection import spots
from ...detection.labels import CLEAN, MOLD
from ...progress import SILENT, Progress
from ...restoration.by_hand.retouch import Runs, bounds, runs_of
from ...restoration.result import Restoration
from ...tiling import Window, tiles
from ..visibility import uncertainty_as_difference
from . import faults
from .overview import Overview, in_blocks, overview

CONCERNS = {
    "line": (4.0, "A line seems to have vanished here. If it is writing or drawing, reject the restoration."),
    "crossed": (
        2.0,
        "A Clean stroke crosses what looks like a spot. If it is damage, Unmark it in step 2.",
    ),
    "stayed": (1.0, "A spot seems to have stayed. If it is not paint, fill it in, or take its paint from elsewhere."),
    "missed": (0.7, "This looks like the damage, but is not in the mask. If it is damage, dab it in step 2."),
    "uncertain": (0.3, "These colours are among the least certain. Check them against the paint around them."),
}
"""Each one's weight and sentence. An erased word is a grave fault, and a spot left in place a small one."""
MOST = {"line": 20, "crossed": 5, "stayed": 6, "missed": 4, "uncertain": 4}
TOGETHER = 5
"""Signs within twice this many pixels are one place, as the letters of a word are."""
WIDEST = 200
"""A longer run of signs is several places, so that each can be seen closely."""
LEAST_PIXELS = 6
UNCERTAIN = 3.0
"""The least predicted CIEDE2000 that is worth a look."""


@dataclass(frozen=True)
class Place:
    concern: str
    """A key of `CONCERNS`."""
    severity: float
    """The concern's weight, times the mean contrast, times the root of the area."""
    pixel: tuple[int, int]
    """The row and column where it shows most."""
    window: Window
    runs: Runs = field(repr=False)
    """Its pixels with a margin, for a retouch."""

    @property
    def sentence(self) -> str:
        return CONCERNS[self.concern][1]

    def holds(self, pixel: tuple[int, int]) -> bool:
        return all(part.start <= at < part.stop for part, at in zip(self.window, pixel, strict=True))


def review(result: Restoration, scribbles: ArrayLike | None = None, *, progress: Progress = SILENT) -> list[Place]:
    """The places that deserve a look, worst first. What was protected or retouched is passed over.

    These are hints from shape and colour: a fault can be missing from them, and a place can be sound.

    Parameters
    ----------
    result : Restoration
        Of any method. Only one that predicts its error has uncertain places.
    scribbles : (rows, columns) array_like, optional
        The marks that the mask was found from, in which to look for a Clean stroke that crossed a spot.
    progress : Progress
        Follows the job, and can cancel it.

    Returns
    -------
    list of Place
        Each has a `concern` ("line", "crossed", "stayed", "missed" or "uncertain"), a `sentence`, a `pixel` as its row
        and column, and a `window` of two slices.

    Examples
    --------
    >>> import numpy as np
    >>> import napari_moldrestore as mr
    >>> page = np.full((60, 80, 4), 0.8)
    >>> page[30:33, 5:75] = 0.2
    >>> mask = np.zeros((60, 80), bool)
    >>> mask[20:42, 25:55] = True
    >>> result = mr.restore(mr.Cube.from_array(page, [450, 550, 650, 900]), mask, "telea")
    >>> mr.review(result)[0].concern
    'line'
    """
    size = result.before.size
    marks = np.zeros(size, np.uint8) if scribbles is None else of_size(scribbles, size, "picture of the scribbles")
    view = overview(result, progress.part(0, 0.5))
    progress.update(0.5, "Looking for lines that vanished")
    signs = {"line": faults.vanished_lines(view)}
    progress.update(0.7, "Looking for spots that stayed")
    signs["stayed"] = faults.stayed_spots(view)
    strokes, dabs = (in_blocks(marks == label, view.step) > 0 for label in (CLEAN, MOLD))
    signs["missed"], signs["crossed"] = faults.missed_spots(view, strokes, dabs)
    if result.uncertainty is not None:
        errors = in_blocks(uncertainty_as_difference(result, progress=progress.part(0.85, 1)), view.step)
        errors = ndimage.uniform_filter(np.nan_to_num(errors) * ~view.settled, 3)
        signs["uncertain"] = errors * (errors >= max(UNCERTAIN, np.percentile(errors[view.mask], 97)))
    places = [place for concern, sign in signs.items() for place in _places(concern, sign * ~view.settled, view, size)]
    kept: list[Place] = []
    for place in sorted(places, key=lambda place: -place.severity):
        if not any(worse.holds(place.pixel) and _is_graver(worse, place) for worse in kept):
            kept.append(place)
    return kept


def _places(concern: str, sign: np.ndarray, view: Overview, size: tuple[int, int]) -> Iterator[Place]:
    """The worst patches of one sign, in the scan's own pixels."""
    patches = []
    numbers, _ = spots.label_spots(spots.grow(sign > 0, TOGETHER))
    for number, box in enumerate(ndimage.find_objects(numbers), 1):
        own = numbers[box] == number
        for tile in tiles(own.shape, *[WIDEST if concern == "line" else max(own.shape)] * 2):
            values = sign[box][tile] * own[tile]
            if (area := np.count_nonzero(values)) >= LEAST_PIXELS:
                corner = np.array([box[0].start + tile[0].start, box[1].start + tile[1].start])
                patches.append((CONCERNS[concern][0] * float(values.sum()) / area**0.5, corner, values, own[tile]))
    step = view.step
    for severity, corner, values, own in sorted(patches, key=lambda patch: -patch[0])[: MOST[concern]]:
        peak = np.unravel_index(np.argmax(ndimage.uniform_filter(values, 5) * (values > 0)), values.shape)
        row, column = np.minimum((corner + peak) * step + step // 2, np.subtract(size, 1)).tolist()
        top, left = (corner * step).tolist()
        runs = runs_of(own.repeat(step, 0).repeat(step, 1)[: size[0] - top, : size[1] - left], (top, left))
        yield Place(concern, severity, (row, column), bounds(runs), runs)


def _is_graver(first: Place, second: Place) -> bool:
    return CONCERNS[first.concern][0] > CONCERNS[second.concern][0]
