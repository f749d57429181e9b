"""The table of numbered spots, which sorts, and goes to the one that is chosen."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

import numpy as np
from qtpy.QtCore import QAbstractTableModel, QSignalBlocker, Qt
from qtpy.QtWidgets import QHeaderView, QTableView

from ....survey.measuring import DamageSurvey, Spot, area_text
from ...canvas.viewport import look_at
from ...session import Session
from ...widgets.controls import Folded, Text, reveal, swatch
from ...widgets.item_views import SORTING_HEADER

Role = Qt.ItemDataRole
COLUMNS = (
    ("No.", "number", "Its number on the damage map, from the largest down", "9999"),
    ("Kind", "kind.name", "Its kind", ""),
    ("Row", "row", "Pixels from the top", "9999"),
    ("Col.", "column", "Pixels from the left", "9999"),
    ("Area", "pixels", "The area whose colour it plainly changes. For mm², give the pixel size in Export", "999.9"),
    ("ΔE", "severity", "Its severity: the mean colour difference from the paint. 5 is plain at a glance", "99"),
    ("Paint", "paint", "The colour that is predicted beneath it", "__ dark green"),
)
"""A title, the attribute of a spot, its meaning, and a text as wide as most cells. Without one, it stretches."""
NUMBER, KIND, ROW, COLUMN, AREA, SEVERITY, PAINT = range(len(COLUMNS))
ROW_HEIGHT, ROWS, PADDING = 20, 5, 7
CLOSEST = 60
"""The fewest pixels of the scan that are in view around a spot."""


class SpotModel(QAbstractTableModel):
    """Only the cells in view are ever worked out, so that any number of spots is quick."""

    def __init__(self) -> None:
        super().__init__()
        self.spots: list[Spot] = []
        self.pixel_mm: float | None = None
        self._order = NUMBER, Qt.SortOrder.AscendingOrder

    def show(self, spots: Sequence[Spot]) -> None:
        column, order = self._order
        self.beginResetModel()
        self.spots = sorted(spots, key=attrgetter("number"))
        self.spots.sort(key=attrgetter(COLUMNS[column][1]), reverse=order == Qt.SortOrder.DescendingOrder)
        self.endResetModel()

    def sort(self, column: int, order: Any = Qt.SortOrder.AscendingOrder) -> None:
        self._order = column, order
        self.show(self.spots)

    def rowCount(self, parent: Any = None) -> int:
        return len(self.spots)

    def columnCount(self, parent: Any = None) -> int:
        return len(COLUMNS)

    def headerData(self, section: int, orientation: Any, role: int = Role.DisplayRole) -> Any:
        if orientation != Qt.Orientation.Horizontal:
            return None
        title, _, meaning, _ = COLUMNS[section]
        if role == Role.DisplayRole:
            return ("mm²" if self.pixel_mm else "px") if section == AREA else title
        return f"<qt>{meaning}. Click to sort.</qt>" if role == Role.ToolTipRole else None

    def data(self, index: Any, role: int = Role.DisplayRole) -> Any:
        spot, column = self.spots[index.row()], index.column()
        if role == Role.DisplayRole:
            if column == AREA and self.pixel_mm:
                mm2 = spot.pixels * self.pixel_mm**2
                return f"{mm2:.0f}" if mm2 >= 100 else f"{mm2:.1f}" if mm2 >= 1 else f"{mm2:.2g}"
            return f"{spot.severity:.0f}" if column == SEVERITY else str(attrgetter(COLUMNS[column][1])(spot))
        if role == Role.DecorationRole and column in (KIND, PAINT):
            return swatch(spot.kind.colour if column == KIND else spot.paint_colour)
        if role == Role.TextAlignmentRole and column not in (KIND, PAINT):
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        return None


class SpotTable(Folded):
    def __init__(self, session: Session) -> None:
        self.rows, self.table, self.total = SpotModel(), QTableView(), Text(tone="muted")
        super().__init__("Table of spots", "Each spot with its kind, place, area and severity", self.table, self.total)
        self._session = session
        self._found: DamageSurvey | None = None
        self.chosen: Spot | None = None
        self.body.layout().setContentsMargins(0, 0, 0, 0)
        table: Any = self.table
        table.setModel(self.rows)
        table.setShowGrid(False)
        table.setWordWrap(False)
        table.setEditTriggers(QTableView.EditTrigger.NoEditTriggers)
        table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        table.setTabKeyNavigation(False)
        table.setStyleSheet("QTableView { font-size: 8pt; }")
        table.verticalHeader().hide()
        table.verticalHeader().setMinimumSectionSize(ROW_HEIGHT)
        table.verticalHeader().setDefaultSectionSize(ROW_HEIGHT)
        table.horizontalHeader().setStyleSheet(SORTING_HEADER)
        table.horizontalHeader().setMinimumSectionSize(ROW_HEIGHT)
        table.horizontalHeader().setSortIndicator(NUMBER, Qt.SortOrder.AscendingOrder)
        table.setSortingEnabled(True)
        table.clicked.connect(self._visit)  # Also the line that is chosen already.
        table.selectionModel().selectionChanged.connect(self._selected)
        table.horizontalHeader().sortIndicatorChanged.connect(lambda column, order: self._sorted())
        self.toggle.toggled.connect(lambda unfolded: reveal(self) if unfolded else self.let_go())
        session.surveying.changed.connect(self.refresh)

    def refresh(self) -> None:
        surveying, work = self._session.surveying, self._session.work
        found, pixel_mm = surveying.latest, work.record.pixel_mm if work else None
        self.setVisible(found is not None and found.fit.result is not None)
        self.table.setEnabled(surveying.current)
        if found is not self._found or pixel_mm != self.rows.pixel_mm:
            self.let_go()
            self._found, self.rows.pixel_mm = found, pixel_mm
            self.rows.show(found.spots if found else ())
            self._fit_columns()
        if found is None or not surveying.current:
            self.let_go()
            self.total.setText("Measuring again…")
        elif found.spots:
            count, share = len(found.spots), found.pixels / found.labels.size
            amount = f"{count:,} spot{'s' * (count > 1)}, {area_text(found.pixels, pixel_mm)}"
            self.total.setText(f"Plain damage: {amount}, {100 * share:.3g}% of the picture.")
        else:
            self.total.setText("No damage could be measured. It is faint, or was not told from the paint.")

    def point_at(self, row: int, column: int) -> None:
        """Find the line of the spot at this pixel, if the table is open."""
        if self.table.isVisible() and self.table.isEnabled() and self._found:
            spot = self._found.spot_at(row, column)
            self._choose(spot) if spot else self.let_go()
            self._select()

    def let_go(self) -> None:
        if self.chosen is not None:
            self.chosen = None
            self.table.clearSelection()
            self._session.outlines.draw()

    def _selected(self, new: Any, old: Any) -> None:
        if new.indexes():
            self._visit(new.indexes()[0])

    def _visit(self, index: Any) -> None:
        self._choose(spot := self.rows.spots[index.row()])
        top, left, bottom, right = spot.box
        span = np.maximum([2 * (bottom - top), 2 * (right - left)], CLOSEST)
        look_at(self._session.viewer, ((top + bottom - 1) / 2, (left + right - 1) / 2), span)

    def _choose(self, spot: Spot) -> None:
        self.chosen = spot
        top, left, bottom, right = np.add(spot.box, (-2.5, -2.5, 1.5, 1.5))
        self._session.outlines.draw([np.array([(top, left), (top, right), (bottom, right), (bottom, left)])])
        area = area_text(spot.pixels, self.rows.pixel_mm)
        self._session.say(f"Spot {spot.number}, {spot.kind.name}: {area}, {spot.severity:.1f} ΔE, on {spot.paint}.")

    def _select(self) -> None:
        """Without moving the picture."""
        table: Any = self.table
        if line := [at for at, spot in enumerate(self.rows.spots) if spot is self.chosen]:
            with QSignalBlocker(table.selectionModel()):
                table.selectRow(line[0])
            table.scrollTo(self.rows.index(line[0], 0))
            table.viewport().update()

    def _sorted(self) -> None:
        self._select()
        self.table.scrollToTop()

    def _fit_columns(self) -> None:
        """Qt's own fit would measure a thousand rows."""
        self.table.ensurePolished()
        header: Any = self.table.horizontalHeader()
        for at, (*_, usual) in enumerate(COLUMNS):
            if usual:
                highest = max(self.rows.spots, key=attrgetter(COLUMNS[at][1]), default=None)
                line = next((line for line, spot in enumerate(self.rows.spots) if spot is highest), None)
                texts = usual, "" if line is None else self.rows.data(self.rows.index(line, at))
                self.table.setColumnWidth(at, max(map(self.table.fontMetrics().horizontalAdvance, texts)) + PADDING)
            else:
                header.setSectionResizeMode(at, QHeaderView.ResizeMode.Stretch)
        self.table.setFixedHeight(header.sizeHint().height() + ROWS * ROW_HEIGHT + 4)
