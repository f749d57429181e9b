"""Before, after, the mask and the maps, pixel for pixel, as files for other programs."""

import base64
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image, ImageCms, ImageColor
from PIL.PngImagePlugin import PngInfo

from ..storage.documents import to_image
from .dossier import Dossier, nature_of, to_8_bit
from .mask_origin import ORIGINS
from .recipe import LABEL


def write_pictures(folder: Path, dossier: Dossier) -> None:
    record = dossier.recipe.context.record
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    scale = {"resolution": (10 / record.pixel_mm,) * 2, "resolutionunit": "centimeter"} if record.pixel_mm else {}
    for name, picture, label in (
        ("before", dossier.before, nature_of(dossier.result.before).capitalize()),
        ("after", dossier.after, LABEL),
    ):
        description = f"{label}. {dossier.rendering}"
        tifffile.imwrite(
            folder / f"{name}.tif",
            picture,
            photometric="rgb",
            iccprofile=profile,
            description=description,
            metadata=None,
            **scale,  # type: ignore[arg-type]
        )
        png = Image.fromarray(to_8_bit(picture))
        png.save(folder / f"{name}.png", icc_profile=profile, pnginfo=_described(description), compress_level=3)

    for number, earlier in enumerate(dossier.recipe.context.earlier_passes, 1):
        (folder / f"pass-{number}.mask.png").write_bytes(base64.b64decode(earlier.mask_png))
    origin = Image.fromarray(dossier.origin)
    origin.putpalette([0, 0, 0, *(level for kind in ORIGINS for level in ImageColor.getrgb(kind.colour))])
    key = "; ".join(f"{kind.code}: {kind.title}" for kind in ORIGINS)
    origin.save(folder / "mask-origin.png", pnginfo=_described(key), bits=8)
    difference = np.where(dossier.result.mask, dossier.difference.values, np.float32(0))
    (folder / "colour-difference.tif").write_bytes(to_image(difference))


def _described(description: str) -> PngInfo:
    info = PngInfo()
    info.add_text("Description", description)
    return info
