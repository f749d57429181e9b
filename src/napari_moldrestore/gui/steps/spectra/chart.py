"""The plot of the Spectra step, with the controls that choose what it shows and the buttons that save it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QCheckBox, QSpinBox

from ....cube import Cube
from ....formats.writing.guard import refuse_source
from ....spectra import figure
from ....spectra.clearing import Clearing
from ....spectra.curves import Curve
from ....spectra.survey import Survey
from ...jobs.names import Job
from ...session import Session
from ...step import Step
from ...widgets import dialogs
from ...widgets.controls import Segments, Text, column, row, tip
from ...widgets.plots import Plot

SPECTRA, CONTINUUM, CONTRAST = "Spectra", "Continuum removed", "Damage contrast"
VIEWS = {
    SPECTRA: "How much light comes back at each wavelength. The shading is one standard deviation.",
    CONTINUUM: "Each spectrum divided by its envelope, so that absorption valleys stand out. ▲ marks the deepest.",
    CONTRAST: "How strongly the damage differs from the same paint nearby. Where this falls to nothing, it is clear.",
}
Y_LABELS = {SPECTRA: "Reflectance", CONTINUUM: "Reflectance / envelope", CONTRAST: "Contrast (%)"}


def nm_box(tooltip: str) -> QSpinBox:
    """A wavelength that takes effect when it has been typed in full."""
    box = QSpinBox()
    box.setSuffix(" nm")
    box.setSingleStep(5)
    box.setKeyboardTracking(False)
    box.setAlignment(Qt.AlignmentFlag.AlignCenter)
    tip(box, tooltip)
    return box


class Chart:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.found = Survey(())
        self._live: Sequence[Curve] = ()
        self._labels = Y_LABELS
        self.views = Segments(VIEWS, lambda view: self._draw())
        self.views.choose(SPECTRA)
        self.plot = Plot(session.viewer, session.jobs, x_label="Wavelength (nm): click to see that band", y_label="")
        self.low = nm_box("The envelope is laid over the spectrum from this wavelength on")
        self.high = nm_box("The envelope ends at this wavelength")
        self._range = row("From", self.low, "to", self.high)
        self._nothing = Text(tone="muted")
        self.spread = QCheckBox("Shade the spread")
        self.spread.setChecked(True)
        tip(self.spread, "Shade one standard deviation on either side of each measured mean")
        self.widget = column(self.views, self.plot, self._range, self._nothing)
        self.low.valueChanged.connect(lambda nm: self.high.setValue(max(nm + 10, self.high.value())))
        self.high.valueChanged.connect(lambda nm: self.low.setValue(min(nm - 10, self.low.value())))
        for signal in (self.low.valueChanged, self.high.valueChanged, self.spread.toggled):
            signal.connect(lambda value: self._draw())

    @property
    def continuum_nm(self) -> tuple[float, float]:
        return self.low.value(), self.high.value()

    def reset(self, cube: Cube) -> None:
        first_nm, last_nm = cube.wavelengths[[0, -1]]
        self._labels = Y_LABELS | ({SPECTRA: "Linear light"} if cube.photograph else {})
        self.views.buttons[CONTINUUM].setVisible(not cube.photograph)
        self.views.buttons[SPECTRA].setText("Channels" if cube.photograph else SPECTRA)
        if cube.photograph and self.views.chosen == CONTINUUM:
            self.views.choose(SPECTRA)
        self._live = ()
        self.show(Survey(()))
        ends = math.floor(first_nm), math.ceil(last_nm)
        for box, nm in zip((self.low, self.high), ends, strict=True):
            box.setRange(*ends)
            box.setValue(nm)

    def show(self, found: Survey) -> None:
        self.found = found
        self._draw()

    def show_live(self, curves: Sequence[Curve]) -> None:
        """The spectrum under the cursor. Its name follows the axis label, where it moves nothing else."""
        self._live = curves
        shown = self._as_chosen(curves)
        self.plot.show_live(shown)
        where = f"  ·  {shown[0].name}" if shown else ""
        self.plot.y_label.setText(self._labels[self.views.chosen or SPECTRA] + where)

    def _draw(self) -> None:
        view, clearing = self.views.chosen, self.found.clearing
        curves = [clearing.curve] if view == CONTRAST and clearing else self._as_chosen(self.found.curves)
        self.show_live(self._live)
        self.plot.show_curves(curves if self.spread.isChecked() else [replace(c, spread=None) for c in curves])
        self._range.setVisible(view == CONTINUUM)
        self._nothing.setText("Mark some damage first." if view == CONTRAST and not clearing else "")

    def _as_chosen(self, curves: Sequence[Curve]) -> Sequence[Curve]:
        if self.views.chosen == CONTINUUM:
            return [curve.without_continuum(*self.continuum_nm) for curve in curves]
        return curves if self.views.chosen == SPECTRA else ()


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
        stale = work.stale and not any(curve.remark for curve in found.curves)  # A ranking is never out of date.
        curves = [curve for curve in found.curves if not (stale and curve.dashed)]
        left_out = " The restored curves were left out, being out of date." * (len(curves) < len(found.curves))
        save = partial(write, path, curves, found.clearing, continuum_nm=self._chart.continuum_nm)
        session.jobs.run(
            Job.SAVING_FILE,
            lambda progress: save(),
            lambda _: session.say(f"Saved {path}.{left_out}"),
            about=f"spectra as {path.name}",
            lasting=True,
        )
