"""Thumbnails from which the user overrules which components inverse PCA and MNF take for mold."""

from typing import Any

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QDialog, QVBoxLayout, QWidget

from ....errors import MoldRestoreError
from ....progress import Progress
from ....restoration.registry import METHODS
from ....restoration.run import checked_mask
from ...jobs.names import Job
from ...session import Session
from ...widgets.controls import Button, Text, row
from ...widgets.item_views import PictureGrid

WIDTH = 170
TICKED = "#e69f00"


def choose_components(session: Session, parent: QWidget) -> None:
    """Work out the thumbnails for the chosen method, and then ask."""
    work = session.work
    assert work is not None
    cube, mask, method = work.cube.without(work.marking.protected), work.marking.mask, work.method
    text = work.settings.get(method, {}).get("components", "")

    def look(progress: Progress) -> tuple[Any, list[int], list[int]]:
        found = METHODS[method].module.decompose(cube, checked_mask(cube, mask), progress)
        try:
            chosen = found.chosen(text)
        except MoldRestoreError:  # What was typed is about to be replaced.
            chosen = found.chosen()
        return found.thumbnails(2 * WIDTH), found.chosen(), chosen

    session.jobs.run(
        Job.FINDING_COMPONENTS, look, lambda found: ComponentChoice(session, parent, method, *found).open()
    )


class ComponentChoice(QDialog):
    def __init__(
        self, session: Session, parent: QWidget, method: str, thumbnails: Any, automatic: list[int], chosen: list[int]
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"{METHODS[method].title}: which components show the damage?")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._session, self._method, self._automatic = session, method, automatic
        self.grid = PictureGrid(WIDTH, "Click a picture to take it for damage, or to keep it.")
        self.grid.setSelectionMode(PictureGrid.SelectionMode.MultiSelection)
        self.grid.setStyleSheet(f"QListWidget::item:selected {{ background: {TICKED}; color: black; }}")
        self.grid.show_pictures({str(number): picture for number, picture in enumerate(thumbnails)})
        self.use = Button("Use these", "Take out the ticked components at the next Restore.", self._use, main=True)
        self.auto = Button("Pick for me", "Tick those that are picked from the mask.", lambda: self._tick(automatic))
        hint = Text("Click the pictures in which the damage stands out and the painting does not. They are taken out.")
        layout = QVBoxLayout(self)
        for part in (hint, self.grid, row(self.auto, Button("Cancel", "Change nothing.", self.reject), self.use)):
            layout.addWidget(part)
        self.use.setDefault(True)
        self.grid.itemSelectionChanged.connect(self._relabel)
        self._tick(chosen)
        session.leaving.connect(self._leave)
        self.resize(6 * (WIDTH + 16) + 40, 2 * (WIDTH + 40) + 100)

    @property
    def chosen(self) -> list[int]:
        return [number for number, tile in enumerate(self.grid.tiles) if tile.isSelected()]

    def _tick(self, chosen: list[int]) -> None:
        for number, tile in enumerate(self.grid.tiles):
            tile.setSelected(number in chosen)

    def _relabel(self) -> None:
        for number, tile in enumerate(self.grid.tiles, 1):
            tile.setText(f"✓ {number}: damage" if tile.isSelected() else str(number))
        self.use.disable_because(None if self.chosen else "Click at least one picture.")

    def _use(self) -> None:
        if (work := self._session.work) is not None:
            text = "" if self.chosen == self._automatic else ", ".join(str(number + 1) for number in self.chosen)
            work.change_settings(self._method, components=text)
        self.accept()

    def _leave(self) -> None:
        self.reject()

    def done(self, outcome: int) -> None:
        self._session.leaving.disconnect(self._leave)
        super().done(outcome)
