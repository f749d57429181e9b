"""Listing the arrays in a file, each by its usual library, without reading the large ones."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...cube import BLOCK_VALUES
from ...errors import MoldRestoreError
from ...progress import Progress
from ..envi.header import numbers
from ..scratch import scratch_array

HDF5_SUFFIXES = (".h5", ".hdf5", ".hdf", ".he5")
ARRAY_SUFFIXES = (".mat", ".npy", *HDF5_SUFFIXES)
_MATLAB_NUMBERS = ("double", "single", "int", "uint")


@dataclass(frozen=True)
class Array:
    name: str
    shape: tuple[int, ...]
    read: Callable[[Progress], np.ndarray]
    attributes: Mapping[str, Any] = field(default_factory=dict)
    """Under lower-case names."""
    labels: tuple[str, ...] = ()
    """The names of its axes, if the file has them."""
    may_be_reversed: bool = False
    """HDF5 does not say whether a program that stores columns first has written it."""


def is_container(path: Path) -> bool:
    return path.suffix.lower() in ARRAY_SUFFIXES


@contextmanager
def arrays_in(path: Path) -> Iterator[list[Array]]:
    """The arrays of real numbers, in the shapes that their writer saw. Read them inside the block."""
    try:
        if path.suffix.lower() == ".npy":
            values = np.lib.format.open_memmap(path, "r")  # It refuses Python objects, and so never unpickles.
            yield [_in_memory(path.stem, values)]
            return
        import h5py

        if h5py.is_hdf5(path) or path.suffix.lower() in HDF5_SUFFIXES:
            with h5py.File(path, "r", locking=False) as file:
                yield _in_hdf5(file, path)
        else:
            yield _in_matlab(path)
    except MoldRestoreError:
        raise
    except Exception as error:  # The libraries raise many kinds on a damaged file.
        raise MoldRestoreError(f"{path} could not be read as an array of numbers ({error}). Save it again.") from error


def _in_memory(name: str, values: np.ndarray) -> Array:
    return Array(name, values.shape, lambda progress: values)


def _in_matlab(path: Path) -> list[Array]:
    from scipy.io import loadmat, whosmat

    def variable(name: str, progress: Progress) -> np.ndarray:
        return loadmat(path, variable_names=[name])[name]

    found = []
    for name, shape, kind in whosmat(path):
        if kind.startswith(_MATLAB_NUMBERS):
            found.append(Array(name, shape, partial(variable, name)))
        elif kind == "struct":
            found += _fields(name, loadmat(path, variable_names=[name], simplify_cells=True)[name])
    return found


def _fields(name: str, value: object) -> list[Array]:
    if isinstance(value, dict):
        return [array for key, inner in value.items() for array in _fields(f"{name}/{key}", inner)]
    return [_in_memory(name, value)] if isinstance(value, np.ndarray) and value.dtype.kind in "uif" else []


def _in_hdf5(file: Any, path: Path) -> list[Array]:
    import h5py

    found = []

    def add(name: str, item: Any) -> None:
        attributes = {
            key.lower(): value for key, value in item.attrs.items() if key not in ("DIMENSION_LIST", "REFERENCE_LIST")
        }
        for key, value in attributes.items():
            with suppress(TypeError, ValueError):  # Lists are also written as text.
                values = np.ravel(value)
                if values.dtype.kind not in "uif":
                    values = numbers(" ".join(values.astype(str)), 0)
                found.append(_in_memory(f"{name}/{key}".lstrip("/"), values))
        # Numbers that lie in other files would escape the checksums.
        if (
            not isinstance(item, h5py.Dataset)
            or item.dtype.kind not in "uif"
            or item.external
            or item.is_virtual
            or not item.shape
        ):
            return
        # The HYPERDOC database is written by MATLAB's h5write, which leaves no mark of its own.
        wl = next((holder["wl"] for holder in (file.attrs, attributes, file) if "wl" in holder), None)
        hyperdoc = name == "DataCube" and wl is not None and item.shape[0] == np.size(wl)
        if hyperdoc or "matlab_class" in attributes:
            found.append(Array(name, item.shape[::-1], lambda progress: _dataset(item, path, progress).T, attributes))
        else:
            labels = tuple(axis.label or (axis[0].name.rpartition("/")[2] if len(axis) else "") for axis in item.dims)
            found.append(Array(name, item.shape, partial(_dataset, item, path), attributes, labels, True))

    add("", file)
    file.visititems(add)
    return found


def _dataset(item: Any, path: Path, progress: Progress) -> np.ndarray:
    """Mapped if it lies in one piece. Chunks are unpacked once, since a scan is read many times and in many orders."""
    if (
        item.chunks is None
        and (offset := item.id.get_offset()) is not None
        and item.id.get_storage_size() == item.nbytes
    ):
        return np.memmap(path, item.dtype, "r", offset, item.shape)
    values = scratch_array(item.shape, item.dtype)
    chunk = item.chunks[0] if item.chunks else 1
    step = chunk * max(1, BLOCK_VALUES * len(item) // (chunk * max(1, item.size)))
    for start in progress.over(range(0, len(item), step), "Unpacking the scan"):
        item.read_direct(values, np.s_[start : start + step], np.s_[start : start + step])
    return values
