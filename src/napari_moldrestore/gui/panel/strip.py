"""The strip of an album's leaves, under the canvas. It is there only while an album is open."""

import html
import re
from collections import Counter
from collections.abc import Callable
from itertools import takewhile
from typing import Any

import numpy as np
from qtpy.QtCore import QRect, QSize, Qt
from qtpy.QtGui import QColor, QImage, QPainter, QPalette, QPen
from qtpy.QtWidgets import (
    QDockWidget,
    QHBoxLayout,
    QListWidget,
    QListWidgetItem,
    QMainWindow,
    QStyledItemDelegate,
    QWidget,
)

from ...project.album.leaf import Leaf, State
from ..jobs.names import Job
from ..session import Session, StepName
from ..widgets.controls import Button, Text, column

CARD, PICTURE_HEIGHT, LINE = QSize(104, 104), 68, 16
CONTROLS_WIDTH = 170
LONGEST_NAME = 14
COLOURS = {
    State.NOT_MARKED: "#555b66",
    State.WAITING: "#555b66",
    State.TO_REVIEW: "#9a5b00",
    State.APPROVED: "#00714f",
    State.FAILED: "#b5121b",
}
"""Behind white words."""
TIPS = {
    State.NOT_MARKED: "It has not been searched. Mark its damage, or mark another leaf and apply that.",
    State.WAITING: "Its mask has yet to catch up with the marks.",
    State.TO_REVIEW: "Look at its mask, correct it, and approve it.",
    State.APPROVED: "What is learned on other leaves no longer changes it.",
}
AREA = "“Damaged” is the share whose colour plainly changes. Until that is measured, “marked” is the mask's share."


