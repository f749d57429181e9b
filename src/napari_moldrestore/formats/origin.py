"""Opening a scan again with other options, whether it lies in a file or in memory."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from ..cube import Cube, Source
from ..errors import MoldRestoreError
from ..progress import SILENT, Progress
from .images import read_image, upright
from .opening import adjusted, open_cube
from .photographs.tags import is_photograph
from .wavelengths.lists import MissingWavelengths, given_wavelengths

LAYER = "layer"
"""The option that holds an adopted layer's fingerprint, so that a detail of it still tells where it came from."""


@dataclass(frozen=True, eq=False)
class Origin:
    base: Path | Callable[[], Cube]
    options: Mapping[str, Any] = field(default_factory=dict)
    """`open_cube`'s."""

    @classmethod
    def of(cls, cube: Cube) -> Self:
        if cube.source and cube.source.data_files and cube.changes is None:
            return cls(cube.source.path, cube.source.options)
        return cls(lambda: cube)

    def changed(self, **changes: Any) -> Self:
        """With other options. None takes one back."""
        options = {name: value for name, value in {**self.options, **changes}.items() if value is not None}
        return replace(self, options=options)

    def open(self, progress: Progress = SILENT) -> Cube:
        if isinstance(self.base, Path):
            return open_cube(self.base, progress=progress, **self.options)
        cube, options = self.base(), dict(self.options)
        if (given := options.pop("wavelengths", None)) is not None:
            nm = given_wavelengths(given, cube.shape[2])
            order = np.argsort(nm, kind="stable")
            cube = replace(cube, wavelengths=nm[order], order=order, good=cube.good[np.argsort(cube.order)][order])
        return adjusted(cube, progress=progress, **options)


def adopt_array(array: Any, band_axis: int, wavelengths: str | Sequence[float] | None, name: str) -> Origin:
    """A 3-D numpy, dask or zarr array as a scan, which is not copied."""
    if np.dtype(array.dtype).kind not in "uif":
        raise MoldRestoreError(f"{name} holds {array.dtype} values, and a scan needs numbers.")
    if not isinstance(array, np.ndarray):
        import dask.array

        array = dask.array.asarray(array)
    bands = array.shape[band_axis]
    if wavelengths is None:
        raise MissingWavelengths(f"{name} has no wavelengths.", bands)
    stored = np.moveaxis(array, band_axis, 2)
    notes = ("Taken from a napari layer.",)
    cube = Cube.from_array(stored, given_wavelengths(wavelengths, bands), name=name, notes=notes)
    return _of_layer(cube)


def adopt_picture(array: Any, name: str, file: Path | None = None) -> Origin:
    """A (rows, columns, 3 or 4) RGB array as a photograph. Floats run from 0 to 1.

    If it is still what `file` holds, that is opened instead, since it has the colour profile and the orientation.
    """
    from .photographs.reading import from_pixels

    pixels = np.asarray(array)
    with suppress(MoldRestoreError):
        if file and is_photograph(file):
            stored = read_image(file)[0]
            if any(np.array_equal(upright(stored, turn), pixels) for turn in range(1, 9)):
                return Origin(file)
    if pixels.dtype.kind == "f" and pixels.min() > -0.01 and pixels.max() < 1.01:
        pixels = np.rint(pixels.clip(0, 1) * np.float32(65535)).astype(np.uint16)
    cube = from_pixels(pixels, name)
    return _of_layer(replace(cube, notes=("Taken from a napari layer.", *cube.notes)))


def _of_layer(cube: Cube) -> Origin:
    source = Source(Path(cube.name), (), interleave="bip", options={LAYER: fingerprint(cube)})
    return Origin(lambda: replace(cube, source=source))


def fingerprint(cube: Cube) -> str:
    """From the name, the shape and a sample of the numbers of a scan that has no file."""
    digest = hashlib.sha256(ascii((cube.name, tuple(map(int, cube.shape)))).encode())
    rows, columns, bands = (slice(length // 16, None, -(-length // 8)) for length in cube.shape)
    digest.update(cube.read_stored((rows, columns), bands).tobytes())
    return digest.hexdigest()
