"""Spectra in a table, with the wavelengths down a column or along a row."""

import csv
import re
import unicodedata
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import numpy as np

from ...errors import MoldRestoreError
from ..wavelengths.lists import MissingWavelengths, in_nm
from ..wavelengths.tables import UNIT, WAVELENGTH, Rows, as_number, columns_of, counts_up, parted, with_thousands
from .reference import Reference

FEWEST_WAVELENGTHS = 4
LATEST_START_NM = 2600
"""A run of numbers that starts higher is one of catalogue numbers."""
_AXIS = re.compile(r"(?i)wave.?l|wellenl|longueur|lambda|λ|[(\[]?(?:nm|[uμ]m)[)\]]?$")
_GAP = re.compile(r"(?i)|[-\u2013\u2014?.]+|#?n/?a|#n/a!?|nan|none|null")
_ONLY_UNIT = re.compile(r"(?i)[(\[]?(?:|-|%|% ?r|r ?%?|a\.?u\.?|percent|refle[ck]\w*(?: ?\(?%\)?)?)[)\]]?")
_NO_SPECTRUM = re.compile(
    r"(?i)standard deviation|continuum removed|^damage contrast|^(?:band|channel|index|id|no\.?|#)$"
    r"|(?<![a-z])(?:sd|std|stdev|stddev|fwhm|error|uncertainty)(?![a-z])"
)
_NO_REFLECTANCE = re.compile(r"(?i)absorbance|log ?\(1/r\)|^abs\.?$|^k/s$")


class _Axis(NamedTuple):
    rows: Rows
    column: int
    lines: list[int]
    """The rows that have a wavelength."""
    nm: np.ndarray


def references_in(text: str, unnamed: str) -> list[Reference]:
    """A spectrum that has no heading is called `unnamed`."""
    try:
        rows = parted(unicodedata.normalize("NFKC", text), most_lines=None)
    except csv.Error as error:
        raise MoldRestoreError(f"The table cannot be read: {error}.") from None
    axes = [axis for table in (rows, columns_of(rows)) if (axis := _axis(table))]
    if not axes:
        raise MoldRestoreError(
            f"No wavelengths were found. Put at least {FEWEST_WAVELENGTHS} down the first column, in nm, with a column "
            "of reflectance for each reference."
        )
    rows, column, lines, nm = max(axes, key=lambda axis: len(axis.lines))
    headings = _headings(rows[: lines[0]], column)
    _refuse_faults(rows, column, lines, headings)
    found, columns = [], columns_of([rows[line] for line in lines])
    for at, cells in enumerate(columns):
        name = headings[at] if at < len(headings) else ""
        if _NO_REFLECTANCE.search(name):
            raise MoldRestoreError(f"'{name[:40]}' is not reflectance. Save the references as reflectance.")
        if cells == columns[column] or _NO_SPECTRUM.search(name) or (at < column and _only_counts(name, cells)):
            continue
        if _AXIS.match(name) or (name and [name] == headings[column : column + 1]):
            raise MoldRestoreError(f"There are several columns '{name[:40]}'. Give all spectra the same wavelengths.")
        if _ONLY_UNIT.fullmatch(name):
            name = unnamed if len(columns) == column + 2 else f"{unnamed} {at - column}"
        found.append(Reference.of(name, nm, _values(cells, name, nm)))
    for each in found:
        if (twice := (np.diff(each.nm) == 0) & (np.abs(np.diff(each.values)) > 0)).sum() > len(nm) / 10:
            raise MoldRestoreError(
                f"{each.nm[1:][twice][0]:g} nm comes several times, with different values. Give each reference a "
                "column of its own, and each wavelength one row."
            )
    return found


def _only_counts(name: str, cells: list[str]) -> bool:
    """Whether a column before the wavelengths is one of row numbers."""
    return not name or counts_up(np.array([_number(cell) for cell in cells]))


