"""What an ENVI header says about the meaning of its numbers."""

import re
from collections.abc import Mapping
from typing import Literal

import numpy as np

from ...errors import MoldRestoreError
from .header import numbers, plain, unbraced

FACTOR = "reflectance scale factor"
GAINS = ("data gain values", "data offset values")
REFLECTANCE_GAINS = ("data reflectance gain values", "data reflectance offset values")
SCALE_FIELDS = (FACTOR, *GAINS, *REFLECTANCE_GAINS)
WHITE_LEVEL = "white level"
"""Our own field: the white level that a cube was saved with. Such a cube is not calibrated or guessed at again."""
TILE = "white tile factors"
"""Our own field: a white tile's calibration. Other programs pass it by, and so read the source's own numbers."""
QUANTITY = "measured quantity"
"""Our own field. It overrules a description, which goes on saying "radiance" after a calibration."""


def declared_scale(header: Mapping[str, str], bands: int) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Each band's gain and offset, and notes on them."""
    keys = REFLECTANCE_GAINS if unbraced(header.get(REFLECTANCE_GAINS[0], "")) else GAINS
    gain, offset = per_band(header, keys[0], bands, 1.0), per_band(header, keys[1], bands, 0.0)
    notes = []
    if not gain.any():
        gain = np.ones(bands)
        notes.append("The header's gains are all zero, and were ignored.")
    if (gain != 1).any() or offset.any():
        notes.append("The header's gains and offsets were applied.")
    factor = number(header, FACTOR)
    if factor is None or factor == 1 or keys == REFLECTANCE_GAINS:
        return gain, offset, notes
    if not 1e-30 < factor < 1e30:
        return gain, offset, [*notes, f"The header's scale factor of {factor:g} is impossible, and was ignored."]
    if np.allclose(gain * factor, 1):
        return gain, offset, [*notes, "The header's scale factor says the same as its gains, so it was applied once."]
    return gain / factor, offset / factor, [*notes, f"Values were divided by the header's scale factor, {factor:g}."]


def declared_quantity(header: Mapping[str, str], name: str) -> Literal["radiance", "reflectance"] | None:
    """What a scan's header or name says that it holds. In a history of steps, the last word counts."""
    ending = re.search(r"[_-](?:(rd|rad)|rf|refl?)(?:[_-](?:or|f32|float32|img))*$", name.lower())
    units = " ".join(value for key, value in header.items() if re.search("(data|pixel) unit|z plot", key))
    for text in (
        header.get(QUANTITY, ""),
        ("radiance" if ending[1] else "reflectance") if ending else name,
        re.sub(r"(?i)\bsr\b|steradian", "radiance", units),
        re.sub(r"\[.*?\]", "", header.get("history", "")),  # Each step's arguments name files.
        header.get("description", ""),
    ):
        if words := re.findall("radiance|reflectance", text.lower()):
            return words[-1]
    return "reflectance" if unbraced(header.get(REFLECTANCE_GAINS[0], "")) else None


def no_data_value(header: Mapping[str, str], dtype: np.dtype) -> float | None:
    """The value that stands for no data, as the file's type holds it, if it can."""
    value = number(header, "data ignore value")
    if value is None or not np.isfinite(value):
        return None
    if dtype.kind == "f":
        # Headers round the type's lowest or highest number to a few digits.
        largest = float(np.finfo(dtype).max)
        return float(np.copysign(largest, value) if abs(value) > largest * 0.9999 else dtype.type(value))
    return value if value.is_integer() and np.iinfo(dtype).min <= value <= np.iinfo(dtype).max else None


def number(header: Mapping[str, str], key: str) -> float | None:
    text = plain(header.get(key, ""))
    if text in ("", "none", "null", "unknown", "n/a"):
        return None
    try:
        values = numbers(text, 1)
    except ValueError:
        values = np.empty(0)
    if len(np.unique(values)) != 1:
        raise MoldRestoreError(f"The header's '{key}' must be one number, not '{text[:40]}'.")
    return float(values[0])


def per_band(header: Mapping[str, str], key: str, bands: int, default: float) -> np.ndarray:
    """A list with a number for each band, or one number for them all."""
    text = unbraced(header.get(key, "")) or str(default)
    try:
        values = numbers(text, bands if text.count(",") > 1 or bands == 2 else 1)
        if len(values) != 1:
            values = numbers(text, bands)
    except ValueError:
        values = np.array([np.nan])
    if not (np.abs(values) < 1e30).all():
        raise MoldRestoreError(f"The header's '{key}' holds something that is not a usable number.")
    if len(values) not in (1, bands):
        raise MoldRestoreError(f"The header's '{key}' has {len(values)} entries for {bands} bands.")
    return np.broadcast_to(values, bands)
