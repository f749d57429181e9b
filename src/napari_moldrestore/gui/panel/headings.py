"""The steps' headings, which stay in one place however long the open step is."""

from collections.abc import Iterable
from typing import Any

from qtpy.QtCore import QSize, Qt
from qtpy.QtWidgets import QGridLayout, QLabel, QPushButton, QSizePolicy, QVBoxLayout, QWidget

from ..step import Step
from ..widgets.controls import tip

ACROSS = 3


class Heading(QPushButton):
    """A step's number and title, over its summary."""

    def __init__(self, number: int, step: Step) -> None:
        super().__init__()
        self._step, self._state = step, ""
        self.setObjectName("heading")
        self.setAccessibleName(step.title)
        self.setCheckable(True)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.summary = QLabel(textFormat=Qt.TextFormat.PlainText)
        self.summary.setProperty("tone", "muted")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(6, 3, 2, 4)
        layout.setSpacing(0)
        for label in (QLabel(f"<b>{number}&nbsp; {step.title}</b>"), self.summary):
            label.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
            layout.addWidget(label)
        step.summarised.connect(self._summarise)
        self.clicked.connect(lambda: step.session.go_to(step.title))
        self._summarise("")

    def nextCheckState(self) -> None:
        """The panel puts it down, so a second click leaves the step open."""

    def sizeHint(self) -> QSize:
        return self.layout().sizeHint()

    def resizeEvent(self, event: Any) -> None:
        self._summarise(self._state)

    def _summarise(self, text: str) -> None:
        self._state = text
        self.summary.setText(self.summary.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, self.width() - 8))
        tip(self, f"{self._step.purpose.rstrip('.')} ({text})" if text else self._step.purpose)


def heading_grid(headings: Iterable[Heading]) -> QWidget:
    holder = QWidget()
    grid = QGridLayout(holder)
    grid.setContentsMargins(0, 0, 0, 0)
    grid.setSpacing(3)
    for place, heading in enumerate(headings):
        grid.addWidget(heading, *divmod(place, ACROSS))
    return holder
