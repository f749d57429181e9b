"""The mold's contrast by wavelength, and where it clears."""

from dataclasses import dataclass, replace

import numpy as np

from ..cube import Cube
from .curves import DAMAGE_COLOUR, Curve
from .pairs import Pairs, wide_logs

UNSEEN, UNSEEN_SHARE = 0.03, 0.06
"""A contrast counts as clear below the first, by which clean paint varies, or below this share of the strongest."""
FAINTEST_MOLD, LEVEL = 0.05, 0.005


@dataclass(frozen=True, eq=False)
class Clearing:
    curve: Curve
    """How far mold and clean paint differ, in per cent of the lighter of the two. Its spread is the standard error."""
    split_nm: float | None
    """The wavelength from which on the mold is clear. None if it never is, if it shows nowhere, or if there
    is no infrared spectrum to tell."""
    sentence: str


def has_split(cube: Cube, split_nm: float) -> bool:
    """Whether there is a wavelength to choose above which the damage clears, or one has been chosen all the same."""
    return cube.photograph is None and bool(cube.has_infrared or split_nm <= cube.wavelengths[-1])


def find_clearing(cube: Cube, pairs: Pairs) -> Clearing:
    inner = pairs.depth >= np.median(pairs.depth)  # The rim is faint, and in a generous mask it is clean.
    bands, logs = wide_logs(cube, np.vstack([pairs.moldy[inner], pairs.clean[inner]]), 10)
    contrast, error = _contrast(*np.split(logs, 2))
    nm = np.array([band.mean() for band in bands])
    curve = Curve("Damage contrast", DAMAGE_COLOUR, nm, 100 * contrast, 100 * error, int(inner.sum()))

    if cube.photograph:
        curve = replace(curve, channels=tuple(cube.band_name(cube.band_at(at)) for at in nm))
    shows = contrast > np.maximum(max(UNSEEN, UNSEEN_SHARE * contrast.max()), 2.5 * error)
    if len(nm) >= 30:  # Mold changes smoothly with wavelength, so a narrow feature is the scanner's or the paint's.
        shows = np.convolve(np.pad(shows, 2, "reflect"), np.ones(5), "valid") >= 3
    if not (contrast[shows] > FAINTEST_MOLD).any():
        return Clearing(curve, None, "The marked pixels hardly differ from the clean paint nearby. Check the mask.")
    strongest = np.argmax(contrast * shows)
    if cube.photograph:
        each = ", ".join(f"{name.lower()} {value:.0%}" for name, value in zip(curve.channels, contrast, strict=True))
        return Clearing(curve, None, f"The damage differs from the same paint nearby by: {each}.")
    if not cube.has_infrared:
        faintest = np.argmin(contrast)
        most, least = (f"{nm[band]:.0f} nm ({contrast[band]:.0%})" for band in (strongest, faintest))
        return Clearing(curve, None, f"The damage's contrast is strongest at {most}, and faintest at {least}.")
    peak = f"It shows most at {nm[strongest]:.0f} nm, with a contrast of {contrast[strongest]:.0%}."
    if not shows[-1]:
        first = np.flatnonzero(shows)[-1] + 1
        # Dense cores fade later than the median does, so go on to where the contrast has levelled off.
        first += np.argmax(contrast[first:] <= np.median(contrast[first:]) + np.maximum(LEVEL, error[first:]))
        still_fading = first == len(nm) - 1 and contrast[-1] > max(2 * LEVEL, 2.5 * error[-1])
        if not still_fading:
            rounded = np.ceil(bands[first][0] / 10) * 10
            split_nm = float(rounded if rounded <= bands[first][-1] else np.floor(bands[first][0]))
            return Clearing(curve, split_nm, f"This damage clears above {split_nm:.0f} nm. {peak}")
    left = np.median(contrast[nm >= nm[-1] - 100])
    verdict = (
        f"This damage does not clear in the near infrared: a contrast of {left:.0%} is left there. "
        "Methods that trust the infrared will leave a shadow of it."
    )
    return Clearing(curve, None, f"{verdict} {peak}")


def _contrast(moldy: np.ndarray, clean: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The median relative change in each band and its standard error, from (pairs, bands) logs.

    Mold can darken a light paint and lighten a dark one. So that these do not cancel, the darker and the lighter
    pairs are measured apart.
    """
    change = np.ma.masked_invalid(np.sign(moldy - clean) * -np.expm1(-np.abs(moldy - clean)))
    ranked = np.take_along_axis(change, np.argsort(moldy + clean, axis=0), axis=0)
    groups = np.array_split(ranked, 3 if len(ranked) >= 150 else 1)
    medians = [np.ma.median(group, axis=0) for group in groups]
    scatter = np.ma.median(abs(np.ma.vstack([g - m for g, m in zip(groups, medians, strict=True)])), axis=0)
    error = 1.86 * scatter / np.sqrt(len(groups[0]))  # Of a median, from the median absolute deviation.
    return np.ma.mean(np.ma.abs(medians), axis=0).filled(0), error.filled(0)
