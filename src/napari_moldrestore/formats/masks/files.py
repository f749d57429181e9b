"""Masks, scribbles and pigment classes in picture files, as we, image editors, ImageJ and ilastik save them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ...cube import Cube
from ...errors import MoldRestoreError
from ..envi.pairs import DATA_SUFFIXES, header_of, is_header
from ..envi.reading import map_envi
from ..envi.scale import no_data_value
from ..images import decoding, read_labels, write_image
from ..stacks.tags import gdal_meaning
from ..writing.seal import is_sealed
from .drawings import STROKE, above_ground, chroma_of, is_flat, strokes_in, white_of
from .placement import better_turn, seems_inside_out

_PALETTE = np.array([(0, 0, 0), (230, 159, 0), (0, 114, 178)], np.uint8)
"""Unmarked, mold and clean. As grey levels, 1 and 2 would look black in an editor."""
MARKS = "marks"
"""Their own kind of seal keeps scribbles, which are handwork, from being replaced by a mask."""
MOST_LABELS = 8
SHADES = ("white", "black")
_PLAIN_GROUND = "Paint on a new, transparent layer, and save that layer alone as PNG."


class UnclearMask(MoldRestoreError):
    """The picture can be read in several ways."""

    def __init__(self, doubt: str, answers: dict[str, str]) -> None:
        """`answers` holds each way in words, with its value of `mold_is`."""
        ways = " or ".join(f"--mold-is {value}" for value in answers.values())
        super().__init__(f"{doubt} Say which is meant with {ways} (in Python, mold_is).")
        self.doubt, self.answers = doubt, answers


@dataclass(frozen=True, eq=False)
class _Picture:
    path: Path
    colours: np.ndarray
    """(rows, columns, 1 or 3), black where it is transparent."""
    opaque: np.ndarray
    indices: np.ndarray | None
    lossy: bool

    @cached_property
    def is_coloured(self) -> bool:
        return self.colours.shape[2] > 1 and bool(chroma_of(self.colours).max() > self.colours.max() * STROKE)

    @cached_property
    def numbers(self) -> np.ndarray:
        """As a program that writes labels meant them. A colour is the number 0xrrggbb."""
        if self.indices is not None:
            return self.indices
        return self.colours @ np.int32(256) ** np.arange(3)[::-1] if self.by_colour else self.colours.max(axis=2)

    @cached_property
    def by_colour(self) -> bool:
        return self.indices is None and self.colours.dtype == np.uint8 and self.is_coloured

    def name(self, label: float) -> str:
        return f"{int(label):06x}" if self.by_colour else f"{label:g}"


def write_mask(path: Path | str, mask: np.ndarray) -> None:
    """Write a mask as an 8-bit picture, with 255 on mold and 0 elsewhere.

    Parameters
    ----------
    path : path
        Ends in .png or .tif. Only this program's own earlier output is replaced.
    mask : (rows, columns) ndarray
        Non-zero on mold.

    Examples
    --------
    >>> import napari_moldrestore as mr
    >>> sample = mr.make_sample(size=64, bands=25)
    >>> mr.write_mask("mask.png", sample.mask)
    >>> bool((mr.read_mask("mask.png", sample.moldy.size) == sample.mask).all())
    True
    """
    write_image(path, (mask != 0) * np.uint8(255))


def write_scribbles(path: Path | str, marks: np.ndarray) -> None:
    """Write marks as a picture whose palette shows them in colour.

    Parameters
    ----------
    path : path
        Ends in .png or .tif. Only this program's own earlier output is replaced.
    marks : (rows, columns) ndarray
        1 for mold, 2 for clean paint, and 0 elsewhere.

    Examples
    --------
    >>> import numpy as np
    >>> import napari_moldrestore as mr
    >>> mr.write_scribbles("marks.png", np.array([[0, 1, 1], [2, 2, 0]]))
    >>> mr.read_scribbles("marks.png", (2, 3)).tolist()
    [[0, 1, 1], [2, 2, 0]]
    """
    write_image(path, marks.astype(np.uint8), palette=_PALETTE, kind=MARKS)


def read_mask(path: Path | str, scan: Cube | tuple[int, int], *, mold_is: str | int | None = None) -> np.ndarray:
    """Read a mask from a picture that is painted on black, on a transparent sheet, or in colour on white or grey.

    Parameters
    ----------
    path : path
        The picture.
    scan : Cube or (rows, columns)
        Given the scan and not only its size, it judges better whether a mask is inside out, and notices one that is
        turned.
    mold_is : {"white", "black"} or int, optional
        Settles a doubt: the shade of the mold, or the number of its label.

    Returns
    -------
    (rows, columns) ndarray of bool
        True on mold.

    Raises
    ------
    UnclearMask
        A `MoldRestoreError`, where the picture leaves doubt and `mold_is` is not given.

    Examples
    --------
    >>> import napari_moldrestore as mr
    >>> sample = mr.make_sample(size=64, bands=25)
    >>> mr.write_mask("mask.png", sample.mask)
    >>> bool((mr.read_mask("mask.png", sample.moldy.size) == sample.mask).all())
    True
    """
    path = Path(path)
    picture = _read(path, scan, "mask")
    if is_sealed(path, MARKS):
        raise MoldRestoreError(f"{path} holds marks on mold and on clean paint, and is no mask. Load it as marks.")
    if mold_is not in (None, *SHADES):
        return _labelled(picture, str(mold_is))
    mask, by_shade = _painted(picture)
    if mold_is is not None:
        return ~mask if by_shade and mold_is == "black" else mask
    cube = scan if isinstance(scan, Cube) else None
    if by_shade and seems_inside_out(mask, cube) and not is_sealed(path):
        raise UnclearMask(
            f"The mask in {path} seems to be inside out: it is white, which means mold, on {mask.mean():.0%} of the "
            "scan, and black or transparent only on the rest.",
            {"The mold is black": "black", "The mold is white": "white"},
        )
    if cube and (turn := better_turn(mask, cube)):
        raise UnclearMask(
            f"The mask in {path} covers no mold that can be seen, but it fits the scan if it is {turn}. "
            "Do that in an editor, unless it is meant as it lies.",
            {"Use it as it lies": "white"},
        )
    return mask


def read_scribbles(path: Path | str, scan: Cube | tuple[int, int]) -> np.ndarray:
    """Read the marks for `detect` from a picture.

    Parameters
    ----------
    path : path
        It holds the values 1 and 2, or warm (red, orange) strokes on mold and cool (blue, green) ones on clean paint.
    scan : Cube or (rows, columns)
        The scan that they lie on, or its size.

    Returns
    -------
    (rows, columns) ndarray of uint8
        1 for mold, 2 for clean paint, and 0 elsewhere.

    Examples
    --------
    >>> import numpy as np
    >>> import napari_moldrestore as mr
    >>> mr.write_scribbles("marks.png", np.array([[0, 1, 1], [2, 2, 0]]))
    >>> mr.read_scribbles("marks.png", (2, 3)).tolist()
    [[0, 1, 1], [2, 2, 0]]
    """
    picture = _read(Path(path), scan, "scribbles")
    if not picture.is_coloured:
        return _numbered_marks(picture)
    marks, indices = strokes_in(picture.colours, lossy=picture.lossy), picture.indices
    # Editors reorder palettes, so the colours decide. But a label image may have any colours, and then cannot.
    if indices is not None and indices.max() <= 2:
        kinds = [] if marks is None else [marks[indices == index][0] for index in np.unique(indices)]
        if len(set(kinds)) < len(kinds) or 0 not in kinds:
            return indices.astype(np.uint8)
    if marks is None:
        raise MoldRestoreError(f"The strokes in {path} cannot be told from the colours under them. {_PLAIN_GROUND}")
    return marks


def read_classes(path: Path, size: tuple[int, int]) -> np.ndarray:
    """Pigment classes: the grey levels or the palette indices, with 0 for none."""
    picture = _read(path, size, "pigment classes")
    numbers = picture.numbers
    in_colour = picture.indices is None and (picture.colours != numbers[..., None]).any()
    if in_colour or picture.lossy or numbers.dtype.kind not in "ui" or numbers.min() < 0 or numbers.max() > 255:
        raise MoldRestoreError(
            f"{path} must hold each pigment's number, from 1 to 255. Save it as grey or indexed, in PNG or TIFF."
        )
    return numbers


def _painted(picture: _Picture) -> tuple[np.ndarray, bool]:
    """What is painted, and whether that was decided by black and white alone, which people use either way round."""
    colours, opaque, indices = picture.colours, picture.opaque, picture.indices
    level, white = np.abs(colours).max(axis=2), white_of(colours)
    if not opaque.all() and not level.any():
        return opaque, False
    if picture.lossy and 0 < level.max() < white * STROKE:
        raise MoldRestoreError(f"{picture.path} is a JPEG, which does not keep the numbers of labels. Save it as PNG.")
    if picture.is_coloured and opaque.all() and (level < white * STROKE).mean() < 1 / 2:
        from_white = white - colours.min(axis=2)
        if (from_white < white * STROKE).mean() > (level < white * STROKE).mean():
            on_white = above_ground(from_white, lossy=picture.lossy)
            if on_white is not None and (on_white & (chroma_of(colours) == 0)).sum() <= on_white.sum() / 2:
                return on_white, False
        if not is_flat(level) and (strokes := strokes_in(colours, lossy=picture.lossy)) is not None:
            return strokes > 0, False  # On a grey photograph.
    if level.all() and not picture.lossy:
        labels = np.unique(picture.numbers)
        few = 1 < len(labels) <= MOST_LABELS
        if indices is not None and labels[0] == 0 < labels[-1] and (few or is_flat(level)):
            return indices != 0, True
        if few and level.min() > level.max() / 32:
            shares = ", ".join(f"{picture.name(label)} on {(picture.numbers == label).mean():.0%}" for label in labels)
            raise UnclearMask(
                f"{picture.path} has a label on every pixel, as ilastik writes them: {shares}.",
                {f"The mold is label {name}": name for name in map(picture.name, labels)},
            )
    if (mask := above_ground(level, lossy=picture.lossy)) is None:
        raise MoldRestoreError(
            f"{picture.path} is a photograph or a map of many shades, in which the mask cannot be told from the "
            f"ground. {_PLAIN_GROUND} From ilastik, export the simple segmentation."
        )
    return mask, not picture.is_coloured or bool(opaque.all())


def _labelled(picture: _Picture, label: str) -> np.ndarray:
    try:
        mask = picture.numbers == (int(label.removeprefix("#"), 16) if picture.by_colour else float(label))
    except ValueError:
        raise MoldRestoreError(f"The mold is white, black or the number of a label, not '{label}'.") from None
    if not mask.any():
        raise MoldRestoreError(f"{picture.path} has no label {label}. It holds {_values(picture)}.")
    return mask


def _numbered_marks(picture: _Picture) -> np.ndarray:
    grey = picture.colours[..., 0]
    if picture.lossy:
        raise MoldRestoreError(
            f"{picture.path} is a JPEG, which does not keep the numbers 1 and 2. Save the marks as PNG, or paint mold "
            "in red and clean paint in blue."
        )
    for marks in (grey, picture.indices):
        if marks is not None and np.isin(marks, (0, 1, 2)).all():
            return marks.astype(np.uint8)
    raise MoldRestoreError(
        f"{picture.path} holds the values {_values(picture)}, but marks are 1 for mold, 2 for clean and 0 elsewhere. "
        "Or paint mold in red and clean paint in blue. If it is a finished mask, load it as a mask."
    )


def _values(picture: _Picture) -> str:
    return ", ".join(map(picture.name, np.unique(picture.numbers)[:MOST_LABELS]))


def _no_data_of_tiff(path: Path) -> float | None:
    import tifffile

    with tifffile.TiffFile(path) as file:
        return gdal_meaning(file.pages.first, 1)[0]["no_data"]


def _read(path: Path, scan: Cube | tuple[int, int], what: str) -> _Picture:
    size = tuple(scan.size if isinstance(scan, Cube) else scan)

    def check_size(found: tuple[int, ...]) -> None:
        if found != size:
            turned = " It seems to be turned on its side." if found[::-1] == size else ""
            raise MoldRestoreError(
                f"The size of the {what} in {path} is {found[1]} wide x {found[0]} high, but the scan is "
                f"{size[1]} x {size[0]}.{turned} Use a file made for this scan."
            )

    with decoding(path):
        if is_header(path) or (path.suffix.lower() in DATA_SUFFIXES and header_of(path)):
            (values, source, _), indices, lossy = map_envi(path), None, False
            no_data = no_data_value(source.header, values.dtype)
            if values.shape[2] > 1:
                raise MoldRestoreError(f"{path} has {values.shape[2]} bands, so it is a scan and not the {what}.")
            check_size(values.shape[:2])
        else:
            values, indices = read_labels(path, check_size)
            with path.open("rb") as file:
                start = file.read(2)
            lossy, no_data = start == b"\xff\xd8", _no_data_of_tiff(path) if start in (b"II", b"MM") else None
    if no_data and values.shape[2] == 1 and ((values != no_data) & (values != 0)).any():  # Or it is the mask itself.
        values = np.where(values == no_data, 0, values)
    values = values.astype(np.uint8) if values.dtype == bool else np.nan_to_num(values)
    if values.dtype.kind == "f" and values.shape[2] > 1 and np.allclose(values.sum(axis=2), 1, atol=0.01):
        raise MoldRestoreError(f"{path} holds probabilities of labels. From ilastik, export the simple segmentation.")
    if values.shape[2] not in (2, 4):
        return _Picture(path, values, np.ones(size, bool), indices, lossy)
    opaque = values[..., -1] > 0
    return _Picture(path, values[..., :-1] * opaque[..., None], opaque, indices, lossy)
