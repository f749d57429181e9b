"""One decision about a restored spot."""

from dataclasses import dataclass, field, replace
from typing import Literal, Self, get_args

import numpy as np
from numpy.typing import ArrayLike

from ...errors import MoldRestoreError
from ...tiling import Window, grown

Action = Literal["reject", "fill", "copy", "leave"]
"""To leave is to reject the unticked kinds, wherever they lie."""
Pixel = tuple[int, int]
Runs = tuple[tuple[int, int, int], ...]
"""Pixels as runs along rows: the row, the first column, and the column after the last."""

REJECTED, FILLED, COPIED, LEFT = 1, 2, 3, 4
"""In a map of what was done by hand."""
MARGIN = 3
"""Pixels around a spot that share its fate, should a later mask take them in."""
FARTHEST = 10**7
JUDGED = 100_000
"""Enough pixels of a large stain to tell whether its shape fits the place pointed to."""


@dataclass(frozen=True)
class Retouch:
    """It holds its own pixels, so that it neither lapses nor spreads when the mask changes. Only masked ones count."""

    action: Action
    runs: Runs = field(repr=False)
    shift: Pixel = (0, 0)
    """For a copy, the rows and columns from each pixel to the one whose paint it takes."""

    def __post_init__(self) -> None:
        if self.action not in get_args(Action):
            raise MoldRestoreError(f"There is no retouch '{self.action}'. Choose from: {', '.join(get_args(Action))}.")
        sound = all(0 <= row < FARTHEST and 0 <= start < stop < FARTHEST for row, start, stop in self.runs)
        if not (self.runs and sound and max(map(abs, self.shift)) < FARTHEST):
            raise MoldRestoreError("A retouch has no usable pixels. Make it again.")

    @property
    def window(self) -> Window:
        return bounds(self.runs)

    def moved(self, down: int, across: int) -> Self:
        return replace(self, runs=tuple((row + down, start + across, stop + across) for row, start, stop in self.runs))

    def cut(self, window: Window) -> tuple[Self | None, Self | None]:
        """Its part inside a window, and its part outside."""
        rows, columns = window
        inside, outside = [], []
        for row, start, stop in self.runs:
            if rows.start <= row < rows.stop:
                inside.append((row, max(start, columns.start), min(stop, columns.stop)))
                outside += [(row, start, min(stop, columns.start)), (row, max(start, columns.stop), stop)]
            else:
                outside.append((row, start, stop))
        first, second = (tuple(run for run in part if run[1] < run[2]) for part in (inside, outside))
        return replace(self, runs=first) if first else None, replace(self, runs=second) if second else None


def retouch_spot(mask: ArrayLike, pixel: Pixel, action: Action, *, source: Pixel | None = None) -> Retouch:
    """Overrule the method on one spot, for `restore(..., retouches=...)` or `Work.retouches`.

    Parameters
    ----------
    mask : (rows, columns) array_like
        Non-zero on damage.
    pixel : (int, int)
        The row and column of any pixel of the spot.
    action : {"reject", "fill", "copy"}
        Leave it as measured, fill it smoothly from its surroundings, or give it the paint of another place.
    source : (int, int), optional
        For "copy", the row and column whose paint `pixel` takes. The rest of the spot follows in the same shape.

    Returns
    -------
    Retouch

    Examples
    --------
    >>> import numpy as np
    >>> import napari_moldrestore as mr
    >>> sample = mr.make_sample(size=64, bands=25)
    >>> pixel = tuple(np.argwhere(sample.mask)[0])
    >>> rejected = mr.retouch_spot(sample.mask, pixel, "reject")
    >>> result = mr.restore(sample.moldy, sample.mask, "telea", retouches=[rejected])
    >>> np.array_equal(np.asarray(result.after)[pixel], np.asarray(result.before)[pixel])
    True
    """
    mask = np.asarray(mask) != 0
    return retouch_area(mask, spot_runs(mask, pixel), action, pixel, source)


def retouch_area(
    unusable: np.ndarray, runs: Runs, action: Action, pixel: Pixel, source: Pixel | None = None
) -> Retouch:
    """The same for any pixels. No paint is taken from where `unusable` is true."""
    if (action == "copy") != (source is not None):
        raise MoldRestoreError("To copy paint, and only for that, give the place to take it from.")
    if source is None:
        return Retouch(action, runs)
    _refuse_outside(source, unusable.shape)
    made = Retouch(action, runs, (int(source[0] - pixel[0]), int(source[1] - pixel[1])))
    window = made.window
    where = pixels_in(runs, window) & unusable[window]
    step = 1 + np.count_nonzero(where) // JUDGED
    places = np.column_stack(np.unravel_index(np.flatnonzero(where)[::step], where.shape))
    places += np.add((window[0].start, window[1].start), made.shift)
    if 2 * np.count_nonzero(has_paint(places, unusable)) <= len(places):
        raise MoldRestoreError(
            "There is too little clean paint there for a spot of this shape. Point further from the damage, from "
            "what is protected and from the edge."
        )
    return made


def has_paint(places: np.ndarray, unusable: np.ndarray) -> np.ndarray:
    """Whether each of (places, 2) rows and columns is a usable pixel of the scan."""
    found = np.asarray(((places >= 0) & (places < unusable.shape)).all(axis=1))
    found[found] = ~unusable[*places[found].T]
    return found


def spot_runs(mask: np.ndarray, pixel: Pixel) -> Runs:
    """The spot that holds this pixel, with a margin that takes in no other spot."""
    from ...detection import spots  # OpenCV is slow to import, and most commands need only the dataclass.

    _refuse_outside(pixel, mask.shape)
    if not mask[pixel[0], pixel[1]]:
        raise MoldRestoreError(f"Row {pixel[0]}, column {pixel[1]} is not in the mask. Give a pixel inside a spot.")
    spot = spots.spot_at(mask, *pixel)
    window, _ = grown(bounds(runs_of(spot)), MARGIN, mask.shape)
    spot = spot[window]
    return runs_of(spot | (spots.grow(spot, MARGIN) & ~mask[window]), (window[0].start, window[1].start))


def runs_of(where: np.ndarray, corner: Pixel = (0, 0)) -> Runs:
    """The true pixels of a picture whose top left pixel lies at this row and column of the scan."""
    lines = np.flatnonzero(where.any(axis=1))
    rows, columns = np.nonzero(np.diff(where[lines], axis=1, prepend=False, append=False))
    runs = np.column_stack([lines[rows[::2]] + corner[0], columns.reshape(-1, 2) + corner[1]])
    return tuple(map(tuple, runs.tolist()))


def bounds(runs: Runs) -> Window:
    rows, starts, stops = zip(*runs, strict=True)
    return slice(min(rows), max(rows) + 1), slice(min(starts), max(stops))


def pixels_in(runs: Runs, window: Window) -> np.ndarray:
    """The runs as a boolean picture of a window that holds them all."""
    top, left = window[0].start, window[1].start
    where = np.zeros((window[0].stop - top, window[1].stop - left), bool)
    for row, start, stop in runs:
        where[row - top, start - left : stop - left] = True
    return where


def _refuse_outside(pixel: Pixel, size: tuple[int, ...]) -> None:
    if not (0 <= pixel[0] < size[0] and 0 <= pixel[1] < size[1]):
        raise MoldRestoreError(
            f"Row {pixel[0]}, column {pixel[1]} lies outside the scan, which has {size[0]} rows and {size[1]} columns."
        )
