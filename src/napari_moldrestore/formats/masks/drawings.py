"""Telling what was painted in a picture from the ground that it was painted on, through JPEG's ripples.

`colours` are (rows, columns, channels) without alpha. Levels are given as shares of white.
"""

from functools import reduce

import numpy as np

WARM, COOL = 1, 2
STROKE = 1 / 8
"""The least difference between the channels of a coloured stroke."""
NEUTRAL = 1 / 25
"""The most of it in a typical pixel of a grey ground."""
RIPPLE = 1 / 5
"""Beside an edge, most of JPEG's ripples stay below this share of the step."""
PEAKED = 1 / 200
"""More than this share of ripples are peaks. Labels are level, and a soft edge only falls."""
TEXTURED = 1 / 4
"""A photograph has more than this share of its pixels in mid-tones that differ from their neighbours."""


def white_of(colours: np.ndarray) -> float:
    if colours.dtype.kind == "f" and colours.max() <= 1:
        return 1
    return 65_535 if colours.dtype == np.uint16 else 255


def chroma_of(colours: np.ndarray) -> np.ndarray:
    """The difference between each pixel's highest and lowest channel."""
    channels = np.moveaxis(colours, 2, 0)
    return reduce(np.maximum, channels) - reduce(np.minimum, channels)


def above_ground(level: np.ndarray, *, lossy: bool = False) -> np.ndarray | None:
    """Where a (rows, columns) map rises from zero, but for ripples and noise. None for a photograph.

    Labels and soft edges count, however faint. A `lossy` file has neither.
    """
    top, raised = float(level.max()), level > 0
    strong = level > top / 2
    faint = raised & ~strong
    if not faint.any():
        return None if raised.all() and not is_flat(level) else raised
    even = _even(level)
    if (~even & (level > top * STROKE) & (level < top * (1 - STROKE))).mean() > TEXTURED:
        return None
    ground = np.median(level[~strong])
    if ground > top * RIPPLE / 2:
        return None
    rippled = (level[faint] < top * RIPPLE).mean() > 0.7 and _peaks(level)[faint].mean() > PEAKED
    return strong if lossy or rippled or raised.all() else raised


def strokes_in(colours: np.ndarray, *, lossy: bool = False) -> np.ndarray | None:
    """`WARM` and `COOL` strokes on a black, white or grey ground, as uint8. None if the ground is coloured itself."""
    white, chroma = white_of(colours), chroma_of(colours)
    coloured = chroma > min(white, float(colours.max())) * STROKE
    red, green, blue = np.moveaxis(colours, 2, 0)
    warm, even = (red >= green) & (red >= blue), _even(red.astype(np.float32) + green + blue)
    if coloured.all():  # Labels for every pixel have one colour a side.
        plain = all(not side.any() or (colours[side] == colours[side][0]).all() for side in (warm, ~warm))
        return np.where(warm, WARM, COOL).astype(np.uint8) if plain else None
    if np.median(chroma[~coloured]) > white * NEUTRAL or (coloured & ~even).mean() > 1.5 * TEXTURED:
        return None
    smeared = lossy or np.count_nonzero(chroma[~coloured]) > np.count_nonzero(coloured) / 2
    strokes = np.zeros(chroma.shape, np.uint8)
    for label, side in ((WARM, warm), (COOL, ~warm)):
        level = chroma * (coloured & side)
        if not smeared:
            strokes[level > 0] = label
        elif level.max() > chroma.max() * 1.5 * RIPPLE:  # JPEG also rings a stroke with the opposite hue.
            strokes[level > level.max() / 2] = label
    return strokes


def is_flat(level: np.ndarray) -> bool:
    """Whether it consists of patches of one level, as labels do."""
    return bool(_even(level).mean() > 0.5)


def _peaks(level: np.ndarray) -> np.ndarray:
    """True where a pixel is higher than its four neighbours."""
    peaks, sides = np.zeros(level.shape, bool), (level[:-2, 1:-1], level[2:, 1:-1], level[1:-1, :-2], level[1:-1, 2:])
    peaks[1:-1, 1:-1] = level[1:-1, 1:-1] > reduce(np.maximum, sides)
    return peaks


def _even(level: np.ndarray) -> np.ndarray:
    """True where a pixel equals its neighbours to the right and below, or those to the left and above."""
    across, down = level[:, 1:] == level[:, :-1], level[1:] == level[:-1]
    even = np.zeros(level.shape, bool)
    even[:-1, :-1] = across[:-1] & down[:, :-1]
    even[1:, 1:] |= across[1:] & down[:, 1:]
    return even
