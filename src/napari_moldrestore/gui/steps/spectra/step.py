"""The Spectra step: mold against clean paint, where the mold clears, and the spectra of any chosen places."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ....cube import Cube
from ....progress import Progress
from ....restoration.registry import METHODS
from ....spectra.clearing import Clearing, has_split
from ....spectra.curves import Curve
from ....spectra.survey import Survey, curves_at, region_curves, survey
from ...jobs.names import Job
from ...session import Session, StepName
from ...step import Step
from ...widgets.controls import Choice, Folded, Segments, Text, column, row, show_value
from .chart import Chart, SpectraFiles, nm_box
from .references import References
from .regions import ROLE, RegionList

PIN, DRAW = "Pin points", "Draw regions"
SAME_PAINT, POOLED, NEITHER = (
    "Damage and the same paint nearby",
    "300 damaged and 300 clean pixels",
    "Only my own places",
)
LOWEST_SPLIT, HIGHEST_SPLIT = 300, 2500


class SpectraStep(Step):
    title = StepName.SPECTRA
    purpose = "See how the damage changes the paint at each wavelength"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._survey: Survey | None = None
        self._places: tuple[Curve, ...] | None = None
        """Both are None while out of date."""
        self._left_colour = False
        """Whether a click on the plot has put one band in place of a colour view."""
        self.chart = Chart(session)
        self.verdict, self.outdated = Text(), Text(tone="warning")
        self.split = nm_box("The published methods trust the bands above this wavelength. You can also drag its line.")
        self.split.setRange(LOWEST_SPLIT, HIGHEST_SPLIT)
        self.suggestion = self.button(
            "Use the suggestion", "Trust the bands from where this damage clears", self._use_suggestion
        )
        self.tools = Segments(
            {PIN: "Click the painting to keep that spot's spectrum", DRAW: "Drag around an area to get its mean"},
            lambda tool: self.refresh(),
        )
        self.tools.choose(PIN)
        self.regions = RegionList(session)
        self.references = References(self, self._show)
        self.comparison = Choice(
            "The same paint nearby is the fair comparison. The papers take 300 pixels of each kind from anywhere, "
            "which misleads when they lie on different paints."
        )
        self.comparison.addItems([SAME_PAINT, POOLED, NEITHER])
        self.pin_size = Choice("How many pixels a new pinned point averages")
        self.pin_size.addItems(["1 pixel", "3 × 3 pixels", "5 × 5 pixels", "7 × 7 pixels"])
        self.pin_size.setCurrentIndex(1)
        self._split_row = row("Clear above", self.split, self.suggestion)
        self._files = SpectraFiles(self, self.chart)
        self._onward = self.onward(StepName.RESTORE, "restore")
        self._pinning = column(self.tools, self.regions)
        self.add(
            self.chart.widget,
            self.outdated,
            self.verdict,
            self._split_row,
            self._pinning,
            row(*self._files.buttons, self._onward),
            self.references,
            Folded(
                "Options",
                "What the damage is compared with, and the size of a pin",
                row("Show", self.comparison),
                row("Pin size", self.pin_size),
                self.chart.spread,
            ),
        )
        self.split.valueChanged.connect(self._set_split)
        self.chart.plot.split_moved.connect(self._set_split)
        self.chart.plot.picked.connect(self._show_band)
        self.comparison.currentIndexChanged.connect(lambda index: self._outdate(verdict=True, curves=True))
        session.changed.cube.connect(self._outdate_all)
        session.changed.marking.connect(lambda: self._outdate(verdict=True, curves=True))
        session.changed.restoration.connect(lambda: self._outdate(curves=True, places=True))
        session.changed.regions.connect(lambda: self._outdate(places=True))
        session.pictures.changed.connect(self._show_lines)
        session.surveying.changed.connect(lambda: self._show() if self._survey else None)

    @property
    def clearing(self) -> Clearing | None:
        return self._survey.clearing if self._survey else None

    def opened(self) -> None:
        self.chart.reset(self.work.cube)
        self.references.opened()
        self._outdate_all()

    def activated(self) -> None:
        self.regions.mark()
        self._read()

    def deactivated(self) -> None:
        self.session.jobs.cancel(Job.READING_PIXEL)
        self.chart.show_live(())
        self.session.layers.remove(ROLE)
        if self._left_colour:
            self._left_colour = False
            self.session.pictures.show_view(self.session.pictures.view)

    def refresh(self) -> None:
        clearing, work = self.clearing, self.work
        suggested = self._suggested()
        doing = "click to pin it" if self.tools.chosen == PIN else "drag to draw"
        self.hint.setText(
            f"Point at the painting for {'its values' if work.cube.photograph else 'a spectrum'}; {doing}."
        )
        splits = has_split(work.cube, work.split_nm)
        ranked = self.references.unfolded
        self._split_row.setVisible(splits and not ranked)
        self._pinning.setVisible(not ranked)  # The references take the room of these, and of the verdict.
        if ranked:
            self.verdict.setText("")
        elif clearing is not None:
            self.verdict.setText(clearing.sentence)
        elif self.session.jobs.running(Job.READING_SPECTRA):
            self.verdict.setText("Comparing the damage with the paint nearby…")
        else:
            self.verdict.setText("Mark some damage, and leave some clean paint, to compare the two.")
        matters = splits and METHODS[work.method].needs_infrared
        self.verdict.set_tone("muted" if clearing is None else "warning" if matters and not suggested else "")
        if self._survey is not None:
            self.summarise(
                f"clears at {suggested} nm" if suggested else "no clear range" if clearing and splits else ""
            )
        stale = work.stale if self._restored() and not self.references.ranking else None
        self.outdated.setText(stale and f"The dashed curves are out of date. {stale}")
        self.suggestion.setText(f"Use {suggested} nm")
        self.suggestion.setVisible(suggested is not None)
        self.suggestion.disable_because("That is the wavelength in use." if suggested == work.split_nm else None)
        urged = matters and not ranked and suggested not in (None, work.split_nm)
        self.suggestion.set_main(urged)
        self._onward.set_main(not urged)
        reading = self._survey is None or self._places is None
        nothing = None if self.chart.found.curves else "Mark some damage or pin a point first."
        for button in self._files.buttons:
            button.disable_because("The spectra are still being read." if reading else nothing)
        show_value(self.split, round(work.split_nm))
        self._show_lines()

    def hovered(self, row: int, column: int) -> None:
        # A pixel of a large file on a slow disk can take long to read, so even this is a job.
        read = partial(curves_at, f"row {row}, column {column}", "", self.work.cube, self._restored(), [row], [column])
        self.session.jobs.run(
            Job.READING_PIXEL, lambda progress: read(), self.chart.show_live, quiet=True, interrupt=False
        )

    def clicked(self, row: int, column: int) -> None:
        if self.tools.chosen == PIN:
            self.regions.add([(row, column)], self.pin_size.currentIndex())

    def dragged(self, event: Any) -> Iterator[None] | None:
        return self.regions.lasso(event) if self.tools.chosen == DRAW else None

    def _restored(self) -> Cube | None:
        result = self.work.restoration
        return result.after if result and result.before is self.work.cube else None

    def _outdate_all(self) -> None:
        self._outdate(verdict=True, curves=True, places=True)

    def _outdate(self, *, verdict: bool = False, curves: bool = False, places: bool = False) -> None:
        """Drop where the mold clears, the curves of mold and paint, or those of the user's own places."""
        if verdict:
            self.summarise("")
        if curves:
            self._survey = None
            self.session.jobs.cancel(Job.READING_SPECTRA)
        if places:
            self._places = None
            self.session.jobs.cancel(Job.READING_REGIONS)
            self.regions.fill()
            if self.active:
                self.regions.mark()
        if self.active or self.chart.plot.popped:
            self._read()

    def _read(self) -> None:
        """Start on whatever is out of date."""
        jobs, cube, restored, regions = self.session.jobs, self.work.cube, self._restored(), self.work.regions
        if self._survey is None and not jobs.running(Job.READING_SPECTRA):
            mask, pooled = self.work.marking.mask, self.comparison.currentText() == POOLED
            jobs.run(
                Job.READING_SPECTRA,
                lambda progress: survey(cube, mask, restored, pooled=pooled, progress=progress),
                self._surveyed,
                on_error=self._failed,
                quiet=True,
            )
        if self._places is None and not jobs.running(Job.READING_REGIONS):

            def measure(progress: Progress) -> tuple[tuple[Curve, ...], list[int]]:
                return region_curves(cube, restored, regions), [len(region.pixels(cube.size)[0]) for region in regions]

            jobs.run(Job.READING_REGIONS, measure, self._measured, quiet=True)
        self.refresh()

    def _surveyed(self, found: Survey) -> None:
        self._survey = found
        self._show()

    def _failed(self, error: Exception) -> None:
        self._surveyed(Survey(()))
        self.session.report(error)

    def _measured(self, answer: tuple[tuple[Curve, ...], list[int]]) -> None:
        self._places, areas = answer
        self.regions.fill(areas)
        self._show()

    def _show(self) -> None:
        mold = self._survey.curves if self._survey and self.comparison.currentText() != NEITHER else ()
        found = self.session.surveying.latest if mold and self.session.surveying.current else None
        kinds = (
            [replace(measured, spread=None) for measured, _ in found.curves] if found and len(found.kinds) > 1 else []
        )
        self.chart.show(Survey(self.references.curves or (*mold, *kinds, *(self._places or ())), self.clearing))
        self.refresh()

    def _show_band(self, nm: float) -> None:
        self._left_colour |= self.active and not self.session.pictures.one_band
        self.session.pictures.show_band(self.work.cube.band_at(nm))

    def _show_lines(self) -> None:
        if self.ready:
            pictures, nm = self.session.pictures, self.work.cube.wavelengths
            split_nm = self.work.split_nm if has_split(self.work.cube, self.work.split_nm) else None
            self.chart.plot.show_lines(split_nm, nm[pictures.band] if pictures.one_band else None)

    def _suggested(self) -> int | None:
        nm = self.clearing and self.clearing.split_nm
        return int(nm) if nm and LOWEST_SPLIT <= nm <= HIGHEST_SPLIT else None

    def _use_suggestion(self) -> None:
        self._set_split(self._suggested() or self.work.split_nm)

    def _set_split(self, nm: float) -> None:
        first, last = self.work.cube.wavelengths[[0, -1]]
        self.work.split_nm = float(np.clip(round(nm), int(first) + 1, int(last)).clip(LOWEST_SPLIT, HIGHEST_SPLIT))
