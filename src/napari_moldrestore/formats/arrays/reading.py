"""Choosing the cube among a file's arrays, with its axes and its wavelengths."""

import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from ...cube import Cube, Source
from ...errors import MoldRestoreError, Undecided
from ...progress import SILENT, Progress
from ..envi.layout import AXES, LIMITS, refuse_too_large
from ..envi.scale import declared_quantity, no_data_value
from ..wavelengths.lists import (
    Given,
    MissingWavelengths,
    chosen_wavelengths,
    given_wavelengths,
    list_beside,
    stated_wavelengths,
)
from .containers import Array, arrays_in

NAMES = ("rows", "columns", "bands")
_USUAL = ("rows,columns,bands", "bands,rows,columns", "rows,bands,columns")
_REVERSED = "bands,columns,rows"
_WAVELENGTHS = re.compile(
    r"(?:.*[ _.-])?(?:wave.*|w|wl(?:en|s|_.*)?|wvl?s?|lambdas?|nm|bands?|(?:band_?)?cent(?:er|re)s?)"
)
_NOT_WAVELENGTHS = re.compile(r"width|fwhm|index|range|(?<!wave)number")
_LABELS = {"rows": r"y|rows?|lines?|height", "columns": r"x|col(?:umn)?s?|samples?|width"}


def read_array(
    path: Path,
    wavelengths: Given | None,
    name: str | None,
    axes: str | None,
    unused: Collection[str],
    progress: Progress,
) -> Cube:
    """`name` picks one of the file's arrays. `axes` names its axes in order, such as "bands,rows,columns"."""
    lists = list_beside(path.parent, path.stem, unused)
    with arrays_in(path) as arrays:
        vectors = [array for array in arrays if _holds_wavelengths(array)]

        def wavelengths_for(array: Array, bands: int) -> tuple[np.ndarray, list[str], tuple[Path, ...]]:
            return chosen_wavelengths(wavelengths, lists, lambda: _own_wavelengths(array, vectors, bands), bands)

        def band_axes(array: Array) -> list[int]:
            """Those that have as many bands as there are wavelengths."""
            fitting = []
            for axis, length in enumerate(array.shape):
                with suppress(MissingWavelengths):
                    if length <= LIMITS["bands"] and wavelengths_for(array, length):
                        fitting.append(axis)
            return fitting

        array = _chosen([array for array in arrays if len(array.shape) == 3 and min(array.shape) > 1], name, band_axes)
        order = _axes(array, axes, band_axes(array), wavelengths, lists)
        rows, columns, bands = (array.shape[order.index(axis)] for axis in NAMES)
        refuse_too_large(rows, columns, bands)
        nm, notes, listed = wavelengths_for(array, bands)
        values = array.read(progress)
    if values.dtype.kind not in "uif":
        raise MoldRestoreError(f"It holds {values.dtype} values, and a scan needs real numbers.")
    stored = values.transpose([order.index(axis) for axis in NAMES])
    notes.insert(0, f"The array '{array.name}' was read as {', '.join(order)}.")
    meaning = _meaning(array, stored.dtype, notes)
    interleave = min(AXES, key=lambda layout: [-abs(stored.strides[axis]) for axis in AXES[layout]])
    source = Source(
        path, (path,), listed, interleave=interleave, options={"array": array.name, "axes": ",".join(order)}
    )
    return Cube.from_array(stored, nm, name=path.stem, notes=tuple(notes), source=source, **meaning)


def _chosen(cubes: Sequence[Array], name: str | None, band_axes: Callable[[Array], list[int]]) -> Array:
    if not cubes:
        raise MoldRestoreError("It holds no array with three axes: rows, columns and bands.")
    named = [array for array in cubes if array.name == str(name).strip("/")]
    fitting = named if name is not None else [array for array in cubes if band_axes(array)] or cubes
    if len(fitting) == 1:
        return fitting[0]
    answers = {
        f"{array.name}: {' x '.join(map(str, array.shape))}": {"array": array.name} for array in fitting or cubes
    }
    fault = (
        "Several arrays in it could be the scan." if fitting else f"It has no array '{str(name)[:40]}' with three axes."
    )
    raise Undecided(fault, answers, f"Choose with --array: {'; '.join(list(answers)[:20])}.")


