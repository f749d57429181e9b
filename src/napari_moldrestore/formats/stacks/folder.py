"""Multispectral captures as a folder with one picture a band."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from ...cube import Cube, Source
from ...progress import Progress
from ..wavelengths.lists import Given
from .first_version import in_first_order
from .planes import Treatment, stacked
from .register import register_bands
from .table import table_of
from .tags import plane_of

MOST_NAMED = 2
"""In a note. The table has them all."""


def read_folder(
    folder: Path,
    wavelengths: Given | None,
    pictures: Mapping[str, float] | None,
    treatment: Treatment,
    register: bool | Mapping[str, Any],
    unused: Collection[str],
    progress: Progress,
) -> Cube:
    table = table_of(folder, wavelengths, pictures, unused)
    bands = table.bands
    if pictures and bands.keys() == pictures.keys():  # A saved result holds its pixels in this order.
        bands = {name: bands[name] for name in pictures}
    paths = [folder / name for name in bands]
    stack = stacked([plane_of(path) for path in paths], treatment, progress)
    left_out = defaultdict(list)
    for row in table.rows:
        left_out[row.left_out].append(row.name)
    notes = [f"Left out ({why}): {_some(names)}." for why, names in left_out.items() if why]
    options: dict[str, Any] = {"pictures": bands, **stack.options}
    if moved := register_bands(stack, bands, register, progress):
        options["register"] = moved
    elif register is False:
        options["register"] = False
    leading = in_first_order([folder / row.name for row in table.rows])[0]
    source = Source(folder, tuple(paths), table.lists, options=options, pictures=tuple(table.rows), leading=leading)
    return stack.cube(list(bands.values()), folder.name, [*notes, table.note], source)


def _some(names: list[str]) -> str:
    more = f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
    return ", ".join(names[:MOST_NAMED]) + more
