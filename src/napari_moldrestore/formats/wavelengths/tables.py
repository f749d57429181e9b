"""Finding the wavelengths in a table that also holds exposures, widths or file names."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile, zip_longest
from typing import NamedTuple

import numpy as np

MOST_LINES = 25_000
_SEPARATORS = (";", "\t", "|", ",", " ")
WAVELENGTH = re.compile(
    r"wave|wellenl|longueur|longitud|lunghezza|golflengte|comprimento|длина|波[长長]|λ|lambda|cent(?:er|re|ral)|peak"
    r"|(?<![a-z])(?:c?wl|wvl)(?![a-z])"
)
UNIT = re.compile(
    r"(?<![a-z])(?:nm|nanomet\w*|[uμ]m|\\xb5m|micro(?:n|met)\w*|å|angstr\w*|wave ?number|cm-1|1/cm)(?![a-z])"
)
_OTHER = re.compile(
    r"fwhm|width|breite|largeur|bandpass|expos|belicht|integ|shutter|time|gain|power|current|intens|toler|error|shot|serial"
    r"|(?<![a-z])(?:bw|ms|iso|min|max|start|end|from|to|lower|upper|index|delta|δ)(?![a-z])"
)
_NO_HEADING = re.compile(r"[={]|:\s*\d|\.(?:tiff?|png)$")
_FILE = re.compile(r"file|datei|fichier|image|picture|name")
_BAND = re.compile(r"(?:band|channel|page|kanal|index|no\.?|nr\.?|#)(?:[ _]?(?:no\.?|nr\.?|number|index|#))?")
_NO = ("", "0", "no", "n", "false", "nein", "non")
_NONE = ("", "-", "n/a", "na", "none")

Rows = list[list[str]]


class Listing(NamedTuple):
    values: np.ndarray
    unit: str = ""
    files: Sequence[str] = ()
    """The file of each value, if the table names them."""
    headed: bool = False


def read_listing(text: str, bands: int) -> Listing | None:
    """The column under a heading that says so. Without headings, the one column that can be these bands' wavelengths.

    Raises ValueError, with a sentence for the user, where that is in doubt.
    """
    try:
        tables = [_rows(text, separator) for separator in _SEPARATORS]
    except csv.Error as error:
        raise ValueError(f"The table cannot be read: {error}.") from None
    # The true separator is the first that parts the cells. A table may also lie on its side.
    for rows in sorted(tables, key=lambda rows: not _is_parted(rows)):
        if listing := _under_heading(rows) or _under_heading(columns_of(rows[:50])):
            return listing
    found = []
    for rows in tables:
        runs = list(_runs(rows))
        runs = [run for run in runs if run.min() >= 100] or [run for run in runs if 0.2 < run.min() < run.max() < 3]
        if len(fitting := {tuple(run) for run in runs if len(run) == bands and np.ptp(run)}) > 1:
            raise ValueError("Several columns could be the wavelengths. Head the right one with 'wavelength'.")
        if fitting:
            return Listing(np.array(fitting.pop()))
        found += runs
    if not found and len(lines := text.splitlines()) > 2 and _OTHER.search(lines[0].lower()):
        raise ValueError("No column of the table has a heading such as 'wavelength' or 'nm'.")
    return Listing(max(found, key=len)) if found else None


def parted(text: str, most_lines: int | None = MOST_LINES) -> Rows:
    """The cells under the first separator that parts most rows. Raises `csv.Error`."""
    tables = (_rows(text, separator, most_lines) for separator in _SEPARATORS)
    return next(filter(_is_parted, tables), [])


def counts_up(values: np.ndarray) -> bool:
    return bool(values[0] in (0, 1) and (np.diff(values) == 1).all())


def with_thousands(cells: Sequence[str]) -> list[float]:
    """Numbers with either decimal mark. Beside 850, both 1,050 and 1.050 are a thousand and fifty."""
    values = [float(as_number(cell)) for cell in cells]
    grouped = [max(values) >= 100 and re.fullmatch(r"[1-9]\d?[.,]\d{3}", cell.strip()) for cell in cells]
    return [round(value * 1000) if group else value for value, group in zip(values, grouped, strict=True)]


def _rows(text: str, separator: str, most_lines: int | None = MOST_LINES) -> Rows:
    lines = text.splitlines()[:most_lines]
    if separator == " ":  # A unit in brackets belongs to the heading before it.
        lines = [re.sub(r"\s(?=[(\[])", "", " ".join(line.lstrip("# ").split())) for line in lines]
    rows = ([cell.strip() for cell in row] for row in csv.reader(lines, delimiter=separator, skipinitialspace=True))
    return [row[: max(at for at, cell in enumerate(row) if cell) + 1] for row in rows if any(row)]


def _is_parted(rows: Rows) -> bool:
    return 2 * sum(len(row) > 1 for row in rows) > len(rows)


def columns_of(rows: Rows) -> Rows:
    return [list(cells) for cells in zip_longest(*rows, fillvalue="")]


def _under_heading(rows: Rows) -> Listing | None:
    for at, headings in enumerate(rows[:100]):
        headings = [heading.lower() for heading in headings[:50]]
        if any(as_number(cell) or _NO_HEADING.search(cell) for cell in headings):
            continue
        own = [column for column, heading in enumerate(headings) if not _OTHER.search(heading)]
        columns = [column for column in own if WAVELENGTH.search(headings[column])]
        columns = columns or [column for column in own if UNIT.search(headings[column])]
        listings = {column: found for column in columns if (found := _column(headings, rows[at + 1 :], column))}
        if len({tuple(listing.values) for listing in listings.values()}) > 1:
            names = " and ".join(f"'{rows[at][column][:30]}'" for column in listings)
            raise ValueError(f"The columns {names} could each be the wavelengths. Keep one of them.")
        if listings:
            return next(iter(listings.values()))
    return None


def _column(headings: list[str], rows: Rows, column: int) -> Listing | None:
    """The numbers under one heading, in the order of a column that numbers the bands, or with the files' names."""

    def cells(at: int) -> list[str]:
        return [row[at] if at < len(row) else "" for row in rows]

    if not rows or (len(headings) == 1 and len(rows[0]) > 1):  # That is a title.
        return None
    others = [at for at in range(len(headings)) if at != column]
    pictures = (at for at in others if re.search(r"(?i)\.(?:tiff?|png)$", cells(at)[0]))
    files = next(pictures, next((at for at in others if _FILE.match(headings[at])), None))
    if files is None:
        rows = list(takewhile(lambda row: column < len(row) and as_number(row[column]), rows))
    else:
        if "use" in headings:
            rows = [row for row, use in zip(rows, cells(headings.index("use")), strict=True) if use.lower() not in _NO]
        rows = [row for row, cell in zip(rows, cells(column), strict=True) if cell.lower() not in _NONE]
        faulty = [cell for cell in cells(column) if not as_number(cell)]
        if 0 < len(faulty) <= len(rows) / 2:
            raise ValueError(f"The column of wavelengths holds '{faulty[0][:40]}', which is not a number.")
        if faulty:
            return None
    if not rows or (counts_up(np.floor(with_thousands(cells(column)))) and len(rows) > 1):
        return None
    if uneven := next((row for row in rows if len(headings) < len(row) and as_number(row[-1])), None):
        if len(headings) == 1:
            return None
        raise ValueError(
            f"The row '{' | '.join(uneven)[:60]}' has more cells than there are headings. Put its numbers in quotes."
        )
    for at in others:
        if _BAND.fullmatch(headings[at]) and all(cell.isdecimal() for cell in cells(at)):
            rows = [row for _, row in sorted(zip(map(int, cells(at)), rows, strict=True), key=lambda pair: pair[0])]
    unit, names = UNIT.search(headings[column]), [""] if files is None else cells(files)
    return Listing(np.array(with_thousands(cells(column))), unit[0] if unit else "", names if all(names) else (), True)


