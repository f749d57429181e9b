"""Opening an ENVI header and its data file."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from ...cube import Cube, Source
from ...errors import MoldRestoreError
from ..wavelengths.lists import Given, MissingWavelengths, chosen_wavelengths, header_wavelengths, list_beside
from .header import parse_header, read_text, unbraced
from .layout import Layout
from .pairs import data_files_of, header_of, is_header, scan_name
from .scale import TILE, declared_quantity, declared_scale, no_data_value, per_band

RESTORED, SIMULATED = "virtual restoration", "simulated mold"
"""Our own fields, which keep a prediction or a simulation from passing for a measurement."""
_LABELS = {
    RESTORED: "This scan is a virtual restoration: some of its pixels are predicted, and not measured.",
    SIMULATED: "The mold on this scan is simulated.",
}


def map_envi(path: Path) -> tuple[np.ndarray, Source, list[str]]:
    """The stored numbers, given the header or the data file, with their source and notes on what was assumed."""
    header_path = path if is_header(path) else header_of(path)
    if header_path is None:
        raise MoldRestoreError(
            f"There is no header {path.stem}.hdr beside this file. Open an ENVI scan, a TIFF, or a folder of bands."
        )
    header = parse_header(read_text(header_path))
    data, notes = _data_file(header_path, header) if is_header(path) else (path, [])
    layout = Layout.of(header, data.suffix)
    stored, size_notes = layout.map(data)
    # Where several data files share a header, only the one that was picked leads back to these numbers.
    again = header_path if is_header(path) or data_files_of(header_path) == [data] else data
    source = Source(again, (data,), (header_path,), header, layout.interleave)
    return stored, source, [*notes, *layout.notes, *size_notes]


def read_envi(path: Path, wavelengths: Given | None = None, unused: Collection[str] = ()) -> Cube:
    """The scan with its declared scale. Wavelengths that are given replace the header's.

    A list beside it counts only if the header has none: an output may lie beside the list of its source.
    """
    stored, source, notes = map_envi(path)
    header, bands = source.header, stored.shape[2]
    name = scan_name(source.other_files[0])
    lists = [] if _lists_wavelengths(header, bands) else list_beside(path.parent, name, unused)
    nm, unit_notes, listed = chosen_wavelengths(wavelengths, lists, lambda: header_wavelengths(header, bands), bands)
    source = replace(source, other_files=(*source.other_files, *listed))
    gain, offset, scale_notes = declared_scale(header, bands)
    notes = [*(label for key, label in _LABELS.items() if key in header), *notes, *unit_notes, *scale_notes]
    good = (per_band(header, "bbl", bands, 1) != 0) & (gain != 0)
    if not good.any():
        good = gain != 0
        notes.append("The header marks every band as bad, which was ignored.")
    if not good.all():
        notes.append(f"The header marks {np.count_nonzero(~good)} bands as bad. They are neither used nor changed.")
    if (no_data := no_data_value(header, stored.dtype)) is not None:
        notes.append(f"The value {no_data:g} means no data, as the header states.")
    tile = per_band(header, TILE, bands, 1) if TILE in header else None
    if tile is not None:
        notes.append("The white tile's calibration, which the header records, was applied.")
    meaning: dict[str, Any] = {"no_data": no_data, "tile": tile, "quantity": declared_quantity(header, name)}
    return Cube.from_array(
        stored, nm, gain=gain, offset=offset, good=good, name=name, notes=tuple(notes), source=source, **meaning
    )


def _lists_wavelengths(header: Mapping[str, str], bands: int) -> bool:
    try:
        header_wavelengths({**header, "band names": ""}, bands)
    except MissingWavelengths:
        return False
    return True


def _data_file(header_path: Path, header: dict[str, str]) -> tuple[Path, list[str]]:
    needed = Layout.of(header).file_bytes
    found = data_files_of(header_path)
    # The name in the header goes stale when people rename the pair, so it is the last resort.
    named = PureWindowsPath(unbraced(header.get("data file", "")).strip("\"'")).name
    found = found or [path for path in header_path.parent.iterdir() if path.name == named and path.is_file()]
    if not found:
        raise MoldRestoreError(
            f"Its data file is missing. Put it beside the header, named like {header_path.stem}.raw or .img."
        )
    fitting = [path for path in found if path.stat().st_size == needed]
    if len(fitting) > 1:
        return fitting[0], [f"Both {fitting[0].name} and {fitting[1].name} fit the header. The first was opened."]
    return (fitting or found)[0], []
