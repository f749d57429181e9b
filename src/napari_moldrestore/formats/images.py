"""Single pictures, as PNG or TIFF."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import MoldRestoreError
from .atomic import atomic

TIFF_SUFFIXES = (".tif", ".tiff")
IMAGE_SUFFIXES = (".png", *TIFF_SUFFIXES)


def is_tiff(path: Path) -> bool:
    return path.suffix.lower() in TIFF_SUFFIXES


def write_image(path: Path | str, array: np.ndarray, *, palette: np.ndarray | None = None) -> None:
    """Write a grey or RGB(A) array. PNG holds 8 bits, or 16 for grey; TIFF holds any type.

    With a (colours, 3) uint8 `palette`, the array holds uint8 indices into it.
    """
    path = Path(path)
    if path.suffix.lower() not in IMAGE_SUFFIXES:
        raise MoldRestoreError(f"{path} must end in .png or .tif.")
    fits_png = array.dtype == np.uint8 or (array.dtype == np.uint16 and array.ndim == 2)
    if not (fits_png or is_tiff(path)):
        raise MoldRestoreError(f"{path} cannot hold {array.dtype} values as PNG. End its name in .tif.")
    with atomic(path) as draft:
        if not (fits_png or (array.dtype == np.float32 and array.ndim == 2)):
            import tifffile  # Slower to import than Pillow, so only for what Pillow cannot write.

            photometric = "rgb" if array.ndim == 3 else "minisblack"
            tifffile.imwrite(draft, array, photometric=photometric, metadata=None)
        else:
            from PIL import Image

            image = Image.fromarray(array)
            if palette is not None:
                image.putpalette(palette.tobytes())
            image.save(draft, compress_level=3)


def read_image(path: Path) -> tuple[np.ndarray, np.ndarray | None]:
    """A picture as (rows, columns, channels), the way that an editor shows it, and its palette indices if it has any.

    With two or four channels, the last is alpha.
    """
    with decoding(path):
        return _read_tiff(path) if is_tiff(path) else _read_with_pillow(path)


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


def full_series(file: Any) -> list[Any]:
    """A TiffFile's pictures without the previews, which may come first."""
    return [series for series in file.series if not series.keyframe.is_reduced] or file.series


def is_negative(file: Any, page: Any) -> bool:
    """Whether zero is white. tifffile itself writes boolean arrays so, and its own files are not turned round."""
    import tifffile

    return page.photometric == tifffile.PHOTOMETRIC.MINISWHITE and page.dtype.kind in "bu" and not file.is_shaped


def _read_tiff(path: Path) -> tuple[np.ndarray, np.ndarray | None]:
    import tifffile

    with tifffile.TiffFile(path) as file:
        series = full_series(file)[0]
        page = series.keyframe
        if series.size != page.size:
            raise MoldRestoreError(f"{path} holds {len(series)} pages, where one picture is needed.")
        values = page.asarray()
        values = np.moveaxis(values, page.axes.index("S"), 2) if "S" in page.axes else values[..., None]
        if page.photometric == tifffile.PHOTOMETRIC.PALETTE and page.colormap is not None:
            colours = page.colormap.T >> (8 if page.colormap.max() > 255 else 0)
            return colours.astype(np.uint8)[values[..., 0].astype(np.uint16)], values[..., 0]
        if page.photometric == tifffile.PHOTOMETRIC.SEPARATED or values.shape[2] > 4:
            raise MoldRestoreError(f"{path} is neither grey nor RGB. Save it as one of those.")
        if page.extrasamples == (tifffile.EXTRASAMPLE.UNSPECIFIED,):  # Such as a saved selection: not transparency.
            values = values[..., :-1]
        return ~values if is_negative(file, page) else values, None


def _read_with_pillow(path: Path) -> tuple[np.ndarray, np.ndarray | None]:
    from PIL import Image

    with Image.open(path) as image:
        if image.mode == "P":
            return np.asarray(image.convert("RGBA")), np.asarray(image)
        if image.format == "PNG" and image.mode in ("RGB", "RGBA") and ";16" in str(image.tile[0][3]):
            from imagecodecs import png_decode  # Pillow would keep only the upper 8 bits.

            return png_decode(path.read_bytes()), None
        shown = image.mode == "CMYK" or (image.has_transparency_data and image.mode in ("L", "RGB"))
        return np.atleast_3d(np.asarray(image.convert("RGBA") if shown else image)), None
