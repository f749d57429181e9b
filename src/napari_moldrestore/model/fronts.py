"""The front of a stain: the step from clean to stained, where the same paint lies on both sides.

Deep inside a stain, a paint that occurs nowhere else cannot be told from another paint under a stain of another colour.
The step at the front needs no clean paint to compare with. It need not lie at the mask's edge, so it is sought along
profiles across that edge, as `steps.py` describes.
"""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from ..tiling import scattered
from .bands import from_log
from .grids import near
from .palette import NO_DONOR, Palette, pixels_at
from .steps import LAG, LINED, Steps, brown, is_jagged, true_logs, worth

PROFILES, CLEAN_PROFILES = 500, 600
OUTSIDE, INSIDE = 9, 20
"""A front is sought from this far outside the mask to this far inside."""
BEHIND = (10, 16)
"""The pixels behind a step where the stain has its usual thickness, past any tide line."""
ROUNDS = 3
LEAST_SHARE, LEAST_STEP = 0.2, 3.5
"""A front runs along this share of the stain's outline, and its usual step is this many standard deviations."""
LEAST_DARKER = 0.3
"""If a stain is darker than its surroundings along this share of its outline, that gives a guess at its colour."""
GREY, PRIMARIES_NM = 0.55, (465, 550, 610)
"""A grey absorbs this share as much at the clearest of these wavelengths as at the darkest. Brown absorbs less."""
BLUISH = 0.4
"""This share will do if it absorbs most at the last, since a brown paint is bluer in its shadows."""
ABRUPT, ACCOUNTED = 0.7, 1 / 3
"""The step is this share of the amount behind an abrupt front. That amount must be this share of a grey darkening."""
FAINT, THIN_GREY = 0.1, 0.5
"""With no front, a smaller darkening than this says nothing of a stain's colour. A grey one must reach the second."""
THICKEST = 1.5
"""More than this amount behind a front is a crust, which is not clear."""


@dataclass(frozen=True, eq=False)
class Stain:
    where: np.ndarray
    """A map of the working copy."""
    absorption: np.ndarray
    amount: float | None = None
    """How much lies behind its front. None if it has none, and the absorption is then a guess."""
    assumed: bool = False
    """Whether that guess is the usual brown, since what was seen is too faint or too grey to be a stain's colour."""
    even: bool = True
    """False while that is still to be shown: its amounts seemed to rise inwards, and no abrupt front says otherwise."""
    darkness: float = 0
    """Its usual effect on the visible logs, by a first fit."""
    lined: bool = False
    """Whether its front is a tide line."""
    shadow: bool = False
    """Whether it is rather a wash or a dark passage: it is thick and grey, and no front accounts for how dark it is."""


def measure_stain(
    palette: Palette, where: np.ndarray, darkening: np.ndarray, rng: np.random.Generator, *, level: bool, smooth: bool
) -> Stain | None:
    """None for a sheet of bloom, which lightens; for a soft colony, which thickens inwards; and for a crust.

    A first fit gives `darkening`, its usual effect on the logs, and whether its amounts are `level`. A tide line is
    favoured only on a `smooth` spot, since every grain of another would pass for one.
    """
    image, outline = palette.scan.image, where & near(~where, 1)
    places = np.array(scattered(outline, PROFILES, rng))
    soft = cv2.GaussianBlur(where.astype(np.float32), (0, 0), LAG)
    inward = np.array([cv2.Sobel(soft, -1, across, 1 - across)[*places] for across in (0, 1)])
    logs = _profiles(image, places, np.arctan2(*inward), np.arange(-OUTSIDE, INSIDE + BEHIND[1]))
    across = logs[:LAG].mean(axis=0) - logs[OUTSIDE + BEHIND[0] : OUTSIDE + BEHIND[1]].mean(axis=0)
    darker = across[:, across.mean(axis=0) > 0]
    guesses = [darkening] if darkening.mean() > 0 else []
    guesses += [np.median(darker, axis=1)] if darker.size >= LEAST_DARKER * across.size else []

    clean = np.array(scattered(palette.donors != NO_DONOR, CLEAN_PROFILES, rng))
    bare = _profiles(image, clean, 2 * np.pi * rng.random(len(clean.T)), np.arange(-2 * LAG, 2 * LAG + 1))
    steps = Steps((logs[:-LAG] - logs[LAG:])[: OUTSIDE + INSIDE - LAG].mT, np.vstack((bare[:-LAG] - bare[LAG:]).mT))
    nm = palette.scan.bands.nm
    starts = [guess.clip(1e-6) for guess in (*guesses, brown(nm))]  # The others are poor where the mask is.
    front = _best_front(logs, steps, starts, lines_first=True) if smooth else None
    if front is None or not front.lined:
        front = _best_front(logs, steps, starts, lines_first=False)
    if front:
        if front.amount > THICKEST or not (level or front.step > ABRUPT * front.amount):
            return None
        shadow = _is_grey(darkening, nm) and front.amount < ACCOUNTED * darkening.max()
        return Stain(where, front.absorption, front.amount, shadow=bool(shadow), lined=front.lined)
    if not guesses:
        return None
    grey = _is_grey(guesses[0], nm)
    if guesses[0].max() < (THIN_GREY if grey else FAINT):
        return Stain(where, brown(nm), assumed=True, even=level)
    return Stain(where, guesses[0].clip(1e-6), shadow=grey) if level else None