def _runs(rows: Rows) -> Iterator[np.ndarray]:
    """Each unbroken run of numbers down a column, but for those whose heading says that they are something else."""
    for cells in columns_of([row[:50] for row in rows]):
        heading = ""
        for numeric, group in groupby(cells, key=lambda cell: bool(as_number(cell))):
            run = list(group)
            if not numeric:
                heading = run[-1].lower()
            elif not _OTHER.search(heading):
                values = np.array(with_thousands(run))
                if not counts_up(np.floor(values)):  # In "1,365" and "2,450" the comma is no decimal mark.
                    yield values


def as_number(cell: str) -> str:
    """A cell such as 450,5 or 1,050.25 or 1.050,25 or 1 050 with a decimal point, or nothing if it is no number."""
    cell = re.sub(r"(?i)(?<=\d) ?(?:nm|nanomet\w*|[uμ]m|\\xb5m|micro\w*)", "", cell)
    cell = re.sub(r"^(\d)(?:[.,](?=\d{3}[.,]\d+$)|[ '\u2019](?=\d{3}\b))", r"\1", cell.strip(" ,'")).replace(",", ".")
    return cell if re.fullmatch(r"\d{1,12}(?:\.\d*)?(?:[eE][-+]?\d{1,2})?", cell) else ""
