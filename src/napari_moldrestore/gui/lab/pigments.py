"""The pigment classes that the user paints and names."""

from itertools import count

import numpy as np
from qtpy.QtCore import QSignalBlocker, Qt
from qtpy.QtWidgets import QListWidget, QListWidgetItem

from ...evaluation.trials import colour_of
from ...project.parts import Pigments
from ..session import Session
from ..step import Page
from ..widgets import dialogs
from ..widgets.controls import Segments, row, swatch, tip
from .brush import MOST_LABELS, Brush

SHEET = "Pigment classes"


class PigmentsPage(Page):
    title = "Pigments"
    purpose = "Optional: test how well the pigments can be told apart after each restoration."

    def __init__(self, session: Session, brush: Brush) -> None:
        super().__init__(session)
        self._brush = brush
        self.classes = QListWidget()
        self.classes.setFixedHeight(190)
        tip(self.classes, "Click a pigment to paint it, and double-click to rename it.")
        self.classes.itemChanged.connect(self._rename)
        self.classes.itemClicked.connect(lambda item: self._paint("Paint") if brush.sheet == SHEET else None)
        self.new = self.button("Add a pigment", "Start another class, and take up its brush.", self._add)
        self.remove = self.button("Remove", "Delete the chosen pigment and its strokes.", self._remove)
        self.pens = Segments(
            {"Paint": "Paint pixels of the chosen pigment, on the picture.", "Erase": "Rub strokes out."}, self._paint
        )
        self.add(self.classes, row(self.new, self.remove), self.pens)

    @property
    def pigments(self) -> Pigments:
        return self.work.pigments or Pigments(np.zeros(self.work.cube.size, np.uint8))

    def refresh(self) -> None:
        names = self.pigments.names
        with QSignalBlocker(self.classes):
            while self.classes.count() > len(names):
                self.classes.takeItem(len(names))
            for at, name in enumerate(names):
                if (item := self.classes.item(at)) is None:  # Items are reused, since one may be being renamed.
                    self.classes.addItem(item := QListWidgetItem(swatch(colour_of(at + 1)), name))
                    item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
                item.setText(name)
            self.classes.setCurrentRow(max(0, self.classes.currentRow()))
        self.new.disable_because(f"There can be {MOST_LABELS} pigments." if len(names) >= MOST_LABELS else None)
        for button in (self.remove, *self.pens.buttons.values()):
            button.disable_because(None if names else "Add a pigment first.")
        self.pens.choose(None if self._brush.sheet != SHEET else "Paint" if self._brush.label else "Erase")
        self.hint.setText(
            "Optional. Paint two or more pigments, also where they run under the mold. A classifier learns from 60% "
            "of your strokes and is tested on the rest."
        )

    def _add(self) -> None:
        labels, names = self.pigments.labels, self.pigments.names
        name = next(name for number in count(1) if (name := f"Pigment {number}") not in names)
        self.work.pigments = Pigments(labels, (*names, name))
        self.classes.setCurrentRow(len(names))
        self._paint("Paint")

    def _remove(self) -> None:
        labels, names, at = self.pigments.labels, self.pigments.names, self.classes.currentRow()
        if (labels == at + 1).any() and not dialogs.ask(self, f"Delete '{names[at]}' and its strokes?", "Delete"):
            return
        self._brush.put_down()
        renumbered = np.where(labels == at + 1, 0, labels - (labels > at + 1)).astype(np.uint8)
        self.work.pigments = Pigments(renumbered, names[:at] + names[at + 1 :]) if len(names) > 1 else None

    def _rename(self, item: QListWidgetItem) -> None:
        names, at = list(self.pigments.names), self.classes.row(item)
        names[at] = item.text().strip() or names[at]
        self.work.pigments = Pigments(self.pigments.labels, tuple(names))

    def _paint(self, pen: str) -> None:
        label = self.classes.currentRow() + 1 if pen == "Paint" else 0
        self._brush.take_up(SHEET, self.pigments.labels, label, self._keep)

    def _keep(self, labels: np.ndarray) -> None:
        names = self.pigments.names
        # napari's own controls can paint any number.
        self.work.pigments = Pigments(np.where(labels <= len(names), labels, 0), names)
