"""The one way in: any scan on disk, with its calibration, as a Cube."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..cube import Cube
from ..errors import Cancelled, MoldRestoreError, NoMatch, Undecided
from ..progress import SILENT, Progress
from ..tiling import Window
from . import calibration
from .arrays.containers import is_container
from .arrays.reading import read_array
from .calibration import noted
from .envi.header import parse_header, read_text
from .envi.pairs import DATA_SUFFIXES, header_of, is_header
from .envi.reading import read_envi
from .envi.scale import WHITE_LEVEL, number
from .images import is_tiff
from .photographs.tags import is_photograph
from .pixel_size import with_pixel_size
from .references.applying import calibrated
from .references.finding import camera_reflectance, headers_in, references_beside
from .stacks.folder import read_folder
from .stacks.pages import read_pages
from .stacks.planes import Treatment
from .stacks.table import bands_in
from .wavelengths.lists import Given, MissingWavelengths
from .writing.atomic import recover

__all__ = ["MissingWavelengths", "adjusted", "headers_in", "is_scan", "open_cube"]


def open_cube(
    path: Path | str,
    *,
    wavelengths: Given | None = None,
    pictures: Mapping[str, float] | None = None,
    array: str | None = None,
    axes: str | None = None,
    upright: bool = True,
    linearise: bool = True,
    register: bool | Mapping[str, Any] = True,
    infrared: Path | str | None = None,
    matching_points: Sequence[Sequence[float]] | None = None,
    alignment: Mapping[str, Any] | None = None,
    references: bool = True,
    white_reference: str | None = None,
    dark_reference: str | None = None,
    white_tile: Sequence[int] | None = None,
    white_reflectance: float = 1.0,
    white_level: float | None = None,
    detail: Sequence[int] | None = None,
    unused: Collection[str] = (),
    progress: Progress = SILENT,
) -> Cube:
    """Open a photograph, an ENVI scan, a folder of bands, a multi-page TIFF, or a MATLAB, HDF5 or NumPy file.

    Parameters
    ----------
    path : path
        The file or folder. For ENVI, either the header or the data.
    wavelengths : sequence of float, str or path, optional
        A list in nm, a range such as "400-1000", or a text file with a list or a table.
    pictures : mapping of str to float, optional
        In a folder, the names of the pictures to use, each with its wavelength in nm.
    array, axes : str, optional
        In a file of arrays, the one to use and the order of its axes, such as "bands,rows,columns".
    upright, linearise : bool
        Whether pictures are turned as their orientation tags say, and whether a declared tone curve is undone.
    register : bool or mapping
        Whether a folder's bands that lie whole pixels apart are moved onto each other, or how, as a source records it.
    infrared : path, optional
        An infrared photograph to add to a photograph, relative to that one's folder. It is aligned, or refused.
    matching_points : (3 or more, 4) array_like, optional
        Helps to align it: a place's row and column in the photograph, and then in the infrared one.
    alignment : mapping, optional
        An alignment that a source has recorded, to use as it is.
    references : bool
        Whether white and dark references that lie beside the scan are used.
    white_reference, dark_reference : str, optional
        References to calibrate with, relative to the scan's folder.
    white_tile : (top, left, bottom, right), optional
        A white tile in the picture to calibrate on, in pixels, without the bottom row and the right column.
    white_reflectance : float
        The reflectance of the white reference or tile, above 0 and up to 1.
    white_level : float, optional
        The value that counts as white, in a scan that declares no scale.
    detail : (top, left, bottom, right), optional
        Opens only this part. It is counted like `white_tile`, in the whole scan.
    unused : collection of str
        The names of lists and references beside the scan that are to be passed over.
    progress : Progress
        Follows the job, and can cancel it.

    Returns
    -------
    Cube
        Its `notes` say what was assumed.

    Examples
    --------
    >>> import numpy as np
    >>> import napari_moldrestore as mr
    >>> np.save("leaf.npy", np.full((30, 40, 7), 0.5))
    >>> cube = mr.open_cube("leaf.npy", axes="rows,columns,bands", wavelengths="400-1000", detail=(0, 0, 10, 20))
    >>> cube.shape, float(cube.wavelengths[1])
    ((10, 20, 7), 500.0)
    """
    with_options = partial(
        adjusted,
        references=references,
        white_reference=white_reference,
        dark_reference=dark_reference,
        white_tile=white_tile,
        white_reflectance=white_reflectance,
        white_level=white_level,
        detail=detail,
        unused=unused,
        infrared=infrared,
        matching_points=matching_points,
        alignment=alignment,
        progress=progress.part(0.3, 1) if infrared else SILENT,
    )

    def adjust(cube: Cube) -> Cube:
        return with_options(with_pixel_size(cube))

    path = Path(os.path.abspath(path))  # noqa: PTH100 (Resolving a link could part a header from its data.)
    treatment = Treatment(bool(upright), bool(linearise))
    try:
        scan = _scan_at(path, pictures)
        if scan.is_dir():
            return adjust(read_folder(scan, wavelengths, pictures, treatment, register, unused, progress))
        if is_photograph(scan):
            from .photographs.reading import read_photograph  # Scans need no colour management.

            if wavelengths is not None:
                raise MoldRestoreError("This is one picture, so it takes no wavelengths. Open it as a photograph.")
            return adjust(read_photograph(scan, treatment, progress.part(0, 0.3) if infrared else progress))
        if is_tiff(scan):
            cube = read_pages(scan, wavelengths, treatment, unused, progress)
        elif is_container(scan):
            cube = read_array(scan, wavelengths, array, axes, unused, progress)
        else:
            cube = read_envi(scan, wavelengths, unused)
        assert cube.source is not None
        if wavelengths is not None:
            listed = {**cube.source.options, "wavelengths": cube.wavelengths[np.argsort(cube.order)].tolist()}
            cube = replace(cube, source=replace(cube.source, options=listed))
        cube = adjust(cube)
        if own := camera_reflectance(scan):
            return noted(cube, f"The camera's own reflectance is in {own.parent.name}/{own.name}, which opens too.")
        return cube
    except Cancelled, NoMatch:
        raise
    except (MissingWavelengths, Undecided) as error:
        error.fault = f"{path.name}: {error.fault}"
        raise
    except MoldRestoreError as error:
        raise MoldRestoreError(str(error) if str(path) in str(error) else f"{path}: {error}") from None
    except (TypeError, ValueError, AttributeError) as error:  # The options may come from a file edited by hand.
        raise MoldRestoreError(f"{path}: An option for opening it is of the wrong kind ({error}).") from error
    except OSError as error:
        raise MoldRestoreError(f"{error.filename or path} could not be read: {error.strerror or error}.") from error


def adjusted(
    cube: Cube,
    *,
    references: bool = True,
    white_reference: str | None = None,
    dark_reference: str | None = None,
    white_tile: Sequence[int] | None = None,
    white_reflectance: float = 1.0,
    white_level: float | None = None,
    detail: Sequence[int] | None = None,
    unused: Collection[str] = (),
    infrared: Path | str | None = None,
    matching_points: Sequence[Sequence[float]] | None = None,
    alignment: Mapping[str, Any] | None = None,
    progress: Progress = SILENT,
) -> Cube:
    """Pair, calibrate and crop a cube as it was read, and record in its source how.

    References beside the scan are used unless `references` is false; named ones are relative to the scan's folder.
    `white_tile` and `detail` are (top, left, bottom, right) in the whole scan, without the bottom row and right column.
    `unused` names lists and references beside the scan that are to be passed over.
    """
    if not 0 < white_reflectance <= 1:
        raise MoldRestoreError(f"The white target's reflectance must lie between 0 and 1, not {white_reflectance:g}.")
    options: dict[str, Any] = {} if references else {"references": False}
    header = cube.source.header if cube.source and not cube.photograph else {}
    if cube.photograph and (white_reference or dark_reference):
        raise MoldRestoreError("A photograph takes no white or dark reference: its colour profile stands for them.")
    if infrared:
        from .photographs.infrared import with_infrared  # OpenCV is slow to import.

        cube = with_infrared(cube, infrared, matching_points, alignment, progress)
    elif matching_points is not None:
        raise MoldRestoreError("Matching points align an infrared photograph, and none was given.")
    plain = cube
    if unused:
        options["unused"] = sorted(map(str, unused))
        cube = noted(cube, f"These files beside the scan were passed over: {', '.join(options['unused'])}.")
    named = {kind: name for kind, name in (("white", white_reference), ("dark", dark_reference)) if name}
    if cube.source and (header or named or cube.source.pictures):
        folder = cube.source.path.parent
        paths = {kind: Path(os.path.normpath(folder / name)) for kind, name in named.items()}
        for kind, path in paths.items():  # Relative where possible, so that the folder can be moved.
            options[f"{kind}_reference"] = (
                path.relative_to(folder) if path.is_relative_to(folder) else path
            ).as_posix()
        reflectance = white_reflectance if white_tile is None else 1.0  # With a tile, it is the tile's.
        cube = calibrated(cube, paths, search=references, reflectance=reflectance, unused=unused)
    if white_tile is not None:
        tile, options["white_tile"] = _rectangle(white_tile, cube, "white tile")
        cube = calibration.with_white_tile(cube, tile, white_reflectance)
    if white_reflectance != 1:
        options["white_reflectance"] = float(white_reflectance)
    if white_level is not None:
        options["white_level"] = float(white_level)
    elif cube.gain is plain.gain and cube.tile is plain.tile and (saved := number(header, WHITE_LEVEL)):
        white_level = saved
    if (white_level != 1 and not cube.photograph) or "white_level" in options:
        cube = calibration.with_white_level(cube, white_level)
    if cube.quantity == "radiance":
        cube = noted(cube, calibration.UNCALIBRATED)
    if (np.diff(cube.order) != 1).any() and not cube.photograph:
        cube = noted(cube, "The bands were put in ascending order of wavelength.")
    source = cube.source
    if detail is not None:
        window, options["detail"] = _rectangle(detail, cube, "detail")
        cube = noted(cube.crop(window), f"Only a detail is open: {calibration.in_words(window)}.")
    return replace(cube, source=source and replace(source, options={**source.options, **options}))


def is_scan(path: Path) -> bool:
    """A quick guess, which never takes an ordinary picture, a folder of them or a Radiance .hdr photograph."""
    try:
        if path.is_dir():
            return any(map(is_scan, headers_in(path))) or bool(bands_in(path))
        if is_container(path):
            return path.suffix.lower() != ".npy"  # napari reads that one itself, and the dock offers the layer.
        header = path if is_header(path) else header_of(path)
        return header is not None and "samples" in parse_header(read_text(header))
    except OSError:
        return False
    except MoldRestoreError:  # A damaged header deserves our message about it.
        with (header or path).open("rb") as file:
            return b"ENVI" in file.read(16).replace(b"\0", b"").upper()


def _scan_at(path: Path, pictures: Mapping[str, float] | None) -> Path:
    """The file to read, or the folder itself if it holds bands."""
    if is_header(path) and not path.exists():
        recover(path, *(Path(f"{path.with_suffix('')}{suffix}") for suffix in DATA_SUFFIXES))
    if not path.exists():
        raise MoldRestoreError(f"{path} does not exist.")
    # A restored cube that was saved among the bands must not take their place.
    if not path.is_dir() or pictures or not (headers := headers_in(path)) or bands_in(path):
        return path
    if len(headers) > 1:
        names = ", ".join(header.name for header in headers[:5])
        raise MoldRestoreError(f"The folder holds {len(headers)} scans ({names}). Open one of them.")
    return headers[0] if "white" in references_beside(headers[0]) else camera_reflectance(headers[0]) or headers[0]


def _rectangle(corners: Sequence[int], cube: Cube, what: str) -> tuple[Window, list[int]]:
    try:
        top, left, bottom, right = map(int, corners)
    except TypeError, ValueError:
        raise MoldRestoreError(f"The {what} needs four whole numbers: top, left, bottom, right.") from None
    if not (0 <= top < bottom <= cube.size[0] and 0 <= left < right <= cube.size[1]):
        raise MoldRestoreError(
            f"The {what} (top {top}, left {left}, bottom {bottom}, right {right}) must lie inside the scan, "
            f"which is {cube.size[1]} wide x {cube.size[0]} high."
        )
    return (slice(top, bottom), slice(left, right)), [top, left, bottom, right]
