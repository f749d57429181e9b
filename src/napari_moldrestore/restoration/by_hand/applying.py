"""Laying the conservator's retouches over a method's result."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from ...cube import BLOCK_VALUES, Changes
from ...errors import MoldRestoreError
from ...formats.scratch import scratch_array
from ...progress import SILENT, Progress
from ...tiling import Window, grown
from ..result import Restoration
from .membrane import membrane
from .retouch import COPIED, FILLED, LEFT, REJECTED, Retouch, has_paint, pixels_in

SURROUNDINGS = 8
"""Pixels around a spot that a fill reads."""
CODES = {"reject": REJECTED, "fill": FILLED, "copy": COPIED, "leave": LEFT}


def checked_retouches(retouches: Iterable[Retouch], size: tuple[int, int]) -> tuple[Retouch, ...]:
    retouches = tuple(retouches)
    for retouch in retouches:
        if not isinstance(retouch, Retouch):
            raise MoldRestoreError(f"A retouch is made with retouch_spot, and cannot be a {type(retouch).__name__}.")
        if any(part.stop > length for part, length in zip(retouch.window, size, strict=True)):
            raise MoldRestoreError("A retouch lies outside the scan. Use those that were made for this scan.")
    return retouches


def done_by_hand(result: Restoration) -> np.ndarray:
    """A uint8 map: `REJECTED`, `FILLED`, `COPIED`, `LEFT`, or 0 where the method's result stands."""
    return _plan(result, result.retouches)[0]


def retouched(result: Restoration, retouches: Iterable[Retouch], *, progress: Progress = SILENT) -> Restoration:
    """The method's own result with these retouches, in place of any that it had. A later one overrules an earlier.

    A retouched pixel's predicted error is `hypot(the method's predicted error, its distance from the method's answer)`,
    which is the expected error if the method was right after all. So it is never less than a change that was rejected.
    """
    own = result.automatic or result
    retouches = checked_retouches(retouches, own.before.size)
    if not retouches:
        return own
    assert own.after.changes is not None
    codes, shares = _plan(own, retouches)
    index, values = own.after.changes.index, scratch_array(own.after.changes.values.shape, own.before.stored.dtype)
    values[:] = own.after.changes.values
    after = replace(own.after, changes=Changes(index, values))
    uncertainty = None if own.uncertainty is None else own.uncertainty.copy()
    block = max(1, BLOCK_VALUES // own.before.shape[2])

    for retouch, places in progress.over(list(zip(retouches, shares, strict=True)), "Retouching"):
        to_fill = codes[*places.T] == FILLED
        fills = _filled(own, codes, retouch.window, places[to_fill], progress)
        order = np.cumsum(to_fill) - 1
        for start in range(0, len(places), block):
            progress.check()
            part = slice(start, start + block)
            rows, columns = places[part].T
            spectra = np.full((len(rows), own.before.shape[2]), np.nan, np.float32)  # NaN keeps what was measured.
            spectra[to_fill[part]] = fills[order[part][to_fill[part]]]
            if (copied := codes[rows, columns] == COPIED).any():
                spectra[copied] = own.before.pixels(*(places[part][copied] + retouch.shift).T)
            spectra[:, ~own.before.good] = np.nan
            values[index[rows, columns]] = own.before.encode(spectra, rows, columns)
            if uncertainty is not None:
                apart = _rms(own, after.pixels(rows, columns) - own.after.pixels(rows, columns))
                uncertainty[rows, columns] = np.hypot(uncertainty[rows, columns], apart)
    return replace(own, after=after, uncertainty=uncertainty, retouches=retouches, automatic=own)


def _plan(result: Restoration, retouches: Sequence[Retouch]) -> tuple[np.ndarray, list[np.ndarray]]:
    """The map of what is done, and the (pixels, 2) rows and columns on which each retouch has the last word."""
    codes, shares = np.zeros(result.mask.shape, np.uint8), []
    unusable = result.mask if result.protected is None or not retouches else result.mask | result.protected
    for retouch in reversed(retouches):
        window = retouch.window
        where = pixels_in(retouch.runs, window) & result.mask[window] & (codes[window] == 0)
        places = np.argwhere(where) + np.array([window[0].start, window[1].start])
        codes[*places.T] = CODES[retouch.action]
        if retouch.action == "copy":  # Damage is never copied.
            codes[*places[~has_paint(places + retouch.shift, unusable)].T] = FILLED
        shares.append(places)
    return codes, shares[::-1]


def _filled(own: Restoration, codes: np.ndarray, window: Window, places: np.ndarray, progress: Progress) -> np.ndarray:
    """(places, bands) spectra, from the paint around them that is neither protected nor retouched."""
    bands = own.before.shape[2]
    spectra = scratch_array((len(places), bands), np.dtype(np.float32))
    if len(places):
        around, _ = grown(window, SURROUNDINGS, codes.shape)
        unknown = codes[around] > 0 if own.protected is None else (codes[around] > 0) | own.protected[around]
        rows, columns = (places - (around[0].start, around[1].start)).T
        together = max(1, BLOCK_VALUES // unknown.size)
        for first in range(0, bands, together):
            progress.check()
            image = own.after.read(around, slice(first, first + together))
            image[unknown] = np.nan
            spectra[:, first : first + together] = membrane(image)[rows, columns]
    return spectra


def _rms(result: Restoration, differences: np.ndarray) -> np.ndarray:
    """Of (pixels, bands) differences: over the bands below the split or over all, whichever is more."""
    known = np.isfinite(differences) & result.before.good
    squares = np.square(differences)
    means = [
        squares.sum(axis=1, where=used) / np.maximum(used.sum(axis=1), 1)
        for used in (known, known & (result.before.wavelengths < result.settings.split_nm))
    ]
    return np.sqrt(np.maximum(*means))
