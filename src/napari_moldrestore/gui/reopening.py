"""Opening saved work in the window, and asking for a scan that has moved."""

from pathlib import Path

from ..progress import Progress
from ..project.storage.link import ScanChanged, ScanMissing
from ..project.storage.saved import SUFFIX, load_work
from ..project.work import Work
from .jobs.names import Job
from .session import Session
from .widgets import dialogs

KINDS = f"Saved work (*{SUFFIX})"
FIND_FILE, FIND_FOLDER, USE_ANYWAY = "Find the scan…", "Find a folder of bands…", "Use this scan anyway"


def choose_work(session: Session) -> None:
    if path := dialogs.choose_file(session.window, "Open work", KINDS, session.saving.saved_at or ""):
        open_work(session, path)


def open_work(session: Session, path: Path, scan: Path | None = None, *, accept_changed: bool = False) -> None:
    """Reopen saved work. If its scan is missing or changed, the user may point to it."""
    warnings: list[str] = []

    def load(progress: Progress) -> Work:
        return load_work(path, scan, accept_changed=accept_changed, warn=warnings.append, progress=progress)

    def loaded(work: Work) -> None:
        session.adopt(work)
        session.saving.reopened(path)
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

    session.jobs.run(Job.OPENING, load, loaded, on_error=failed)
