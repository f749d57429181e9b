"""Mold grown on a clean scan, so that a restoration can be scored against the truth.

`damage/` says what lies where. Here it is laid over the scan, strip by strip. None of it is shared with the code that
detects or restores, or a good score would prove nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from ..cube import Cube, of_size, refuse_plain_array
from ..errors import MoldRestoreError
from ..formats.scratch import blank_changes
from ..progress import SILENT, Progress
from ..settings import make_settings, setting
from .damage.colonies import Ground, clouds
from .damage.kinds import KINDS, Deposit
from .damage.substances import kubelka_munk


@dataclass(frozen=True)
class MoldSettings:
    kind: Literal[
        "stain", "layer", "crust", "opaque", "melanin", "black", "bloom", "halo", "specks", "foxing", "tide", "mixed"
    ] = setting(
        "layer",
        "Kind of mold",
        "A stain only darkens; a layer also veils; a crust hides the paint at its core, and opaque mold everywhere. "
        "Melanin dims the infrared too, and black mold never clears. Bloom is white. A halo is coloured, with dark "
        "specks in it; specks also come in drifts. Foxing is soft brown spots, and a tide is one large stain with a "
        "dark edge. Mixed is several of these at once",
    )
    colour: Literal["typical", "brown", "rust", "olive", "black", "purple", "white"] = setting(
        "typical", "Colour", "The colour of the mold; typical is the kind's own"
    )
    coverage: float = setting(0.12, "Share covered", "0.12 covers 12% of the picture", low=0.0001, high=0.9)
    spot_px: float = setting(
        0.0, "Spot width (pixels)", "The width of a typical colony; 0 suits it to the picture", low=0, high=2000
    )
    strength: float = setting(1.0, "Thickness", "1 is typical of the kind, 2 is twice as thick", low=0.05, high=10)
    seed: int = setting(0, "Random seed", "The same seed grows the same mold", low=0, high=2**31 - 1)


@dataclass(frozen=True, eq=False)
class Simulation:
    clean: Cube
    moldy: Cube
    """Bit-identical to `clean` outside the mask."""
    mask: np.ndarray
    density: np.ndarray
    """(rows, columns) float32, from 0 (no mold) to 1."""
    kinds: np.ndarray
    """(rows, columns) uint8: 0 for no mold, and n for `kind_names[n - 1]`. Where kinds overlap, it is the densest."""
    kind_names: tuple[str, ...]


def grow_mold(
    cube: Cube,
    kind: str = MoldSettings.kind,
    *,
    shapes: ArrayLike | None = None,
    avoid: ArrayLike | None = None,
    colour: str = MoldSettings.colour,
    coverage: float = MoldSettings.coverage,
    spot_px: float = MoldSettings.spot_px,
    strength: float = MoldSettings.strength,
    seed: int = MoldSettings.seed,
    progress: Progress = SILENT,
) -> Simulation:
    """Grow simulated mold on a scan, so that a restoration can be scored against the truth.

    Parameters
    ----------
    cube : Cube
        The clean scan. It is not changed.
    kind : str
        "stain", "layer", "crust", "opaque", "melanin", "black", "bloom", "halo", "specks", "foxing", "tide" or "mixed".
    shapes : (rows, columns) array_like, optional
        Non-zero where the mold is to grow, in place of random colonies.
    avoid : (rows, columns) array_like, optional
        Non-zero where none may grow: on real mold, say.
    colour : {"typical", "brown", "rust", "olive", "black", "purple", "white"}
        "typical" is the kind's own.
    coverage : float
        The share of the picture to cover, up to 0.9.
    spot_px : float
        The width of a typical colony, in pixels. 0 suits it to the picture.
    strength : float
        The thickness, as a multiple of what is typical of the kind.
    seed : int
        The same seed grows the same mold.
    progress : Progress
        Follows the job, and can cancel it.

    Returns
    -------
    Simulation
        The cubes `clean` and `moldy`, in the scan's type and scale, and the (rows, columns) maps `mask`, `density`
        (0 to 1) and `kinds` (0 for none, and n for `kind_names[n - 1]`).

    Examples
    --------
    >>> import napari_moldrestore as mr
    >>> sample = mr.make_sample(size=64, bands=25)
    >>> grown = mr.grow_mold(sample.clean, "foxing", coverage=0.2, seed=1)
    >>> grown.kind_names, grown.mask.shape
    (('foxing',), (64, 64))
    """
    refuse_plain_array(cube)
    chosen = make_settings(
        MoldSettings,
        {"kind": kind, "colour": colour, "coverage": coverage, "spot_px": spot_px, "strength": strength, "seed": seed},
    )
    rng = np.random.default_rng(chosen.seed)
    allowed = np.ones(cube.size, bool) if avoid is None else of_size(avoid, cube.size) == 0
    if shapes is not None:
        allowed &= of_size(shapes, cube.size) != 0
    if not allowed.any():
        raise MoldRestoreError("There is nowhere to grow mold. Draw some shapes, or choose a part with clean paint.")
    progress.update(0, "Growing mold")
    share = chosen.coverage if shapes is None else None
    ground = Ground(allowed, share, chosen.spot_px or usual_width(cube), rng, progress)
    return lay(cube, KINDS[chosen.kind](ground, chosen.colour), rng, strength=chosen.strength, progress=progress)


def usual_width(cube: Cube) -> float:
    """A colony's width in pixels that suits the picture."""
    return np.clip(min(cube.size) / 16, 8, 60)


