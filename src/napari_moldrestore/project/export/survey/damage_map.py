"""The damage map: the kinds on a pale print of the object, as a picture and as a drawing with layers."""

from pathlib import Path

import cv2
import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.patheffects import withStroke
from matplotlib.transforms import Bbox

from ....detection.kinds import plain_text
from ....progress import Progress
from ....spectra.figure import font_families
from ....survey.measuring import DamageSurvey, Spot
from ..dossier import grey_print
from ..inset import Inset
from ..kinds import KindMap
from ..pages import embedded, filled
from .layout import INK, Layout, lay_out

PNG, SVG = "damage-map.png", "damage-map.svg"
DPI = 250
MM_PER_INCH = 25.4


def write_damage_map(
    folder: Path, found: DamageSurvey, picture: np.ndarray, title: str, pixel_mm: float | None, progress: Progress
) -> None:
    """`picture` is the object in 8-bit RGB."""
    layout, ground = lay_out(found, plain_text(title), pixel_mm), grey_print(picture)
    longest = round(max(layout.picture.width, layout.picture.height) * DPI / MM_PER_INCH)
    numbered = np.zeros(found.labels.shape, np.int32)
    numbered[found.fit.plain] = found.numbers
    layers: dict[int, list[tuple[Spot, str]]] = {kind.number: [] for kind in found.kinds}
    for spot in progress.part(0, 0.5).over(found.spots, "Drawing the damage map"):
        layers[spot.kind.number].append((spot, _outline(spot, numbered)))
    drawing = filled(
        "survey/damage_map.svg",
        layout=layout,
        scale=layout.picture.width / found.labels.shape[1],
        ground=embedded(ground, longest),
        layers=[(kind, layers[kind.number]) for kind in found.kinds],
        pixel_mm=pixel_mm,
        ink=INK,
    )
    (folder / SVG).write_bytes(drawing)
    progress.update(0.5, "Drawing the damage map")
    painted = KindMap(found.kinds, found.counted).painted(ground)
    _figure(layout, painted).savefig(folder / PNG, dpi=DPI, pil_kwargs={"compress_level": 3})


def _outline(spot: Spot, numbered: np.ndarray) -> str:
    """An SVG path along the edges of its pixels, so that it encloses exactly its area."""
    top, left, bottom, right = spot.box
    own = (numbered[top:bottom, left:right] == spot.number).view(np.uint8)
    # A contour runs through pixel centres. At twice the size, each of those belongs to one corner of a pixel.
    contours, _ = cv2.findContours(own.repeat(2, axis=0).repeat(2, axis=1), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    rings = (((contour[:, 0] + 1) // 2 + (left, top)).ravel().tolist() for contour in contours)
    return "".join(f"M{' '.join(map(str, ring))}Z" for ring in rings)


def _figure(layout: Layout, painted: np.ndarray) -> Figure:
    figure = Figure(figsize=(layout.width / MM_PER_INCH, layout.height / MM_PER_INCH))
    axes, (x, y, width, height, _) = figure.add_axes((0, 0, 1, 1)), layout.picture
    axes.add_artist(Inset(axes, painted, Bbox.from_bounds(x, y, width, height)))
    axes.set(xlim=(0, layout.width), ylim=(layout.height, 0))
    axes.set_axis_off()
    for box in (*layout.legend.boxes, *layout.scale_bar.boxes):
        axes.add_patch(Rectangle((box.x, box.y), box.width, box.height, facecolor=box.colour))
    halo, family = [withStroke(linewidth=1.5, foreground="white")], font_families()
    for group, effects in ((layout.numbers.values(), halo), ((*layout.legend.words, *layout.scale_bar.words), [])):
        for x, y, text, size in group:
            points = size * 72 / MM_PER_INCH
            axes.text(x, y, text, size=points, color=INK, family=family, parse_math=False, path_effects=effects)
    return figure
