"""Step 2: marking examples, watching the mask follow, and correcting it."""

from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np
from qtpy.QtWidgets import QCheckBox

from ....detection.frozen import marked
from ....detection.guidance import next_place
from ....detection.marking import Marking, MaskSettings, why_too_few
from ....detection.spots import spot_at
from ....progress import Progress
from ...canvas.outlines import enclosed
from ...canvas.viewport import look_at
from ...jobs.names import Job
from ...session import Session, StepName
from ...step import Step
from ...widgets.controls import Folded, Text, row, show_value, slider, swatch, tip
from ...widgets.forms import Form
from .detection import LiveDetection
from .files import MarkFiles
from .kinds import KindList
from .layers import MASK_COLOUR, REDO, UNDO, MarkLayers
from .spots import SpotTable
from .tools import SEARCH, TOOLS, Tools

CLOSE_UP = 160
"""About how many pixels of the scan are in view at an unsure place."""
NO_DAMAGE = "This mask holds no damage: all of it looks like the object's own paint or writing."


class MarkStep(Step):
    title = StepName.MARK
    purpose = "Show a few examples of the damage, and the rest is found for you"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.live = LiveDetection(session)  # Before the layers, so that a search starts before they are drawn.
        self._layers, self._files = MarkLayers(session), MarkFiles(self)
        self._visited: list[tuple[int, int]] = []
        self._sliding = False
        self.live.measured.connect(self._measured)
        self.tools = Tools(session, self._layers)
        self.sensitivity = slider(1, 99, "To the right takes in fainter and less certain damage. Your corrections stay")
        self.sensitivity.valueChanged.connect(self._slide)
        self.sensitivity.sliderReleased.connect(self._end_slide)
        self.undo = self.button("Undo", "Take back the last edit (Ctrl-Z)", lambda: self.work.marking.undo())
        self.redo = self.button("Redo", "Make it again (Ctrl-Shift-Z)", lambda: self.work.marking.redo())
        self.filled = QCheckBox("Tint the mask")
        self.filled.setChecked(True)
        self.filled.setIcon(swatch(MASK_COLOUR))
        tip(self.filled, "Off shows only its outline, and the paint within (Shift-O)")
        self.filled.toggled.connect(self._layers.fill_mask)
        self.coverage = Text()
        self.kinds = KindList(session, partial(self.tools.take, "Move"))
        self.sorting, self.spots = Text(tone="muted"), SpotTable(session)
        session.surveying.changed.connect(self._show_sorting)
        self.tools.taken.connect(self._stop_moving)
        self.next = self.button("Next unsure place", "Zoom to where a mark would help most (N)", self._go_to_next)
        self.everywhere = self.button(
            "Search everywhere", "Lift the limit on the search", lambda: self.work.marking.search_within(...)
        )
        self.done = self.onward(StepName.RESTORE, "restore")
        self.again = self.button("Find the damage", "Bring the mask up to date", self.live.find, main=True)
        self.form = Form(MaskSettings, self._adjust, skip=("sensitivity",))
        self.add(
            self.tools,
            row("Sensitivity", self.sensitivity),
            row(self.undo, self.redo, self.next),
            self.coverage,
            self.everywhere,
            self.again,
            self.done,
            self.sorting,
            self.kinds,  # It comes by itself, and must not push the main button from under the mouse.
            self.spots,
            Folded(
                "More",
                "Painting the mask by hand, wider or narrower spots, saving and loading",
                row(self.tools.seldom, self.filled),
                self.form,
                self._files.widget,
            ),
        )
        self.keys = {tool.key: partial(self.tools.take, name) for name, tool in TOOLS.items()}
        self.keys |= {"G": partial(self._grow, 1), "Shift-G": partial(self._grow, -1)}
        buttons = {
            UNDO: self.undo,
            REDO: self.redo,
            "N": self.next,
            "Shift-O": self.filled,
            "Shift-Q": self.tools.lasso,
        }
        self.keys |= {key: button.click for key, button in buttons.items()}
        session.finding_changed.connect(self.refresh)
        session.leafing.changed.connect(self._leaf_changed)
        session.layers.deleted.connect(self._layer_deleted)

    def opened(self) -> None:
        self._visited.clear()
        self.tools.size_slider.setValue(int(np.clip(min(self.work.cube.size) / 60, 3, 15)))

    def activated(self) -> None:
        self._layers.fill_mask(self.filled.isChecked())
        self.tools.lasso.setChecked(False)
        self.tools.take("Damage")
        self._layers.show_unsearched()
        self.live.measure()  # Which brings the unsure places, a moment after the brush.
        self.live.prepare()

    def deactivated(self) -> None:
        self.spots.let_go()
        self.session.jobs.cancel(Job.FINDING_UNSURE)
        self.session.layers.remove("marks", "unsure", "unsearched")
        self._layers.fill_mask(False)  # Elsewhere its tint would hide how the mold looks in each band.

    def clicked(self, row: int, column: int) -> None:
        if self.kinds.target is not None and self.tools.in_hand == "Move":
            self.kinds.move_spot(row, column)
        elif self.tools.in_hand == "Move":
            self.spots.point_at(row, column)
        elif self.tools.in_hand == "Whole spot":
            self.session.say("")
            marking = self.work.marking
            marking.remove_spot(row, column) if marking.mask[row, column] else self.live.add_spot(row, column)

    def dragged(self, event: Any) -> Iterator[None] | None:
        if self.tools.in_hand != "Move":
            self.session.surveying.pause()
        if not self.tools.encircles:
            return None
        return self.session.outlines.lasso(event, partial(self._encircled, self.work.marking, self.tools.in_hand))

    def refresh(self) -> None:
        marking, pixels = self.work.marking, marked(self.work.marking.mask)
        stopped = marking.outdated and not self.session.finding
        self.hint.setText(self._advice(stopped))
        self.coverage.setText(f"Mask: {self.live.coverage or 'being measured'}." if pixels else "Mask: empty.")
        self.summarise(f"{pixels / marking.mask.size:.1%} marked" if pixels else "")
        show_value(self.sensitivity, marking.settings.sensitivity)
        self.form.set_values(asdict(marking.settings))
        self.undo.disable_because(None if marking.can_undo else "There is nothing to undo.")
        self.redo.disable_because(None if marking.can_redo else "There is nothing to redo.")
        no_doubt = "It is unsure nowhere." if marked(marking.prediction) else "Dab some damage first."
        self.next.disable_because(no_doubt if self.live.unsure is None else None)
        self.everywhere.setVisible(bool(marked(marking.unsearched)))
        self.again.setVisible(stopped)
        self.done.set_main(self.session.leafing.place is None)  # An album's strip leads on from here.
        self.done.setVisible(bool(pixels) and not stopped)
        self._files.refresh()
        self.kinds.refresh()
        self.spots.refresh()
        self._show_sorting()

    def _show_sorting(self) -> None:
        surveying, work = self.session.surveying, self.session.work
        awaited = work is not None and surveying.latest is None and marked(work.marking.mask)
        fault = surveying.fault and f"The damage could not be sorted into kinds. {surveying.fault}"
        fault = NO_DAMAGE if surveying.found_nothing else fault
        self.sorting.set_tone("warning" if fault else "muted")
        self.sorting.setText(fault or ("The kinds of damage will be listed here in a moment." if awaited else ""))

    def _advice(self, stopped: bool) -> str:
        """Always two lines, so that the controls below do not jump."""
        marking = self.work.marking
        if stopped:
            return "The mask has not caught up with your last marks. Press Find the damage, or make another mark."
        if marking.outdated:
            return "Finding the damage… You need not wait: go on marking, and the mask will follow."
        if marked(marking.loaded) and not marking.settings.use_prediction:
            return "The mask is the one that you loaded. Correct it with Whole spot, or go on to Restore."
        if advice := self.session.leafing.advice:
            return advice
        if why_too_few(marking.scribbles):
            return "With the Damage brush, dab inside five to ten spots or stains, of each kind that you see."
        return "Dab what was missed, and stroke Clean over paint that was taken for damage. Then go on to Restore."

    def _encircled(self, marking: Marking, tool: Any, corners: np.ndarray) -> None:
        if marking is not self.work.marking:  # Another scan was opened during the drag.
            return
        self.session.say("")
        with self.session.reporting():
            where = enclosed(corners, marking.size)
            marking.search_within(where) if tool == SEARCH else self._layers.put(where, TOOLS[tool].label or 0)

    def _stop_moving(self) -> None:
        self.kinds.target = None

    def _measured(self) -> None:
        """The outline goes once a mark has settled its place."""
        unsure = self.live.unsure
        if self._visited and (unsure is None or not unsure[self._visited[-1]]):
            self._layers.show_unsure(None)
        self.refresh()

    def _leaf_changed(self) -> None:
        if self.ready:
            self.refresh()

    def _layer_deleted(self, role: str) -> None:
        if role == "marks":
            self.tools.choices.choose(None)
        if role in ("marks", "mask") and self.active:
            self.session.say("Nothing was lost with that layer. Choose a brush to bring it back.")

    def _adjust(self, name: str, value: Any) -> None:
        with self.session.reporting():
            self.work.marking.adjust(**{name: value})

    def _grow(self, pixels: int) -> None:
        self._adjust("grow", self.work.marking.settings.grow + pixels)

    def _slide(self, value: int) -> None:
        self.work.marking.adjust(sensitivity=value, merge=self._sliding)
        self._sliding = self.sensitivity.isSliderDown()

    def _end_slide(self) -> None:
        self._sliding = False

    def _go_to_next(self) -> None:
        unsure, visited = self.live.unsure, tuple(self._visited)
        assert unsure is not None

        def find(progress: Progress) -> tuple[tuple[int, int] | None, np.ndarray | None]:
            place = next_place(unsure, visited)
            return place, spot_at(unsure, *place) if place else None

        self.session.jobs.run(Job.FINDING_UNSURE, find, lambda found: self._visit(*found), quiet=True)

    def _visit(self, place: tuple[int, int] | None, area: np.ndarray | None) -> None:
        if place is None:
            self._visited.clear()
            self._layers.show_unsure(None)
            self.session.viewer.fit_to_view()
            self.session.say("You have seen every unsure place. Press again to start over.")
            return
        self._visited.append(place)
        self._layers.show_unsure(area)
        look_at(self.session.viewer, place, min(CLOSE_UP, min(self.work.cube.size) / 2))
        self.session.say("Is there damage within the yellow outline? Dab it with Damage, or stroke it with Clean.")
