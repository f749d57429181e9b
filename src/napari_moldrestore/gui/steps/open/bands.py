"""The table of a folder's pictures: which are used, and at what wavelengths."""

import html
from collections.abc import Callable, Sequence

from qtpy.QtCore import QSignalBlocker, Qt, Signal
from qtpy.QtWidgets import QAbstractItemView, QHeaderView, QTableWidget, QTableWidgetItem, QVBoxLayout, QWidget

from ....cube import Picture
from ....errors import MoldRestoreError
from ....formats.wavelengths.lists import MissingWavelengths, given_wavelengths
from ....formats.wavelengths.numbering import FEWEST_BANDS
from ...step import Step

USE, FILE, NM = range(3)
ROWS_SHOWN = 9
ROW_HEIGHT = 20


class BandTable(QWidget):
    """With `on_apply`, it has a button of its own, which hands over what is `chosen`."""

    typed_in = Signal()

    def __init__(self, step: Step, on_apply: Callable[[dict[str, float]], object] | None) -> None:
        super().__init__()
        self._rows: Sequence[Picture] = ()
        self.edited = False
        self.grid = grid = QTableWidget(0, 3)
        grid.setHorizontalHeaderLabels(["Use", "File", "nm"])
        grid.setTextElideMode(Qt.TextElideMode.ElideLeft)  # The names of one capture differ at their ends.
        grid.setWordWrap(False)
        grid.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        grid.setEditTriggers(QAbstractItemView.EditTrigger.AllEditTriggers)
        grid.verticalHeader().hide()
        grid.verticalHeader().setMinimumSectionSize(ROW_HEIGHT)
        grid.verticalHeader().setDefaultSectionSize(ROW_HEIGHT)
        grid.horizontalHeader().setSectionResizeMode(FILE, QHeaderView.ResizeMode.Stretch)
        grid.setColumnWidth(USE, 40)
        grid.setColumnWidth(NM, 62)
        grid.itemChanged.connect(self._changed)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(grid)
        self.apply = step.button(
            "Use these bands",
            "Open the scan again as this table says. Your marks are kept.",
            lambda: on_apply and on_apply(self.chosen()),
        )
        layout.addWidget(self.apply)
        self._applies = on_apply is not None
        self.apply.hide()

    def show_rows(self, rows: Sequence[Picture]) -> None:
        """Corrections stay until other rows are shown. In a question, they also outlast a failed attempt."""
        if rows is self._rows or (rows == self._rows and not self._applies):
            return
        self._rows, self.edited = rows, False
        self.apply.hide()
        with QSignalBlocker(self.grid):
            self.grid.setRowCount(len(rows))
            for at, picture in enumerate(rows):
                use, name, nm = map(QTableWidgetItem, ("", picture.name, f"{picture.nm:.10g}" if picture.nm else ""))
                use.setFlags(Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsUserCheckable)
                use.setCheckState(Qt.CheckState.Unchecked if picture.left_out else Qt.CheckState.Checked)
                name.setFlags(Qt.ItemFlag.ItemIsEnabled)
                why = f"<br>Left out: {picture.left_out}" if picture.left_out else ""
                for column, item in enumerate((use, name, nm)):
                    item.setToolTip(f"<qt>{html.escape(picture.name)}{why}</qt>")
                    self.grid.setItem(at, column, item)
        heading = self.grid.horizontalHeader().sizeHint().height()
        self.grid.setFixedHeight(heading + ROW_HEIGHT * min(len(rows), ROWS_SHOWN) + 2 * self.grid.frameWidth())

    def chosen(self, typed: str = "") -> dict[str, float]:
        """Each ticked picture's wavelength, in ascending order. A `typed` range or list is first filled in."""
        self.grid.setCurrentItem(None)  # Ends the editing of a cell.
        ticked = [at for at in range(len(self._rows)) if self.grid.item(at, USE).checkState() == Qt.CheckState.Checked]
        if len(ticked) < FEWEST_BANDS:
            raise MoldRestoreError(f"Tick at least {FEWEST_BANDS} pictures.")
        for at, nm in zip(ticked, given_wavelengths(typed, len(ticked)) if typed else (), strict=False):
            self.grid.item(at, NM).setText(f"{nm:.10g}")
        names: dict[float, str] = {}
        for at in ticked:
            name = self._rows[at].name
            try:
                nm = float(given_wavelengths(self.grid.item(at, NM).text(), 1)[0])
            except MissingWavelengths:
                raise MoldRestoreError(f"Type a wavelength in nm for {name}, or clear its tick.") from None
            if names.setdefault(nm, name) != name:
                raise MoldRestoreError(f"{names[nm]} and {name} are both at {nm:g} nm. Use one of them.")
        return {names[nm]: nm for nm in sorted(names)}

    def _changed(self, item: QTableWidgetItem) -> None:
        self.edited = True
        self.apply.setVisible(self._applies)
        if item.column() == NM and item.text().strip():  # Whoever types a wavelength wants that picture.
            self.grid.item(item.row(), USE).setCheckState(Qt.CheckState.Checked)
            self.typed_in.emit()
