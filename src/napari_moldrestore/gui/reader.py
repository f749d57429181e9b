"""napari's reader: it hands scans and saved work to the dock, and leaves ordinary pictures alone."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ..formats.envi.pairs import header_of
from ..formats.opening import is_scan, open_cube
from ..formats.stacks.table import bands_in
from ..project.storage.saved import is_saved_work
from ..sample import make_sample

SAMPLE = "moldrestore://sample"
"""The address under which napari.yaml offers the sample, so that it too is made in the background."""


def get_reader(path: str | Sequence[str]) -> Callable[[Any], list[tuple]] | None:
    paths = [path] if isinstance(path, str) else list(path)
    found = SAMPLE if paths == [SAMPLE] else ours_among([Path(one) for one in paths])
    return None if found is None else lambda _: _read(str(found))


def ours_among(paths: list[Path]) -> Path | None:
    """What to open if these are saved work or one scan. People also drop a header with its data, or all the bands."""
    if len({header_of(path) or path for path in paths}) == 1:
        return paths[0] if is_saved_work(paths[0]) or is_scan(paths[0]) else None
    folder = paths[0].parent
    bands = {folder / name for name in bands_in(folder)} if folder.is_dir() else set()
    return folder if bands and bands <= set(paths) else None


def _read(path: str) -> list[tuple]:
    import napari

    from .app import open_dock

    viewer = napari.current_viewer()
    if viewer is None:
        return [_as_layer(path)]
    step = open_dock(viewer).panel.steps["Open"]
    step.opening.open_sample() if path == SAMPLE else step.open_path(Path(path))
    return [(None,)]  # The dock makes the layers.


def _as_layer(path: str) -> tuple:
    """With no window there is no dock: the stored numbers, bands first, as a plain layer."""
    cube = make_sample().moldy if path == SAMPLE else open_cube(path)
    metadata = {"wavelengths_nm": cube.wavelengths[cube.order.argsort()]}
    return cube.read_stored().transpose(2, 0, 1), {"name": cube.name, "rgb": False, "metadata": metadata}, "image"
