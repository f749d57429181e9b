"""A comparison as a folder of tables and figures."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ...formats.writing.atomic import new_folder
from ...formats.writing.tables import write_csv
from ...progress import SILENT, Progress
from ...spectra.figure import add_legend, label_axes, save_figure
from ..trials import colour_of
from . import tables
from .run import Comparison, Entry

WIDTH_IN = 7.1


def export_comparison(
    comparison: Comparison, folder: Path | str, *, spot: int | None = None, progress: Progress = SILENT
) -> None:
    """Write a comparison's tables as CSV, with its figures.

    Parameters
    ----------
    comparison : Comparison
        From `compare`.
    folder : path
        New or empty.
    spot : int, optional
        A spot, counted from 0, whose own curves are written as well.
    progress : Progress
        Follows the job, and can cancel it.

    Examples
    --------
    >>> from pathlib import Path
    >>> import napari_moldrestore as mr
    >>> sample = mr.make_sample(size=64, bands=25)
    >>> mr.export_comparison(mr.compare(sample.moldy, sample.mask, ["telea"]), "results")
    >>> sorted(path.name for path in Path("results").glob("*.csv"))
    ['bands.csv', 'methods.csv', 'spots.csv']
    """
    first, simulated = comparison.entries[0], comparison.truth_picture is not None
    files: dict[str, Callable[[], tables.Table | Figure]] = {
        "methods.csv": partial(tables.summary, comparison),
        "spots.csv": partial(tables.by_spot, comparison),
        "bands.csv": partial(tables.by_band, comparison),
        "pictures.png": partial(_grid, tables.pictures(comparison), [tables.SIMULATED] * simulated),
        "curves.png": partial(_curves, comparison),
        "curves.svg": partial(_curves, comparison),
    }
    if spot is not None:
        files[f"spot-{spot + 1}.csv"] = partial(tables.by_band, comparison, spot)
        files[f"spot-{spot + 1}.svg"] = partial(_curves, comparison, spot)
    if first.pigments:
        files["pigments.csv"] = partial(tables.by_pigment, comparison)
        files["pigments.png"] = partial(_grid, tables.class_maps(comparison), [], first.pigments.names)
    with new_folder(Path(folder)) as draft:
        for name in progress.over(files, "Writing the comparison"):
            made = files[name]()
            if isinstance(made, Figure):
                save_figure(draft / name, made)
            else:
                write_csv(draft / name, [column.title for column in made.columns], made.rows)
        settings = [_settings(entry) for entry in comparison.entries[1:]]
        lines = [f"Methods compared on {comparison.cube.name}", *tables.caveats(comparison), "", *settings, ""]
        (draft / "about.txt").write_text("\n".join(lines), encoding="utf-8")


def _settings(entry: Entry) -> str:
    """As `--set` takes them."""
    values = asdict(entry.restoration.settings) if entry.restoration else {}
    told = " ".join(f"{name}={value}" for name, value in values.items() if value != "")
    return f"{entry.label}: {told or entry.error or ' '.join(entry.notes)}"


def _grid(pictures: dict[str, np.ndarray], caveats: list[str], classes: Sequence[str] = ()) -> Figure:
    rows, columns, _ = next(iter(pictures.values())).shape
    across = min(len(pictures), 4)
    down = -(-len(pictures) // across)
    height = down * (WIDTH_IN / across * min(2, rows / columns) + 0.2) + 0.2 * (1 + len(classes) // 4)
    figure = Figure(figsize=(WIDTH_IN, height), layout="constrained")
    for number, (label, picture) in enumerate(pictures.items(), 1):
        axes = figure.add_subplot(down, across, number)
        axes.imshow(picture, interpolation="nearest")
        axes.set_title(label, loc="left", size=7.5, pad=3)
        axes.set_axis_off()
    if classes:
        key = [Patch(color=colour_of(number)) for number in range(1, len(classes) + 1)]
        add_legend(figure, key, classes, columns=4, size=7)
    else:
        figure.supxlabel(" ".join(["The restored pictures are predictions.", *caveats]), size=6.5)
    return figure


def _curves(comparison: Comparison, spot: int | None = None) -> Figure:
    panels = {"Mean reflectance": tables.spot_spectra(comparison, spot)} | {
        measure.title: tables.error_curves(comparison, measure, spot)
        for measure in tables.measures_in(comparison)
        if measure.by_band
    }
    down = len(panels) // 2 + 1
    figure = Figure(figsize=(WIDTH_IN, 1.9 * down + 0.3), layout="constrained")
    for number, (title, curves) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(down, 2, number)
        for curve in curves:
            axes.plot(curve.nm, curve.values, "--" if curve.dashed else "-", color=curve.colour, linewidth=1)
        label_axes(axes, title)
    key = figure.add_subplot(down, 2, len(panels) + 1)
    key.set_axis_off()
    handles = [Patch(color=curve.colour, label=curve.name) for curve in panels["Mean reflectance"]]
    key.legend(handles=handles, loc="center", ncols=2, frameon=False, fontsize=7)
    figure.supxlabel("\n".join(tables.caveats(comparison)), size=6.5)
    return figure
