"""The fold that compares the scan with a later capture. While it is open, it has the step and the canvas."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from qtpy.QtWidgets import QCheckBox

from ....colour import TRUE_COLOUR
from ....progress import Progress
from ....project.dates import compare_dates
from ....project.export.dates.cleaning import Cleaning, measured_cleaning
from ....project.later import Later, open_later
from ....project.work import Work
from ....survey.change import wording
from ....survey.change.states import Change
from ....survey.fit import Fit
from ...canvas.captions import CHANGES, LATER
from ...canvas.comparison import Layout, StandIn
from ...jobs.names import Job
from ...saving import usual_folder
from ...step import Step
from ...widgets import dialogs
from ...widgets.controls import Folded, Segments, Text, column, row, tip
from .areas import Areas

MAP, NO_MAP = "Changes", np.empty((0, 0, 3), np.uint8)
MODES = {
    "Curtain": "Drag a line across the object: earlier on its left, later on its right.",
    "Side by side": "Both dates next to each other. They pan and zoom together.",
    MAP: "A map of what is new, grown, unchanged and gone. White is in only one of the captures.",
}
LAYOUTS: dict[str, Layout] = {"Curtain": "curtain", "Side by side": "side by side", MAP: "restored"}
INVITATION = "Did the damage grow? Did the cleaning work? Open a later scan or photograph of this object."


class Dates(Folded):
    def __init__(self, step: Step, on_toggle: Callable[[], object]) -> None:
        super().__init__(
            "Two dates",
            "Compare this scan with a later scan or photograph of the same object.",
            back="Back to the restoration",
        )
        self._step, self._session = step, step.session
        self.mode = MAP
        self.change: Change | None = None
        self._map = NO_MAP
        self._asked: tuple[object, ...] = ()
        self._cleaning: Cleaning | None = None
        self._measured: tuple[object, ...] = ()
        self.choose = step.button(
            "Open a later capture…",
            "A scan or photograph of any size and turn, in any even light. It is aligned, or refused.",
            partial(self._choose, folder=False),
            main=True,
        )
        folder = step.button("A folder…", "The later capture is a folder of bands.", partial(self._choose, folder=True))
        self._openers = row(self.choose, folder)
        self.modes = Segments(MODES, self._choose_mode)
        self.areas, self.limits, self.cautions = Areas(), Text(tone="muted"), Text(tone="warning")
        self.cleaned = QCheckBox("It was really cleaned: measure my restoration")
        tip(self.cleaned, "The cleaned object is then taken for the truth, and the figure goes into the report.")
        self.cleaned.clicked.connect(self._set_cleaned)
        self.figure = Text()
        self.export = step.button(
            "Export changes…",
            "A new folder gets the areas, the map, both pictures and a report.",
            self._export,
            main=True,
        )
        remove = step.button("Remove", "Go on without the later capture, or choose another.", self._remove)
        self.report: Path | None = None
        """That of this comparison's latest export."""
        self._read = step.button("Open report", "Read it in your web browser.", lambda: step.show_file(self.report))
        self._found = column(self.areas, self.limits, self.cautions, self.cleaned, self.figure)
        self._paired = column(self.modes, self._found, row(self.export, self._read, remove))
        self.add(self._openers, self._paired)
        self.body.layout().setContentsMargins(0, 0, 0, 0)
        self.toggle.toggled.connect(lambda _: on_toggle())
        step.session.changed.anything.connect(self._follow)
        step.session.comparison.changed.connect(self._follow_layout)

    @property
    def on(self) -> bool:
        return self.toggle.isChecked()

    @property
    def hint(self) -> str:
        work = self._step.work
        if self._session.jobs.running(Job.COMPARING_DATES):
            return "The later capture is being aligned, and brought to this light."
        if work.later is None:
            return INVITATION + " No damage is marked, so this scan counts as clean." * (not work.marking.mask.any())
        if self.change is None:
            return f"Choose how to compare with {work.later.cube.name}."
        return f"In {work.later.cube.name}: {wording.verdict(self.change, work.record.pixel_mm)}"

    def opened(self) -> None:
        self.mode = MAP
        self._forget()
        self.toggle.setChecked(False)

    def refresh(self) -> None:
        work, jobs, change = self._step.work, self._session.jobs, self.change
        self._openers.setVisible(work.later is None)
        self._openers.setEnabled(not jobs.running(Job.COMPARING_DATES))
        self._paired.setVisible(work.later is not None)
        self._read.setVisible(self.report is not None)
        self._found.setVisible(change is not None)
        self.modes.choose(self.mode if self._session.comparison.later is not None else None)
        busy = "The changes are being exported." if jobs.running(Job.EXPORTING_DATES) else None
        self.export.disable_because(busy or (None if change else "The dates have not been compared yet."))
        if change and work.later:
            self.areas.show_change(change, work.record.pixel_mm)
            self.limits.setText(wording.limits(change, work.record.pixel_mm))
            self.cautions.setText(" ".join(wording.cautions(change, work.record.pixel_mm)))
            self.cleaned.setChecked(work.later.cleaned)
            found = self._cleaning
            figures = found and found.figures
            if not work.later.cleaned:
                self.figure.setText("")
            elif work.why_not_current:
                self.figure.setText("There is no current restoration to measure. Restore in step 4, and come back.")
            else:
                self.figure.setText(figures.sentence if figures else found.fault if found else "")
            tip(self.figure, figures.caveat if figures else "The restoration against the cleaned object.")

    def show_dates(self) -> None:
        """Put the two on the canvas, once they have been compared as the work now stands."""
        work, session = self._step.work, self._session
        if self.change and _same(self._asked, _subject(work)):
            self._draw(self.change)
            self._measure()
            return
        running = session.jobs.running(Job.COMPARING_DATES)
        if running and (work.later is None or _same(self._asked, _subject(work))):
            return
        self._forget()
        session.comparison.show("measured")
        if work.later:
            self._asked = _subject(work)
            compare = partial(_compared, work.snapshot(), session.surveying.fit)
            session.jobs.run(Job.COMPARING_DATES, compare, self._take)

    def _choose(self, *, folder: bool) -> None:
        work, fit = self._step.work, self._session.surveying.fit
        ask = dialogs.choose_folder if folder else dialogs.choose_file
        if (path := ask(self, "The later capture")) is None:
            return
        still = work.snapshot()

        def compare(progress: Progress) -> tuple[Change, np.ndarray]:
            later = Later(open_later(path, still.cube, progress.part(0, 0.1)))
            vars(still)["later"] = later  # Assigning would be announced to the work's own listeners.
            return _compared(still, fit, progress.part(0.1, 1))

        def accepted(found: tuple[Change, np.ndarray]) -> None:
            self._asked, (self.change, self._map) = _subject(still), found
            work.later = still.later

        self._session.jobs.run(Job.COMPARING_DATES, compare, accepted)

    def _take(self, found: tuple[Change, np.ndarray]) -> None:
        self.change, self._map = found
        if self.on and self._step.active:
            self.show_dates()

    def _draw(self, change: Change) -> None:
        session = self._session
        session.pictures.show_view(TRUE_COLOUR)
        later = StandIn(self._map, CHANGES) if self.mode == MAP else StandIn(change.picture, LATER)
        session.comparison.show(LAYOUTS[self.mode], later=later)

    def _measure(self) -> None:
        work, change, jobs = self._step.work, self.change, self._session.jobs
        result = work.restoration if work.later and work.later.cleaned and not work.stale else None
        if _same(self._measured, (change, result)) and (self._cleaning or jobs.running(Job.MEASURING_CLEANING)):
            return
        self._measured, self._cleaning = (change, result), None
        jobs.cancel(Job.MEASURING_CLEANING)
        if result and change:
            measure = partial(measured_cleaning, result, change.overlay.later, overlay=change.overlay)
            jobs.run(Job.MEASURING_CLEANING, measure, partial(setattr, self, "_cleaning"))

    def _choose_mode(self, mode: str) -> None:
        self.mode = mode
        self.show_dates()

    def _set_cleaned(self, cleaned: bool) -> None:
        work = self._step.work
        assert work.later is not None
        work.later = replace(work.later, cleaned=cleaned)

    def _remove(self) -> None:
        self._forget()
        self._step.work.later = None

    def _forget(self) -> None:
        self._session.jobs.cancel(Job.COMPARING_DATES, Job.MEASURING_CLEANING)
        self.change, self._cleaning, self._asked, self._measured = None, None, (), ()
        self.areas.forget()
        self._map, self.report = NO_MAP, None

    def _follow(self, part: str) -> None:
        if self.on and self._step.active and part in ("later", "cube", "marking", "restoration"):
            self.show_dates()

    def _follow_layout(self) -> None:
        """napari's own buttons can end the view side by side."""
        comparison = self._session.comparison
        if comparison.later and comparison.layout != LAYOUTS[self.mode]:
            self._choose_mode("Curtain")

    def _export(self) -> None:
        work, session = self._step.work, self._session
        if (place := dialogs.choose_folder(self, "Where should the new folder go?", usual_folder(work))) is None:
            return
        still, fit = work.snapshot(), session.surveying.fit
        change = self.change

        def write(progress: Progress) -> Path:
            from ....project.export.dates.folder import export_dates
            from ....project.export.folder import REPORT, unused_folder

            folder = unused_folder(place, still, "two dates")
            export_dates(still, folder, fit=fit, progress=progress)
            return folder / REPORT

        def written(report: Path) -> None:
            if self.change is change:
                self.report = report
            session.say(f"Exported to {report.parent}.")

        session.jobs.run(Job.EXPORTING_DATES, write, written, lasting=True)


def _compared(work: Work, fit: Fit | None, progress: Progress) -> tuple[Change, np.ndarray]:
    from ....project.export.dates.change_map import change_map  # Slow to import.

    change = compare_dates(work, fit=fit, progress=progress)
    return change, change_map(change)


def _subject(work: Work) -> tuple[object, ...]:
    """All that a change depends on. Each part is replaced when it changes."""
    marking = work.marking
    kinds = marking.kinds.decisions, marking.kinds.moved
    return work.cube, work.later and work.later.cube, marking.mask, marking.protected, work.split_nm, *kinds


def _same(first: tuple[object, ...], second: tuple[object, ...]) -> bool:
    return len(first) == len(second) and all(one is other for one, other in zip(first, second, strict=True))
