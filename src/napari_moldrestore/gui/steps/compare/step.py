"""Step 5: before against after, the maps of difference and uncertainty, and the review, and retouching."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from qtpy.QtWidgets import QCheckBox, QWidget

from ....evaluation.maps import difference_map, uncertainty_map
from ....evaluation.review.places import Place
from ....project.work import RETOUCHES_CHANGED
from ....restoration.registry import METHODS
from ...canvas.comparison import Layout
from ...jobs.names import Job
from ...session import Session, StepName
from ...step import Step
from ...widgets.controls import Segments, Text, column, row, tip
from .dates import Dates
from .evidence import EvidenceView
from .maps import MapView
from .retouching import Chosen, Retouching
from .tour import Tour

PICTURES = {
    "Curtain": "Drag a line across the painting: as measured on its left, restored on its right.",
    "Side by side": "Both pictures next to each other. They pan and zoom together.",
    "Restored only": "The whole restored picture.",
}
MAPS = {
    "Colour difference": "How much the colour of each pixel was changed.",
    "Uncertainty": "How far off each predicted colour may be, and where it is only a guess.",
}
LAYOUTS: dict[str, Layout] = {"Curtain": "curtain", "Side by side": "side by side"}
HINTS = {
    "Curtain": "Drag the white line across the painting.",
    "Side by side": "Pan and zoom: both pictures move together.",
    "Restored only": "Hold H to flicker between before and after.",
    "Colour difference": "The darker a pixel, the greater the difference.",
    "Uncertainty": "The darker a pixel, the less sure its colour.",
}


class CompareStep(Step):
    title = StepName.COMPARE
    purpose = "See what was changed, how sure it is, and overrule it where it is wrong."

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.mode = "Curtain"
        self.rows = Segments(PICTURES, self._choose), Segments(MAPS, self._choose)
        self.flicker = self.button(
            "Hold to flicker (H)",
            "Swap before and after while this or the H key is held.",
            partial(self._flicker, False),
        )
        self.flicker.pressed.connect(partial(self._flicker, True))
        self.flicker.released.connect(partial(self._flicker, False))
        self.retouching, self.tour = Retouching(self), Tour(self, self._visit)
        buttons = {"N": self.tour.button, "Control-Z": self.retouching.undo, "Control-Shift-Z": self.retouching.redo}
        self.keys = {"H": self._hold, **{key: button.click for key, button in buttons.items()}}
        self.truth = QCheckBox("Compare with the clean truth")
        tip(
            self.truth, "This scan's mold is simulated, so the paint under it is known. Show that in place of the scan."
        )
        self.truth.clicked.connect(self._show)
        self.notice = Text(tone="warning")
        self.map, self.evidence = MapView(session), EvidenceView(session)
        self.lab = self.button(
            "Compare methods…", "Run several methods on this scan, and set their errors side by side.", self._open_lab
        )
        self.next = self.onward(StepName.EXPORT, "export")
        self._restoration = column(
            *(self.notice, *self.rows, row(self.flicker, self.lab), self.truth),
            *(row(self.tour.button, self.next), self.tour.sentence, self.retouching.actions, self.retouching.history),
            *(self.map.widget, self.evidence.widget),
        )
        self.dates = Dates(self, self._switch)
        self.add(self._restoration, self.dates)
        self._lab: QWidget | None = None
        session.changed.restoration.connect(self._follow_result)
        session.comparison.changed.connect(self._follow_layout)

    def opened(self) -> None:
        self.mode = "Curtain"
        self.truth.setChecked(False)
        self.tour.follow()
        self.retouching.opened()
        self.dates.opened()

    def activated(self) -> None:
        self._show()

    def deactivated(self) -> None:
        comparison = self.session.comparison
        self.map.clear()
        self.evidence.clear()
        self.tour.pause()
        self.retouching.choose(None)
        comparison.flicker(False)
        comparison.show("restored" if comparison.shown else "measured")

    def refresh(self) -> None:
        result, shown = self.work.restoration, self.session.comparison.shown
        missing = None if result else "There is nothing to compare yet. Restore first, in step 4."
        for segments in self.rows:
            segments.choose(self.mode if shown else None)
            for button in segments.buttons.values():
                button.disable_because(missing)
        if result and result.uncertainty is None:
            reason = f"{METHODS[result.method].title} does not predict its own error."
            self.rows[1].buttons["Uncertainty"].disable_because(reason)
        self.flicker.disable_because(missing)
        stale = self.work.stale
        if stale == RETOUCHES_CHANGED and self.session.jobs.running(Job.RETOUCHING):
            stale = None  # Only for a moment, in which the buttons must not jump.
        self.tour.refresh(missing)
        self.retouching.refresh()
        self.next.setVisible(result is not None and not stale)
        self.next.set_main(self.tour.finished)
        self.tour.button.set_main(not self.tour.finished)
        self.truth.setVisible(self.work.truth is not None and result is not None)
        self.notice.setText(stale and f"Out of date. {stale} Restore again in step 4.")
        how = (
            f"{HINTS[self.mode]} Click a restored spot to see its evidence, or to overrule it."
            if shown
            else "Choose how to compare."
        )
        self.hint.setText(self.dates.hint if self.dates.on else missing or how)
        self.dates.refresh()

    def clicked(self, row: int, column: int) -> None:
        if not self.dates.on and not self.retouching.clicked((row, column)):
            self.tour.stray((row, column))
            self.refresh()
            self.evidence.inspect(row, column)

    def dragged(self, event: Any) -> Iterator[None] | None:
        return self.retouching.dragged(event) or self.session.comparison.curtain.dragged(event)

    def _switch(self) -> None:
        """Between the restoration and the two dates. What is hidden is disabled too, or its keys would still work."""
        self._restoration.setVisible(not self.dates.on)
        self._restoration.setEnabled(not self.dates.on)
        if self.active:
            mode = self.mode
            self.deactivated()
            self.mode = mode
            self._show()
            self.refresh()

    def _choose(self, mode: str) -> None:
        self.mode = mode
        self._show()

    def _show(self) -> None:
        result, session = self.work.restoration, self.session
        self.map.clear()
        self.evidence.clear()
        if self.dates.on:
            return self.dates.show_dates()
        if result is None:
            return
        if self.mode == "Uncertainty" and result.uncertainty is None:
            self.mode = "Curtain"
        truth = self.work.truth.clean if self.work.truth and self.truth.isChecked() else None
        session.pictures.bring_back()
        session.comparison.show(LAYOUTS.get(self.mode, "restored"), against_truth=truth is not None)
        if self.mode == "Uncertainty":
            session.jobs.run(Job.MAPPING, partial(uncertainty_map, result), self.map.show)
        elif self.mode == "Colour difference":
            session.jobs.run(Job.MAPPING, partial(difference_map, result, truth), self.map.show)

    def _visit(self, place: Place | None) -> None:
        self.truth.setChecked(False)
        self._choose("Side by side" if place else "Curtain")
        self.retouching.choose(Chosen.of(place.runs, place.pixel) if place else None)

    def _follow_result(self) -> None:
        if self.tour.follow():
            self.retouching.choose(None)
        if self.active:
            self._show()

    def _follow_layout(self) -> None:
        """The view bar's tick box and the layer list can change the layout too."""
        comparison = self.session.comparison
        if not comparison.shown:
            self.map.clear()
        if self.active and not self.dates.on:
            self.truth.setChecked(comparison.against_truth)
            if comparison.layout != LAYOUTS.get(self.mode, "restored"):
                self.mode = "Restored only"

    def _flicker(self, on: bool) -> None:
        if (self.dates.change if self.dates.on else self.work.restoration) is None:
            return
        if on and not self.session.comparison.paired:
            self._show()
        for role in ("map", "unmatched", "evidence"):
            if (layer := self.session.layers.get(role)) is not None:
                layer.visible = not on
        self.session.comparison.flicker(on)

    def _hold(self) -> Iterator[None]:
        self._flicker(True)
        yield
        self._flicker(False)

    def _open_lab(self) -> None:
        """There is one, which comes back as it was left."""
        from ...lab.window import Lab

        self._lab = self._lab or Lab(self.session, self)
        self._lab.show()
        self._lab.raise_()
        self._lab.activateWindow()
