"""The list of the kinds of damage that were found, and the decisions about them."""

from collections.abc import Callable
from functools import partial
from html import escape
from typing import Any

import numpy as np
from qtpy.QtCore import QPointF, QSignalBlocker, QSize, Qt
from qtpy.QtGui import QColor, QIcon, QPainter, QPen, QPixmap, QPolygonF
from qtpy.QtWidgets import QHeaderView, QMenu, QStyle, QTableWidget, QTableWidgetItem

from ....detection.kinds import Kinds
from ....project.work import Work
from ....spectra.curves import Curve
from ....survey.measuring import Kind, area_text
from ...jobs.names import Job
from ...session import Session
from ...widgets.controls import swatch, tip

NAME, SPECTRUM, AREA, MENU = range(4)
ROW_HEIGHT, MOST_ROWS = 24, 4
THUMBNAIL = QSize(54, 20)
WARNING = QStyle.StandardPixmap.SP_MessageBoxWarning
NEW = 0
"""In place of a kind's number: a kind that the next spot will found."""
TIPS = (
    "Untick it to survey this kind without removing it. Double-click the name to change it.",
    "Its mean spectrum and, dotted, that of the paint predicted beneath. The Spectra step shows it larger.",
    "The area whose colour it plainly changes, however wide the mask is.",
    "Rename it, merge it into another, or move spots to it.",
)


