"""Tables that open safely in a spreadsheet."""

import csv
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from .atomic import atomic
from .seal import is_signed, refuse_foreign


def write_csv(path: Path | str, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """Write UTF-8 with the mark by which Excel knows it. Text is never a formula; NaN and None are empty cells."""
    header = list(header)
    refuse_table(Path(path), header[0])
    with atomic(path) as draft, draft.open("w", encoding="utf-8-sig", newline="") as file:
        # With all text quoted, a semicolon in a name cannot start a new cell where that is the separator.
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerows(map(_cell, row) for row in (header, *rows))


def refuse_table(path: Path, first_heading: str) -> None:
    """Raise unless what lies there begins as this table does. A spreadsheet saves it again without the quotes."""
    refuse_foreign(path, lambda path: is_signed(path, f'\ufeff"{_cell(first_heading)}"'))


def _cell(value: object) -> object:
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else float(f"{value:.7g}")
    if isinstance(value, str) and (value.startswith(("\t", "\r")) or value.lstrip().startswith(("=", "+", "-", "@"))):
        return f"'{value}"
    return value
