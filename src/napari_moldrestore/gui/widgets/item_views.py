"""A table that sorts, and a grid of labelled pictures."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from qtpy.QtCore import QAbstractTableModel, QSize, Qt
from qtpy.QtGui import QFont, QFontMetrics, QIcon, QImage, QPixmap
from qtpy.QtWidgets import QListWidget, QListWidgetItem, QTableView

from ...evaluation.comparison.tables import Table
from .controls import tip

Role = Qt.ItemDataRole
PADDING = 12
SORTING_HEADER = (
    "QHeaderView::section { padding: 1px 0 9px 0; font-weight: normal; }"
    "QHeaderView::up-arrow, QHeaderView::down-arrow { subcontrol-position: bottom center; height: 7px; }"
)
"""The arrow goes under the title, where it takes no width."""


class TableModel(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.table = Table([], [])
        self._best: dict[int, float] = {}

    def show(self, table: Table) -> None:
        self.beginResetModel()
        self.table = table
        self._best = {
            at: (max if column.higher_is_better else min)(values)
            for at, column in enumerate(table.columns)
            if column.higher_is_better is not None and (values := [r[at] for r in table.rows if not np.isnan(r[at])])
        }
        self.endResetModel()

    def rowCount(self, parent: Any = None) -> int:
        return len(self.table.rows)

    def columnCount(self, parent: Any = None) -> int:
        return len(self.table.columns)

    def headerData(self, section: int, orientation: Any, role: int = Role.DisplayRole) -> Any:
        if orientation != Qt.Orientation.Horizontal or section >= len(self.table.columns):
            return None
        column = self.table.columns[section]
        if role == Role.DisplayRole:
            return column.title.replace(" ", "\n")
        return f"{column.help or column.title}. Click to sort." if role == Role.ToolTipRole else None

    def data(self, index: Any, role: int = Role.DisplayRole) -> Any:
        column, value = self.table.columns[index.column()], self.table.rows[index.row()][index.column()]
        if role == Role.DisplayRole:
            return column.text(value)
        if role == Role.TextAlignmentRole and column.decimals is not None:
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        if role == Role.FontRole and value == self._best.get(index.column()):
            font = QFont()
            font.setBold(True)
            return font
        return None

    def sort(self, column: int, order: Any = Qt.SortOrder.AscendingOrder) -> None:
        """Rows with no value come last either way."""
        if 0 <= column < len(self.table.columns):
            text = self.table.columns[column].text
            rows = [row for row in self.table.rows if text(row[column])]
            rows.sort(key=lambda row: row[column], reverse=order == Qt.SortOrder.DescendingOrder)
            self.show(Table(self.table.columns, rows + [row for row in self.table.rows if not text(row[column])]))


class SortedTable(QTableView):
    def __init__(self) -> None:
        super().__init__()
        self.rows = TableModel()
        self.setModel(self.rows)
        self.header: Any = self.horizontalHeader()
        self.header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.verticalHeader().hide()
        self.setSortingEnabled(True)
        self.setWordWrap(False)
        self.header.setStyleSheet(SORTING_HEADER)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        tip(self, "Click a heading to sort by it. The best value of each column is bold.")

    @property
    def selected(self) -> str | None:
        """The first cell of the selected row."""
        return next((self.rows.table.rows[index.row()][0] for index in self.selectedIndexes()), None)

    def show_table(self, table: Table) -> None:
        selected = self.selected
        self.rows.show(table)
        self.rows.sort(self.header.sortIndicatorSection(), self.header.sortIndicatorOrder())
        self._fit_columns()
        if selected in (labels := [row[0] for row in self.rows.table.rows]):
            self.selectRow(labels.index(selected))

    def _fit_columns(self) -> None:
        """Qt's own fit leaves room for a sorting arrow in every column, which pushes the last ones out of sight."""
        table, bold = self.rows.table, QFont(self.font())
        bold.setBold(True)
        for at, column in enumerate(table.columns):
            texts = (*column.title.split(), *(column.text(row[at]) for row in table.rows))
            self.setColumnWidth(at, max(map(QFontMetrics(bold).horizontalAdvance, texts)) + PADDING)


class PictureGrid(QListWidget):
    def __init__(self, width: int, tooltip: str) -> None:
        super().__init__()
        self._size = QSize(width, width)
        self.setViewMode(QListWidget.ViewMode.IconMode)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setMovement(QListWidget.Movement.Static)
        self.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setIconSize(self._size)
        self.setSpacing(3)
        tip(self, tooltip)

    @property
    def tiles(self) -> list[Any]:
        return [self.item(at) for at in range(self.count())]

    def show_pictures(self, pictures: Mapping[str, np.ndarray]) -> None:
        """Grey or RGB uint8 pictures by their labels. A small one is enlarged without smoothing."""
        self.clear()
        for label, picture in pictures.items():
            kind = QImage.Format.Format_RGB888 if picture.ndim == 3 else QImage.Format.Format_Grayscale8
            data = picture.tobytes()
            image = QImage(data, picture.shape[1], len(picture), picture[0].size, kind)
            shrinks = max(picture.shape[:2]) > self._size.width()
            how = Qt.TransformationMode.SmoothTransformation if shrinks else Qt.TransformationMode.FastTransformation
            pixmap = QPixmap.fromImage(image.scaled(self._size, Qt.AspectRatioMode.KeepAspectRatio, how).copy())
            icon = QIcon(pixmap)
            icon.addPixmap(pixmap, QIcon.Mode.Selected)  # Or Qt would tint it.
            self.addItem(QListWidgetItem(icon, label))
