"""Keeping the open work safe: autosave, Save work, and the question before handwork would be lost."""

from collections.abc import Callable
from enum import Enum, auto
from pathlib import Path

from psygnal import Signal
from qtpy.QtWidgets import QWidget

from ..progress import Progress
from ..project.storage.autosave import Autosave, Autosaved, Closed
from ..project.storage.recovery import autosaved, latest, tidy
from ..project.storage.saved import SUFFIX, save_work
from ..project.work import Work
from .jobs.names import Job
from .jobs.runner import Runner
from .widgets import dialogs

UNSAVED = "Autosave has failed, so your latest marks on “{}” are saved nowhere. They will be lost unless you save them."
SAVE, GIVE_UP = "Save work…", "Lose them"


class Move(Enum):
    """The next work is another part of the same scan, and takes the handwork along."""

    TO_DETAIL = auto()
    TO_WHOLE = auto()


class Saving:
    """The session calls `may_leave`, `stop` and `start` around each change of work."""

    offered = Signal(list)
    """Earlier autosaves that the user may want back: on the open scan, or else on any. An empty list ends the offer."""

    def __init__(self, window: QWidget, jobs: Runner, say: Callable[..., object]) -> None:
        self._window, self._jobs, self._say = window, jobs, say
        self._work: Work | None = None
        self._autosave: Autosave | None = None
        self._left: Closed | None = None
        """The work before this one. It may be on the same scan."""
        self._parts: list[Closed] = []
        """The work on this scan and its details since it was last seen whole."""
        self._given_up: int | None = None
        """The count of edits that the user has agreed to lose."""
        self.saved_at: Path | None = None
        """The file that the open work came from, or was last saved to."""

    def may_leave(self, move: Move | None = None) -> bool:
        """Ask if handwork would be lost. Back on the whole scan nothing is, since that takes all of it along."""
        work, autosave = self._work, self._autosave
        if work is None or autosave is None or move is Move.TO_WHOLE:
            return True
        while self._given_up != autosave.edits and not autosave.secure():
            answer = dialogs.ask(self._window, UNSAVED.format(work.cube.name), SAVE, GIVE_UP)
            if answer is None:
                return False
            if answer == GIVE_UP:
                self._given_up = autosave.edits
            else:
                self.save_as()
                self._jobs.wait_for(Job.SAVING_WORK)
        return True

    def stop(self, move: Move | None = None) -> None:
        if self._autosave:
            self._left = self._autosave.close()
            self._parts = [*self._parts, self._left] if move else []

    def flusher(self) -> Callable[[], None]:
        """What a job calls to have the open work's edits written, without holding up the window."""
        return self._autosave.flush if self._autosave else lambda: None

    def secure(self) -> bool:
        """Write the open work's edits now, and tell whether all are on disk."""
        return self._autosave is None or self._autosave.secure()

    def start(
        self, work: Work, move: Move | None = None, recovered: Autosaved | None = None, home: Path | None = None
    ) -> None:
        """Autosave this work from now on. `recovered` is the autosave that it came from; a leaf has a `home`."""
        self.offered.emit([])
        merged: list[Closed] = []
        carried = 0
        if move is Move.TO_WHOLE and self._autosave:
            merged, self._parts, carried = self._parts, [], self._autosave.edits
        self._work, self._autosave = work, Autosave(work, self._failed, recovered, merged, home)
        self._autosave.edits = carried  # Those on a detail, which are not yet saved as part of the whole.
        self.saved_at = self._given_up = None
        if not (recovered or move) and work.marking.is_blank:
            self.look_for_earlier()

    def save_as(self) -> None:
        work, autosave = self._work, self._autosave
        assert work is not None and autosave is not None
        suggested = self.saved_at or usual_folder(work) / f"{work.file_name}{SUFFIX}"
        if (path := dialogs.choose_named(self._window, "Save work", "Saved work", [SUFFIX], suggested)) is None:
            return
        snapshot, edits = work.snapshot(), autosave.edits
        warnings: list[str] = []

        def save(progress: Progress) -> None:
            save_work(snapshot, path, warn=warnings.append, progress=progress)

        def saved(_: None) -> None:
            if self._work is work:
                self.saved_at = path
            if self._autosave is autosave and autosave.edits == edits:  # With no edit since, nothing needs recovering.
                autosave.forget()
            self._say(" ".join([f"Saved as {path}.", *warnings]), problem=bool(warnings))

        self._jobs.run(Job.SAVING_WORK, save, saved, lasting=True)

    def reopened(self, path: Path) -> None:
        """The open work came from this file. A crash may have left later work than that."""
        self.saved_at = path
        self.look_for_earlier()

    def look_for_earlier(self) -> None:
        """The answer comes as `offered`."""
        work, autosave, left = self._work, self._autosave, self._left

        def look(progress: Progress) -> list[Autosaved]:
            if work is None or autosave is None:
                return latest()
            if left:
                left.wait()
            tidy()
            return [kept for kept in autosaved(work.cube) if kept.path.name != autosave.name]

        self._jobs.run(Job.LOOKING_FOR_WORK, look, self.offered.emit, quiet=True)

    def _failed(self, error: Exception) -> None:
        """Called on autosave's own threads. Qt's signal takes the error to the GUI thread."""
        self._jobs.failed.emit(error)


def usual_folder(work: Work) -> Path:
    """Where a dialog starts: by the scan, if it has a file that is still there."""
    source = work.cube.source
    return source.path.parent if source and source.data_files and source.path.parent.is_dir() else Path.home()
