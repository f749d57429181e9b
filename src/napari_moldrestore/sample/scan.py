"""The built-in sample: a synthetic painting on silk, with simulated mold and its clean truth."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..cube import Cube, Source
from ..errors import MoldRestoreError
from ..evaluation.damage.colonies import Ground, clouds
from ..evaluation.damage.kinds import KINDS
from ..evaluation.damage.specks import sown
from ..evaluation.damage.substances import TYPICAL
from ..evaluation.simulate import Simulation, grow_mold, lay, usual_width
from ..progress import SILENT, Progress
from .picture import paint_picture
from .pigments import PIGMENTS, reflectance

NAME = "Sample painting (synthetic)"
SCALE = 10_000
"""Stored as scanners do: 16-bit integers, with this for white."""
EDITION = 2
"""Saved work holds the sample's options and not its pixels. So any change to the picture needs a new edition."""
COVERAGES = {"layer": 0.075, "black": 0.02, "bloom": 0.028}
SPECKS = 0.06
"""Specks a pixel, for each unit of black mold's mean density nearby."""
FIRST_MOLD_SEED, MOLD_SEED = 17, 8
"""Added to the seed. With these, the default's colonies fall on every paint, and not only on bare silk."""


def make_sample(
    seed: int = 0, *, size: int = 400, bands: int = 370, edition: int = EDITION, progress: Progress = SILENT
) -> Simulation:
    """The synthetic painting, with about 12% of it under three kinds of mold.

    Parameters
    ----------
    seed : int
        Another seed gives another weave, noise and mold. The same arguments give the same cube.
    size : int
        Its width and height in pixels, from 8 to 4000.
    bands : int
        How many bands span 400-1000 nm.
    edition : {1, 2}
        Edition 1 has brown colonies only.
    progress : Progress
        Follows the job, and can cancel it.

    Returns
    -------
    Simulation
        As from `grow_mold`. The moldy cube's source has no files, and `arguments_of` its options make it again.

    Examples
    --------
    >>> import napari_moldrestore as mr
    >>> sample = mr.make_sample(size=64, bands=25)
    >>> sample.moldy.shape, sample.clean.shape, sample.mask.shape
    ((64, 64, 25), (64, 64, 25), (64, 64))
    """
    if edition not in (1, EDITION):
        raise MoldRestoreError(f"The sample has no edition {edition} in this version. Try a newer version.")
    clean = clean_sample(seed, size=size, bands=bands, progress=progress.part(0, 0.7))
    options, growing = {"seed": seed, "size": size, "bands": bands}, progress.part(0.7, 1)
    if edition == 1:
        grown = grow_mold(clean, seed=seed + FIRST_MOLD_SEED, progress=growing)
    else:
        grown, options["edition"] = _three_molds(clean, seed + MOLD_SEED, growing), edition
    source = Source(Path("sample"), (), options=options)
    return replace(grown, moldy=replace(grown.moldy, stored=grown.moldy.read_stored(), changes=None, source=source))


def arguments_of(options: Mapping[str, Any]) -> dict[str, int]:
    """The keywords of `make_sample` among a source's options. Those of the first edition do not name it."""
    return {name: options[name] for name in ("seed", "size", "bands")} | {"edition": options.get("edition", 1)}


def clean_sample(seed: int = 0, *, size: int = 400, bands: int = 370, progress: Progress = SILENT) -> Cube:
    """The painting before any mold grew on it."""
    if not (8 <= size <= 4000 and bands >= 2 and size**2 * bands <= 2**31 and seed >= 0):
        raise MoldRestoreError("The sample needs 8 to 4000 pixels a side, 2 bands or more, at most 4 GB, and a seed.")
    rng = np.random.default_rng(seed)
    nm = np.linspace(400, 1000, bands)
    progress.update(0, "Painting the sample")
    shares = paint_picture(size, rng)
    # Paints mix by multiplying, so the whole picture is one sum of log spectra, with the cloth as two more terms.
    terms = np.dstack([*shares, _weave(size, rng) * (0.55 + 0.45 * shares[0]), _age(size, rng)])
    logs = np.array([*(np.log(reflectance(name, nm)) for name in PIGMENTS), np.ones(bands), (450 / nm) ** 2], "f4")
    # A silicon sensor is noisiest at both ends of its range.
    noise = (0.002 + 0.006 * np.exp((400 - nm) / 35) + 0.004 * np.exp((nm - 1000) / 60)).astype(np.float32)
    # Drawing every number afresh would take longer than all the rest, so each pixel takes a run from one pool.
    runs = np.lib.stride_tricks.sliding_window_view(rng.standard_normal(bands + 8 * size**2, np.float32), bands)
    stored = np.empty((size, size, bands), np.uint16)
    for row in progress.part(0.4, 1).over(range(size), "Painting the sample"):
        spectra = np.exp(terms[row] @ logs)
        spectra += noise * runs[rng.integers(len(runs), size=size)]
        stored[row] = np.maximum(spectra * SCALE, 0)
    note = "This is a synthetic painting, made from curves that resemble real pigments. It is not a measurement."
    return Cube.from_array(stored, nm, gain=1 / SCALE, name=NAME, notes=(note,))


def _three_molds(clean: Cube, seed: int, progress: Progress) -> Simulation:
    """Translucent brown colonies, black spots with a few specks around them, and white bloom."""
    rng = np.random.default_rng(seed)
    ground = Ground(np.ones(clean.size, bool), None, usual_width(clean), rng, progress)
    brown, black, bloom = (
        KINDS[kind](replace(ground, coverage=coverage), TYPICAL)[0] for kind, coverage in COVERAGES.items()
    )
    spores = cv2.GaussianBlur(black.density, (0, 0), ground.width / 3)
    black = replace(black, density=np.maximum(black.density, sown(SPECKS * spores, rng)))
    return lay(clean, [brown, black, bloom], rng, progress=progress)


def _weave(size: int, rng: np.random.Generator) -> np.ndarray:
    """Log brightness of a plain weave, whose threads swell and thin along their length."""
    threads = [clouds((size, size // 25 + 2), 1, rng) for _ in range(2)]
    along = np.linspace(0, threads[0].shape[1] - 1, size)
    weft, warp = (np.array([np.interp(along, np.arange(len(row)), row) for row in part]) for part in threads)
    over_under = np.sin(np.cumsum(rng.normal(2.1, 0.15, size)))
    slubs = 0.026 * weft + 0.018 * warp.T
    return (slubs + 0.045 * np.outer(over_under, over_under[::-1]) + 0.012 * clouds(weft.shape, 1, rng)).astype("f4")


def _age(size: int, rng: np.random.Generator) -> np.ndarray:
    """Uneven yellowing."""
    return 0.04 * clouds((size, size), size / 5, rng) + 0.018 * clouds((size, size), size / 22, rng)
