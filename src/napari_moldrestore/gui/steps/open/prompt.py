"""Asking for what a scan does not say: its wavelengths, its bands, or which of several readings is meant."""

from collections.abc import Callable, Sequence

from qtpy.QtCore import Signal
from qtpy.QtWidgets import QLineEdit, QVBoxLayout, QWidget

from ....cube import Picture
from ....errors import Undecided
from ....formats.wavelengths.lists import MissingWavelengths
from ...step import Step
from ...widgets import dialogs
from ...widgets.controls import Choice, Text, row, tip
from .bands import BandTable
from .opening import Options


class Prompt(QWidget):
    """Hidden until it is asked."""

    asking = Signal(bool)

    def __init__(self, step: Step) -> None:
        super().__init__()
        self._on_answer: Callable[[Options], object] = dict
        self._answers: list[Options] = []
        self.question = Text(tone="warning")
        self.entry = QLineEdit()
        self.entry.setMaxLength(500_000)
        self.entry.setPlaceholderText("400-1000   or   450, 550, 650, 850, …")
        tip(self.entry, "The first and the last wavelength in nm, if they are evenly spaced. Otherwise all of them.")
        self.table = BandTable(step, None)
        self.table.typed_in.connect(self.entry.clear)
        self.choice = Choice("The ways in which this scan can be opened")
        self._use = step.button("Use these", "Open the scan with what is entered above", self._entered, main=True)
        self.entry.returnPressed.connect(self._use.click)
        self._file = step.button("From a file…", "Read the wavelengths from a text or CSV file", self._from_file)
        buttons = row(self._use, self._file, step.button("Not now", "Leave things as they are", self.dismiss))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 8)
        for part in (self.question, self.entry, self.table, self.choice, buttons):
            layout.addWidget(part)
        self.hide()

    def ask(self, error: MissingWavelengths | Undecided, on_answer: Callable[[Options], object]) -> None:
        self._on_answer = on_answer
        pictures: Sequence[Picture]
        if isinstance(error, Undecided):
            answers, pictures, advice = error.answers, (), ""
        else:
            answers, pictures = {}, error.pictures
            bands = f"each of the {error.bands} bands" if error.bands else "each band"
            advice = f"Type a range in nm, or one wavelength for {bands}{', or fill in the table' * bool(pictures)}."
        self.question.setText(f"{error.fault} {advice}".strip())
        self._answers = list(answers.values())
        self.choice.clear()
        self.choice.addItems(list(answers))
        self.choice.setVisible(len(answers) > 1)
        self.table.show_rows(pictures)
        self.table.setVisible(bool(pictures))
        for part in (self.entry, self._file):
            part.setVisible(not answers)
        self._use.setText("Use these" if not answers else "Open this" if len(answers) > 1 else next(iter(answers)))
        self.show()
        self.asking.emit(True)
        self.entry.setFocus()

    def dismiss(self) -> None:
        self.hide()
        self.asking.emit(False)

    def _entered(self) -> None:
        typed = self.entry.text().strip()
        if self._answers:
            self._answer(self._answers[self.choice.currentIndex()])
        elif not self.table.isHidden() and (self.table.edited or not typed):
            self._answer({"pictures": self.table.chosen(typed), "wavelengths": None})
        else:
            self._answer({"wavelengths": typed})

    def _from_file(self) -> None:
        if path := dialogs.choose_file(self, "List of wavelengths", "Lists (*.txt *.csv *.tsv);;All files (*)"):
            self._answer({"wavelengths": str(path)})

    def _answer(self, answer: Options) -> None:
        self.dismiss()
        self._on_answer(answer)
