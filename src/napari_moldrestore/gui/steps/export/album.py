"""Exporting all the leaves of an album at once."""

from collections import Counter
from pathlib import Path

from qtpy.QtWidgets import QVBoxLayout, QWidget

from ....errors import MoldRestoreError
from ....formats.writing.atomic import unused_name
from ....progress import Progress
from ....project.album.leaf import State
from ...jobs.names import Job
from ...step import Step
from ...widgets import dialogs
from ...widgets.controls import Button

ANYWAY = "Export all the same"
UNAPPROVED = (
    "You have approved {} of the {} leaves. Any other will be filed as not approved: in the index, in the name of its "
    "folder and in its report."
)
HINT = "Export restores every leaf, and adds an index. Of the record, only Operator goes to all leaves."


class AlbumExport(QWidget):
    """Hidden unless an album is open."""

    def __init__(self, step: Step) -> None:
        super().__init__()
        self._step, self._session = step, step.session
        self.index: Path | None = None
        """That of the open album's latest export."""
        self._filed: object = None
        self.start = step.button(
            "Export the album…",
            "Choose a place. A new folder there gets a folder for each leaf and an index page. Nothing is overwritten.",
            self._export,
            main=True,
        )
        self.read = step.button(
            "Open the index",
            "See all the leaves in your web browser.",
            lambda: step.show_file(self.index),
        )
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.start)
        layout.addWidget(self.read)

    def refresh(self, single: Button, survey: Button) -> None:
        """After the step's own, since in an album this takes the lead from the buttons that export one scan."""
        place, busy = self._session.leafing.place, self._session.jobs.running(Job.EXPORTING)
        self.setVisible(place is not None)
        single.setText("Export this leaf…" if place else "Export…")
        if place:
            single.set_main(False)
            survey.set_main(False)
            self.start.disable_because("An export is under way." if busy else None)
            self.read.setVisible(self._filed is place.album)
            if not busy:
                self._step.hint.setText(HINT)

    def _export(self) -> None:
        session, place = self._session, self._session.leafing.place
        assert place is not None
        album, operator = place.album, self._step.work.record.operator
        if not session.saving.secure():
            raise MoldRestoreError("The latest marks on this leaf could not be saved, so they would not be exported.")
        album.reread(place.name)
        leaves = album.leaves
        approved = sum(leaf.state == State.APPROVED for leaf in leaves)
        if approved < len(leaves) and not dialogs.ask(self, UNAPPROVED.format(approved, len(leaves)), ANYWAY):
            return
        if (parent := dialogs.choose_folder(self, "Where should the new folder go?", album.folder.parent)) is None:
            return

        def write(progress: Progress) -> tuple[Path, dict[str, str]]:
            from ....project.album.filing import export_album
            from ....project.album.index import INDEX

            folder = unused_name(parent, f"{album.folder.name} restored")
            return folder / INDEX, export_album(album, folder, operator=operator, progress=progress)

        def written(outcome: tuple[Path, dict[str, str]]) -> None:
            (self.index, statuses), self._filed = outcome, album
            counts = Counter(status.lower() for status in statuses.values())
            told = ", ".join(f"{count} {status}" for status, count in sorted(counts.items()))
            session.say(f"Exported to {self.index.parent}: {told}.", problem="failed" in counts)

        session.jobs.run(Job.EXPORTING, write, written, lasting=True)
