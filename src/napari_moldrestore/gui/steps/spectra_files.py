"""Saving the spectra on the chart as a table or a figure."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ...formats.writing.guard import refuse_source
from ...spectra import figure
from ...spectra.clearing import Clearing
from ...spectra.curves import Curve
from .. import dialogs
from ..step import Step
from .spectra_chart import Chart


class SpectraFiles:
    def __init__(self, step: Step, chart: Chart) -> None:
        self._step, self._chart = step, chart
        self.buttons = (
            step.button("Save table…", "Save these spectra as CSV, for a spreadsheet", self._save_table),
            step.button("Save figure…", "Save a figure for publication: SVG, PNG or PDF", self._save_figure),
        )

    def _save_table(self) -> None:
        self._save("CSV table", [".csv"], figure.write_curves)

    def _save_figure(self) -> None:
        split_nm = self._step.work.split_nm

        def write(path: Path, curves: list[Curve], clearing: Clearing | None, **options: Any) -> None:
            figure.save_figure(path, figure.draw_figure(curves, clearing, split_nm, **options))

        self._save("Figures", [".svg", ".png", ".pdf"], write)

    def _save(self, kind: str, suffixes: Sequence[str], write: Callable[..., None]) -> None:
        path = dialogs.choose_named(self._step, "Save the spectra", kind, suffixes, f"spectra{suffixes[0]}")
        if path is None:
            return
        session, work, found = self._step.session, self._step.work, self._chart.found
        refuse_source(work.cube, path)
        stale = work.stale
        curves = [curve for curve in found.curves if not (stale and curve.dashed)]
        left_out = " The restored curves were left out, being out of date." * (len(curves) < len(found.curves))
        save = partial(write, path, curves, found.clearing, continuum_nm=self._chart.continuum_nm)
        session.jobs.run(
            f"Saving spectra as {path.name}",
            lambda progress: save(),
            lambda _: session.say(f"Saved {path}.{left_out}"),
            lasting=True,
        )
