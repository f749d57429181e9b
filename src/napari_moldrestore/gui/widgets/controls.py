"""The small parts that every step is made of."""

import html
from collections.abc import Callable
from typing import Any

from qtpy.QtCore import QEvent, QSignalBlocker, Qt, QTimer
from qtpy.QtGui import QColor, QIcon, QPainter, QPixmap
from qtpy.QtWidgets import (
    QApplication,
    QButtonGroup,
    QComboBox,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)
from superqt import QLabeledSlider


def tip(widget: QWidget, text: str) -> None:
    """A tooltip that wraps, and in which users' text stays text."""
    widget.setToolTip(f"<qt>{html.escape(text, quote=False)}</qt>")


def show_value(control: Any, value: float) -> None:
    """Set a slider or a spin box, as if nobody had touched it. With the same value, what is being typed stays."""
    if control.value() != value:
        with QSignalBlocker(control):
            control.setValue(value)


def reveal(widget: QWidget) -> None:
    """Scroll a result into view, once the layout has made room for it."""
    around = widget
    while not isinstance(around, QScrollArea):
        around = around.parentWidget()
    QTimer.singleShot(30, lambda: around.ensureWidgetVisible(widget, 0, 0))


def swatch(colour: str) -> QIcon:
    """A square of an overlay's colour, so that its control is its legend too. Its rim shows on any background."""
    square = QPixmap(13, 13)
    square.fill(QColor("#e8e8e8"))
    painter = QPainter(square)
    painter.fillRect(1, 1, 11, 11, QColor(colour))
    painter.end()
    icon = QIcon(square)
    icon.addPixmap(square, QIcon.Mode.Selected)  # Or Qt would tint it.
    return icon


class Text(QLabel):
    """Plain text that wraps, and takes no room while empty. The tones are "hint", "muted" and "warning"."""

    def __init__(self, text: str = "", tone: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setWordWrap(True)
        self.setMinimumWidth(1)  # A long file name must not widen the dock.
        self.set_tone(tone)
        self.setText(text)

    def setText(self, text: str | None) -> None:
        super().setText(text)
        if not text or self.parent() is not None:  # Showing a widget that has no parent opens a window.
            self.setVisible(bool(text))

    def set_tone(self, tone: str) -> None:
        if tone != self.property("tone"):
            self.setProperty("tone", tone)
            self.style().unpolish(self)
            self.style().polish(self)
            QApplication.sendEvent(self, QEvent(QEvent.Type.StyleChange))  # Or it would keep the last tone's padding.


class Button(QPushButton):
    """A button that says why it is disabled. Make one with `Page.button`."""

    def __init__(self, text: str, tooltip: str, on_click: Callable[[], object], *, main: bool = False) -> None:
        super().__init__(text)
        self._tooltip = tooltip
        self.setProperty("main", main)
        self.clicked.connect(lambda: on_click())
        self.disable_because(None)

    def set_main(self, main: bool) -> None:
        """Make it stand out as the thing to press next, or stand back."""
        if main != self.property("main"):
            self.setProperty("main", main)
            self.style().unpolish(self)
            self.style().polish(self)
            self.updateGeometry()

    def disable_because(self, reason: str | None) -> None:
        """Disable it with the reason as its tooltip or, given none, enable it."""
        self.setEnabled(not reason)
        tip(self, reason or self._tooltip)


class Choice(QComboBox):
    """A drop-down list that long entries do not widen, and that the wheel does not change in passing."""

    def __init__(self, tooltip: str) -> None:
        super().__init__()
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(8)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        tip(self, tooltip)

    def wheelEvent(self, event: Any) -> None:
        event.ignore()


class Segments(QWidget):
    """A row of buttons of which one is down, from {text: tooltip}. `on_choice` gets the text of the one clicked."""

    def __init__(self, tooltips: dict[str, str], on_choice: Callable[[str], object]) -> None:
        super().__init__()
        self.buttons: dict[str, Button] = {}
        self._group = QButtonGroup(self)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        for text, tooltip in tooltips.items():
            button = self.buttons[text] = Button(text, tooltip, lambda: on_choice(self.chosen or ""))
            button.setCheckable(True)
            self._group.addButton(button)
            layout.addWidget(button)

    @property
    def chosen(self) -> str | None:
        return next((text for text, button in self.buttons.items() if button.isChecked()), None)

    def choose(self, text: str | None) -> None:
        """Put a button down, or none, without calling `on_choice`."""
        self._group.setExclusive(False)
        for other, button in self.buttons.items():
            button.setChecked(other == text)
        self._group.setExclusive(True)


class Folded(QWidget):
    """A section for expert things, closed until its title is clicked. One that fills its step names the way `back`."""

    def __init__(self, title: str, tooltip: str, *widgets: QWidget, back: str = "") -> None:
        super().__init__()
        self.toggle = QToolButton()
        self.toggle.setObjectName("fold")
        self.toggle.setCheckable(True)
        tip(self.toggle, tooltip)
        self._titles = f"▸ {title}", f"◂ {back}" if back else f"▾ {title}"
        self.body = column(*widgets)
        self.body.layout().setContentsMargins(12, 0, 0, 0)
        _fill(QVBoxLayout(self), self.toggle, self.body)
        self.toggle.toggled.connect(self._unfold)
        self._unfold(False)

    def add(self, *widgets: QWidget) -> None:
        for widget in widgets:
            self.body.layout().addWidget(widget)

    def _unfold(self, unfolded: bool) -> None:
        self.toggle.setText(self._titles[unfolded])
        self.body.setVisible(unfolded)


def slider(low: int, high: int, tooltip: str) -> Any:
    """A slider that shows its value."""
    made = QLabeledSlider(Qt.Orientation.Horizontal)
    made.setRange(low, high)
    tip(made, tooltip)
    return made


def row(*parts: QWidget | str) -> QWidget:
    """Widgets side by side. A string becomes a caption."""
    holder = QWidget()
    _fill(QHBoxLayout(holder), *(_caption(part) if isinstance(part, str) else part for part in parts))
    return holder


def column(*widgets: QWidget) -> QWidget:
    holder = QWidget()
    _fill(QVBoxLayout(holder), *widgets)
    return holder


def _caption(text: str) -> QLabel:
    label = QLabel(text)
    label.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Preferred)
    return label


def _fill(layout: QHBoxLayout | QVBoxLayout, *widgets: QWidget) -> None:
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(6)
    for widget in widgets:
        layout.addWidget(widget)
