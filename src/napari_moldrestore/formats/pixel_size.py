"""The size of a pixel on the object, where a file states one that can be believed."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

from ..cube import Cube
from ..errors import MoldRestoreError
from .envi.header import items
from .envi.reading import RESTORED
from .images import decoding, is_tiff, opened_with_pillow

FINEST_MM, COARSEST_MM = 0.0001, 10
"""From a microscope to a mural. Beyond these lie maps of the Earth, and the 1 that stands for no size."""
MOST_UNEVEN = 0.01
SCREEN_DPI = (72, 96)
USUAL_DPI = (120, 144, 150, 180, 200, 240, 300, 314, 350, 360, 400, 480, 600)
"""Cameras and raw converters write these for the printer, however far away the object was."""
_MM_PER_UNIT = {
    r"mm|milli.*": 1.0,
    r"cm|centi.*": 10.0,
    r"(?:[uµμ]|\\xb5|\\u00b5)m|micro.*": 1e-3,
    r"nm|nano.*": 1e-6,
    r"m|met(?:er|re)s?": 1e3,
    r"in|inch(?:es)?": 25.4,
}
_EXIF = 34665
_EXPOSURE = {"ExposureTime": 33434, "FNumber": 33437, "FocalLength": 37386}


class _Stated(NamedTuple):
    across: float
    down: float
    unit: str
    where: str
    doubt: str = ""
    """Why it says nothing about the object."""


def with_pixel_size(cube: Cube) -> Cube:
    """The cube with `Source.pixel_mm` and `pixel_note` filled in."""
    source = cube.source
    assert source is not None
    try:
        stated = _in_header(source.header) or _in_picture(source.data_files[0], RESTORED in source.header)
    except MoldRestoreError, ArithmeticError, LookupError, TypeError, ValueError, ElementTree.ParseError:
        return cube  # A faulty tag is no reason to refuse a scan.
    units = (mm for name, mm in _MM_PER_UNIT.items() if stated and re.fullmatch(name, stated.unit.lower()))
    if stated is None or (unit := next(units, None)) is None or not (stated.across > 0 and stated.down > 0):
        return cube
    across, down, doubt = stated.across * unit, stated.down * unit, stated.doubt
    if not FINEST_MM <= across <= COARSEST_MM:
        doubt = f"it would make a pixel {across:g} mm wide"
    elif abs(down / across - 1) > MOST_UNEVEN:
        doubt = f"its pixels of {across:.4g} × {down:.4g} mm are not square"
    if doubt:
        return replace(cube, source=replace(source, pixel_note=f"The {stated.where} is not used: {doubt}."))
    mm, note = float(f"{(across * down) ** 0.5:.5g}"), f"The pixel size is from the {stated.where}."
    return replace(cube, source=replace(source, pixel_mm=mm, pixel_note=note))


def _in_header(header: Mapping[str, str]) -> _Stated | None:
    """HySpex's "Pixelsize x" is an angle, and is not among these."""
    for key, at in (("pixel size", 0), ("map info", 5)):
        if key in header:
            entries, unit = items(header[key]), re.search(r"(?i)units[\s=]+([^\s,}]+)", header[key])
            return _Stated(float(entries[at]), float(entries[at + 1]), unit[1] if unit else "m", f"header's '{key}'")
    return None


def _in_picture(path: Path, is_derived: bool) -> _Stated | None:
    """A derived picture has kept its original's resolution, but not the signs of a camera."""
    with decoding(path):
        if is_tiff(path):
            return _in_tiff(path, is_derived)
        if path.suffix.lower() not in (".png", ".jpg", ".jpeg", ".jpe"):
            return None
        from PIL import Image

        with opened_with_pillow(path) as image:
            exif = Image.Image.getexif(image).get_ifd(_EXIF)  # A PNG's own would decode the picture.
            dpi = image.info.get("dpi")
            return _resolution(dpi, is_derived or any(code in exif for code in _EXPOSURE.values())) if dpi else None


def _in_tiff(path: Path, is_derived: bool) -> _Stated | None:
    import tifffile

    with tifffile.TiffFile(path) as file:
        page = file.pages.first
        pixels = ElementTree.fromstring(file.ome_metadata).find(".//{*}Pixels") if file.ome_metadata else None
        if pixels is not None and "PhysicalSizeX" in pixels.attrib:
            across, down = (float(pixels.attrib[f"PhysicalSize{axis}"]) for axis in "XY")
            return _Stated(across, down, pixels.get("PhysicalSizeXUnit", "um"), "TIFF's OME metadata")
        if "XResolution" not in page.tags:
            return None
        if unit := (file.imagej_metadata or {}).get("unit"):
            across, down = page.get_resolution()
            return _Stated(1 / across, 1 / down, str(unit), "TIFF's ImageJ scale")
        if page.resolutionunit == tifffile.RESUNIT.NONE:
            return None
        exif = page.tags.valueof("ExifTag", {})
        from_camera = is_derived or any(name in exif or name in page.tags for name in _EXPOSURE)
        return _resolution(page.get_resolution(tifffile.RESUNIT.INCH), from_camera)


def _resolution(dpi: Any, from_camera: bool) -> _Stated:
    across, down = map(float, dpi)
    doubt = ""
    if round(across) in SCREEN_DPI:
        doubt = "programs write that whatever the object's size"
    elif from_camera and round(across) in USUAL_DPI:
        doubt = "a camera writes that whatever the object's size"
    return _Stated(1 / across, 1 / down, "in", f"file's resolution of {across:.4g} dpi", doubt)
