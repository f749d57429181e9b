"""The spectra that answer a conservator's questions: mold against clean paint, and any chosen places."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..cube import Cube, of_size
from ..progress import SILENT, Progress
from ..tiling import scattered
from .clearing import Clearing, find_clearing
from .curves import CLEAN_COLOUR, DAMAGE_COLOUR, Curve, mean_curve
from .pairs import match_pairs
from .regions import Region

POOLED_PIXELS = 300
"""What both papers take of each kind."""
MOST_PIXELS = 10_000
"""A larger region is sampled evenly."""


@dataclass(frozen=True, eq=False)
class Survey:
    curves: tuple[Curve, ...]
    clearing: Clearing | None = None
    """None without both mold and clean paint."""


def survey(
    cube: Cube,
    mask: ArrayLike,
    restored: Cube | None = None,
    regions: Iterable[Region] = (),
    *,
    pooled: bool = False,
    progress: Progress = SILENT,
) -> Survey:
    """The mean spectra of the mold, of clean paint and of each region, with the restored ones where they differ.

    Parameters
    ----------
    cube : Cube
        The scan as it was measured.
    mask : (rows, columns) array_like
        Non-zero on mold. If it is empty or full, only the regions get curves.
    restored : Cube, optional
        A restoration's `after`.
    regions : iterable of Region
        Further places to plot.
    pooled : bool
        Clean paint is the same paint nearby or, if pooled, a random choice from the whole scan, as in the papers.
    progress : Progress
        Follows the job, and can cancel it.

    Returns
    -------
    Survey
        Each of its `curves` has (bands,) `nm`, and `values` and `spread` in reflectance. `clearing.split_nm` is the
        wavelength in nm from which on the mold is clear, or None.

    Examples
    --------
    >>> import napari_moldrestore as mr
    >>> sample = mr.make_sample(size=64, bands=25)
    >>> [(curve.name, curve.values.shape) for curve in mr.survey(sample.moldy, sample.mask).curves]
    [('Damage', (25,)), ('Same paint, clean', (25,))]
    """
    mask = of_size(mask, cube.size) != 0
    chosen = region_curves(cube, restored, regions)
    if mask.all() or not mask.any():
        return Survey(chosen)
    pairs = match_pairs(cube, mask, progress=progress)
    if pooled:
        rng = np.random.default_rng(0)
        places, others = (scattered(where, POOLED_PIXELS, rng) for where in (mask, ~mask))
        clean = mean_curve("Clean paint anywhere", CLEAN_COLOUR, cube, cube.pixels(*others))
    else:
        places, clean = tuple(pairs.places), mean_curve("Same paint, clean", CLEAN_COLOUR, cube, pairs.clean)
    mold, *after = curves_at("Damage", DAMAGE_COLOUR, cube, restored, *places)
    return Survey((mold, clean, *after, *chosen), find_clearing(cube, pairs))


def region_curves(cube: Cube, restored: Cube | None, regions: Iterable[Region]) -> tuple[Curve, ...]:
    curves: list[Curve] = []
    for region in regions:
        rows, columns = region.pixels(cube.size)
        some = np.linspace(0, len(rows) - 1, min(len(rows), MOST_PIXELS)).round().astype(int)
        curves += curves_at(region.name, region.colour, cube, restored, rows[some], columns[some])
    return tuple(curves)


def curves_at(
    name: str, colour: str, cube: Cube, restored: Cube | None, rows: ArrayLike, columns: ArrayLike
) -> list[Curve]:
    """The measured curve of these pixels, and the restored one if any of them was changed."""
    measured = cube.pixels(rows, columns)
    curves = [mean_curve(name, colour, cube, measured)]
    if restored is not None and not np.array_equal(after := restored.pixels(rows, columns), measured, equal_nan=True):
        curves.append(mean_curve(f"{name}, restored", colour, restored, after, dashed=True))
    return curves
