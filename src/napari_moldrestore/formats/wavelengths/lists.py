"""Lists of wavelengths, from headers, labels, spreadsheets and the keyboard."""

import os
import re
import unicodedata
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from ...cube import Picture
from ...errors import MoldRestoreError
from ..envi.header import items, numbers, plain, read_text, unbraced
from ..envi.pairs import visible_files
from .numbering import is_spectrum, wavelengths_in_names
from .tables import Listing, counts_up, read_listing, with_thousands

SHORTEST_NM, LONGEST_NM = 100, 20_000
BY_HAND = "The wavelengths were given by hand."
_NUMBER = r"(?<![\d.])\d{1,9}(?:\.\d+)?"
_UNIT = r"(?:n(?:m|anomet)|(?:[uµμ]|\\xb5)m|micro)[a-z]*"
_NM_PER_UNIT = {
    r"nm|nano.*": 1.0,
    r"(?:[uµμ]|\\xb5)m|micro.*": 1e3,
    r"mm|milli.*": 1e6,
    r"cm|centi.*": 1e7,
    r"m|met(?:er|re)s?": 1e9,
    r"[aå]|[aå]ngstr.*": 0.1,
}


_NO_LENGTH = re.compile(r"index|indices|bands?(?: ?(?:numbers?|index))?|channels?|numbers?")
_WITH_UNIT = re.compile(rf"({_NUMBER}) ?{_UNIT}", re.IGNORECASE)
_LEADING = re.compile(rf"^\W*({_NUMBER})")
_IN_BRACKETS = re.compile(rf"\(({_NUMBER})\)$")
_TRAILING = re.compile(rf"({_NUMBER})$")
_COUNTED = re.compile(r"(?i)(?:band|channel|ch|layer|page|plane|slice|frame)[ _#:-]*\d+$")

Given = str | Sequence[float]
"""Wavelengths as a user gives them: numbers, a typed range, list or table, or the name of a file with one."""


class MissingWavelengths(MoldRestoreError):
    """The scan has no usable wavelengths, so the user must give them."""

    serial_numbers: Sequence[float] = ()
    """Numbers that the scan has in their place, if they could be taken for wavelengths."""
    pictures: Sequence[Picture] = ()
    """For a folder, its table as far as it is known."""

    def __init__(self, fault: str, bands: int = 0) -> None:
        super().__init__(fault, bands)
        self.fault, self.bands = fault, bands

    def __str__(self) -> str:
        table = ", or a table with the columns file and wavelength" if self.pictures else ""
        listed = f"a list of {self.bands} wavelengths" if self.bands else "a list of wavelengths"
        return f"{self.fault} Give a range such as 400-1000, or {listed}{table} (--wavelengths)."


def header_wavelengths(header: Mapping[str, str], bands: int) -> tuple[np.ndarray, list[str]]:
    """A header's wavelengths in nm, and notes on what was assumed."""
    unit = plain(header.get("wavelength units", ""))
    if listed := unbraced(header.get("wavelength", "")):
        return stated_wavelengths(listed, unit, bands)
    names = items(header.get("band names", ""))
    if len(names) == bands and (found := from_labels(names, unit)) is not None:
        return found, ["The wavelengths were read from the band names."]
    raise MissingWavelengths("The header lists no wavelengths.", bands)


def stated_wavelengths(listed: str, unit: str, bands: int) -> tuple[np.ndarray, list[str]]:
    """What a file itself lists as its wavelengths, unless that only numbers the bands."""
    nm, notes = _from_list(listed, unit, bands)
    if _NO_LENGTH.fullmatch(unit):
        raise _serial(f"The unit of the listed wavelengths is '{unit}', so they only number the bands.", nm)
    # Hundreds of bands may really lie 1 nm apart.
    if notes and 1 < bands < 100 and (nm % 1 == 0).all() and (np.diff(nm) == 1).all():
        raise _serial("The listed wavelengths have no unit and count up by one, so they only number the bands.", nm)
    return nm, notes


