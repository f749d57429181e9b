"""The foot of the dock: the one progress bar with its Cancel, and the message line."""

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QProgressBar, QVBoxLayout, QWidget

from ..session import Session
from ..widgets.controls import Button, Text, row


class Status(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.bar = QProgressBar()
        self.cancel = Button("Cancel", "Stop this job. Nothing that you have done is lost.", self._cancel)
        self.message = Text()
        self._job = row(self.bar, self.cancel)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self._job)
        layout.addWidget(self.message)
        session.jobs.changed.connect(self._show_job)
        session.jobs.progressed.connect(self._show_job)
        session.said.connect(self._show_message)
        self._show_job()
        self._show_message()

    def _cancel(self) -> None:
        if request := self._session.jobs.shown:
            self._session.jobs.cancel(request.job, about=request.about)
            self._session.say("Cancelled.")

    def _show_job(self) -> None:
        job = self._session.jobs.shown
        self._job.setVisible(job is not None)
        if job is not None:
            room = self.width() - self.cancel.sizeHint().width() - self.fontMetrics().horizontalAdvance("…  100%  ")
            doing = self.fontMetrics().elidedText(f"{job.doing}…", Qt.TextElideMode.ElideRight, room)
            self.bar.setFormat(f"{doing}  %p%")
            self.bar.setValue(round(100 * job.fraction))

    def _show_message(self) -> None:
        self.message.set_tone("warning" if self._session.is_problem else "")
        self.message.setText(self._session.message)
