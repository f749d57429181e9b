"""What a TIFF's or a PNG's tags say about its bands, without decoding it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from ...errors import MoldRestoreError
from ..envi import header
from ..envi.scale import no_data_value
from ..images import decoding, full_series, is_tiff, read_image
from ..wavelengths.lists import MissingWavelengths, from_labels, stated_wavelengths
from .curves import SRGB, Curve
from .planes import Plane

_ORIENTATION, _EXIF, _COLOUR_SPACE = 274, 34665, 40961


def plane_of(path: Path) -> Plane:
    """A picture of one band."""
    with decoding(path):
        return _tiff_plane(path) if is_tiff(path) else _png_plane(path)


def described(page: Any) -> dict[str, Any]:
    """The fields of a `Plane` that a TiffPage gives."""
    exif = page.tags.valueof("ExifTag", {})
    curve: Curve | None = page.iccprofile or (SRGB if exif.get("ColorSpace") == 1 else None)
    return {
        "size": (page.imagelength, page.imagewidth),
        "dtype": page.dtype,
        "bits": page.bitspersample,
        "curve": curve,
        "orientation": int(page.tags.valueof("Orientation", 0)),
    }


def gdal_meaning(page: Any, bands: int) -> list[dict[str, Any]]:
    """Each band's gain, offset and no-data value, as fields of a `Plane`."""
    no_data = no_data_value(
        {"data ignore value": page.tags.valueof("GDAL_NODATA", "")}, np.promote_types(page.dtype, "u1")
    )
    items = _gdal_items(page)
    return [
        {"gain": float(items[band].get("scale", 1)), "offset": float(items[band].get("offset", 0)), "no_data": no_data}
        for band in range(bands)
    ]


def tagged_wavelengths(file: Any, pages: Sequence[Any], bands: int) -> tuple[np.ndarray, list[str]]:
    """From OME's channels or GDAL's band metadata, or else from the labels of ImageJ, OME, GDAL or the pages."""
    channels, items = _ome_channels(file), _gdal_items(pages[0])
    fault = MissingWavelengths("The TIFF's pages have no wavelengths.", bands)
    for values, unit, where in _stated(channels, items, bands):
        if len(values) == bands and all(values):
            with suppress(MissingWavelengths):
                return stated_wavelengths(" ".join(values), unit.lower(), bands)[0], [
                    f"The wavelengths were read from {where}."
                ]
    for labels in (
        (file.imagej_metadata or {}).get("Labels", []),
        [channel.get("Name", "") for channel in channels],
        [items[band].get("description", "") for band in range(bands)],
        [items[-1].get(f"band_{band + 1}", "") for band in range(bands)],
        *([str(page.tags.valueof(name, "")) for page in pages] for name in ("PageName", "ImageDescription")),
    ):
        try:
            if len(labels) == bands and (nm := from_labels(labels)) is not None:
                return nm, ["The wavelengths were read from the labels of the TIFF's pages."]
        except MissingWavelengths as error:
            fault = error
    raise fault


def _stated(
    channels: list[dict[str, str]], items: dict[int, dict[str, str]], bands: int
) -> Iterator[tuple[list[str], str, str]]:
    """Lists of wavelengths as text, with their unit and where they stand. Under LEDs, OME's lamp is the band."""
    for key in ("EmissionWavelength", "ExcitationWavelength"):
        unit = channels[0].get(f"{key}Unit", "nm") if channels else ""
        yield [channel.get(key, "") for channel in channels], unit, "the TIFF's OME metadata"
    unit = items[0].get("wavelength_units") or items[-1].get("wavelength_units", "")
    for key, own_unit in (("wavelength", unit), ("central_wavelength_um", "um"), ("central_wavelength", unit)):
        yield [items[band].get(key, "") for band in range(bands)], own_unit, "the TIFF's GDAL metadata"
    yield header.items(items[-1].get("wavelength", "")), unit, "the TIFF's GDAL metadata"


def _ome_channels(file: Any) -> list[dict[str, str]]:
    """The channels of its first image or, where each band is an image, of them all."""
    with suppress(ElementTree.ParseError):
        images = ElementTree.fromstring(file.ome_metadata or "").iterfind("{*}Image")
        channels = [[channel.attrib for channel in image.iterfind("{*}Pixels/{*}Channel")] for image in images]
        return [one for own in channels for one in own] if all(len(own) == 1 for own in channels) else channels[0]
    return []


def _gdal_items(page: Any) -> dict[int, dict[str, str]]:
    """Each band's metadata under lower-case names. That of the whole file is band -1's."""
    items: dict[int, dict[str, str]] = defaultdict(dict)
    with suppress(ElementTree.ParseError):
        for item in ElementTree.fromstring(page.tags.valueof("GDAL_METADATA", "")).iterfind("Item"):
            name = re.sub(r"\W", "_", item.get("role") or item.get("name", "")).lower()
            items[int(item.get("sample", -1))][name] = (item.text or "").strip()
    return items


def _tiff_plane(path: Path) -> Plane:
    import tifffile

    with tifffile.TiffFile(path) as file:
        page = full_series(file)[0].keyframe
        fields, nm = described(page) | gdal_meaning(page, 1)[0], None
        for values, unit, _ in _stated(_ome_channels(file), _gdal_items(page), 1):
            with suppress(MoldRestoreError):
                nm = nm or float(stated_wavelengths(" ".join(values), unit.lower(), 1)[0][0])
        if page.photometric == tifffile.PHOTOMETRIC.PALETTE:
            fields |= {"dtype": np.dtype("u1"), "bits": 8}
        return Plane(path.name, lambda: read_image(path)[0], nm=nm, in_colour=page.samplesperpixel > 2, **fields)


def _png_plane(path: Path) -> Plane:
    from PIL import Image

    with Image.open(path) as image:
        info, exif = image.info, Image.Exif()
        exif.load(info.get("exif", b""))  # `getexif` would decode the picture.
        deep = ";16" in str(image.tile[0][3]) and image.mode != "LA"
        bits = 16 if deep else 1 if image.mode == "1" else 8
        is_srgb = "srgb" in info or exif.get_ifd(_EXIF).get(_COLOUR_SPACE) == 1
        curve = info.get("icc_profile") or (SRGB if is_srgb else 1 / info["gamma"] if info.get("gamma") else None)
        return Plane(
            path.name,
            lambda: read_image(path)[0],
            size=(image.height, image.width),
            dtype=np.dtype("u2" if deep else "u1"),
            bits=bits,
            curve=curve,
            orientation=int(exif.get(_ORIENTATION, 0)),
            in_colour=image.mode in ("RGB", "RGBA"),
        )
