"""Every question put to the user. Call them as `dialogs.choose_file(...)`, so that tests can answer."""

from collections.abc import Sequence
from pathlib import Path

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QFileDialog, QMessageBox, QWidget

_last_folder = Path()


def remember(folder: Path) -> None:
    """A dialog that is given no folder to start in starts in this one, or in the last one chosen since."""
    global _last_folder
    _last_folder = folder


def choose_file(parent: QWidget, title: str, kinds: str = "", start: Path | str = "") -> Path | None:
    """`kinds` is a filter such as "Masks (*.png *.tif)"."""
    return _path(QFileDialog.getOpenFileName(parent, title, _from_last(start), kinds)[0])


def choose_folder(parent: QWidget, title: str, start: Path | str = "") -> Path | None:
    return _path(QFileDialog.getExistingDirectory(parent, title, _from_last(start)))


def choose_output(parent: QWidget, title: str, kinds: str = "", start: Path | str = "") -> Path | None:
    """A file to write. The dialog asks before it lets an existing one be chosen."""
    return _path(QFileDialog.getSaveFileName(parent, title, _from_last(start), kinds)[0])


def choose_named(parent: QWidget, title: str, kind: str, suffixes: Sequence[str], start: Path | str) -> Path | None:
    """A file to write, whose name ends in one of these suffixes. Any other name gets the first."""
    path = choose_output(parent, title, f"{kind} ({' '.join(f'*{suffix}' for suffix in suffixes)})", start)
    if path is None or path.suffix.lower() in suffixes:
        return path
    path = path.with_name(path.name + suffixes[0])  # Which the dialog has not asked about.
    return path if not path.exists() or ask(parent, f"{path.name} exists already.", "Replace it") else None


def ask(parent: QWidget, question: str, *answers: str) -> str | None:
    """The answer whose button was pressed, or None for Cancel."""
    box = QMessageBox(QMessageBox.Icon.Question, "Mold restoration", question, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    buttons = {box.addButton(answer, QMessageBox.ButtonRole.AcceptRole): answer for answer in answers}
    box.addButton(QMessageBox.StandardButton.Cancel)
    box.exec()
    box.deleteLater()
    return buttons.get(box.clickedButton())


def _path(chosen: str) -> Path | None:
    if not chosen:
        return None
    remember(Path(chosen).parent)
    return Path(chosen)


def _from_last(start: Path | str) -> str:
    return str(_last_folder / start)
