"""napari's reader: it hands scans and saved work to the dock, and leaves ordinary pictures alone."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ..formats.opening import open_cube
from ..sample import make_sample
from .recognising import ours_among

SAMPLE = "moldrestore://sample"
"""The address under which napari.yaml offers the sample, so that it too is made in the background."""


def get_reader(path: str | Sequence[str]) -> Callable[[Any], list[tuple]] | None:
    paths = [path] if isinstance(path, str) else list(path)
    found = SAMPLE if paths == [SAMPLE] else ours_among([Path(one) for one in paths])
    return None if found is None else lambda _: _read(str(found))


def _read(path: str) -> list[tuple]:
    import napari

    from .app import open_dock

    viewer = napari.current_viewer()
    if viewer is None:
        return [_as_layer(path)]
    panel = open_dock(viewer)
    panel.open_sample() if path == SAMPLE else panel.open_path(Path(path))
    return [(None,)]  # The dock makes the layers.


def _as_layer(path: str) -> tuple:
    """With no window there is no dock: the stored numbers, bands first, as a plain layer."""
    cube = make_sample().moldy if path == SAMPLE else open_cube(path)
    metadata = {"wavelengths_nm": cube.wavelengths[cube.order.argsort()]}
    return cube.read_stored().transpose(2, 0, 1), {"name": cube.name, "rgb": False, "metadata": metadata}, "image"
