"""The pictures, maps and curves of a restoration, worked out once for the export and the report."""

from dataclasses import dataclass, replace

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, to_rgb
from PIL import Image

from ... import colour
from ...cube import Cube
from ...evaluation.maps import RAMP, UNMATCHED, Map, difference_map, uncertainty_map
from ...formats.envi.reading import RESTORED, SIMULATED
from ...progress import SILENT, Progress
from ...restoration.result import Restoration
from ...spectra.survey import Survey, survey
from ...tiling import serial_blas
from ..storage.checksums import is_sample
from ..storage.documents import from_text
from .kinds import KindMap, kind_map
from .mask_origin import LOADED, counts, with_last_word
from .recipe import Recipe

COLORMAP = LinearSegmentedColormap.from_list("colour difference", RAMP)


@dataclass(frozen=True, eq=False)
class Dossier:
    result: Restoration
    recipe: Recipe
    before: np.ndarray
    """16-bit sRGB, as is `after`, by one and the same transform."""
    after: np.ndarray
    origin: np.ndarray
    difference: Map
    uncertainty: Map | None
    spectra: Survey
    kinds: KindMap | None = None

    @property
    def title(self) -> str:
        return self.recipe.context.record.object or self.result.before.name

    @property
    def before_title(self) -> str:
        return f"Before, {nature_of(self.result.before)}"

    @property
    def date(self) -> str:
        return self.recipe.context.record.date or self.recipe.created[:10]

    @property
    def rendering(self) -> str:
        return rendering_of(self.result.before, self.recipe.context.record.illuminant)

    def mask_picture(self) -> np.ndarray:
        """The mask in the colours of its origins, on a pale grey print of the painting."""
        picture = grey_print(to_8_bit(self.before))
        for kind in counts(self.origin):
            where = self.origin == kind.code
            picture[where] = kind.opacity * _bytes(kind.colour) + (1 - kind.opacity) * picture[where]
        return picture

    def kinds_picture(self) -> np.ndarray:
        assert self.kinds is not None
        return self.kinds.painted(grey_print(to_8_bit(self.before)))

    def map_picture(self, found: Map) -> np.ndarray:
        picture, known = grey_print(to_8_bit(self.before), black=70), np.isfinite(found.values)
        picture[known] = COLORMAP(found.values[known] / found.top, bytes=True)[:, :3]
        if found.unmatched is not None:
            picture[found.unmatched] = _bytes(UNMATCHED)
        return picture


@serial_blas()  # Its products are small, and numpy's threads would only spin.
def gather(result: Restoration, recipe: Recipe, *, progress: Progress = SILENT) -> Dossier:
    context, light = recipe.context, recipe.context.record.illuminant
    before, after = (
        colour.render(cube, illuminant=light, dtype=np.uint16, progress=progress.part(start, start + 0.2))
        for cube, start in ((result.before, 0), (result.after, 0.2))
    )
    origin = result.mask * np.uint8(LOADED.code)
    if context.mask_origin_png:
        origin = from_text(context.mask_origin_png, result.mask.shape, np.uint8)
    difference = difference_map(result, None, progress.part(0.4, 0.8))
    uncertainty = None if result.uncertainty is None else uncertainty_map(result, progress.part(0.8, 0.9))
    progress.update(0.9, "Measuring spectra")
    spectra = survey(result.before, result.mask, result.after, context.regions)
    if kinds := kind_map(result, context, progress.part(0.9, 1)):
        spectra = replace(spectra, curves=(*spectra.curves, *kinds.curves(result)))
    origin = with_last_word(origin, result)
    return Dossier(result, recipe, before, after, origin, difference, uncertainty, spectra, kinds)


def nature_of(cube: Cube) -> str:
    header = cube.source.header if cube.source else {}
    if RESTORED in header:
        return "an earlier restoration"
    return "with simulated mold" if SIMULATED in header or is_sample(cube) else "as measured"


def rendering_of(cube: Cube, light: str) -> str:
    """What the colours of the pictures are, for a caption."""
    if cube.photograph:
        return "Colour as photographed, converted to sRGB."
    claim = f"Colour under CIE illuminant {light}." if colour.has_visible(cube) else None
    return " ".join(filter(None, (claim, colour.caveat(cube))))


def grey_print(picture: np.ndarray, black: int = 140) -> np.ndarray:
    """A ground on which colours stand out, from and as 8-bit RGB."""
    return np.array(Image.fromarray(picture).convert("L").point(lambda level: black + level * 0.45).convert("RGB"))


def to_8_bit(picture: np.ndarray) -> np.ndarray:
    return ((picture + np.uint32(128)) // 257).astype(np.uint8)


def fitted(picture: np.ndarray, longest: int) -> Image.Image:
    """A picture with no side longer than this. A small one is enlarged by a whole factor, so that it stays crisp."""
    image = Image.fromarray(picture)
    if (factor := longest // max(image.size)) > 1:
        return image.resize((image.width * factor, image.height * factor), Image.Resampling.NEAREST)
    image.thumbnail((longest, longest), Image.Resampling.LANCZOS)
    return image


def _bytes(hex_colour: str) -> np.ndarray:
    return np.rint(np.multiply(to_rgb(hex_colour), 255))
