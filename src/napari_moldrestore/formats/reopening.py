"""Opening the very picture on which work was saved, although newer rules would read its files in another way."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..cube import Cube
from ..errors import MoldRestoreError
from ..progress import SILENT, Progress
from .calibration import noted
from .opening import open_cube
from .references.applying import UnusableReference
from .references.finding import headers_in
from .stacks.first_version import first_names, in_first_order
from .stacks.names import pictures_in
from .stacks.table import table_of
from .wavelengths.lists import MissingWavelengths, given_wavelengths, list_beside
from .wavelengths.numbering import FEWEST_BANDS

UNLESS_RECORDED = {"upright": False, "linearise": False, "register": {}}
"""A source records these wherever they make a difference. Without them, they make none or were not done."""
NOT_CALIBRATED = "It is not calibrated."
"""Begins the last note of a scan whose references can no longer be used."""


def reopen(path: Path, options: Mapping[str, Any], progress: Progress = SILENT) -> Cube:
    """The scan under the options that its `Source` recorded, in this version or the first."""
    for name in options.keys() - (open_cube.__kwdefaults__ or {}).keys():
        raise MoldRestoreError(f"There is no option '{name}' for opening a scan.")
    options = {**UNLESS_RECORDED, **options}
    if path.is_dir() and "pictures" not in options and (pictures := _first_table(path, options.get("wavelengths"))):
        options |= {"pictures": pictures, "wavelengths": None}
    elif path.is_dir() and (gone := sorted(set(options.get("pictures", ())) - {one.name for one in pictures_in(path)})):
        return _without_pictures(path, options, gone, progress)
    try:
        return open_cube(path, progress=progress, **options)
    except UnusableReference as error:
        if options.get("white_reference") or options.get("dark_reference"):
            raise
        return noted(reopen(path, options | {"references": False}, progress), f"{NOT_CALIBRATED} {error.fault}")
    except MissingWavelengths as error:
        if not error.serial_numbers:
            raise
        cube = reopen(path, options | {"wavelengths": error.serial_numbers}, progress)
        return noted(cube, "This work took the numbers of the bands for wavelengths. Correct them under Calibration.")


def _without_pictures(folder: Path, options: dict[str, Any], gone: list[str], progress: Progress) -> Cube:
    """Renamed pictures are known by their wavelengths. Losing one must not lock the handwork up."""
    with suppress(MoldRestoreError):
        renamed = {nm: name for name, nm in table_of(folder, None, None, ()).bands.items()}
        pictures = {renamed.get(nm, name) if name in gone else name: nm for name, nm in options["pictures"].items()}
        if not pictures.keys() & gone:
            names = dict(zip(options["pictures"], pictures, strict=False))
            register = {names.get(name): matrix for name, matrix in (options["register"] or {}).items()}
            return reopen(folder, options | {"pictures": pictures, "register": register}, progress)
    pictures = {name: nm for name, nm in options["pictures"].items() if name not in gone}
    if len(pictures) < FEWEST_BANDS:
        raise MoldRestoreError(f"{folder} lacks the pictures that were its bands, such as {gone[0][:100]}.")
    return noted(reopen(folder, options | {"pictures": pictures}, progress), f"Bands are missing: {', '.join(gone)}.")


def _first_table(folder: Path, given: Sequence[float] | None) -> dict[str, float]:
    """The bands that the first version took from a folder, in its order. It did not record them."""
    paths = pictures_in(folder)
    named = first_names(paths)
    if not named and (headers_in(folder) or len(paths) < FEWEST_BANDS):
        return {}
    paths = in_first_order(paths)
    listed = given or [named[path] for path in paths if named] or next(map(str, list_beside(folder, "", ())), None)
    nm = given_wavelengths(listed, len(paths)).tolist() if listed else []
    return {path.name: value for path, value in zip(paths, nm, strict=False)}
