"""What the Open step offers about albums, each only when it applies."""

from pathlib import Path

from qtpy.QtWidgets import QVBoxLayout, QWidget

from ....formats.images import IMAGE_SUFFIXES
from ....formats.wavelengths.numbering import FEWEST_BANDS
from ....project.album.shelf import latest_album
from ...jobs.names import Job
from ...step import Step
from .opening import Opening

LONGEST_NAME = 28


class AlbumOffers(QWidget):
    def __init__(self, step: Step, opening: Opening) -> None:
        super().__init__()
        self._session, self._opening = step.session, opening
        self._latest: Path | None = None
        self.go_on = step.button("", "Take up the album that you last worked on, as you left it", self._go_on)
        self.as_bands = step.button(
            "These are the bands of one scan",
            "The folder was opened as an album of photographs. Open its pictures as one scan instead.",
            self._as_bands,
        )
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.go_on)
        layout.addWidget(self.as_bands)
        self._session.jobs.run(Job.LOOKING_FOR_ALBUM, lambda progress: latest_album(), self._found, quiet=True)

    def refresh(self) -> None:
        leaves, cube = self._session.leafing.leaves, self._session.work and self._session.work.cube
        pictures = sum(leaf.item.path.suffix.lower() in IMAGE_SUFFIXES for leaf in leaves)
        begun = any(leaf.standing.marks_key or leaf.standing.approved for leaf in leaves)
        may_be_bands = bool(cube and cube.photograph) and pictures >= FEWEST_BANDS and not begun
        resumable = cube is None and self._latest is not None
        self.go_on.setVisible(resumable)
        self.as_bands.setVisible(may_be_bands)
        self.setVisible(resumable or may_be_bands)

    def _found(self, folder: Path | None) -> None:
        self._latest = folder
        if folder:
            name = folder.name if len(folder.name) <= LONGEST_NAME else f"{folder.name[:LONGEST_NAME]}…"
            self.go_on.setText(f"Go on with the album “{name.replace('&', '&&')}”")
        self.refresh()

    def _go_on(self) -> None:
        assert self._latest is not None
        self._opening.open_path(self._latest)

    def _as_bands(self) -> None:
        assert self._session.leafing.place is not None
        self._opening.open_scan(self._session.leafing.place.album.folder)
