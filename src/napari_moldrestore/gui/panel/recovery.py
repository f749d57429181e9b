"""Autosave in the window, and the banner that offers work back."""

from pathlib import Path
from typing import Literal

from qtpy.QtCore import Signal
from qtpy.QtWidgets import QVBoxLayout, QWidget

from ...progress import Progress
from ...project.storage.autosave import Autosave, Autosaved, Closed
from ...project.storage.recovery import autosaved, latest, recover, tidy
from ...project.work import Work
from ..saving import SAVING, save_work_as
from ..session import Session
from ..widgets import dialogs
from ..widgets.controls import Button, Choice, Text, row

Part = Literal["detail", "whole"]

LOOKING, RECOVERING = "Looking for autosaved work", "Recovering the work"
UNSAVED = "Autosave has failed, so your latest marks on “{}” are saved nowhere. They will be lost unless you save them."
SAVE, GIVE_UP = "Save work…", "Lose them"


class Autosaver(QWidget):
    """Autosaves whichever work is open. It shows itself only to offer earlier work: on that scan, or else on any."""

    _failed = Signal(object)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._autosave: Autosave | None = None
        self._left: Closed | None = None
        """The work before this one. It may be on the same scan."""
        self._parts: list[Closed] = []
        """The work on this scan and its details since it was last seen whole."""
        self._moving_to: Part | None = None
        self._recovering: Autosaved | None = None
        self._offered: list[Autosaved] = []
        self._given_up: int | None = None
        """The count of edits that the user has agreed to lose."""
        self.saved_at: Path | None = None
        """The file that the open work came from, or was last saved to."""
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
        self._failed.connect(session.report)
        session.may_leave = self._may_leave
        session.leaving.connect(self._leave)
        session.opened.connect(self._open)
        if session.work:
            self._open(session.work)
        else:
            session.jobs.run(LOOKING, lambda progress: latest(), self._offer, quiet=True)

    @property
    def edits(self) -> int:
        return self._autosave.edits if self._autosave else 0

    def saved(self, path: Path, edits: int) -> None:
        """The work is in this file as it was after so many edits. With none since, there is nothing to recover."""
        self.saved_at = path
        if self._autosave and edits == self.edits:
            self._autosave.forget()

    def reopened(self, path: Path) -> None:
        """The open work came from this file. A crash may have left later work than that."""
        self.saved_at = path
        self._look()

    def carry_over(self, to: Part) -> None:
        """The next work is another part of the same scan, and takes the handwork along."""
        self._moving_to = to

    def _may_leave(self) -> bool:
        """Ask if handwork would be lost. Back on the whole scan nothing is, since that takes all of it along."""
        session, autosave = self._session, self._autosave
        while autosave and self._moving_to != "whole" and self._given_up != self.edits and not autosave.secure():
            assert session.work is not None
            answer = dialogs.ask(session.window, UNSAVED.format(session.work.cube.name), SAVE, GIVE_UP)
            if answer is None:
                self._recovering = self._moving_to = None
                return False
            if answer == GIVE_UP:
                self._given_up = self.edits
            else:
                save_work_as(session)
                session.jobs.wait_for(SAVING)
        return True

    def _leave(self) -> None:
        if self._autosave:
            self._left = self._autosave.close()
            self._parts = [*self._parts, self._left] if self._moving_to else []

    def _open(self, work: Work) -> None:
        self.hide()
        merged: list[Closed] = []
        carried = self.edits if self._moving_to == "whole" else 0
        if self._moving_to == "whole":
            merged, self._parts = self._parts, []
        self._autosave = Autosave(work, self._failed.emit, self._recovering, merged)
        self._autosave.edits = carried  # Those on a detail, which are not yet saved as part of the whole.
        fresh = not (self._recovering or self._moving_to or work.marking.scribbles.any() or work.marking.mask.any())
        self._recovering = self._moving_to = self.saved_at = self._given_up = None
        if fresh:
            self._look()

    def _look(self) -> None:
        assert self._session.work and self._autosave
        cube, own, left = self._session.work.cube, self._autosave.name, self._left

        def look(progress: Progress) -> list[Autosaved]:
            if left:
                left.wait()
            tidy()
            return [kept for kept in autosaved(cube) if kept.path.name != own]

        self._session.jobs.run(LOOKING, look, self._offer, quiet=True)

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
            self._recovering = kept
            session.adopt(work)
            session.go_to("Restore" if work.restoration else "Mark")
            session.say(" ".join(warnings) or f"Recovered your work from {_title(kept)}.", problem=bool(warnings))

        session.jobs.run(RECOVERING, lambda progress: recover(kept, opened, warnings.append, progress), recovered)

    def _discard(self) -> None:
        kept = self._offered[self.choice.currentIndex()]
        if dialogs.ask(self, f"Delete the work from {_title(kept)}? That cannot be undone.", "Delete it"):
            with self._session.reporting():
                kept.discard()
                self._offer([other for other in self._offered if other is not kept])


def _title(kept: Autosaved) -> str:
    return f"{kept.saved.day} {kept.saved:%b %Y, %H:%M} ({kept.summary})"
