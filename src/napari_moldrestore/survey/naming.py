"""Neutral names from looks alone. None is a diagnosis of damage, or an identification of a pigment."""

from collections.abc import Iterable, Sequence

import numpy as np

from ..colour import lab
from ..cube import Cube
from ..detection.spots import label_spots
from ..tiling import scattered

SAMPLE = 500
GREY_FILM = 0.5
"""A film with less chroma than this, for each unit of lightness that it takes away, is called dark."""
FILM_HUES = ((40, "red"), (95, "brown"), (115, "yellow"), (200, "green"), (290, "blue"), (345, "purple"), (360, "red"))
PAINT_HUES = (
    (48, "red"),
    (75, "orange"),
    (105, "yellow"),
    (195, "green"),
    (300, "blue"),
    (345, "purple"),
    (360, "red"),
)
"""The CIELAB hue angle in degrees at which each word ends."""
SPECK_PIXELS, STAIN_SHARE = 25, 0.03
"""The usual spot is a speck below this area, and a stain above this share of the picture."""


def look_of(before: Cube, after: Cube, where: np.ndarray) -> str:
    """Such as "dark spots", "white bloom" or "brown stain", for the damage on these pixels."""
    rows, columns = scattered(where, SAMPLE)
    seen, paint = before.pixels(rows, columns), after.pixels(rows, columns)
    lighter = lab(seen, before)[:, 0] - lab(paint, before)[:, 0]
    film = lab(seen.clip(0.005) / paint.clip(0.005), before)  # What it would make of white.
    known = np.isfinite(lighter) & np.isfinite(film).all(axis=1)
    if not known.any():
        return "faint marks"
    if np.median(lighter[known]) > 0:
        return "white bloom"
    lightness, a, b = np.median(film[known], axis=0)
    colour = "dark" if np.hypot(a, b) < GREY_FILM * (100 - lightness) else _hue(FILM_HUES, a, b)
    areas = np.sort(label_spots(where)[1][1:])
    usual = areas[np.searchsorted(np.cumsum(areas), areas.sum() / 2)]
    return f"{colour} {'specks' if usual < SPECK_PIXELS else 'stain' if usual > STAIN_SHARE * where.size else 'spots'}"


def told_apart(looks: Sequence[str], severities: Sequence[float]) -> tuple[str, ...]:
    """Of two kinds with one look, the less severe is called fainter."""
    pairs = list(zip(looks, severities, strict=True))
    return tuple(
        f"fainter {look}" if any(other == look and worse > own for other, worse in pairs) else look
        for look, own in pairs
    )


def unlike(name: str, taken: Iterable[str]) -> str:
    """The name, numbered if it is taken."""
    taken = {other.casefold() for other in taken}
    names = (name if number == 1 else f"{name} {number}" for number in range(1, len(taken) + 2))
    return next(each for each in names if each.casefold() not in taken)


def colour_word(lightness: float, a: float, b: float) -> str:
    """An everyday word for a CIELAB colour."""
    chroma, hue = np.hypot(a, b), _hue(PAINT_HUES, a, b)
    if chroma < 7:
        return "black" if lightness < 25 else "white" if lightness > 85 else "grey"
    if hue in ("orange", "yellow") and (lightness < 58 or chroma < 35):
        hue = "brown" if lightness < 58 else "beige"
    return f"dark {hue}" if lightness < 30 else f"pale {hue}" if lightness > 78 and chroma < 25 else hue


def _hue(words: tuple[tuple[int, str], ...], a: float, b: float) -> str:
    angle = np.degrees(np.arctan2(b, a)) % 360
    return next(word for end, word in words if angle <= end)