class KindList(QTableWidget):
    """Shown only while there is something to list. `free_mouse` puts the brush down, for a click on a spot."""

    def __init__(self, session: Session, free_mouse: Callable[[], object]) -> None:
        super().__init__(0, len(TIPS))
        self._session, self._free_mouse = session, free_mouse
        self.listed: tuple[Kind, ...] = ()
        self.target: int | None = None
        """The kind to which a click moves a spot."""
        self.menu = QMenu(self)
        self._drawn: tuple[object, ...] = ()
        tip(self, "The kinds of damage in the mask. A name describes a look, and is no diagnosis.")
        columns, rows = self.horizontalHeader(), self.verticalHeader()
        assert columns is not None and rows is not None
        columns.hide()
        rows.hide()
        rows.setDefaultSectionSize(ROW_HEIGHT)
        columns.setMinimumSectionSize(ROW_HEIGHT)
        columns.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        columns.setSectionResizeMode(NAME, QHeaderView.ResizeMode.Stretch)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setSelectionMode(QTableWidget.SelectionMode.NoSelection)
        self.cellClicked.connect(self._click)
        self.itemChanged.connect(self._edited)
        session.surveying.changed.connect(self.refresh)

    @property
    def _work(self) -> Work:
        assert self._session.work is not None
        return self._session.work

    def refresh(self) -> None:
        found, work = self._session.surveying.latest, self._session.work
        if found is None or work is None or found.fit.result is None:
            self.listed, self._drawn, self.target = (), (), None
            self.hide()
            return
        kinds, current, pixel_mm = work.marking.kinds, self._session.surveying.current, work.record.pixel_mm
        if (drawn := (found, kinds, current, pixel_mm)) == self._drawn:
            return
        self._drawn = drawn
        lines = [line for line in zip(found.kinds, found.curves, strict=True) if line[0].number in kinds.numbers]
        self.listed = tuple(kind for kind, _ in lines)
        with QSignalBlocker(self):
            self.setRowCount(len(lines))
            for at, (kind, curves) in enumerate(lines):
                name, spectrum, area, menu = (self._cell(at, place) for place in range(len(TIPS)))
                if name.text() != kinds.name(kind.number):  # Or it would overwrite what is being typed.
                    name.setText(kinds.name(kind.number))
                name.setIcon(swatch(kinds.colours[kind.number]))
                ticked = kinds.decision(kind.number).removed
                name.setCheckState(Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked)
                spectrum.setData(Qt.ItemDataRole.DecorationRole, _thumbnail(*curves))
                area.setText(area_text(kind.pixels, pixel_mm) if current else "…")
                area.setIcon(self.style().standardIcon(WARNING) if kind.caution else QIcon())
                area.setToolTip(f"<qt>{escape(kind.caution or TIPS[AREA])}</qt>")
                area.setTextAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
                menu.setText("▾")
        self.setFixedHeight(min(len(lines), MOST_ROWS) * self.rowHeight(0) + 4)
        self.setVisible(bool(lines))

    def move_spot(self, row: int, column: int) -> None:
        """To the `target`."""
        marking, target = self._work.marking, self.target
        kinds, mask = marking.kinds, marking.mask

        def moved(decided: Kinds) -> None:
            if marking.kinds is not kinds:  # Another click, or a new sorting, came first.
                if self.target is not None:
                    self.move_spot(row, column)
                return
            marking.decide(decided)
            number = int(decided.labels[row, column])
            self.target = None if self.target is None else number
            self._session.say(f"That spot is now “{decided.name(number)}”. Click another, or take a brush.")

        self._session.jobs.run(
            Job.MOVING_SPOT,
            lambda progress: kinds.with_spot(mask, (row, column), target or None),
            moved,
            about=f"at {column}, {row}",
            quiet=True,
        )

    def _cell(self, at: int, place: int) -> QTableWidgetItem:
        """Cells are reused, since one may be in the middle of its renaming."""
        if (item := self.item(at, place)) is None:
            self.setItem(at, place, item := QTableWidgetItem())
            item.setToolTip(f"<qt>{TIPS[place]}</qt>")
            if place != NAME:
                item.setFlags(Qt.ItemFlag.ItemIsEnabled)
        return item

    def _decide(self, decision: Callable[[Kinds], Kinds], outcome: str = "") -> None:
        with self._session.reporting():
            self._work.marking.decide(decision(self._work.marking.kinds))
            self._session.say(outcome)
        self._drawn = ()
        self.refresh()

    def _edited(self, item: QTableWidgetItem) -> None:
        number, ticked = self.listed[item.row()].number, item.checkState() == Qt.CheckState.Checked
        if ticked == self._work.marking.kinds.decision(number).removed:
            self._decide(lambda kinds: kinds.renamed(number, item.text()))
        else:
            outcome = "" if ticked else f"“{item.text()}” is surveyed, but stays as it was measured."
            self._decide(lambda kinds: kinds.ticked(number, ticked), outcome)

    def _click(self, at: int, place: int) -> None:
        if place != MENU:
            return
        number, name = self.listed[at].number, self._work.marking.kinds.name
        entries: list[tuple[str, Callable[[], Any]]] = [("Rename", lambda: self.editItem(self.item(at, NAME)))]
        for other in (kind.number for kind in self.listed if kind.number != number):
            merge = partial(Kinds.merged, number=number, into=other)
            entries.append((f"Merge into “{name(other)}”", partial(self._decide, merge, "Merged. Undo parts them.")))
        if len(self.listed) > 1:
            entries.append(("Move spots to this kind…", partial(self._aim, number, f"“{name(number)}”")))
        entries.append(("Move spots to a new kind…", partial(self._aim, NEW, "a new kind")))
        self.menu.clear()
        for text, action in entries:
            self.menu.addAction(text.replace("&", "&&"), action)
        self.menu.popup(self.mapToGlobal(self.visualItemRect(self.item(at, place)).bottomLeft()))

    def _aim(self, target: int, name: str) -> None:
        self._free_mouse()
        self.target = target
        self._session.say(f"Click each spot that belongs to {name}. Take a brush when you are done.")


def _thumbnail(measured: Curve, beneath: Curve) -> QPixmap:
    """On a pale ground, on which every kind's colour shows in either theme."""
    picture = QPixmap(THUMBNAIL)
    picture.fill(QColor("#f2f2f2"))
    top = np.nanmax([*measured.values, *beneath.values, 1e-6])
    across = 1 + (THUMBNAIL.width() - 2) * (measured.nm - measured.nm[0]) / max(np.ptp(measured.nm), 1)
    painter = QPainter(picture)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    pens = QPen(QColor("#555555"), 1, Qt.PenStyle.DotLine), QPen(QColor(measured.colour), 1.8)
    for curve, pen in zip((beneath, measured), pens, strict=True):
        down = THUMBNAIL.height() - 1 - (THUMBNAIL.height() - 3) * curve.values / top
        painter.setPen(pen)
        painter.drawPolyline(QPolygonF([QPointF(x, y) for x, y in zip(across, down, strict=True) if np.isfinite(y)]))
    painter.end()
    return picture
