"""How an ENVI header says that its numbers lie in the data file, and whether the file agrees."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from ...errors import MoldRestoreError
from .header import plain

DATA_TYPES = {1: "u1", 2: "i2", 3: "i4", 4: "f4", 5: "f8", 12: "u2", 13: "u4", 14: "i8", 15: "u8"}
AXES = {"bsq": (2, 0, 1), "bil": (0, 2, 1), "bip": (0, 1, 2)}
"""The order in which each interleave stores (rows, columns, bands)."""
LIMITS = {"lines": 1_000_000, "samples": 1_000_000, "bands": 20_000}
MAX_PIXELS = 2_000_000_000
MAX_TRAILER_BYTES = 2**20
_BYTE_ORDERS = {"<": ("0", "little", "intel", "host", "lsf"), ">": ("1", "big", "network", "motorola", "msf")}


@dataclass(frozen=True)
class Layout:
    shape: tuple[int, int, int]
    dtype: np.dtype
    interleave: str
    offset: int
    notes: tuple[str, ...]

    @classmethod
    def of(cls, header: Mapping[str, str], suffix: str = "") -> Self:
        """Read a header. The data file's suffix stands in for a missing interleave."""
        _refuse_other_kinds(header)
        rows, columns, bands = (_whole(header, key, 1, limit) for key, limit in LIMITS.items())
        refuse_too_large(rows, columns, bands)
        code = _whole(header, "data type", 0, 99)
        if code not in DATA_TYPES:
            kind = "complex numbers" if code in (6, 9) else "not an ENVI type"
            raise MoldRestoreError(f"The header's data type {code} is {kind}. Export the scan as integers or floats.")
        dtype, notes = np.dtype(DATA_TYPES[code]), []
        if order := plain(header.get("byte order", "")):
            sign = next((sign for sign, names in _BYTE_ORDERS.items() if order.startswith(names)), None)
            if sign is None or order[1:2].isdigit():
                raise MoldRestoreError(f"The header's byte order must be 0 or 1, not '{order[:40]}'.")
            dtype = np.dtype(sign + DATA_TYPES[code])
        elif dtype.itemsize > 1:
            notes.append("The header gives no byte order, so the usual one (little-endian) was assumed.")
        if not (interleave := plain(header.get("interleave", ""))):
            interleave = suffix[1:].lower() if suffix[1:].lower() in AXES else "bsq"
            notes.append(f"The header gives no interleave, so {interleave.upper()} was assumed.")
        if interleave not in AXES:
            raise MoldRestoreError(f"The header's interleave must be BSQ, BIL or BIP, not '{interleave[:40]}'.")
        offset = _whole(header, "header offset", 0, 2**50) if plain(header.get("header offset", "")) else 0
        return cls((rows, columns, bands), dtype, interleave, offset, tuple(notes))

    @property
    def file_bytes(self) -> int:
        return self.offset + math.prod(self.shape) * self.dtype.itemsize

    def map(self, data: Path) -> tuple[np.ndarray, list[str]]:
        """The file as a read-only (rows, columns, bands) memory map, and a note if it holds more than that."""
        rows, columns, bands = self.shape
        size = data.stat().st_size
        extra, needed = size - self.file_bytes, self.file_bytes - self.offset
        line, column, band = (needed // length for length in self.shape)
        stored_rows, notes = rows, []
        other_type = rows > 1 and extra in (needed, 3 * needed, 7 * needed)
        if extra > 0 and extra % line == 0 and not other_type and not self._looks_wider(data, extra / column):
            notes.append(
                f"The data file holds {extra // line} more lines than the header states, which were left out. "
                "If the picture looks slanted or scrambled, the header is wrong."
            )
            if self.interleave == "bsq" and np.fromfile(data, "u1", min(extra, 2**16), offset=self.file_bytes).any():
                stored_rows += extra // line  # More than padding: each band's plane is that much longer.
        elif 0 < extra < min(max(line, needed // 100), MAX_TRAILER_BYTES) and extra % column and extra % band:
            notes.append(f"The data file ends with {extra:,} bytes more than the header states, which were left out.")
        elif extra:
            remedy = "It may be cut short: copy it again." if extra < 0 else "Check the header's size and data type."
            raise MoldRestoreError(
                f"The data file {data.name} has {size} bytes, but the header describes {self.file_bytes} bytes "
                f"({columns} samples x {rows} lines x {bands} bands of {self.dtype.name}). {remedy}"
            )
        axes = AXES[self.interleave]
        shape = tuple((stored_rows, columns, bands)[axis] for axis in axes)
        return np.memmap(data, self.dtype, "r", self.offset, shape).transpose(np.argsort(axes))[:rows], notes

    def _looks_wider(self, data: Path, extra_columns: float) -> bool:
        """Extra lines may add up to whole columns too. The true width is the one at which lines resemble the next."""
        if not extra_columns.is_integer():
            return False
        values = np.memmap(data, self.dtype, "r", self.offset)
        per_column = 1 if self.interleave == "bsq" else self.shape[2]
        stated, wider = (per_column * (self.shape[1] + more) for more in (0, int(extra_columns)))
        at = np.arange(len(values) // 4, min(len(values) // 4 + 2**17, len(values) - wider))
        with np.errstate(all="ignore"):
            steps = [np.nansum(np.abs(values[at + line].astype(float) - values[at])) for line in (stated, wider)]
        return bool(steps[1] < 0.7 * steps[0])


def refuse_too_large(rows: int, columns: int, bands: int) -> None:
    if rows * columns > MAX_PIXELS or rows > LIMITS["lines"] or columns > LIMITS["samples"] or bands > LIMITS["bands"]:
        raise MoldRestoreError(
            f"{columns} x {rows} pixels with {bands} bands is too large: the limits are {MAX_PIXELS:,} pixels, "
            f"{LIMITS['lines']:,} on a side, and {LIMITS['bands']:,} bands."
        )


def _refuse_other_kinds(header: Mapping[str, str]) -> None:
    if not header.keys() & LIMITS.keys():
        raise MoldRestoreError("This is not an ENVI header: it gives no samples, lines or bands.")
    if "spectral library" in plain(header.get("file type", "")):
        raise MoldRestoreError("This is a library of spectra, not a scan.")
    if "tiff" in plain(header.get("file type", "")):
        raise MoldRestoreError("This header only describes a TIFF. Open the TIFF, or export the scan as plain ENVI.")
    if plain(header.get("file compression", "")) not in ("", "0"):
        raise MoldRestoreError("The data file is compressed. Export the scan again without compression.")
    for key in ("major frame offsets", "minor frame offsets"):
        if plain(header.get(key, "")).strip("0, \n"):
            raise MoldRestoreError(f"The data file has gaps ('{key}'). Export the scan again as plain ENVI.")


def _whole(header: Mapping[str, str], key: str, low: int, high: int) -> int:
    text = plain(header.get(key, ""))
    if not text:
        raise MoldRestoreError(f"The header does not give '{key}'. Add it, or export the scan again.")
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if value > high:
        raise MoldRestoreError(f"The header's '{key}' is too large: {text[:40]}, where the limit is {high:,}.")
    if not (value >= low and value.is_integer()):
        raise MoldRestoreError(f"The header's '{key}' must be a whole number from {low} up, not '{text[:40]}'.")
    return int(value)
