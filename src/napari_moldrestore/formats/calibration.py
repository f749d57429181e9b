"""From a camera's counts to reflectance: a white tile, or a white level."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..cube import Cube
from ..errors import MoldRestoreError
from ..tiling import EVERYTHING, Window

REFLECTANCE_RANGE = (0.01, 2.0)
"""Where the bright paint of a scan lies if its numbers are reflectance."""
USUAL_LEVELS = (100, 255, 1000, 4095, 10_000, 16_383, 65_535)
_AS_WHITE = "as white"
_GUESSED = f"was taken {_AS_WHITE}"
UNCALIBRATED = "This scan is uncalibrated radiance and not reflectance, so it still has the colour of the lamp."


def bright_level(cube: Cube) -> float:
    """How bright the brightest paint is, from a sparse grid of pixels, leaving glints out. Zero for a blank scan."""
    good = np.flatnonzero(cube.good)
    sample = cube.read(_thinned(EVERYTHING, cube.size, 64), good[:: -(-len(good) // 12)])
    sample = np.sort(np.nan_to_num(sample).reshape(-1, sample.shape[2]), axis=1)
    pixels = sample[:, -2 if sample.shape[1] > 3 else -1]  # The second brightest band, since one may be hot.
    pixels = pixels[pixels > 0]
    if not len(pixels):
        return 0.0
    paint = pixels[pixels <= 2 * np.quantile(pixels, 0.9, method="lower")]
    return float(np.quantile(paint, 0.98, method="lower"))


def with_white_level(cube: Cube, level: float | None = None) -> Cube:
    """The cube with this white level, or with a guessed one if its numbers are not reflectance."""
    if level is not None:
        if not 1e-30 < level < 1e30:
            raise MoldRestoreError(f"The white level must be a number above zero, not {level:g}.")
        return noted(cube, f"The value {level:g} was set {_AS_WHITE}.", white=float(level))
    bright = bright_level(cube)
    if not bright or REFLECTANCE_RANGE[0] < bright <= REFLECTANCE_RANGE[1]:
        return cube
    # Round levels are the likeliest, and they keep the guess still when a few pixels change.
    usual = (usual for usual in USUAL_LEVELS if (0.3 if usual == 100 else 0.6) * usual <= bright <= 1.1 * usual)
    level = float(next(usual, f"{bright / 0.9:.2g}"))
    note = f"The values are not reflectance from 0 to 1, so {level:g} {_GUESSED}, to suit the brightest paint."
    return noted(cube, note, white=level)


def calibration_doubt(cube: Cube) -> str:
    """Why the colours may be off, if the scan is radiance or its white level had to be guessed."""
    if cube.quantity == "radiance":
        return f"{UNCALIBRATED} Choose a white reference, or outline a white tile."
    if not any(_GUESSED in note for note in cube.notes):
        return ""
    if cube.source and "white_tile" in cube.source.options and cube.white > 1:
        return "Some paint is far brighter than the outlined tile, so that may be no white tile. Outline it again."
    return "The white level is a guess. If these are a camera's raw counts, the colours are off until you calibrate."


def without_white_level(cube: Cube) -> Cube:
    return replace(cube, white=1.0, notes=tuple(note for note in cube.notes if _AS_WHITE not in note))


def with_white_tile(cube: Cube, tile: Window, reflectance: float) -> Cube:
    """Calibrate each band so that the tile has this reflectance. The median ignores dust and a loose outline."""
    spectra = cube.read(_thinned(tile, cube.size, 48)).reshape(-1, cube.shape[2])
    measured = np.ma.median(np.ma.masked_invalid(spectra), axis=0).filled(0)[np.argsort(cube.order)]
    if not (measured > 0).mean() > 0.5:
        raise MoldRestoreError("The white tile's outline holds no light. Draw it inside the tile.")
    unlit = measured <= 0
    factor = reflectance / np.where(unlit, measured.max(), measured).astype(float)
    cube = noted(cube, f"Calibrated on a white tile of reflectance {reflectance:g} at {in_words(tile)}.")
    cube = with_bad_bands(cube, unlit, "got no light from the white tile")
    return replace(cube, tile=factor if cube.tile is None else cube.tile * factor, quantity="reflectance")


def with_bad_bands(cube: Cube, bad: np.ndarray, why: str) -> Cube:
    """The cube without trust in these bands, which are given in the stored order."""
    nm = cube.wavelengths[bad[cube.order] & cube.good]
    if len(nm) == np.count_nonzero(cube.good):
        raise MoldRestoreError(f"All bands {why}.")
    if not len(nm):
        return cube
    which = f"The band at {nm[0]:g} nm" if len(nm) == 1 else f"{len(nm)} bands between {nm[0]:g} and {nm[-1]:g} nm"
    return noted(cube, f"{which} {why}, and will be neither used nor changed.", good=cube.good & ~bad[cube.order])


def noted(cube: Cube, note: str, **changes: Any) -> Cube:
    return replace(cube, notes=(*cube.notes, note), **changes)


def in_words(window: Window) -> str:
    rows, columns = window
    return f"rows {rows.start}-{rows.stop - 1}, columns {columns.start}-{columns.stop - 1}"


def _thinned(window: Window, size: tuple[int, int], most: int) -> Window:
    """The window with steps that leave at most this many rows and columns."""
    spans = (range(length)[part] for part, length in zip(window, size, strict=True))
    rows, columns = (slice(span.start, span.stop, -(-len(span) // most)) for span in spans)
    return rows, columns