def lay(
    cube: Cube,
    deposits: Sequence[Deposit],
    rng: np.random.Generator,
    *,
    strength: float = MoldSettings.strength,
    progress: Progress = SILENT,
) -> Simulation:
    """Lay the deposits over the scan, each on top of those before it."""
    names = tuple(dict.fromkeys(deposit.kind for deposit in deposits))
    density, kinds = np.zeros(cube.size, np.float32), np.zeros(cube.size, np.uint8)
    for deposit in deposits:
        kinds[deposit.density > density] = 1 + names.index(deposit.kind)
        np.maximum(density, deposit.density, out=density)
    mask = density > 0
    index, values = blank_changes(mask, cube)
    white, noise = _white_and_noise(cube)
    hue = np.exp(0.15 * clouds(cube.size, 25, rng))  # No two colonies have quite the same colour.
    for strip in progress.over(cube.strips(), "Growing mold"):
        rows, columns = np.nonzero(mask[strip])
        rows += strip[0].start
        moldy = cube.pixels(rows, columns) / white
        contrast = np.ones_like(moldy)
        for deposit in deposits:
            here = deposit.density[rows, columns] > 0
            at = rows[here], columns[here]
            depths = deposit.substance.depths(cube.wavelengths, strength * deposit.thickness(at), hue[at])
            moldy[here], passed = kubelka_munk(moldy[here], *depths)
            contrast[here] *= passed
        # The layers dim the scan's own noise too. A sensor's noise does not dim, so make up the loss.
        moldy += noise * np.sqrt(np.clip(1 - contrast**2, 0, 1)) * rng.standard_normal(moldy.shape, np.float32)
        values[index[rows, columns]] = cube.encode(moldy * white, rows, columns)
    notes = (*cube.notes, "The mold on this scan is simulated.")
    return Simulation(cube, replace(cube.changed(index, values), notes=notes, source=None), mask, density, kinds, names)


def _white_and_noise(cube: Cube) -> tuple[float, np.float32]:
    """The level of the scan's brightest paint, and its noise as a share of that, from a few rows."""
    some = cube.read(np.s_[:: max(1, cube.size[0] // 12), :600], np.flatnonzero(cube.good))
    lit = some[some > 0]
    white = float(np.percentile(lit, 99.5)) if lit.size else 1.0
    # Paint varies little from band to band and pixel to pixel at once. Differencing twice doubles the noise.
    rough = np.abs(np.diff(np.diff(some, axis=1), axis=2))
    rough = rough[np.isfinite(rough)]
    return white, np.float32(1.4826 * np.median(rough) / 2 / white if rough.size else 0)
