"""Single pictures, as PNG or TIFF."""

import io
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import MoldRestoreError
from .png import SIGNATURE, check_png
from .writing.atomic import atomic
from .writing.seal import BLANK, is_sealed, refuse_foreign, sealed

TIFF_SUFFIXES = (".tif", ".tiff")
IMAGE_SUFFIXES = (".png", *TIFF_SUFFIXES)
LARGEST_PIXELS = 500_000_000
LARGEST_SPARE_TILE = 4096**2
"""A TIFF's tiles may be larger than its picture, but each is unpacked whole."""
ORIENTATION = 274

SizeCheck = Callable[[tuple[int, ...]], object]


def is_tiff(path: Path) -> bool:
    return path.suffix.lower() in TIFF_SUFFIXES


def write_image(path: Path | str, array: np.ndarray, *, palette: np.ndarray | None = None, kind: str = "") -> None:
    """Write `encoded` as the name's ending says. It replaces only a picture of ours, of this `kind` or of none."""
    path = Path(path)
    refuse_image(path, kind)
    if not (_fits_png(array) or is_tiff(path)):
        raise MoldRestoreError(f"{path} cannot hold {array.dtype} values as PNG. End its name in .tif.")
    with atomic(path) as draft:
        draft.write_bytes(encoded(array, tiff=is_tiff(path), palette=palette, kind=kind))


def refuse_image(path: Path, kind: str = "") -> None:
    """Raise if `write_image` may not write here."""
    if path.suffix.lower() not in IMAGE_SUFFIXES:
        raise MoldRestoreError(f"{path} must end in .png or .tif.")
    refuse_foreign(path, lambda path: is_sealed(path) or is_sealed(path, kind))


def encoded(array: np.ndarray, *, tiff: bool = False, palette: np.ndarray | None = None, kind: str = "") -> bytes:
    """(rows, columns) or (rows, columns, 3) values as a sealed PNG or TIFF. `palette` is (colours, 3) uint8."""
    file = io.BytesIO()
    if not (_fits_png(array) or (array.dtype == np.float32 and array.ndim == 2)):
        import tifffile  # Slower to import than Pillow, so only for what Pillow cannot write.

        photometric = "rgb" if array.ndim == 3 else "minisblack"
        tifffile.imwrite(file, array, photometric=photometric, metadata=None, software=BLANK)
    else:
        from PIL import Image, PngImagePlugin, TiffImagePlugin  # Named, or Pillow would load every format.

        image = Image.fromarray(array)
        if palette is not None:
            image.putpalette(palette.tobytes())
        if tiff:
            image.save(file, TiffImagePlugin.TiffImageFile.format, compression="tiff_adobe_deflate", software=BLANK)
        else:
            (fields := PngImagePlugin.PngInfo()).add_text("Software", BLANK)
            image.save(file, "PNG", compress_level=3, pnginfo=fields)
    return sealed(file.getvalue(), kind)


def read_image(path: Path) -> tuple[np.ndarray, np.ndarray | None]:
    """A picture as (rows, columns, channels) in the colours that an editor shows, and any palette indices.

    With two or four channels, the last is alpha. It is not turned `upright`.
    """
    return _read(path, lambda size: None, labels=False)[:2]


def read_labels(path: Path, check_size: SizeCheck) -> tuple[np.ndarray, np.ndarray | None]:
    """The same for a mask or marks: upright, and without ImageJ's lookup tables, which only colour the numbers.

    `check_size` gets the rows and columns before any pixel is unpacked.
    """
    values, indices, orientation = _read(path, check_size, labels=True)
    return upright(values, orientation), None if indices is None else upright(indices, orientation)


@contextmanager
def decoding(path: Path) -> Iterator[None]:
    """Turn the many kinds of error that image decoders raise on a damaged file into ours."""
    try:
        yield
    except MoldRestoreError:
        raise
    except FileNotFoundError:
        raise MoldRestoreError(f"{path} does not exist.") from None
    except Exception as error:
        raise MoldRestoreError(f"{path} could not be read as a picture ({error}). Save it as PNG or TIFF.") from error


def upright(values: np.ndarray, orientation: object) -> np.ndarray:
    """A view of (rows, columns, ...) as it is shown under this value of TIFF's and EXIF's tag 274, Orientation.

    Scans and masks both go through here, so that they agree. Any value but 2 to 8 changes nothing.
    """
    if orientation in (5, 6, 7, 8):
        values = values.swapaxes(0, 1)
    return values[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]