class Strip(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._leafing = session, session.leafing
        self._dock: QDockWidget | None = None
        self._corner = Qt.DockWidgetArea.BottomDockWidgetArea
        self._open: str | None = None
        self.leaves: list[Leaf] = []
        self.short_names: list[str] = []
        self.cards = QListWidget()
        self.cards.setObjectName("leaves")
        self.cards.setFlow(QListWidget.Flow.LeftToRight)
        self.cards.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.cards.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # The keys are the open step's.
        self.cards.setHorizontalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.cards.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.cards.setFixedHeight(CARD.height() + 18)
        self.cards.setItemDelegate(_Card(self))
        self.cards.clicked.connect(lambda index: self._do(lambda: self._leafing.go_to(self.leaves[index.row()].name)))
        self.count = Text()
        self.apply = self._button(
            "Apply to the rest",
            "Find the damage on every leaf that is not approved, from the marks so far. Leaving a leaf does that too.",
            self._leafing.share,
        )
        self.approve = self._button(
            "Approve, and next", "This leaf's mask is right. Go on to the next one to review.", self._approve
        )
        self.withdraw = self._button(
            "Take approval back", "Let this leaf learn from the others again.", self._leafing.withdraw
        )
        controls = column(self.count, self.apply, self.approve, self.withdraw)
        controls.setFixedWidth(CONTROLS_WIDTH)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(4, 0, 4, 0)
        layout.addWidget(self.cards)
        layout.addWidget(controls)
        for signal in (
            session.leafing.changed,
            session.dock_toggled,
            session.stepped,
            session.finding_changed,
            session.jobs.changed,
        ):
            signal.connect(self._refresh)
        session.closed.connect(self._refresh)
        self._refresh()

    def is_open(self, leaf: Leaf) -> bool:
        return leaf.name == self._open

    def _button(self, text: str, tooltip: str, action: Callable[[], object]) -> Button:
        button = _Once(text, tooltip, lambda: self._do(action))
        button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        return button

    def _do(self, action: Callable[[], object]) -> None:
        self._session.say("")
        with self._session.reporting():
            action()

    def _approve(self) -> None:
        self._leafing.approve()
        if self._session.jobs.running(Job.OPENING):  # The step in which the next leaf's mask can be seen.
            self._session.go_to(StepName.MARK)

    def _refresh(self) -> None:
        leafing, own = self._leafing, self._leafing.leaf
        self._show(own is not None and self._session.dock_shown)
        self.leaves = leaves = leafing.leaves
        self.short_names = _telling_parts([leaf.name for leaf in leaves])
        if self.cards.count() != len(leaves):
            self.cards.clear()
            for _ in leaves:
                self.cards.addItem(QListWidgetItem())
        for at, leaf in enumerate(leaves):
            item = self.cards.item(at)
            item.setText(f"{leaf.name}: {leaf.state}. {leaf.area}")  # For screen readers.
            lines = leaf.name, leaf.fault or TIPS[leaf.state], AREA * bool(leaf.area and leaf.standing.marked)
            item.setToolTip(f"<qt>{'<br>'.join(html.escape(line, quote=False) for line in lines if line)}</qt>")
        self.cards.viewport().update()
        earlier, self._open = self._open, own.name if own else None
        if own is None:
            return
        if own.name != earlier:
            self.cards.scrollToItem(self.cards.item(leaves.index(own)), QListWidget.ScrollHint.PositionAtCenter)
        counts = Counter(leaf.state for leaf in leaves)
        failed = f"\n{counts[State.FAILED]} failed" if counts[State.FAILED] else ""
        self.count.setText(f"{counts[State.APPROVED]} of {len(leaves)} approved{failed}")
        taught = any(leaf.standing.dabbed for leaf in leaves)
        idle = "There is nothing new to apply." if taught else "Mark the damage on one leaf first."
        self.apply.disable_because(None if leafing.has_news else idle)
        self.approve.disable_because(leafing.why_not_approvable)
        self.approve.setText("Approve, and next" if own.standing.marked else "Approve as clean")
        self.approve.set_main(own.state == State.TO_REVIEW and self._session.step == StepName.MARK)
        self.approve.setVisible(not own.standing.approved)
        self.withdraw.setVisible(own.standing.approved)

    def _show(self, shown: bool) -> None:
        """The dock keeps the window's whole height, for which it borrows the corner."""
        window: QMainWindow = self._session.window
        corner, areas = Qt.Corner.BottomRightCorner, Qt.DockWidgetArea
        if shown and self._dock is None:
            self._dock, self._corner = QDockWidget("Album"), window.corner(corner)
            self._dock.setObjectName("album strip")
            self._dock.setFeatures(QDockWidget.DockWidgetFeature.NoDockWidgetFeatures)
            self._dock.setTitleBarWidget(QWidget())
            self._dock.setWidget(self)
            self._dock.setFixedHeight(self.cards.height() + 4)
            window.setCorner(corner, areas.RightDockWidgetArea)
            window.addDockWidget(areas.BottomDockWidgetArea, self._dock)
            self.show()
        elif not shown and self._dock is not None:
            dock, self._dock = self._dock, None
            window.removeDockWidget(dock)
            window.setCorner(corner, self._corner)
            self.setParent(None)
            dock.deleteLater()


def _telling_parts(names: list[str]) -> list[str]:
    """Long names, without the words that all of them begin or end with."""
    if len(names) < 2 or max(map(len, names)) <= LONGEST_NAME:
        return names
    words = [re.findall(r"[^\W_]+|[\W_]+", name) for name in names]
    start = _shared(words)
    end = _shared([own[start:][::-1] for own in words])
    parts = ("".join(own[start : len(own) - end]) for own in words)
    return [f"{'…' * bool(start)}{part}{'…' * bool(end)}" for part in parts]


def _shared(lists: list[list[str]]) -> int:
    """How many words all of them begin with."""
    return len(list(takewhile(lambda words: len(set(words)) == 1, zip(*lists, strict=False))))


class _Once(Button):
    def mouseDoubleClickEvent(self, event: Any) -> None:
        """The second click of a double one would approve the next leaf unseen."""


class _Card(QStyledItemDelegate):
    """A leaf's picture with its name across the top, and under it its state and its area."""

    def __init__(self, strip: Strip) -> None:
        super().__init__(strip)
        self._strip = strip

    def sizeHint(self, option: Any, index: Any) -> QSize:
        return CARD

    def paint(self, painter: QPainter, option: Any, index: Any) -> None:
        leaf, box = self._strip.leaves[index.row()], option.rect.adjusted(3, 2, -3, -2)
        ink = self._strip.count.palette().color(QPalette.ColorRole.WindowText)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        frame = QRect(box.left(), box.top(), box.width(), PICTURE_HEIGHT)
        painter.fillRect(frame, QColor("#181818"))
        if leaf.thumbnail is not None:
            pixels = np.ascontiguousarray(leaf.thumbnail)
            image = QImage(pixels.data, *pixels.shape[1::-1], pixels.strides[0], QImage.Format.Format_RGB888)
            image = image.scaled(
                frame.size(), Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
            )
            painter.drawImage(frame.center() - image.rect().center(), image)
        font = painter.font()
        font.setPixelSize(11)
        painter.setFont(font)
        for top, text, ground, colour in (
            (0, self._strip.short_names[index.row()], QColor(0, 0, 0, 170), QColor("white")),
            (PICTURE_HEIGHT, leaf.state.value, QColor(COLOURS[leaf.state]), QColor("white")),
            (PICTURE_HEIGHT + LINE, leaf.area, QColor(0, 0, 0, 0), ink),
        ):
            line = QRect(box.left(), box.top() + top, box.width(), LINE)
            painter.fillRect(line, ground)
            painter.setPen(colour)
            short = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideLeft, line.width() - 4)
            painter.drawText(line, Qt.AlignmentFlag.AlignCenter, short)
        if self._strip.is_open(leaf):
            painter.setPen(QPen(ink, 2))
            painter.drawRect(option.rect.adjusted(1, 1, -1, -1))
        painter.restore()
