"""Whether a file is a photograph, and what its tags say, without decoding it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...errors import MoldRestoreError
from ..images import ORIENTATION, TIFF_SUFFIXES, decoding, full_series, is_tiff, opened_with_pillow
from ..stacks.pages import is_one_picture

SUFFIXES = (".jpg", ".jpeg", ".jpe", ".png", *TIFF_SUFFIXES)
RAW_SUFFIXES = (
    *(".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dng", ".eip", ".fff", ".iiq", ".mos", ".nef", ".nrw", ".orf"),
    *(".pef", ".raf", ".rw2", ".rwl", ".sr2", ".srw", ".x3f"),
)
OTHER_SUFFIXES = (".avif", ".bmp", ".gif", ".heic", ".heif", ".jp2", ".jxl", ".psb", ".psd", ".webp")
RAW = (
    "This is a camera's raw file. Develop it in your raw converter, without sharpening, and save it as a 16-bit TIFF "
    "with its colour profile."
)
CMYK = "This picture is in CMYK, for printing. Use the RGB original, or convert it to RGB in an image editor."
_KEPT = {"Artist": 315, "Copyright": 33432}
_EXIF, _INTEROPERABILITY, _COLOUR_SPACE, _DNG_VERSION, _DESCRIPTION = 34665, 40965, 40961, 50706, 270


@dataclass(frozen=True)
class Tags:
    profile: bytes | None = None
    declared: str = ""
    """How the file names its colours without embedding a profile, in the words of a note."""
    orientation: object = None
    description: str = ""
    is_lossy: bool = False
    kept: Mapping[str, Any] = field(default_factory=dict)
    """For `Photograph.tags`."""


def is_photograph(path: Path) -> bool:
    """Also true for the pictures that `tags_of` refuses with advice."""
    if is_tiff(path):
        return is_one_picture(path)
    return path.suffix.lower() in (*SUFFIXES, *RAW_SUFFIXES, *OTHER_SUFFIXES)


def tags_of(path: Path) -> Tags:
    """Raises for a picture that cannot be restored, with what to do instead."""
    if path.suffix.lower() in RAW_SUFFIXES:
        raise MoldRestoreError(RAW)
    if path.suffix.lower() in OTHER_SUFFIXES:
        raise MoldRestoreError(f"{path.suffix} pictures are not read. Save it as TIFF or PNG, with its colour profile.")
    with decoding(path):
        with path.open("rb") as file:
            read = _tiff_tags if file.read(2) in (b"II", b"MM") else _pillow_tags
        return read(path)


def _tiff_tags(path: Path) -> Tags:
    import tifffile

    kinds = tifffile.PHOTOMETRIC
    with tifffile.TiffFile(path) as file:
        page = full_series(file)[0].keyframe
        if page.photometric in (kinds.CFA, kinds.LINEAR_RAW) or _DNG_VERSION in file.pages.first.tags:
            raise MoldRestoreError(RAW)
        if page.photometric == kinds.SEPARATED:
            raise MoldRestoreError(CMYK)
        is_lossy = page.compression == tifffile.COMPRESSION.JPEG
        plain = (kinds.MINISBLACK, kinds.MINISWHITE, kinds.RGB, kinds.PALETTE, *[kinds.YCBCR] * is_lossy)
        if page.photometric not in plain:
            raise MoldRestoreError("This picture is neither RGB nor grey. Convert it to RGB in an image editor.")
        if page.photometric != kinds.PALETTE and (page.bitspersample not in (8, 16) or page.sampleformat != 1):
            raise MoldRestoreError(
                f"This picture has {page.bitspersample}-bit values of the type {page.dtype}. Save a photograph with 8 "
                "or 16 bits a channel. If it is one band of a capture, open the folder of all the bands."
            )
        kept = _credits({code: page.tags.valueof(code) for code in _KEPT.values()})
        with suppress(ArithmeticError, ValueError, TypeError):
            if page.resolutionunit != tifffile.RESUNIT.NONE and "XResolution" in page.tags:
                kept |= _resolution(page.get_resolution(tifffile.RESUNIT.INCH))
        if tifffile.EXTRASAMPLE.ASSOCALPHA in page.extrasamples:
            kept["premultiplied"] = True
        return Tags(page.iccprofile, "", page.tags.valueof(ORIENTATION), page.description, is_lossy, kept)


def _pillow_tags(path: Path) -> Tags:
    from PIL import Image

    from .profiles import adobe_rgb, from_gamma

    with opened_with_pillow(path) as image:
        if image.mode == "CMYK":
            raise MoldRestoreError(CMYK)
        if image.mode == "1":
            raise MoldRestoreError("This picture is only black and white, as a mask is. Open the photograph itself.")
        info, exif = image.info, Image.Image.getexif(image)  # A PNG's own would decode the picture.
        profile, declared = info.get("icc_profile"), ""
        camera = exif.get_ifd(_EXIF)
        if not profile and _INTEROPERABILITY in camera and exif.get_ifd(_INTEROPERABILITY).get(1) == "R03":
            profile, declared = adobe_rgb(), "The camera marked the picture as Adobe RGB."
        elif not profile and ("srgb" in info or camera.get(_COLOUR_SPACE) == 1):
            declared = "The picture is marked as sRGB."
        elif not profile and info.get("gamma"):
            profile = from_gamma(1 / info["gamma"], info.get("chromaticity"), grey=image.mode[0] in "LI")
            declared = f"The picture declares a gamma of {1 / info['gamma']:.2g}." if profile else ""
        kept = _credits({code: exif.get(code) or info.get(name) for name, code in _KEPT.items()})
        description = str(info.get("Description") or exif.get(_DESCRIPTION, ""))
        kept |= _resolution(info.get("dpi", ()))
        return Tags(profile or None, declared, exif.get(ORIENTATION), description, image.format == "JPEG", kept)


def _credits(values: Mapping[int, object]) -> dict[str, Any]:
    return {name: text[:1000] for name, code in _KEPT.items() if isinstance(text := values[code], str) and text.strip()}


def _resolution(dpi: tuple[float, ...]) -> dict[str, Any]:
    return {"dpi": tuple(map(float, dpi))} if len(dpi) == 2 and all(1 < value < 1e6 for value in dpi) else {}