def opened_with_pillow(path: Path) -> Any:
    """Without `Image.open`'s own limit on pixels, which a stitched scroll or a large photograph exceeds."""
    from PIL import Image, JpegImagePlugin, PngImagePlugin

    with path.open("rb") as file:
        start = file.read(len(SIGNATURE))
    if start == SIGNATURE:
        return PngImagePlugin.PngImageFile(path)
    return JpegImagePlugin.JpegImageFile(path) if start.startswith(b"\xff\xd8\xff") else Image.open(path)


def full_series(file: Any) -> list[Any]:
    """A TiffFile's pictures without the previews, which may come first."""
    return [series for series in file.series if not series.keyframe.is_reduced] or file.series


def is_negative(file: Any, page: Any) -> bool:
    """Whether zero is white. tifffile itself writes boolean arrays so, and its own files are not turned round."""
    import tifffile

    return page.photometric == tifffile.PHOTOMETRIC.MINISWHITE and page.dtype.kind in "bu" and not file.is_shaped


def _fits_png(array: np.ndarray) -> bool:
    return array.dtype == np.uint8 or (array.dtype in (np.uint16, bool) and array.ndim == 2)


def _read(path: Path, check_size: SizeCheck, labels: bool) -> tuple[np.ndarray, np.ndarray | None, object]:
    """The values, the indices and the orientation."""

    def check(size: tuple[int, int], orientation: object) -> None:
        rows, columns = upright(np.broadcast_to(0, size), orientation).shape
        check_size((rows, columns))
        if rows * columns > LARGEST_PIXELS:
            raise MoldRestoreError(f"{path} is {columns} x {rows} pixels, but the limit is {LARGEST_PIXELS:,}.")

    with decoding(path):
        with path.open("rb") as file:
            read = _read_tiff if file.read(2) in (b"II", b"MM") else _read_with_pillow  # Whatever its name says.
        return read(path, check, labels)


def _read_tiff(path: Path, check: Callable[..., None], labels: bool) -> tuple[np.ndarray, np.ndarray | None, object]:
    import tifffile

    with tifffile.TiffFile(path) as file:
        series = full_series(file)[0]
        page = series.keyframe
        check((page.imagelength, page.imagewidth), orientation := page.tags.valueof(ORIENTATION))
        if series.size != page.size or page.imagedepth > 1:
            raise MoldRestoreError(f"{path} holds several pages, where one picture is needed.")
        if page.photometric == tifffile.PHOTOMETRIC.SEPARATED or page.samplesperpixel > 4:
            raise MoldRestoreError(f"{path} is neither grey nor RGB. Save it as one of those.")
        if math.prod(page.chunks) > 4 * max(page.size, LARGEST_SPARE_TILE):
            raise ValueError("its tiles are far larger than the picture")
        ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))
        if len(page.dataoffsets) < math.prod(page.chunked) or max(ends) > file.filehandle.size:
            raise ValueError("it is damaged or cut short")
        values = page.asarray()
        values = np.moveaxis(values, page.axes.index("S"), 2) if "S" in page.axes else values[..., None]
        if labels and file.is_imagej:
            return values, None, orientation
        if page.photometric == tifffile.PHOTOMETRIC.PALETTE and page.colormap is not None:
            colours = page.colormap.T >> (8 if page.colormap.max() > 255 else 0)
            return colours.astype(np.uint8)[values[..., 0].astype(np.uint16)], values[..., 0], orientation
        if page.extrasamples == (tifffile.EXTRASAMPLE.UNSPECIFIED,) and values.dtype.kind != "f":
            values = values[..., :-1]  # Such as a saved selection: not transparency.
        return ~values if is_negative(file, page) else values, None, orientation


def _read_with_pillow(
    path: Path, check: Callable[..., None], labels: bool
) -> tuple[np.ndarray, np.ndarray | None, object]:
    from PIL import Image

    with opened_with_pillow(path) as image:
        # A PNG's own `getexif` would unpack the pixels, in search of a tag behind them that editors never write.
        check(image.size[::-1], orientation := Image.Image.getexif(image).get(ORIENTATION))
        if image.format == "PNG":
            check_png(content := path.read_bytes())
            if image.mode in ("RGB", "RGBA") and ";16" in str(image.tile[0][3]):
                from imagecodecs import png_decode  # Pillow would keep only the upper 8 bits.

                return png_decode(content), None, orientation
        inverting = image.mode == "P" and image.getpalette() == np.arange(255, -1, -1).repeat(3).tolist()
        if image.mode == "P" and not (labels and inverting):
            return np.asarray(image.convert("RGBA")), np.asarray(image), orientation
        shown = image.mode == "CMYK" or (image.has_transparency_data and image.mode in ("L", "RGB"))
        return np.atleast_3d(np.asarray(image.convert("RGBA") if shown else image)), None, orientation
