"""Writing a photograph as TIFF or PNG, with its own depth and profile. No EXIF is passed on, and so no GPS position."""

import io
import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from ...cube import Cube
from ...errors import MoldRestoreError
from ...photograph import NO_DATA, Photograph
from ...progress import SILENT, Progress
from ..images import IMAGE_SUFFIXES, is_tiff
from ..png import SIGNATURE
from ..writing.atomic import atomic
from ..writing.guard import refuse_source
from ..writing.seal import BLANK, is_sealed, refuse_foreign, sealed

KIND = "photograph"
"""Of its seal, so that a photograph never replaces a mask, nor a mask a photograph."""
_CREDITS = ("Artist", "Copyright")
_PNG_HEADER_BYTES = len(SIGNATURE) + 25


def refuse_photograph(path: Path) -> None:
    """Raise if `write_photograph` may not write here."""
    if path.suffix.lower() not in IMAGE_SUFFIXES:
        jpeg = " JPEG would change every pixel." * (path.suffix.lower() in (".jpg", ".jpeg"))
        raise MoldRestoreError(f"A photograph is written as TIFF or PNG, so {path} must end in .tif or .png.{jpeg}")
    refuse_foreign(path, lambda path: is_sealed(path, KIND))


def write_photograph(path: Path, cube: Cube, description: str = "", *, progress: Progress = SILENT) -> None:
    """The file's own numbers, upright, with the cube's changes. An infrared band is not written."""
    photograph = cube.photograph
    assert photograph is not None
    refuse_source(cube, path)
    refuse_photograph(path)
    if photograph.tags.get("premultiplied") and not is_tiff(path):
        raise MoldRestoreError(f"PNG cannot hold this photograph's kind of transparency. End {path} in .tif.")
    pixels = np.array(photograph.pixels, order="C")
    colours = pixels[..., : 3 if pixels.shape[2] >= 3 else 1]
    for strip in progress.part(0, 0.3).over(cube.strips(), "Writing the photograph"):
        stored = cube.read_stored(strip, slice(photograph.colours))
        np.copyto(colours[strip], stored, casting="unsafe", where=stored != NO_DATA)
    encode = _as_tiff if is_tiff(path) else _as_png
    content = sealed(encode(pixels[..., 0] if pixels.shape[2] == 1 else pixels, photograph, description), KIND)
    progress.update(1, "Writing the photograph")
    with atomic(path) as draft:
        draft.write_bytes(content)


def write_copy(path: Path, cube: Cube, progress: Progress = SILENT) -> dict[str, Any]:
    """Write a photograph that has no file, with any infrared band beside it. Returns the options that open them."""
    from imagecodecs import cms_profile

    from .reading import from_pixels
    from .tags import Tags

    write_photograph(path, cube, progress=progress)
    assert cube.photograph is not None
    if not cube.photograph.is_pair:
        return {}
    light, top = cube.read(bands=[-1]), np.iinfo(np.uint16).max
    pixels = np.rint(np.dstack([np.nan_to_num(light), np.isfinite(light)]) * top).astype(np.uint16)
    infrared = path.with_suffix(".infrared.tif")
    write_photograph(infrared, from_pixels(pixels, infrared.name, Tags(cms_profile("gray", gamma=1.0))))
    recorded = cube.source.options.get("alignment", {}) if cube.source else {}
    return {"infrared": infrared.name, "alignment": {**recorded, "matrix": np.eye(3).tolist()}}


def _as_tiff(pixels: np.ndarray, photograph: Photograph, description: str) -> bytes:
    import tifffile

    file, tags, channels = io.BytesIO(), photograph.tags, photograph.pixels.shape[2]
    alpha = "assocalpha" if tags.get("premultiplied") else "unassalpha"
    tifffile.imwrite(
        file,
        pixels,
        photometric="rgb" if channels >= 3 else "minisblack",
        planarconfig="contig" if channels > 1 else None,
        extrasamples=[alpha] if channels in (2, 4) else None,
        iccprofile=photograph.profile,
        description=description or None,
        software=BLANK,
        metadata=None,
        resolution=tags.get("dpi"),
        extratags=[(name, "s", 0, tags[name].encode(errors="replace"), True) for name in _CREDITS if name in tags],
    )
    return file.getvalue()


def _as_png(pixels: np.ndarray, photograph: Photograph, description: str) -> bytes:
    """Pillow cannot write 16-bit colour, and imagecodecs no tags. So the one's chunks go into the other's file."""
    from imagecodecs import png_encode
    from PIL.PngImagePlugin import PngInfo, putchunk

    fields, tags = PngInfo(), photograph.tags
    for name, text in {"Software": BLANK, "Description": description, **tags}.items():
        if text and isinstance(text, str):
            fields.add_text(name, text)
    if photograph.profile:
        fields.add(b"iCCP", b"ICC profile\0\0" + zlib.compress(photograph.profile))
    if "dpi" in tags:
        fields.add(b"pHYs", struct.pack(">IIB", *(round(dpi / 0.0254) for dpi in tags["dpi"]), 1))
    content, file = png_encode(pixels, level=3), io.BytesIO()
    file.write(content[:_PNG_HEADER_BYTES])
    for kind, data, _ in fields.chunks:
        putchunk(file, kind, data)
    file.write(content[_PNG_HEADER_BYTES:])
    return file.getvalue()
