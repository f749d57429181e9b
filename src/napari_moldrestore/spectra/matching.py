"""Ranking reference spectra by their spectral angle to the spectrum of one place."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..cube import Cube
from ..errors import MoldRestoreError
from ..formats.libraries.reference import Reference
from .curves import Curve
from .regions import Region
from .survey import region_curves

FEWEST_BANDS = 4
FAIR_SHARE = 0.9
"""Angles over different bands cannot be ranked together. So a reference needs this share of those that are compared."""
WIDEST_GAP_NM = 25
"""A library is not interpolated across more than this, or than three of its own steps."""
COLOURS = ("#e69f00", "#56b4e9", "#009e73")
"""Of the nearest few, which are drawn."""
PREDICTED = "The spectrum is restored, and a match to a prediction identifies nothing."
MEASURED = "The spectrum is as measured, with any damage. A like shape identifies no pigment."


@dataclass(frozen=True, eq=False)
class Match:
    name: str
    degrees: float
    """The spectral angle: 0 for the same shape, whatever the brightness."""
    values: np.ndarray
    """On the scan's bands, scaled to the place's brightness."""


@dataclass(frozen=True, eq=False)
class Ranking:
    curve: Curve
    """The place's spectrum: the restored one, which is dashed, if any of its pixels was restored."""
    matches: tuple[Match, ...]
    """The nearest first."""
    nm: np.ndarray
    """The bands that were compared."""
    left_out: tuple[str, ...]
    """The references that lack too many of them."""

    @property
    def caveat(self) -> str:
        return PREDICTED if self.curve.dashed else MEASURED

    @property
    def basis(self) -> str:
        count = len(self.left_out)
        left_out = f" Left out for lack of them: {count:,} of {count + len(self.matches):,}." * bool(count)
        return f"Compared in {len(self.nm)} bands, {self.nm[0]:.0f} to {self.nm[-1]:.0f} nm.{left_out}"

    def drawn(self, matches: Sequence[Match] = ()) -> tuple[Curve, ...]:
        """The place's curve, and those of these matches or else of the nearest few. Their legend has the caveat."""
        references = (
            Curve(match.name, colour, self.curve.nm, match.values, remark=f"scaled, {match.degrees:.1f}°")
            for match, colour in zip(matches or self.matches, COLOURS, strict=False)
        )
        return replace(self.curve, remark="a match identifies nothing"), *references


def rank_references(cube: Cube, place: Region, library: Sequence[Reference], restored: Cube | None = None) -> Ranking:
    """Rank reference spectra by their spectral angle to a place's. A match to a prediction identifies nothing.

    Parameters
    ----------
    cube : Cube
        The scan as it was measured.
    place : Region
        A point or an outline, whose mean spectrum is taken.
    library : sequence of Reference
        From `read_library`.
    restored : Cube, optional
        A restoration's `after`. Its spectrum is taken if it differs at the place.

    Returns
    -------
    Ranking
        Its `matches`, the nearest first, each have a `name` and an angle in `degrees`. Quote its `caveat` with them.

    Examples
    --------
    >>> from pathlib import Path
    >>> import napari_moldrestore as mr
    >>> _ = Path("two.csv").write_text("nm,blue,buff\\n400,50,20\\n600,10,45\\n800,10,60\\n1000,10,65")
    >>> scan, point = mr.make_sample(size=64, bands=25).clean, mr.Region("Silk", "#009e73", ((60, 30),))
    >>> [match.name for match in mr.rank_references(scan, point, mr.read_library("two.csv")).matches]
    ['buff', 'blue']
    """
    refuse_photograph(cube)
    curve = replace(region_curves(cube, restored, [place])[-1], spread=None)
    if (known := np.isfinite(curve.values)).sum() < FEWEST_BANDS or not (curve.values > 0).any():
        raise MoldRestoreError(f"The scan has no spectrum at “{place.name}”. Choose another place.")
    spectra = np.reshape([_on_bands(each, curve.nm) for each in library], (-1, len(known)))
    covers = np.isfinite(spectra) & known
    overlapping = covers[covers.sum(axis=1) >= FEWEST_BANDS]
    compared = covers.any(axis=0) & (2 * overlapping.sum(axis=0) >= len(overlapping))
    used = covers & compared
    references, own = np.where(used, spectra, 0), np.where(used, curve.values, 0)
    products, squares = (references * own).sum(axis=1), np.square(references).sum(axis=1)
    fair = (used.sum(axis=1) >= max(FEWEST_BANDS, FAIR_SHARE * compared.sum())) & (products > 0)
    if not fair.any():
        raise MoldRestoreError(
            f"The references share too few wavelengths with this scan, which runs from {curve.nm[0]:.0f} to "
            f"{curve.nm[-1]:.0f} nm. Choose a library that covers that range."
        )
    matches = []
    for at in np.flatnonzero(fair).tolist():
        cosine = min(1, products[at] / np.sqrt(squares[at] * np.square(own[at]).sum()))
        scaled = spectra[at] * products[at] / squares[at]
        matches.append(Match(library[at].name, float(np.degrees(np.arccos(cosine))), scaled))
    left_out = tuple(library[at].name for at in np.flatnonzero(~fair).tolist())
    return Ranking(curve, tuple(sorted(matches, key=lambda match: match.degrees)), curve.nm[compared], left_out)


def refuse_photograph(cube: Cube) -> None:
    if cube.photograph:
        raise MoldRestoreError("A photograph holds no spectra, so it cannot be compared with reference spectra.")


def _on_bands(reference: Reference, nm: np.ndarray) -> np.ndarray:
    """Interpolated, with NaN beyond its ends and in its gaps."""
    own, values = (part[np.isfinite(reference.values)] for part in (reference.nm, reference.values))
    if len(own) < 2:
        return np.full(len(nm), np.nan)
    above = np.searchsorted(own, nm).clip(1, len(own) - 1)
    near = own[above] - own[above - 1] <= max(WIDEST_GAP_NM, 3 * np.median(np.diff(own)))
    return np.where(near | np.isin(nm, own), np.interp(nm, own, values, left=np.nan, right=np.nan), np.nan)
