"""A second capture of the object, from a later date."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..cube import Cube
from ..errors import MoldRestoreError, Undecided
from ..formats.opening import MissingWavelengths, open_cube
from ..progress import SILENT, Progress

SHARED_OPTIONS = ("array", "axes", "wavelengths")


@dataclass(frozen=True, eq=False)
class Later:
    """A later scan or photograph of a work's object.

    Parameters
    ----------
    cube : Cube
        It may be of any size and turn, and in other light.
    cleaned : bool
        Whether the object was really cleaned in between. An export then measures the restoration against it.

    Examples
    --------
    >>> import napari_moldrestore as mr
    >>> sample = mr.make_sample(size=64, bands=25)
    >>> work = mr.Work(sample.moldy)
    >>> work.later = mr.Later(sample.clean, cleaned=True)
    >>> work.later.cube.size
    (64, 64)
    """

    cube: Cube
    cleaned: bool = False


def open_later(path: Path, earlier: Cube, progress: Progress = SILENT) -> Cube:
    """If the file does not say how it is laid out, or has no wavelengths, it is taken to be like the earlier one."""
    source = earlier.source
    try:
        later = open_cube(path, progress=progress)
    except MissingWavelengths, Undecided:
        given: dict[str, Any] = {name: source.options.get(name) for name in SHARED_OPTIONS} if source else {}
        if not any(given.values()):
            raise
        later = open_cube(path, progress=progress, **given)
    own = {file.resolve() for file in source.data_files} if source else set()
    if later.source and own and own == {file.resolve() for file in later.source.data_files}:
        raise MoldRestoreError(f"{path.name} is the earlier capture itself. Choose the later one.")
    return later
