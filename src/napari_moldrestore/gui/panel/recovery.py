"""The banner that offers autosaved work back."""

from qtpy.QtWidgets import QVBoxLayout, QWidget

from ...project.storage.autosave import Autosaved
from ...project.storage.recovery import recover
from ...project.work import Work
from ..jobs.names import Job
from ..session import Session, StepName
from ..widgets import dialogs
from ..widgets.controls import Button, Choice, Text, row


class RecoveryBanner(QWidget):
    """Hidden while there is nothing to offer."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._offered: list[Autosaved] = []
        self.text = Text(tone="warning")
        self.choice = Choice("Work was left unsaved more than once. Choose which to take up.")
        buttons = (
            Button("Recover", "Take up that work where it was left. What is open now is kept too.", self._recover),
            Button("Not now", "Start afresh. That work is offered again when you next open its scan.", self.hide),
            Button("Discard…", "Delete that work for good.", self._discard),
        )
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 6)
        for part in (self.text, self.choice, row(*buttons)):
            layout.addWidget(part)
        self.hide()
        session.saving.offered.connect(self._offer)
        session.saving.look_for_earlier()

    def _offer(self, found: list[Autosaved]) -> None:
        self._offered = found
        self.setVisible(bool(found))
        if found:
            self.choice.clear()
            self.choice.addItems([_title(kept) for kept in found])
            self.choice.setVisible(len(found) > 1)
            when = f"from {_title(found[0])}" if len(found) == 1 else f"from {len(found)} earlier sittings"
            self.text.setText(f"Unsaved work {'on this scan ' * bool(self._session.work)}was kept, {when}.")

    def _recover(self) -> None:
        session, kept, opened = self._session, self._offered[self.choice.currentIndex()], self._session.work
        warnings: list[str] = []

        def recovered(work: Work) -> None:
            session.adopt(work, recovered=kept)
            session.go_to(StepName.RESTORE if work.restoration else StepName.MARK)
            session.say(" ".join(warnings) or f"Recovered your work from {_title(kept)}.", problem=bool(warnings))

        session.jobs.run(Job.RECOVERING, lambda progress: recover(kept, opened, warnings.append, progress), recovered)

    def _discard(self) -> None:
        kept = self._offered[self.choice.currentIndex()]
        if dialogs.ask(self, f"Delete the work from {_title(kept)}? That cannot be undone.", "Delete it"):
            with self._session.reporting():
                kept.discard()
                self._offer([other for other in self._offered if other is not kept])


def _title(kept: Autosaved) -> str:
    return f"{kept.saved.day} {kept.saved:%b %Y, %H:%M} ({kept.summary})"
