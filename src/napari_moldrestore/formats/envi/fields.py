"""The header fields of an output: the source's own, put right wherever the cube no longer agrees with them."""

import numpy as np

from ...cube import Cube
from ..paths import without_paths
from ..wavelengths.lists import MissingWavelengths, header_wavelengths
from .header import as_list, items, numbers, plain, unbraced
from .scale import FACTOR, GAINS, QUANTITY, SCALE_FIELDS, TILE, WHITE_LEVEL, declared_scale, number

_NO_LONGER_TRUE = ("data file", "data ignore value", WHITE_LEVEL, TILE)
_PLACE = ("map info", "geo points", "rpc info", "x start", "y start")


def stored_fields(cube: Cube) -> dict[str, str]:
    """For the numbers that `cube.read_stored` gives."""
    fields = _carried_over(cube, in_nm=False)
    gain, offset = cube.gain[0], cube.offset[0]
    if not np.array_equal(declared_scale(fields, len(gain))[:2], (gain, offset)):
        fields = {key: value for key, value in fields.items() if key not in SCALE_FIELDS}
        if (gain == gain[0]).all() and gain[0] > 0 and not offset.any():
            fields[FACTOR] = f"{1 / gain[0]:.15g}"
        else:
            fields |= dict(zip(GAINS, map(as_list, (gain, offset)), strict=True))
    elif FACTOR in fields:  # spectral fails on a factor that is empty or has a decimal comma.
        factor = number(fields, FACTOR)
        fields[FACTOR] = f"{factor if factor and factor > 0 else 1:.15g}"
    if cube.no_data is not None:
        fields["data ignore value"] = f"{cube.no_data:.17g}"
    return fields | display_fields(cube, slice(None))


def display_fields(cube: Cube, bands: slice | np.ndarray) -> dict[str, str]:
    """The white level and the white tile, for a file that has these stored bands in this order."""
    return {WHITE_LEVEL: repr(float(cube.white))} | ({} if cube.tile is None else {TILE: as_list(cube.tile[bands])})


def reflectance_fields(cube: Cube) -> dict[str, str]:
    """For the numbers that `cube.read` gives."""
    fields = {key: value for key, value in _carried_over(cube, in_nm=True).items() if key not in SCALE_FIELDS}
    if (np.diff(cube.order) != 1).any():
        fields.pop("default bands", None)
        for key, value in fields.items():
            if value.startswith("{") and key != "description" and len(entries := items(value)) == len(cube.order):
                fields[key] = as_list(entries[band] for band in cube.order)
    return fields


def _carried_over(cube: Cube, *, in_nm: bool) -> dict[str, str]:
    """The source's fields, with no folders, and clean lists of wavelengths, widths and bad bands in stored order."""
    fields = {key: without_paths(value) for key, value in (cube.source.header if cube.source else {}).items()}
    for key in _NO_LONGER_TRUE + (_PLACE if cube.source and "detail" in cube.source.options else ()):
        fields.pop(key, None)
    bands, stored_order = cube.shape[2], np.argsort(cube.order)
    nm = cube.wavelengths[stored_order]
    listed, widths = (_numbers(fields.pop(key, ""), bands) for key in ("wavelength", "fwhm"))
    if listed is not None and not _means(listed, fields, nm):
        listed = None
    if listed is None or in_nm or np.allclose(listed, nm):
        if listed is not None and widths is not None:
            widths = (widths * nm / listed).round(6)
        if (
            listed is None
            or not np.allclose(listed, nm)
            or not plain(fields.get("wavelength units", "")).startswith("n")
        ):
            fields["wavelength units"] = "Nanometers"
        listed = nm
    fields["wavelength"] = as_list(listed)
    if widths is not None:
        fields["fwhm"] = as_list(widths)
    if "bbl" in fields or not cube.good.all():
        fields["bbl"] = as_list(cube.good[stored_order].astype(int))
    if cube.quantity:
        fields[QUANTITY] = cube.quantity
    return fields


def _means(listed: np.ndarray, fields: dict[str, str], nm: np.ndarray) -> bool:
    """Whether the source's own list, in its own unit, still gives the cube's wavelengths."""
    try:
        return np.array_equal(header_wavelengths({**fields, "wavelength": as_list(listed)}, len(nm))[0], nm)
    except MissingWavelengths:
        return False


def _numbers(text: str, bands: int) -> np.ndarray | None:
    try:
        values = numbers(unbraced(text), bands)
    except ValueError:
        return None
    return values if len(values) == bands else None
