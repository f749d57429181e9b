"""A photograph as a cube of one or three wide bands of linear light."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ...cube import Cube, Source
from ...errors import MoldRestoreError
from ...photograph import GREY_NM, NO_DATA, RED_GREEN_BLUE_NM, Photograph
from ...progress import SILENT, Progress
from ..envi.reading import RESTORED
from ..images import read_image, upright
from ..scratch import scratch_array
from ..stacks.planes import Treatment
from .profiles import Colours, colours_of, name_of
from .tags import Tags, tags_of

LABELLED = "Virtual restoration"
"""Begins the description of a restored photograph."""
LOSSY = "JPEG compression has blurred its colours. If there is a TIFF of this picture, prefer that."
AS_SRGB = "so it was taken as sRGB"


def read_photograph(path: Path, treatment: Treatment = Treatment(), progress: Progress = SILENT) -> Cube:  # noqa: B008
    progress.update(0, "Reading the photograph")
    tags = tags_of(path)
    pixels, indices = read_image(path)
    progress.update(0.8, "Reading the photograph")
    notes = []
    if indices is not None:
        pixels = pixels[..., :3] if pixels[..., 3:].min(initial=255) == 255 else pixels
        notes.append("The picture has a palette of few colours. It is restored as RGB.")
    if tags.orientation in range(2, 9):
        pixels = upright(pixels, tags.orientation) if treatment.upright else pixels
        if treatment.upright and tags.orientation in range(5, 9) and "dpi" in tags.kept:
            tags = replace(tags, kept={**tags.kept, "dpi": tags.kept["dpi"][::-1]})
        done = "was turned upright, as its orientation tag says" if treatment.upright else "was not turned upright"
        notes.append(f"The picture {done}.")
    if tags.is_lossy:
        notes.append(LOSSY)
    header = {RESTORED: tags.description} if tags.description.startswith(LABELLED) else {}
    if header:
        notes.append("This picture is itself a virtual restoration, and not a measurement.")
    source = Source(path, (path,), header=header, interleave="bip", options=treatment._asdict())
    cube = from_pixels(pixels, path.stem, tags, linearise=treatment.linearise)
    return replace(cube, notes=(*cube.notes, *notes), source=source)


def from_pixels(pixels: np.ndarray, name: str, tags: Tags = Tags(), *, linearise: bool = True) -> Cube:  # noqa: B008
    """From upright (rows, columns, channels) of uint8 or uint16. With two or four channels, the last is alpha."""
    if pixels.dtype not in (np.uint8, np.uint16):
        raise MoldRestoreError(f"{name} holds {pixels.dtype} values. A photograph needs 8 or 16 bits a channel.")
    channels, top = 3 if pixels.shape[2] >= 3 else 1, np.iinfo(pixels.dtype).max
    stored, notes = pixels[..., :channels], []
    if channels == 3 and _is_grey(stored[::16, ::16]) and _is_grey(stored):
        stored = stored[..., :1]
    colours, profile, note = _colours(tags, stored.shape[2], top + 1)
    if not linearise:
        colours = Colours((np.linspace(0, 1, top + 1, dtype=np.float32),) * stored.shape[2], colours.to_srgb)
        note = "The picture's values were taken as proportional to the light, whatever tone curve it declares."
    notes.append(note)
    if stored.shape[2] == 1:
        notes.append("The picture is grey, so it is one band. If it is one of several, open their folder instead.")
    if pixels.shape[2] > channels:
        hidden = pixels[..., -1] < (top if tags.kept.get("premultiplied") else top // 2)
        if hidden.any() and not hidden.all():
            stored = with_room(stored, stored.shape[2])
            stored[hidden] = NO_DATA
            notes.append("Transparent pixels are neither used nor changed.")
    return Cube.from_photograph(
        Photograph(pixels, colours.tones, colours.to_srgb, profile, colours.corrected, tags.kept),
        stored,
        RED_GREEN_BLUE_NM if stored.shape[2] == 3 else GREY_NM,
        name=name,
        notes=tuple(notes),
    )


def with_room(stored: np.ndarray, bands: int) -> np.ndarray:
    """A copy in a type that also holds `NO_DATA`, with this many bands. Any new one is still empty."""
    wider = scratch_array((*stored.shape[:2], bands), np.promote_types(stored.dtype, np.int8))
    wider[..., : stored.shape[2]] = stored
    return wider


def _is_grey(pixels: np.ndarray) -> bool:
    return all(np.array_equal(pixels[..., 0], pixels[..., other]) for other in (1, 2))


def _colours(tags: Tags, channels: int, levels: int) -> tuple[Colours, bytes | None, str]:
    """With the profile that holds, and a note. Like a viewer, it passes over a profile that cannot be used."""
    note = tags.declared or f"The picture has no colour profile, {AS_SRGB}."
    if tags.profile:
        try:
            note = tags.declared or f"The picture's colour profile was used ({name_of(tags.profile)})."
            return colours_of(tags.profile, channels, levels), tags.profile, note
        except ValueError:
            note = f"The picture's colour profile is damaged or does not suit it, {AS_SRGB}."
    return colours_of(None, channels, levels), None, note
