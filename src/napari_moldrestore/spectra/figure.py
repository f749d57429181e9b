"""Curves as a figure for publication, and as a table."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import MoldRestoreError
from ..formats.writing.atomic import atomic
from ..formats.writing.seal import PROGRAM, is_signed, refuse_foreign
from ..formats.writing.tables import write_csv
from .clearing import Clearing
from .curves import WHOLE_RANGE, Curve, bar_places

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

FIGURE_SUFFIXES = (".svg", ".png", ".pdf")
CJK_FONTS = ("Noto Sans CJK SC", "Noto Sans CJK JP", "Microsoft YaHei", "PingFang SC", "Hiragino Sans GB", "SimHei")


def font_families() -> list[str]:
    """matplotlib's own font, then those installed that have Chinese and Japanese."""
    from matplotlib.font_manager import get_font_names

    installed = get_font_names()
    others = sorted(name for name in installed if "CJK" in name or "WenQuanYi" in name)
    return ["DejaVu Sans", *(name for name in CJK_FONTS if name in installed), *others[:1]]


def label_axes(axes: Axes, title: str) -> None:
    """For a plot of something over wavelength."""
    axes.set_xlabel("Wavelength (nm)", size=8)
    axes.set_ylabel(title, size=8)
    axes.tick_params(labelsize=7)
    axes.spines[["top", "right"]].set_visible(False)


def add_legend(figure: Figure, handles: Sequence[Artist], names: Sequence[str], *, columns: int, size: int) -> None:
    """Below the figure, with the names as they were typed: in any script, and never as a formula."""
    font = {"family": font_families(), "size": size}
    legend = figure.legend(handles, names, loc="outside lower center", ncols=columns, frameon=False, prop=font)
    for text in legend.get_texts():
        text.set_parse_math(False)


def draw_figure(
    curves: Sequence[Curve],
    clearing: Clearing | None = None,
    split_nm: float | None = None,
    *,
    continuum_nm: tuple[float, float] = WHOLE_RANGE,
) -> Figure:
    """Panels of the spectra, the same without their continuum, and the mold's contrast, 18 cm wide.

    A photograph gets bars, and no continuum.
    """
    from matplotlib.figure import Figure

    channels = curves[0].channels if curves else ()
    panels = [("Linear light" if channels else "Reflectance", curves)]
    if not channels:
        panels.append(("Continuum removed", [curve.without_continuum(*continuum_nm) for curve in curves]))
    if clearing is not None:
        panels.append(("Damage contrast (%)", [clearing.curve]))
    figure = Figure(figsize=(7.1, 2.6 + 0.22 * len(curves) / 2), layout="constrained")
    drawn: list[list[Any]] = []
    for letter, axes, (label, shown) in zip(
        "abc", figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=False
    ):
        axes.set_title(letter, loc="left", fontsize=9, fontweight="bold")
        label_axes(axes, label)
        if channels:
            drawn.append(_draw_bars(axes, shown))
            continue
        drawn.append([_draw(axes, curve) for curve in shown])
        axes.margins(x=0)
        if letter != "b":
            axes.set_ylim(bottom=0)
        if split_nm is not None and axes.get_xlim()[0] < split_nm < axes.get_xlim()[1]:
            axes.axvline(split_nm, color="0.4", linewidth=0.7, linestyle=":")
            axes.text(split_nm, 1.01, f"{split_nm:g} nm", size=7, ha="center", transform=axes.get_xaxis_transform())
    names = [textwrap.fill(f"{curve.name} ({curve.caption or 'no data'})", 45) for curve in curves]
    add_legend(figure, drawn[0], names, columns=2, size=8)
    return figure


def save_figure(path: Path | str, figure: Figure) -> None:
    """Write SVG (whose text can be edited), PNG at 300 dpi, or PDF, as the name's ending says."""
    from matplotlib import rc_context

    if Path(path).suffix.lower() not in FIGURE_SUFFIXES:
        raise MoldRestoreError(f"{path} is not a kind of figure. End the name with {', '.join(FIGURE_SUFFIXES)}.")
    refuse_foreign(Path(path), lambda path: is_signed(path, f"{PROGRAM} figure"))
    with atomic(path) as draft, rc_context({"svg.fonttype": "none"}):
        figure.savefig(draft, dpi=300, metadata={"Creator": f"{PROGRAM} figure"})


def write_curves(
    path: Path | str,
    curves: Sequence[Curve],
    clearing: Clearing | None = None,
    *,
    continuum_nm: tuple[float, float] = WHOLE_RANGE,
) -> None:
    """Write one scan's curves as CSV, a row a band. The mold's contrast is interpolated between its wider bands."""
    if not curves:
        raise MoldRestoreError("There are no spectra to save. Mark some damage, or pin a point.")
    nm, channels = curves[0].nm, curves[0].channels
    columns = [(f"Nominal wavelength (nm) of {', '.join(channels)}" if channels else "Wavelength (nm)", nm)]
    for curve in curves:
        if curve.remark:
            columns.append((f"{curve.name}: {curve.remark}", curve.values))
            continue
        removed = np.full(len(nm), np.nan)
        part = curve.without_continuum(*continuum_nm)
        removed[np.isin(nm, part.nm)] = part.values
        columns += [
            (f"{curve.name}: mean of {curve.pixels} px", curve.values),
            (f"{curve.name}: standard deviation", np.full(len(nm), np.nan) if curve.spread is None else curve.spread),
        ]
        columns += [] if channels else [(f"{curve.name}: continuum removed", removed)]
    if clearing is not None:
        contrast = np.interp(nm, clearing.curve.nm, clearing.curve.values)
        columns.append(("Damage contrast (%)", np.where(np.isnan(curves[0].values), np.nan, contrast)))
    write_csv(path, [title for title, _ in columns], np.transpose([values for _, values in columns]))


def _draw_bars(axes: Axes, curves: Sequence[Curve]) -> list[Any]:
    axes.set_xticks(range(len(curves[0].channels)), curves[0].channels)
    axes.set_xlabel("")
    bars = []
    for curve, (places, width) in zip(curves, bar_places(curves), strict=True):
        spread, thin = None if curve.dashed else curve.spread, {"linewidth": 0.7}
        look: dict[str, Any] = {"fill": not curve.dashed, "hatch": "////" * curve.dashed, "edgecolor": curve.colour}
        bars.append(axes.bar(places, curve.values, 0.9 * width, color=curve.colour, yerr=spread, error_kw=thin, **look))
    axes.set_ylim(bottom=0)
    return bars


def _draw(axes: Axes, curve: Curve) -> Line2D:
    if curve.spread is not None and not curve.dashed:
        low, high = curve.values - curve.spread, curve.values + curve.spread
        axes.fill_between(curve.nm, low, high, color=curve.colour, alpha=0.13, linewidth=0)
    if curve.valley is not None:
        axes.plot(curve.nm[curve.valley], curve.values[curve.valley], "^", color=curve.colour, markersize=5)
    style = ("." if curve.is_sparse else "") + ("--" if curve.dashed else "-")
    return axes.plot(curve.nm, curve.values, style, color=curve.colour, linewidth=1.1, markersize=4)[0]
