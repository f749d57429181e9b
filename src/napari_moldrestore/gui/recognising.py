"""Recognising a scan in what comes from napari: in dropped paths, and in a layer's shape and metadata."""

from pathlib import Path
from typing import Any

from ..formats.envi.pairs import header_of
from ..formats.opening import is_scan
from ..formats.photographs.tags import SUFFIXES
from ..formats.stacks.table import bands_in
from ..project.storage.saved import is_saved_work

_KEYS = ("wavelengths_nm", "wavelengths", "wavelength")


def ours_among(paths: list[Path], *, photographs: bool = False) -> Path | None:
    """What to open if these are saved work or one scan. People also drop a header with its data, or all the bands.

    In the user's own napari, `photographs` are left to it.
    """
    if len({header_of(path) or path for path in paths}) == 1:
        ours = is_saved_work(paths[0]) or is_scan(paths[0]) or (photographs and paths[0].suffix.lower() in SUFFIXES)
        return paths[0] if ours else None
    folder = paths[0].parent
    bands = {folder / name for name in bands_in(folder)} if folder.is_dir() else set()
    return folder if bands and bands <= set(paths) else None


def wavelengths_in(metadata: dict[str, Any]) -> Any:
    found = (metadata.get(key) for key in _KEYS)
    return next((value for value in found if hasattr(value, "__len__")), None)


def band_axes(shape: tuple[int, ...], wavelengths: Any) -> list[int]:
    """The likeliest first: as long as the list of wavelengths, or the odd one of the three, or the shortest."""
    count = 0 if wavelengths is None else len(wavelengths)
    return sorted((0, 2, 1), key=lambda axis: (shape[axis] != count, shape.count(shape[axis]), shape[axis]))
