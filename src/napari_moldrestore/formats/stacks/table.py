"""A folder's table of file, wavelength and use: from a list, the pictures' names or their tags, or set by hand."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import NamedTuple
from unicodedata import normalize

from ...cube import Picture
from ...errors import MoldRestoreError
from ..images import is_tiff
from ..wavelengths.lists import BY_HAND, Given, MissingWavelengths, given_by_file, given_wavelengths, list_beside
from ..wavelengths.numbering import FEWEST_BANDS
from .names import NO_WAVELENGTH, REPEAT, by_names, doubt_about, pictures_in, without_repeats
from .tags import plane_of

NOT_CHOSEN = "not chosen"


class Table(NamedTuple):
    rows: list[Picture]
    note: str
    """Where the wavelengths came from."""
    lists: tuple[Path, ...] = ()

    @property
    def bands(self) -> dict[str, float]:
        """The pictures in use, by ascending wavelength."""
        return dict(
            sorted(((row.name, row.nm or 0) for row in self.rows if not row.left_out), key=lambda pair: pair[1])
        )


def bands_in(folder: Path) -> list[str]:
    """The pictures that are said to be bands, by a list, their names or their tags. No picture is decoded."""
    paths = pictures_in(folder)
    if len(paths) < FEWEST_BANDS:
        return []
    rows = _described(paths)
    with suppress(MoldRestoreError):
        rows = _usual(folder, rows, ()).rows
    return [row.name for row in rows if row.nm and not row.left_out]


def table_of(folder: Path, given: Given | None, chosen: Mapping[str, float] | None, unused: Collection[str]) -> Table:
    """`chosen` has the wavelength of each picture to use. A `given` list overrules those wavelengths too."""
    paths = pictures_in(folder)
    if len(paths) < FEWEST_BANDS:
        raise MoldRestoreError(f"The folder holds no ENVI scan, and fewer than {FEWEST_BANDS} TIFF or PNG bands.")
    rows = _described(paths)
    if chosen is not None:
        with suppress(MoldRestoreError):
            if given is None and (usual := _usual(folder, rows, unused)).bands == chosen:
                return usual
        rows = _only(without_repeats(rows) if _are_named(rows) else rows, chosen)
    try:
        if given is not None:
            return Table(_listed(rows, given), BY_HAND)
        return _usual(folder, rows, unused) if chosen is None else Table(rows, "The bands were chosen by hand.")
    except MissingWavelengths as error:
        error.pictures = rows
        raise


def _usual(folder: Path, rows: list[Picture], unused: Collection[str]) -> Table:
    for path in list_beside(folder, folder.name, unused):
        try:
            return Table(_listed(rows, str(path)), f"The wavelengths were read from {path.name}.", (path,))
        except MissingWavelengths as error:
            if "wavelength" in path.stem.lower():  # One that is only named after the folder may hold other notes.
                raise MissingWavelengths(f"{path.name} does not fit the pictures. {error.fault}", error.bands) from None
    count = sum(row.left_out in ("", NO_WAVELENGTH) for row in rows)
    if count < FEWEST_BANDS:
        kinds = ", ".join(sorted({row.left_out for row in rows} - {""}))
        raise MissingWavelengths(f"By their names, the pictures are no reflectance bands, but {kinds}.", len(rows))
    if not _are_named(rows):
        raise MissingWavelengths(
            "The pictures' names hold no wavelengths. Serial numbers are not taken for them.", count
        )
    if doubt := doubt_about(rows):
        raise MissingWavelengths(doubt, count)
    return Table(without_repeats(rows), "The wavelengths were read from the pictures' names or tags.")


def _described(paths: Sequence[Path]) -> list[Picture]:
    """What the pictures say of themselves."""
    rows = by_names(paths)
    with suppress(MoldRestoreError):  # A picture that cannot be read is named when the folder is opened.
        first = next((path for path, row in zip(paths, rows, strict=True) if not row.left_out), paths[0])
        if is_tiff(first) and plane_of(first).nm:
            tagged = [
                row if row.left_out not in ("", NO_WAVELENGTH) else _tagged(path)
                for path, row in zip(paths, rows, strict=True)
            ]
            if len({row.nm for row in tagged if not row.left_out}) >= FEWEST_BANDS:
                return tagged
        if rows != (sure := by_names(paths, only_round=True)) and plane_of(first).in_colour:
            return sure  # Snapshots, whose numbers happen to be spread like wavelengths.
    return rows


def _tagged(path: Path) -> Picture:
    nm = plane_of(path).nm
    return Picture(path.name, nm, "" if nm else NO_WAVELENGTH)


def _are_named(rows: Sequence[Picture]) -> bool:
    return any(row.nm and not row.left_out for row in rows)


def _listed(rows: list[Picture], given: Given) -> list[Picture]:
    """A list follows the order of the names. It may be for the bands alone, or have the left-out pictures too."""
    if by_file := given_by_file(given):
        known = {normalize("NFKC", key).casefold(): row.name for row in rows for key in (Path(row.name).stem, row.name)}
        names = {name: known.get(PureWindowsPath(name).name.casefold()) for name in by_file}
        if any(names.values()):  # Or else the column names something other than these files, such as the lamps.
            return _only(rows, {names[name] or name: nm for name, nm in by_file.items()})
    single = without_repeats(rows) if _are_named(rows) else rows
    fault = None
    for reasons in (("",), ("", REPEAT), ("", NO_WAVELENGTH), ("", REPEAT, NO_WAVELENGTH), None):
        meant = [row for row in single if reasons is None or row.left_out in reasons]
        if len(meant) < FEWEST_BANDS:
            continue
        try:
            nm = dict(zip((row.name for row in meant), given_wavelengths(given, len(meant)).tolist(), strict=True))
        except MissingWavelengths as error:
            fault = fault or error
            continue
        # A list says which wavelength a picture has. That makes no reflectance of a fluorescence shot.
        if sum(row.left_out in ("", REPEAT, NO_WAVELENGTH) for row in meant) < FEWEST_BANDS:
            return [Picture(row.name, nm[row.name]) for row in single]
        return without_repeats(
            [
                Picture(row.name, nm[row.name], "" if row.left_out in (REPEAT, NO_WAVELENGTH) else row.left_out)
                if row.name in nm
                else row
                for row in single
            ]
        )
    assert fault is not None
    raise fault


def _only(rows: Sequence[Picture], chosen: Mapping[str, float]) -> list[Picture]:
    if missing := sorted(set(chosen) - {row.name for row in rows}):
        raise MoldRestoreError(f"The folder has no picture {missing[0][:100]}, which is among the chosen bands.")
    if len(chosen) < FEWEST_BANDS:
        raise MoldRestoreError(f"A scan needs at least {FEWEST_BANDS} bands, and {len(chosen)} were chosen.")
    nm = dict(zip(chosen, given_wavelengths(list(chosen.values()), len(chosen)).tolist(), strict=True))
    return [
        Picture(row.name, nm[row.name]) if row.name in nm else row._replace(left_out=row.left_out or NOT_CHOSEN)
        for row in rows
    ]