def from_labels(labels: Sequence[str], unit: str = "") -> np.ndarray | None:
    """The wavelengths in labels such as 'Band 3 (450.5 nm)', '450.5 (451.2)' or 'Band 3 (450.5)', if all have one.

    Raises `MissingWavelengths` if they hold serial numbers that could be taken for wavelengths.
    """
    labels, serial = [label[:500].strip() for label in labels], None
    has_unit = any(re.fullmatch(name, unit) for name in _NM_PER_UNIT)
    is_index = bool(_NO_LENGTH.fullmatch(unit))
    for pattern in (_WITH_UNIT, _LEADING, _IN_BRACKETS, _TRAILING):
        found = [pattern.search(label) for label in labels]
        with suppress(MissingWavelengths):
            nm = _from_list(" ".join(match[1] for match in found if match), unit, len(labels))[0]
            stands_alone = pattern is not _TRAILING and not is_index
            if pattern is _WITH_UNIT or (stands_alone and (has_unit or (nm % 1).any() or is_spectrum(nm))):
                return nm
            serial = nm if serial is None else serial
    named = {} if is_index or any(map(_COUNTED.search, labels)) else wavelengths_in_names(labels)
    if labels and len(named) == len(labels):
        return np.array([named[band] for band in range(len(labels))])
    if serial is not None:
        raise _serial(f"The bands' names, such as '{labels[0][:40]}', hold serial numbers and no wavelengths.", serial)
    return None


def given_wavelengths(given: Given, bands: int) -> np.ndarray:
    """Wavelengths in nm, one for each band."""
    if not isinstance(given, str):
        return _from_list(" ".join(map(str, given)), "", bands)[0]
    whole = _text_of(given)
    text = re.sub(rf"(?<=\d) ?{_UNIT}", "", whole, flags=re.IGNORECASE)
    if span := re.fullmatch(r"(\d+(?:[.,]\d+)?)\s*(?:[-\u2010-\u2015\u2212~:]|to|\.\.+)\s*(\d+(?:[.,]\d+)?)", text):
        ends, _ = in_nm(np.array(with_thousands(span.groups())), "", bands)
        if ends[0] == ends[1]:
            raise MissingWavelengths("The range of wavelengths starts where it ends.", bands)
        return np.linspace(ends[0], ends[1], bands).round(6)
    if re.fullmatch(r".*\.(?:txt|csv|tsv)", text, re.IGNORECASE):
        raise MissingWavelengths(f"There is no file {whole}.", bands)
    if (listing := _listing(whole, bands)) and (listing.headed or len(listing.values) == bands):
        return _in_column(listing, bands)
    listed = re.sub(r"\A(?:[^\d\n]*\n)*(?:[^\d\n]*[=:,;\t{])?", "", text).rstrip("}")  # After any title and label.
    try:
        return _from_list(listed, "", bands)[0]
    except MissingWavelengths:
        if listing is None or len(listing.values) == 1:
            raise
        return _in_column(listing, bands)


def given_by_file(given: Given) -> dict[str, float] | None:
    """Each file's wavelength, if what is given is a table that names the files."""
    listing = _listing(_text_of(given), 0) if isinstance(given, str) else None
    if not (listing and listing.files):
        return None
    return dict(zip(listing.files, _in_column(listing, len(listing.files)).tolist(), strict=True))


def list_beside(folder: Path, stem: str, unused: Collection[str]) -> list[Path]:
    """The text files that may list the wavelengths of a scan of this name, the likeliest first."""
    own = dict.fromkeys([stem.lower(), stem.lower().removesuffix(".ome")])
    stems = dict.fromkeys([*own, *(f"{name}_wavelengths" for name in own), "wavelengths", "wavelength"])
    lists = [path for path in visible_files(folder) if path.suffix.lower() in (".txt", ".csv", ".tsv")]
    return [path for name in stems for path in lists if path.stem.lower() == name and path.name not in unused]


