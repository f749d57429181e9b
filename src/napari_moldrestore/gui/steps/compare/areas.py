"""The key to a map of changes, with each state's area for one kind or for all."""

from qtpy.QtCore import QSignalBlocker, Qt
from qtpy.QtWidgets import QGridLayout, QLabel, QWidget

from ....survey.change.states import COUNTED, LEGEND, Change
from ....survey.measuring import area_text
from ...widgets.controls import Choice, swatch, tip

ALL = "All kinds"


class Areas(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._change: Change | None = None
        self._pixel_mm: float | None = None
        self.kind = Choice("The kind of damage whose areas are listed.")
        self.kind.currentIndexChanged.connect(self._fill)
        self.values = {state: QLabel() for state in COUNTED}
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(2)
        grid.addWidget(self.kind, 0, 0, 1, 6)
        for at, (state, value) in enumerate(self.values.items()):
            key, (side, line) = LEGEND[state], divmod(at, len(COUNTED) // 2)
            square, title = QLabel(), QLabel(key.title)
            square.setPixmap(swatch(key.colour).pixmap(13))
            tip(title, f"{key.meaning}.")
            value.setAlignment(Qt.AlignmentFlag.AlignRight)
            for place, label in enumerate((square, title, value), 3 * side):
                grid.addWidget(label, 1 + line, place)
            grid.setColumnStretch(3 * side + 2, 1)

    def show_change(self, change: Change, pixel_mm: float | None) -> None:
        if change is not self._change:
            with QSignalBlocker(self.kind):
                self.kind.clear()
                self.kind.addItems([ALL, *change.areas])
            self.kind.setVisible(bool(change.areas))
        self._change, self._pixel_mm = change, pixel_mm
        self._fill()

    def forget(self) -> None:
        self._change = None

    def _fill(self) -> None:
        if (change := self._change) is not None:
            for state, value in self.values.items():
                one = self.kind.currentIndex() > 0
                pixels = change.areas[self.kind.currentText()][state] if one else change.pixels(state)
                value.setText(area_text(pixels, self._pixel_mm))