def _axes(
    array: Array, given: str | None, fitting: list[int], wavelengths: Given | None, lists: list[Path]
) -> list[str]:
    if given is not None:
        order = re.findall(r"\w+", str(given).lower())
        if sorted(order) != sorted(NAMES):
            raise MoldRestoreError(f"The axes must be rows, columns and bands in some order, such as {_USUAL[1]}.")
        return order
    labels = array.labels if any(array.labels) else re.findall(r"\w+", _text(array.attributes.get("axes", "")))
    order = [
        next((axis for axis, words in _LABELS.items() if re.fullmatch(words, label.lower())), "bands")
        for label in labels
    ]
    if sorted(order) == sorted(NAMES):
        return order
    if not fitting:
        shape = " x ".join(map(str, array.shape))
        fault = f"The array '{array.name}' is {shape}, and no wavelengths fit any of its axes."
        for given_as in [wavelengths] if wavelengths is not None else map(str, lists[:1]):
            try:
                given_wavelengths(given_as, min(array.shape))
            except MissingWavelengths as error:
                fault = f"{fault} {error.fault}"
        raise MissingWavelengths(fault)
    orders = [text.split(",") for text in (*_USUAL, *[_REVERSED] * array.may_be_reversed)]
    orders = sorted(
        (order for order in orders if order.index("bands") in fitting),
        key=lambda order: array.shape[order.index("bands")],
    )
    if len(orders) == 1:
        return orders[0]
    answers = {}
    for order in orders:
        rows, columns, bands = (array.shape[order.index(axis)] for axis in NAMES)
        answers[f"{bands} bands, {columns} wide x {rows} high ({', '.join(order)})"] = {"axes": ",".join(order)}
    fault = f"The axes of the array '{array.name}' can be read in several orders."
    raise Undecided(fault, answers, f"Choose with --axes: {'; '.join(answers)}.")


def _holds_wavelengths(array: Array) -> bool:
    name = array.name.rpartition("/")[2].lower()
    is_vector = sum(length > 1 for length in array.shape) == 1
    return is_vector and bool(_WAVELENGTHS.fullmatch(name)) and not _NOT_WAVELENGTHS.search(name)


def _own_wavelengths(cube: Array, vectors: Sequence[Array], bands: int) -> tuple[np.ndarray, list[str]]:
    """From the vector of that length which lies nearest to the cube among the file's groups."""
    found: dict[int, list[tuple[np.ndarray, list[str]]]] = {}
    for vector in (vector for vector in vectors if max(vector.shape) == bands):
        unit = _text(vector.attributes.get("units", "wavenumber" if "wavenumber" in vector.name.lower() else ""))
        with suppress(MissingWavelengths):
            nm, notes = stated_wavelengths(" ".join(map(str, vector.read(SILENT).ravel())), unit.lower(), bands)
            nearness = len(set(PurePosixPath(cube.name).parents) & set(PurePosixPath(vector.name).parents))
            found.setdefault(nearness, []).append((nm, [f"The wavelengths were read from '{vector.name}'.", *notes]))
    nearest = found[max(found)] if found else []
    if not nearest or any(not np.allclose(nm, nearest[0][0]) for nm, _ in nearest):
        raise MissingWavelengths(f"The file has {'several lists of' if nearest else 'no'} wavelengths for it.", bands)
    return nearest[0]


def _meaning(array: Array, dtype: np.dtype, notes: list[str]) -> dict[str, Any]:
    """The attributes of the CF conventions, as keywords for a Cube."""
    attributes = {key: _text(value) for key, value in array.attributes.items()}
    gain, offset = float(attributes.get("scale_factor", 1)), float(attributes.get("add_offset", 0))
    gain = 1 / gain if gain > 1 and dtype.kind != "f" else gain  # Some state the value of white, as ENVI does.
    if (gain, offset) != (1, 0):
        notes.append("The array's scale and offset were applied.")
    stated = (attributes[key] for key in ("_fillvalue", "missing_value", "data_ignore_value") if key in attributes)
    if (no_data := no_data_value({"data ignore value": next(stated, "")}, dtype)) is not None:
        notes.append(f"The value {no_data:g} means no data, as the file states.")
    quantity = declared_quantity({"data units": attributes.get("units", "")}, array.name)
    return {"gain": gain, "offset": offset, "no_data": no_data, "quantity": quantity}


def _text(attribute: object) -> str:
    parts = np.ravel(np.asarray(attribute, object))[:8]
    return " ".join(part.decode(errors="replace") if isinstance(part, bytes) else str(part) for part in parts)
