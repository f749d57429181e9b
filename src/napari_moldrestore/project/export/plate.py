"""Labelled figures for publication: the plate, and the maps with their keys."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.patches import Patch
from matplotlib.transforms import Bbox
from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar

from ...evaluation.maps import UNMATCHED
from ...restoration.registry import METHODS
from ...spectra.figure import font_families
from .dossier import COLORMAP, Dossier, to_8_bit
from .inset import Inset
from .mask_origin import counts

DPI = 400
WIDTH_IN = 180 / 25.4
"""A journal's full page width."""
TALLEST_IN = 7.0
ROOM_FOR_BAR_IN = 0.75
"""A picture that is narrower or lower than this has its scale bar outside it."""


def write_plate(folder: Path, dossier: Dossier) -> None:
    _save(draw_plate(dossier), folder / "plate.png", DPI)


def draw_plate(dossier: Dossier) -> Figure:
    """Before, mask, after and any kinds: side by side or, for a handscroll, one above the other."""
    record, (rows, columns) = dossier.recipe.context.record, dossier.result.mask.shape
    kinds = dossier.kinds.kinds if dossier.kinds else ()
    count = 4 if kinds else 3
    down, across = (count, 1) if columns > 2.5 * rows else (2, 2) if kinds and rows < 1.3 * columns else (1, count)
    width = WIDTH_IN / across - 0.08
    height = min(TALLEST_IN, width * rows / columns)
    figure = Figure(figsize=(WIDTH_IN, down * (height + 0.24) + 0.62 + 0.16 * len(kinds)), layout="constrained")
    panels = {
        f"a  {dossier.before_title}": to_8_bit(dossier.before),
        "b  Mask": dossier.mask_picture(),
        "c  After: virtual restoration (a prediction)": to_8_bit(dossier.after),
    }
    if kinds:
        panels["d  Kinds of damage"] = dossier.kinds_picture()
    for index, (title, picture) in enumerate(panels.items(), 1):
        _show(figure.add_subplot(down, across, index), picture, title)
    if record.pixel_mm:
        _scale_bar(figure.axes[0], record.pixel_mm, (rows, columns), height / rows)
    if kinds:
        names = [f"{one_line(kind.name, 44 // across + 12)}{' (not removed)' * (not kind.removed)}" for kind in kinds]
        patches, font = [Patch(color=kind.colour) for kind in kinds], {"family": font_families(), "size": 7}
        legend = figure.axes[3].legend(
            patches, names, loc="upper left", bbox_to_anchor=(0, 0), borderaxespad=0.2, frameon=False, prop=font
        )
        for text in legend.get_texts():
            text.set_parse_math(False)
    title = one_line(dossier.title)
    figure.suptitle(title, x=0.006, ha="left", size=10, family=font_families(), parse_math=False)
    key = [Patch(color=kind.colour, label=kind.title) for kind in counts(dossier.origin)]
    caption = f"Method: {METHODS[dossier.result.method].title}. {dossier.rendering}"
    figure.legend(
        handles=key,
        loc="outside lower center",
        ncols=4 if len(key) <= 4 else 3,
        frameon=False,
        fontsize=7,
        title=caption,
        title_fontsize=7,
    )
    return figure


def write_maps(folder: Path, dossier: Dossier) -> None:
    rows, columns = dossier.result.mask.shape
    for name, found in (("colour-difference", dossier.difference), ("uncertainty", dossier.uncertainty)):
        if found is None:
            continue
        height = min(TALLEST_IN, 4.4 * rows / columns) + (0.75 if found.unmatched is None else 1)
        figure = Figure(figsize=(4.5, height), layout="constrained")
        axes = figure.add_subplot()
        _show(axes, dossier.map_picture(found), f"{found.name} of the virtual restoration")
        scale = ScalarMappable(Normalize(0, found.top), COLORMAP)
        bar = figure.colorbar(scale, ax=axes, location="bottom", extend="max", aspect=35, pad=0.02)
        bar.set_label("ΔE (CIEDE2000)", size=8)
        bar.ax.tick_params(labelsize=7)
        if found.unmatched is not None:
            key = [Patch(color=UNMATCHED, label="Paint was guessed")]
            figure.legend(handles=key, loc="outside lower center", frameon=False, fontsize=7)
        _save(figure, folder / f"{name}.png", 300)


def _save(figure: Figure, path: Path, dpi: int) -> None:
    """The layout is settled first, because `savefig` would draw the figure once more to find it."""
    figure.set_dpi(dpi)
    ConstrainedLayoutEngine().execute(figure)
    figure.set_layout_engine(None)
    figure.savefig(path, dpi=dpi, pil_kwargs={"compress_level": 3})


def _show(axes: Axes, picture: np.ndarray, title: str) -> None:
    rows, columns, _ = picture.shape
    axes.set(xlim=(0, columns), ylim=(rows, 0), aspect="equal", xticks=(), yticks=())
    axes.add_artist(Inset(axes, picture, Bbox.from_bounds(0, 0, columns, rows)))
    axes.set_title(title, loc="left", size=7.5, pad=4)
    axes.set_anchor("W")
    axes.set_axis_off()


def _scale_bar(axes: Axes, pixel_mm: float, size: tuple[int, int], pixel_in: float) -> None:
    height, width = (pixels * pixel_in for pixels in size)
    mm = round_length(pixel_mm * max(width, ROOM_FOR_BAR_IN) / pixel_in / 4)
    if height < ROOM_FOR_BAR_IN:
        corner, anchor, margin = "lower right", (1, 1), 0.0  # Above it, at the other end from its caption.
    else:
        corner, anchor, margin = "lower left", (1 if width < ROOM_FOR_BAR_IN else 0, 0), 0.5
    bar = AnchoredSizeBar(
        axes.transData,
        mm / pixel_mm,
        f"{mm:g} mm",
        corner,
        pad=0.35,
        borderpad=margin,
        fontproperties={"size": 7},
        bbox_to_anchor=anchor,
        bbox_transform=axes.transAxes,
    )
    bar.size_bar.get_children()[0].set(linewidth=2, joinstyle="bevel")
    bar.patch.set(linewidth=0, alpha=0.9)
    axes.add_artist(bar)


def round_length(most: float) -> float:
    """For a scale bar: 1, 2 or 5 times a power of ten."""
    decade = 10 ** np.floor(np.log10(most))
    return float(max(step * decade for step in (1, 2, 5) if step == 1 or step * decade <= most))


def one_line(text: str, longest: int = 90) -> str:
    """Chinese characters are twice as wide as others."""
    text = " ".join(text.split())
    widths = np.cumsum([1 + (ord(character) > 0x2E7F) for character in text])
    return text if not len(text) or widths[-1] <= longest else f"{text[: np.searchsorted(widths, longest)]}…"