def _is_grey(absorption: np.ndarray, nm: np.ndarray) -> bool:
    colour = np.interp(PRIMARIES_NM, nm, absorption)
    return len(nm) > 1 and bool(colour.min() > (BLUISH if colour[-1] == colour.max() else GREY) * colour.max())


class _Front(NamedTuple):
    absorption: np.ndarray
    amount: float
    step: float
    merit: float

    @property
    def lined(self) -> bool:
        return self.amount < (1 - LINED) * self.step


def _best_front(logs: np.ndarray, steps: Steps, starts: list[np.ndarray], *, lines_first: bool) -> _Front | None:
    fronts = [front for start in starts if (front := _front(logs, steps, start, lines_first))]
    return max(fronts, key=lambda front: front.merit, default=None)


def _front(logs: np.ndarray, steps: Steps, absorption: np.ndarray, lines_first: bool) -> _Front | None:
    """The one that this guess leads to. A poor guess may lead to the outline of a paint, which has less merit."""
    for _ in range(ROUNDS):
        gauge, merit = steps.gauge(absorption), steps.merit(absorption)
        level = gauge @ logs
        if lines_first:  # A line that runs all the way round outweighs a short, strong outline.
            bare, line, behind = (level[lag : lag + len(merit)] for lag in (0, LAG, BEHIND[0]))
            merit = np.log1p(merit.clip(0)) * worth((behind - line) / np.maximum(bare - line, 1e-3))
        crossing = np.flatnonzero(merit.max(axis=0) > 0)
        if len(crossing) < LEAST_SHARE * merit.shape[1]:
            return None
        at = merit.argmax(axis=0)[crossing]
        absorption = steps.colour(absorption, at, crossing)
    if np.median(level[at, crossing] - level[at + LAG, crossing]) < LEAST_STEP or is_jagged(absorption):
        return None
    absorption /= 2 * absorption.max()
    level /= 2 * gauge @ absorption
    before, behind = (level[(at + np.arange(*span)[:, None]).clip(0), crossing] for span in ((-LAG, 0), BEHIND))
    amount = np.median(before.mean(axis=0) - behind.mean(axis=0))
    step = np.median(level[at, crossing] - level[at + LAG, crossing])
    return _Front(absorption.astype(np.float32), float(amount), float(step), float(merit[at, crossing].sum()))


def _profiles(image: np.ndarray, places: np.ndarray, angles: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """(distances, bands, places) log reflectance along lines through (2, places), each five pixels wide."""
    offsets = (distances[:, None] + 1j * np.arange(-2, 3)[:, None, None]) * np.exp(1j * angles)
    rows, columns = (
        np.rint(place + step).astype(np.intp) for place, step in zip(places, (offsets.imag, offsets.real), strict=True)
    )
    logs = true_logs(from_log(pixels_at(image, rows, columns)).mean(axis=0))
    return (logs[1:] + logs[:-1]) / 2
