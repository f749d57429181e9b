"""ESRI-style headers, which some cameras write beside a .bil file."""

import re
from collections.abc import Mapping

from ...errors import MoldRestoreError

_DATA_TYPES = {"u8": 1, "s16": 2, "s32": 3, "f32": 4, "f64": 5, "u16": 12, "u32": 13}


def is_esri(text: str) -> bool:
    return not text.startswith("ENVI") and bool(re.search(r"^[ \t]*NROWS[ \t]+\d", text, re.IGNORECASE | re.MULTILINE))


def from_esri(text: str) -> dict[str, str]:
    """The ENVI fields that say the same."""
    found = dict(re.findall(r"^[ \t]*(\w+)[ \t]+(\S+)", text.lower(), re.MULTILINE))
    kind = found.get("pixeltype", "unsigned")[0] + found.get("nbits", "8")
    order = found.get("byteorder", "")
    fields = {
        "samples": found.get("ncols", ""),
        "lines": found.get("nrows", ""),
        "bands": found.get("nbands", "1"),
        "header offset": found.get("skipbytes", "0"),
        "data type": str(_DATA_TYPES.get(kind, kind)),
        "interleave": found.get("layout", "bil"),
        "byte order": {"i": "0", "l": "0", "m": "1", "b": "1"}.get(order[:1], order),
        "data ignore value": found.get("nodata", ""),
    }
    if _is_padded(found):
        raise MoldRestoreError("The data file has gaps between its rows or bands. Export the scan again as plain ENVI.")
    listed = text.lower().partition("\nwavelengths")[2].partition("wavelengths_end")[0]
    return fields | {"wavelength": "{" + ", ".join(listed.split()) + "}"}


def _is_padded(esri: Mapping[str, str]) -> bool:
    whole = {key: int(value) for key, value in esri.items() if re.fullmatch(r"[0-9]{1,18}", value)}
    band_row = whole.get("ncols", 0) * whole.get("nbits", 8) // 8
    packed = {"bandrowbytes": band_row, "totalrowbytes": band_row * whole.get("nbands", 1), "bandgapbytes": 0}
    return band_row > 0 and any(whole.get(key, 0) > size for key, size in packed.items())
