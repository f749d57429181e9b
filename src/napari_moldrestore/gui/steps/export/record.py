"""The fields of the record: what the report says about the object and who worked on it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from qtpy.QtCore import QRegularExpression, QSignalBlocker
from qtpy.QtGui import QRegularExpressionValidator
from qtpy.QtWidgets import QFormLayout, QLineEdit, QTextEdit, QWidget

from ....colour import ILLUMINANTS
from ....project.record import Record
from ...widgets.controls import Choice, column, row, tip

LINES = {
    "object": ("Object", "Title or inventory number", "Heads the report and the plate, and names the folder."),
    "operator": ("Operator", "Your name", "Who made this restoration."),
    "date": ("Date", "The day of the export", "The date on the report, written as you like."),
}
MILLIMETRES = r"[0-9]{0,4}([.,][0-9]{0,6})?"


def millimetre_field(tooltip: str) -> QLineEdit:
    field = QLineEdit()
    field.setValidator(QRegularExpressionValidator(QRegularExpression(MILLIMETRES), field))
    tip(field, tooltip)
    return field


def millimetres(text: str) -> float:
    """What such a field holds, with either decimal mark. Empty is 0."""
    return float(f"0{text}".replace(",", "."))


class RecordForm(QWidget):
    def __init__(self, on_edit: Callable[[Record], object], ruler: QWidget, about_pixel: Sequence[QWidget]) -> None:
        """`ruler` goes beside the pixel size, and `about_pixel` below it."""
        super().__init__()
        self._record, self._on_edit = Record(), on_edit
        layout = QFormLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setVerticalSpacing(4)
        layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.lines = {name: QLineEdit() for name in LINES}
        for name, (label, example, tooltip) in LINES.items():
            self.lines[name].setPlaceholderText(example)
            self.lines[name].textChanged.connect(lambda text, name=name: self._edit(**{name: text}))
            tip(self.lines[name], tooltip)
            layout.addRow(label, self.lines[name])

        self.pixel = millimetre_field("How wide one pixel is on the object. It gives areas in mm², and a scale bar.")
        self.pixel.setPlaceholderText("A pixel's width, if known")
        self.pixel.textChanged.connect(lambda text: self._edit(pixel_mm=millimetres(text) or None))
        layout.addRow("Pixel (mm)", column(row(self.pixel, ruler), *about_pixel))

        self.light = Choice("The light under which the exported pictures show the painting, before and after alike.")
        for name, title in ILLUMINANTS.items():
            self.light.addItem(title, name)
        self.light.currentIndexChanged.connect(lambda: self._edit(illuminant=self.light.currentData()))
        layout.addRow("Light", self.light)

        self.notes = QTextEdit()
        self.notes.setAcceptRichText(False)
        self.notes.setPlaceholderText("What you decided, and why")
        self.notes.setTabChangesFocus(True)
        self.notes.setFixedHeight(70)
        self.notes.textChanged.connect(lambda: self._edit(notes=self.notes.toPlainText()))
        tip(self.notes, "Your notes, which the report quotes word for word.")
        layout.addRow("Notes", self.notes)

    def show_record(self, record: Record) -> None:
        """Fill the fields, without calling `on_edit`."""
        if record == self._record:  # It came from here, and the cursor must stay where it is.
            return
        self._record = record
        blockers = [QSignalBlocker(field) for field in (*self.lines.values(), self.pixel, self.light, self.notes)]
        for name, line in self.lines.items():
            line.setText(getattr(record, name))
        self.pixel.setText(f"{record.pixel_mm:.6f}".rstrip("0").rstrip(".") if record.pixel_mm else "")
        self.light.setCurrentIndex(self.light.findData(record.illuminant))
        self.notes.setPlainText(record.notes)
        for blocker in blockers:
            blocker.unblock()

    def _edit(self, **values: Any) -> None:
        self._record = replace(self._record, **values)
        self._on_edit(self._record)
