"""Writing a cube as ENVI, a few megabytes at a time."""

import math
import shutil
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...cube import BLOCK_VALUES, Cube, refuse_plain_array
from ...errors import MoldRestoreError
from ...progress import SILENT, Progress
from ...stamps import state_of
from ...tiling import Window, tiles
from ..writing.atomic import early_draft, together
from ..writing.guard import SEAL, refuse_foreign_scan, refuse_source
from ..writing.seal import BLANK, sealed
from .fields import display_fields, reflectance_fields, stored_fields
from .header import format_header
from .layout import AXES, DATA_TYPES
from .pairs import output_pair

WRITING = "Writing the scan"
BANDS_AT_ONCE = 32
"""In BSQ, taking few bands at a time makes for tall strips, and so for few and long writes."""


def write_envi(
    header_path: Path | str, cube: Cube, *, fields: Mapping[str, object] = {}, progress: Progress = SILENT
) -> Path:
    """Write the cube's stored numbers as ENVI, with the source's type, interleave and fields.

    No header can state a calibration that differs from column to column, or a tone curve. So a scan calibrated with
    references is written as float32 reflectance, and so is a photograph.

    Parameters
    ----------
    header_path : path
        The name of the header, or of the data file. Only this program's own earlier output is replaced.
    cube : Cube
        The scan.
    fields : mapping
        Added to the header.
    progress : Progress
        Follows the job, and can cancel it.

    Returns
    -------
    Path
        The header's.

    Examples
    --------
    >>> import napari_moldrestore as mr
    >>> sample = mr.make_sample(size=64, bands=25)
    >>> mr.open_cube(mr.write_envi("scan.hdr", sample.moldy)).shape
    (64, 64, 25)
    """
    refuse_plain_array(cube)
    if cube.calibrated_by_element or cube.photograph:
        fields = {**display_fields(cube, cube.order), **fields}
        return write_reflectance(header_path, replace(cube, tile=None, white=1.0), fields=fields, progress=progress)
    dtype = _envi_type(cube.stored.dtype)
    return _write(header_path, cube, cube.read_stored, dtype, {**stored_fields(cube), **fields}, progress)


@contextmanager
def head_start(header_path: Path, cube: Cube) -> Iterator[Callable[..., Path]]:
    """Copy the scan on a thread while the block works out some changes to it.

    Yields a `write_envi` for that path and the changed cube, which then has only the changed rows left to write.
    """
    if cube.calibrated_by_element or cube.photograph:
        yield write_envi
        return
    dtype, copying = _envi_type(cube.stored.dtype), Progress()
    _require_room(header_path, math.prod(cube.shape) * dtype.itemsize)
    with early_draft(output_pair(header_path)[1]) as draft, ThreadPoolExecutor(1) as pool:
        copy = pool.submit(_write_numbers, draft, cube, cube.read_stored, dtype, copying)

        def finish(path: Path, changed: Cube, *, fields: Mapping[str, object], progress: Progress) -> Path:
            while wait([copy], 0.1).not_done:
                progress.update(0, WRITING)
            fields = {**stored_fields(changed), **fields}
            return _write(path, changed, changed.read_stored, dtype, fields, progress, copy)

        try:
            yield finish
        finally:
            copying.cancel()


def write_reflectance(
    header_path: Path | str, cube: Cube, *, fields: Mapping[str, object] = {}, progress: Progress = SILENT
) -> Path:
    """Write what `cube.read` gives: float32 in ascending wavelength, with no-data as NaN."""
    return _write(header_path, cube, cube.read, np.dtype("f4"), {**reflectance_fields(cube), **fields}, progress)


def write_plane(header_path: Path | str, plane: np.ndarray) -> Path:
    """Write a mask or another 2-D map as a single band with no wavelength."""
    cube = Cube.from_array(plane[..., None], [0])
    return _write(header_path, cube, cube.read_stored, _envi_type(plane.dtype), {}, SILENT)


def _envi_type(dtype: np.dtype) -> np.dtype:
    """The same type or, if ENVI lacks it, the next that holds its values."""
    return np.dtype({"b1": "u1", "i1": "i2", "f2": "f4"}.get(dtype.str[1:], dtype))


def _write(
    path: Path | str,
    cube: Cube,
    read: Callable[[Window, slice], np.ndarray],
    dtype: np.dtype,
    fields: Mapping[str, object],
    progress: Progress,
    copy: Future[Path] | None = None,
) -> Path:
    """`copy` gives a data file that holds the cube as it was before its changes."""
    header_path, data_path = output_pair(path)
    refuse_source(cube, header_path, data_path)
    refuse_foreign_scan(header_path, data_path)
    rows, columns, bands = cube.shape
    layout = {
        "samples": columns,
        "lines": rows,
        "bands": bands,
        "header offset": 0,
        "file type": "ENVI Standard",
        "data type": next(code for code, name in DATA_TYPES.items() if name == dtype.str[1:]),
        "interleave": _interleave_of(cube),
        "byte order": int(dtype.str[0] == ">"),
        SEAL: BLANK,
    }
    states = {path: state_of(path) for path in cube.source.data_files} if cube.source else {}
    with together(header_path, data_path) as (header_draft, data_draft):
        if not copy:
            _require_room(header_path, math.prod(cube.shape) * dtype.itemsize)
        header = format_header({**layout, **fields} | layout).encode(errors="backslashreplace")
        header_draft.write_bytes(sealed(header, data_path.suffix.lower()))
        if copy:
            copy.result().replace(data_draft)
        _write_numbers(data_draft, cube, read, dtype, progress, only_changes=bool(copy))
        for source, state in states.items():
            if state_of(source) not in (state, None):
                raise MoldRestoreError(f"{source} has changed while it was being read. Open it again.")
    return header_path


def _interleave_of(cube: Cube) -> str:
    return cube.source.interleave if cube.source else "bip"


def _write_numbers(
    path: Path,
    cube: Cube,
    read: Callable[[Window, slice], np.ndarray],
    dtype: np.dtype,
    progress: Progress,
    *,
    only_changes: bool = False,
) -> Path:
    (rows, columns, bands), interleave = cube.shape, _interleave_of(cube)
    at_once = min(bands, BANDS_AT_ONCE) if interleave == "bsq" else bands
    strips = tiles(cube.size, max(1, BLOCK_VALUES // (columns * at_once)))
    if only_changes:
        strips = [strip for strip in strips if cube.changes is not None and cube.changes.index[strip].max() >= 0]
    blocks = [(strip, first) for first in range(0, bands, at_once) for strip in strips]
    with path.open("r+b" if only_changes else "wb") as file:
        for strip, first in progress.over(blocks, WRITING):
            block = read(strip, slice(first, first + at_once)).transpose(AXES[interleave])
            for band, part in enumerate(block, first) if interleave == "bsq" else [(0, block)]:
                row_bytes = part[0].size * dtype.itemsize
                file.seek((band * rows + strip[0].start) * row_bytes)
                file.write(np.ascontiguousarray(part, dtype).data)
    return path


def _require_room(path: Path, needed: int) -> None:
    free = shutil.disk_usage(path.parent).free
    if 0 < free < needed:  # Some network drives always report zero.
        raise MoldRestoreError(
            f"{path} needs {needed / 1e6:,.1f} MB, but its disk has {free / 1e6:,.1f} MB free. "
            "Make room, or choose another disk."
        )