def chosen_wavelengths(
    given: Given | None, lists: Sequence[Path], own: Callable[[], tuple[np.ndarray, list[str]]], bands: int
) -> tuple[np.ndarray, list[str], tuple[Path, ...]]:
    """The given ones, or else a list's, or else the file's `own`. With notes, and the list if one was read."""
    if given is not None:
        return given_wavelengths(given, bands), [BY_HAND], ()
    faults = []
    for path in lists:
        try:
            return given_wavelengths(str(path), bands), [f"The wavelengths were read from {path.name}."], (path,)
        except MoldRestoreError as error:
            faults.append(f"{path.name} was tried for the wavelengths. {getattr(error, 'fault', error)}")
    try:
        nm, notes = own()
    except MissingWavelengths as error:
        error.fault = " ".join([error.fault, *faults])
        raise
    return nm, [*notes, *faults], ()


def _serial(fault: str, numbers: np.ndarray) -> MissingWavelengths:
    error = MissingWavelengths(fault, len(numbers))
    error.serial_numbers = numbers.tolist()
    return error


def _text_of(given: str) -> str:
    text = read_text(Path(given)) if os.path.isfile(given) else given  # noqa: PTH113 (Path raises on a long list.)
    return unicodedata.normalize("NFKC", text).strip()


def _listing(text: str, bands: int) -> Listing | None:
    try:
        return read_listing(text, bands)
    except ValueError as error:
        raise MissingWavelengths(str(error), bands) from None


def _in_column(listing: Listing, bands: int) -> np.ndarray:
    values = listing.values
    if len(values) != bands:
        fault = f"There are {len(values)} wavelengths for {bands} bands: the column runs from"
        raise MissingWavelengths(f"{fault} {values[0]:g} to {values[-1]:g}.", bands)
    return _from_list(" ".join(map(str, values)), listing.unit, bands)[0]


def _from_list(text: str, unit: str, bands: int) -> tuple[np.ndarray, list[str]]:
    try:
        values = numbers(re.sub(rf"(?<=\d) ?{_UNIT}", "", text, flags=re.IGNORECASE), bands)
    except ValueError as error:
        word = str(error).rpartition(": ")[2][:40]
        raise MissingWavelengths(f"The list of wavelengths holds {word}, which is not a number.", bands) from None
    if len(values) != bands:
        raise MissingWavelengths(f"There are {len(values)} wavelengths for {bands} bands.", bands)
    if values.max() >= SHORTEST_NM and re.search(r"(?<![\d.,])[12][.,]\d{3}(?!\d)", text):  # 850, 1,050
        values = np.where((values >= 1) & (values < 3), values * 1000, values)
    if bands > 1 and counts_up(values):
        raise MissingWavelengths("The list of wavelengths only numbers the bands.", bands)
    if bands > 1 and (values == values[0]).all():
        raise MissingWavelengths("All the wavelengths are the same.", bands)
    return in_nm(values, unit, bands)


def in_nm(values: np.ndarray, unit: str, bands: int) -> tuple[np.ndarray, list[str]]:
    """Convert from the stated unit. If that gives no optical wavelengths, their size decides."""
    with np.errstate(all="ignore"):
        readings = [(values * factor, "") for name, factor in _NM_PER_UNIT.items() if re.fullmatch(name, unit)]
        if re.fullmatch(r"wave ?number.*|1/cm|cm\^?-1", unit):
            readings.append((1e7 / values, ""))
        fault = "do not fit their stated unit" if readings else "have no stated unit"
        for name, factor in (("nanometres", 1), ("micrometres", 1e3), ("metres", 1e9)):
            readings.append((values * factor, f"The wavelengths {fault}, and were taken as {name}."))
    for nm, note in readings:
        if ((nm >= SHORTEST_NM) & (nm <= LONGEST_NM)).all():
            return nm.round(6), [note] if note else []
    raise MissingWavelengths(
        f"The wavelengths run from {values.min():g} to {values.max():g}, "
        f"which is not light between {SHORTEST_NM} and {LONGEST_NM:,} nm.",
        bands,
    )
