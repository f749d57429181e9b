"""An infrared photograph as one more band, laid over a colour photograph that is itself never resampled."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...alignment import ON_ONE_MOUNT, Alignment, align, middles_differ
from ...cube import Cube
from ...errors import Cancelled, MoldRestoreError, NoMatch
from ...photograph import INFRARED_NM, NO_DATA
from ...progress import SILENT, Progress
from ...tiling import scattered, thinned, tiles
from .reading import read_photograph, with_room

TOP = 2**15 - 1
"""The stored number of white. The band is linear."""
OFTEN_CLIPPED = 0.02
"""A tinted picture's channel is left out if this share of it is at its highest level, and another's is not."""
LEAST_COVERED = 0.25
COLOUR_STEPS, EXAMPLES, NEIGHBOURS = 64, 20_000, 9
"""For the estimate beyond its edge: the steps in each channel, the pixels sampled, and those whose median it takes."""


def infrared_light(path: Path, progress: Progress = SILENT) -> np.ndarray:
    """An infrared photograph's (rows, columns) linear light, as float32. That of a tinted one is its channels' mean."""
    try:
        cube = read_photograph(path, progress=progress)
    except Cancelled:
        raise
    except MoldRestoreError as error:
        raise MoldRestoreError(str(error) if path.name in str(error) else f"{path.name}: {error}") from None
    clipped = np.mean(cube.read(thinned(cube.size, 256)) > 0.999, axis=(0, 1))
    used = clipped <= max(OFTEN_CLIPPED, clipped.min())
    return cube.project((used / used.sum())[:, None])[..., 0]


def with_infrared(
    cube: Cube,
    infrared: Path | str,
    points: Sequence[Sequence[float]] | None,
    recorded: Mapping[str, Any] | None,
    progress: Progress,
) -> Cube:
    """The pair. Its source records the alignment, so that opening it again gives the very same band."""
    photograph, source = cube.photograph, cube.source
    if photograph is None:
        raise MoldRestoreError("An infrared photograph can be added only to a photograph, and this is a scan.")
    folder = source.path.parent if source and source.data_files else Path.cwd()
    path = Path(os.path.normpath(folder / infrared))
    if not path.exists() and Path(infrared).exists():
        path = Path(infrared).absolute()
    if source and path.exists() and any(file.exists() and path.samefile(file) for file in source.data_files):
        raise MoldRestoreError(f"{path.name} is the photograph itself. Choose the infrared one.")
    light = infrared_light(path, progress.part(0, 0.2))
    if recorded is not None and points is None:
        alignment = _as_recorded(recorded)
    else:
        red = cube.read(bands=[photograph.colours - 1])[..., 0]
        greys = np.sqrt(red, out=red), np.sqrt(light)  # Square roots spread the shadows as the eye does.
        try:
            alignment = align(*greys, points=points, progress=progress.part(0.2, 0.8))
            if points is None and middles_differ(*greys, alignment):
                raise NoMatch(ON_ONE_MOUNT)
        except NoMatch as error:
            advice = "" if points is not None else " If it shows the same object, give a few matching points."
            raise NoMatch(f"{path.name} was not added. {error}{advice}") from None
        recorded = {"matrix": alignment.matrix.tolist(), "fit": round(alignment.fit, 2), "points": points is not None}

    progress.update(0.8, "Adding the infrared photograph")
    band = alignment.warp(light, cube.size)
    beyond = np.isnan(band)
    if (covered := 1 - float(beyond.mean())) < LEAST_COVERED:
        raise MoldRestoreError(
            f"{path.name} was not added: it covers only {covered:.0%} of the photograph. Crop a copy of the photograph "
            "to that part, and open the copy."
        )
    recorded = {"covers": math.floor(100 * covered) / 100, **recorded}
    stored = with_room(cube.read_stored(bands=slice(photograph.colours)), photograph.colours + 1)
    stored[..., -1] = np.nan_to_num(np.rint(band.clip(0, 1, out=band) * TOP), copy=False, nan=NO_DATA)
    _estimate(stored, beyond, len(photograph.tones[0]))
    tones = (*photograph.tones[: photograph.colours], np.linspace(0, 1, TOP + 1, dtype=np.float32))
    pair = Cube.from_photograph(
        replace(photograph, tones=tones, estimated=beyond),
        stored,
        [*cube.wavelengths[: photograph.colours][::-1], INFRARED_NM],
        name=cube.name,
        notes=(*cube.notes, _note(path.name, recorded)),
    )
    if source is None:
        return pair
    relative = bool(source.data_files) and path.is_relative_to(folder)  # So that the folder can be moved.
    options = {"infrared": (path.relative_to(folder) if relative else path).as_posix(), "alignment": dict(recorded)}
    return replace(pair, source=replace(source, other_files=(path,), options={**source.options, **options}))


def _describe_fit(recorded: Mapping[str, Any]) -> str:
    if not recorded.get("fit"):
        return "It was aligned by matching points alone: the detail of the two pictures could not confirm them."
    how = "from matching points" if recorded.get("points") else "automatically"
    return f"It was aligned {how}, and {recorded['fit']:.0%} of the places that were compared agree."


def _estimate(stored: np.ndarray, beyond: np.ndarray, levels: int) -> None:
    """Give each pixel beyond the infrared photograph's edge the infrared of the pixels that are most like it in colour.

    That adds no knowledge. But a pixel that lacked a band would be no evidence at all, and be painted over.
    """
    opaque = stored[..., 0] != NO_DATA
    rows, columns = scattered(opaque & ~beyond, EXAMPLES)
    if not beyond.any() or len(rows) < NEIGHBOURS:
        return
    from scipy.spatial import KDTree

    examples, step, grid = stored[rows, columns], levels // COLOUR_STEPS, (COLOUR_STEPS,) * (stored.shape[2] - 1)
    tree, table = KDTree(examples[:, :-1]), np.full(np.prod(grid), NO_DATA, stored.dtype)
    for strip in tiles(beyond.shape, 256):
        where = beyond[strip] & opaque[strip]
        cells = np.ravel_multi_index(tuple(stored[strip][where][:, :-1].T // step), grid)
        new = np.unique(cells[table[cells] == NO_DATA])
        _, nearest = tree.query((np.transpose(np.unravel_index(new, grid)) + 0.5) * step, NEIGHBOURS)
        table[new] = np.median(examples[nearest, -1], axis=1)
        stored[strip][where, -1] = table[cells]


def _as_recorded(recorded: Mapping[str, Any]) -> Alignment:
    matrix = np.array(recorded.get("matrix"), float)
    if matrix.shape != (3, 3) or not np.isfinite(matrix).all() or not matrix[2, 2]:
        raise ValueError("the alignment needs a matrix of 3 x 3 numbers")
    return Alignment(matrix)


def _note(name: str, recorded: Mapping[str, Any]) -> str:
    part = f" It covers {recorded['covers']:.0%} of the photograph; beyond that, it was estimated from the colours."
    part *= recorded["covers"] < 1
    return f"{name} was added as an infrared band, near {INFRARED_NM:g} nm. {_describe_fit(recorded)}{part}"
