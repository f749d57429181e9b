"""Saving and reopening work from the window, and asking for a scan that has moved."""

from pathlib import Path

from ..progress import Progress
from ..project.storage.link import ScanChanged, ScanMissing
from ..project.storage.saved import SUFFIX, load_work, save_work
from ..project.work import Work
from .session import Session
from .steps.open.opening import JOB as OPENING
from .widgets import dialogs

SAVING = "Saving the work"
KINDS = f"Saved work (*{SUFFIX})"
FIND_FILE, FIND_FOLDER, USE_ANYWAY = "Find the scan…", "Find a folder of bands…", "Use this scan anyway"


def save_work_as(session: Session) -> None:
    work, autosaver = session.work, session.panel.autosaver
    assert work is not None
    suggested = autosaver.saved_at or usual_folder(work) / f"{work.file_name}{SUFFIX}"
    if (path := dialogs.choose_named(session.window, "Save work", "Saved work", [SUFFIX], suggested)) is None:
        return
    snapshot, edits = work.snapshot(), autosaver.edits
    warnings: list[str] = []

    def save(progress: Progress) -> None:
        save_work(snapshot, path, warn=warnings.append, progress=progress)

    def saved(_: None) -> None:
        if session.work is work:
            autosaver.saved(path, edits)
        session.say(" ".join([f"Saved as {path}.", *warnings]), problem=bool(warnings))

    session.jobs.run(SAVING, save, saved, lasting=True)


def choose_work(session: Session) -> None:
    if path := dialogs.choose_file(session.window, "Open work", KINDS, session.panel.autosaver.saved_at or ""):
        open_work(session, path)


def open_work(session: Session, path: Path, scan: Path | None = None, *, accept_changed: bool = False) -> None:
    """Reopen saved work. If its scan is missing or changed, the user may point to it."""
    warnings: list[str] = []

    def load(progress: Progress) -> Work:
        return load_work(path, scan, accept_changed=accept_changed, warn=warnings.append, progress=progress)

    def loaded(work: Work) -> None:
        session.adopt(work)
        session.panel.autosaver.reopened(path)
        session.say(" ".join(warnings) or f"Opened {path.name}.", problem=bool(warnings))

    def failed(error: Exception) -> None:
        session.report(error)
        if not isinstance(error, ScanMissing | ScanChanged):
            return
        answers = (FIND_FILE, FIND_FOLDER, *[USE_ANYWAY] * isinstance(error, ScanChanged))
        answer = dialogs.ask(session.window, f"{error}\n\nYour saved work is unharmed. Where is its scan?", *answers)
        if answer == USE_ANYWAY:
            open_work(session, path, scan, accept_changed=True)
        elif answer is not None:
            choose = dialogs.choose_file if answer == FIND_FILE else dialogs.choose_folder
            if found := choose(session.window, "Find the scan", start=path.parent):
                open_work(session, path, found)

    session.jobs.run(OPENING, load, loaded, on_error=failed)


def usual_folder(work: Work) -> Path:
    """Where a dialog starts: by the scan, if it has a file that is still there."""
    source = work.cube.source
    return source.path.parent if source and source.data_files and source.path.parent.is_dir() else Path.home()