def _axis(rows: Rows) -> _Axis | None:
    """The column that is headed so, or else the first that is light. Empty ones, a count or words may come first."""
    headed = (at for row in rows[:100] for at, cell in enumerate(row) if _AXIS.match(cell))
    for column in dict.fromkeys([*islice(headed, 6), *range(6)]):
        lines = [at for at, row in enumerate(rows) if column < len(row) and as_number(row[column])]
        if len(lines) < max(FEWEST_WAVELENGTHS, sum(column < len(row) for row in rows[lines[0] :]) / 2 if lines else 0):
            continue
        values = np.array(with_thousands([rows[at][column] for at in lines]))
        above = " ".join(row[column] for row in rows[: lines[0]][-2:] if column < len(row)).lower()
        steps = np.diff(values)
        # Reflectance could pass for micrometres, but for being out of order, or not named so.
        named = bool(WAVELENGTH.search(above) or UNIT.search(above)) or values.min() >= 100 or column == 0
        if counts_up(values) or not named or max((steps > 0).mean(), (steps < 0).mean()) < 0.8 * (not above):
            continue
        with suppress(MissingWavelengths):
            unit = UNIT.search(above + rows[lines[0]][column].lower())
            nm = in_nm(values, unit[0] if unit else "", len(values))[0]
            if nm.min() <= LATEST_START_NM and np.ptp(nm):
                return _Axis(rows, column, lines, nm)
    return None


def _headings(above: Rows, column: int) -> list[str]:
    """The row that names the spectra: the last one with words, which may have a title above it and units below."""
    rows = [
        row
        for row in above
        if len(row) > column and not all(_ONLY_UNIT.fullmatch(cell) for cell in _beside(row, column))
    ]
    widest = max(map(len, rows), default=0)
    rows = [row for row in rows if len(row) == widest]
    named = [row for row in rows if re.match(r"(?i)name|pigment|sample$", row[0])]
    return named[0] if named else rows[-1] if rows else []


def _beside(row: list[str], column: int) -> list[str]:
    return [*row[:column], *row[column + 1 :]]


def _refuse_faults(rows: Rows, column: int, lines: list[int], headings: list[str]) -> None:
    for at in sorted(set(range(lines[0], lines[-1])) - set(lines)):
        if rows[at] != headings and any(map(as_number, _beside(rows[at], column))):
            raise MoldRestoreError(f"The row '{' | '.join(rows[at])[:60]}' has no wavelength. Mend it, or remove it.")
    for row in (rows[at] for at in lines):
        if headings and any(map(as_number, row[len(headings) :])):
            raise MoldRestoreError(
                f"The row '{' | '.join(row)[:60]}' has more numbers than there are names. Name every column, and "
                "put numbers with a decimal comma in quotes."
            )
    widths = [len(rows[at]) for at in lines]
    if len(headings) > max(widths) and all(headings[column + 1 :]) and len(set(widths)) == 1:
        raise MoldRestoreError(
            f"There are {len(headings) - column - 1} names for {widths[0] - column - 1} spectra. Put a name that holds "
            "a comma or a space in quotes, and remove columns that are empty."
        )


def _values(cells: list[str], name: str, nm: np.ndarray) -> np.ndarray:
    """All NaN for a column of remarks."""
    values = np.array([_number(cell) for cell in cells])
    faulty = [at for at in np.flatnonzero(np.isnan(values)) if not _GAP.fullmatch(cells[at])]
    if faulty and len(faulty) < np.isfinite(values).sum():
        raise MoldRestoreError(
            f"'{name[:40]}' holds '{cells[faulty[0]][:40]}' at {nm[faulty[0]]:g} nm, which is not a number. "
            "Mend it, or leave that cell empty."
        )
    if faulty:
        return np.full(len(cells), np.nan)
    if any(re.fullmatch(r"[2-9]\d\d", cell) for cell in cells):  # Beside 850, 1,050 is over a thousand.
        return np.where([bool(re.fullmatch(r"[1-9]\d?,\d{3}", cell)) for cell in cells], values * 1000, values)
    return values / np.where([cell.endswith("%") for cell in cells], 100, 1)


def _number(cell: str) -> float:
    cell = cell.strip("'% ").replace("\u2212", "-")
    with suppress(ValueError):
        return float(as_number(cell) or cell.replace(",", "."))
    return np.nan
