"""Multispectral captures as one TIFF, with a page or a sample for each band."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...cube import Cube, Source
from ...errors import MoldRestoreError
from ...progress import Progress
from ...tiling import thinned
from ..envi.layout import refuse_too_large
from ..images import decoding, full_series, is_negative
from ..scratch import scratch_array
from ..wavelengths.lists import Given, MissingWavelengths, chosen_wavelengths, list_beside
from ..wavelengths.numbering import FEWEST_BANDS
from .planes import Plane, Treatment, stacked
from .tags import described, gdal_meaning, tagged_wavelengths

MOSTLY = 0.8


def is_one_picture(path: Path) -> bool:
    """Whether a TIFF holds a photograph, and not bands."""
    import tifffile

    with decoding(path), tifffile.TiffFile(path) as file:
        series, *others = full_series(file)
        first, kinds = series.keyframe, tifffile.PHOTOMETRIC
        if series.size != first.size or any(other.keyframe.shape == first.shape for other in others):
            return False
        if first.photometric == kinds.RGB:
            return _is_photograph(file, first, first.samplesperpixel)
        return first.samplesperpixel < FEWEST_BANDS or first.photometric not in (kinds.MINISBLACK, kinds.MINISWHITE)


def read_pages(
    path: Path, wavelengths: Given | None, treatment: Treatment, unused: Collection[str], progress: Progress
) -> Cube:
    import tifffile

    with decoding(path), tifffile.TiffFile(path) as file:
        series, *others = full_series(file)
        first = series.keyframe
        # Pages that were appended one by one, or compressed in another way, count as series of their own.
        alike = [other for other in others if other.keyframe.shape == first.shape]
        pages = [page for part in (series, *alike) for page in part]
        if alike:
            pages.sort(key=lambda page: page.treeindex)
        bands = max(len(pages), series.size // first.size) * first.samplesperpixel
        refuse_too_large(first.imagelength, first.imagewidth, bands)
        tagged = [page.aspage() for page in pages if page is not None]
        if bands < FEWEST_BANDS:
            raise MoldRestoreError(f"This TIFF has {bands} pages: too few for a scan, and too many for a photograph.")
        own = partial(tagged_wavelengths, file, tagged, bands)
        nm, notes, listed = chosen_wavelengths(wavelengths, list_beside(path.parent, path.stem, unused), own, bands)
        if len(alike) < len(others):
            notes.append("Pages of another size than the first were left out.")
        whole = _page_values(path, series, pages, bands, progress)
        planes = _planes(whole, tagged)
        if negative := is_negative(file, first):
            notes.append("The TIFF says that zero is white, so its values were turned round.")
    stack = stacked([_positive(plane) for plane in planes] if negative else planes, treatment, progress, whole)
    if negative and np.may_share_memory(stack.stored, whole):
        stack.gain, stack.offset = -stack.gain, stack.offset + stack.gain * [plane.top for plane in planes]
    return stack.cube(nm, path.stem, notes, Source(path, (path,), listed, options=stack.options))


def _is_photograph(file: Any, page: Any, bands: int) -> bool:
    """GDAL labels any three or four 8-bit bands as RGB, and the fourth as alpha. Real alpha is opaque or flat."""
    if bands > 4:
        return False
    try:
        tagged_wavelengths(file, [page], bands)
    except MissingWavelengths:
        if bands < 4 or page.iccprofile:
            return True
        fourth = np.take(page.asarray(), 3, page.axes.index("S"))[thinned((page.imagelength, page.imagewidth), 256)]
        opaque = fourth == (1 if page.dtype.kind == "f" else 2**page.bitspersample - 1)
        flat = any(np.count_nonzero(np.diff(fourth, axis=axis) == 0) >= MOSTLY * fourth.size for axis in (0, 1))
        return bool(flat or np.count_nonzero(opaque) >= MOSTLY * np.count_nonzero(fourth))
    return False


def _planes(whole: np.ndarray, pages: list[Any]) -> list[Plane]:
    """Programs write a profile or an orientation on the first page alone, and mean it for all."""
    bands, first = whole.shape[2], described(pages[0])
    own = [described(page) for page in pages] if len(pages) == bands else [first] * bands
    return [
        Plane(
            f"Page {band + 1}",
            partial(whole.__getitem__, np.s_[..., band, None]),
            **{name: value or first[name] for name, value in fields.items() if name != "dtype"},
            dtype=fields["dtype"],
            **meaning,
        )
        for band, (fields, meaning) in enumerate(zip(own, gdal_meaning(pages[0], bands), strict=True))
    ]


def _positive(plane: Plane) -> Plane:
    return replace(plane, read=lambda: int(plane.top) - plane.read())


def _page_values(path: Path, series: Any, pages: list[Any], bands: int, progress: Progress) -> np.ndarray:
    first = series.keyframe
    size = first.imagelength, first.imagewidth
    if series.dataoffset is not None and series.size == bands * size[0] * size[1]:
        dtype = series.dtype.newbyteorder(series.parent.byteorder)
        values = np.memmap(path, dtype, "r", series.dataoffset, (series.size // first.size, *first.shape))
    else:
        values = scratch_array((len(pages), *first.shape), np.result_type(*(page.dtype for page in pages)))  # type: ignore[assignment]
        for number, page in enumerate(progress.over(pages, "Reading the bands")):
            values[number] = page.asarray()
    if first.axes.endswith("S"):
        if len(values) > 1:
            raise MoldRestoreError("The pages of this TIFF are colour pictures. Save each band as a grey page.")
        return values[0]
    return values.reshape(bands, *size).transpose(1, 2, 0)
