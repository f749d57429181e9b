"""Step 6: the record, the export, and saving and reopening work."""

from pathlib import Path

from ....progress import Progress
from ....project.record import Record, pixel_origin
from ....restoration.result import Restoration
from ...jobs.names import Job
from ...reopening import choose_work
from ...saving import usual_folder
from ...session import Session, StepName
from ...step import Step
from ...widgets import dialogs
from ...widgets.controls import Text, column, row
from .album import AlbumExport
from .record import RecordForm
from .ruler import Ruler

READY = "Fill in the record, then press Export. Everything goes into one new folder."
ONLY_SURVEY = "Or export the survey alone."
BUSY = "Exporting. You can go on working meanwhile."
DONE = "Done. Read the report before you hand the folder on."


class ExportStep(Step):
    title = StepName.EXPORT
    purpose = "File the restoration with its mask, its evidence and a report"
    needs_scan = False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.report: Path | None = None
        """That of this scan's latest export."""
        self._filed = False
        self._edited = False
        """Whether the work has changed since the latest export began."""
        self._place: Path | None = None
        self.ruler, self.pixel_origin = Ruler(self), Text(tone="muted")
        self.form = RecordForm(self._edit, self.ruler.button, (self.ruler.question, self.pixel_origin))
        self.survey = self.button(
            "Export survey…",
            "Choose a place. A new folder there gets the table of spots, the damage map and a report, but no "
            "restoration.",
            self._export_survey,
        )
        self.start = self.button(
            "Export…",
            "Choose a place. A new folder there gets the restored scan, the pictures, the mask, the spectra, a plate, "
            "the survey and the report. Nothing is overwritten.",
            self._export,
            main=True,
        )
        self.where = Text(tone="muted")
        read = self.button(
            "Open report",
            "Read the report in your web browser, or print it from there.",
            lambda: self.show_file(self.report),
        )
        browse = self.button("Open folder", "See the exported files.", self._browse)
        self.outcome = column(self.where, row(read, browse))
        self.save = self.button(
            "Save work…",
            "Keep your marks, settings, regions, notes and result in one file, to go on later.",
            session.saving.save_as,
        )
        reopen = self.button("Open work…", "Take up saved work. You can also drop it on the window.", self._reopen)
        self.album = AlbumExport(self)
        self.add(self.form, self.album, row(self.survey, self.start), self.outcome, row(self.save, reopen))
        session.changed.anything.connect(self._outdate)

    def opened(self) -> None:
        self.report = None
        self._outdate()

    def deactivated(self) -> None:
        self.ruler.stop()

    def clicked(self, row: int, column: int) -> None:
        self.ruler.clicked((row, column))

    def hovered(self, row: int, column: int) -> None:
        self.ruler.hovered((row, column))

    def refresh(self) -> None:
        work, jobs = self.session.work, self.session.jobs
        no_scan = None if work else "Open a scan first, or open saved work."
        obstacle = work.why_not_current if work else no_scan
        busy = "An export is under way." if jobs.running(Job.EXPORTING) else None
        self.form.setVisible(work is not None)
        self.form.layout().setRowVisible(self.form.light, not (work and work.cube.photograph))
        self.form.show_record(work.record if work else Record())
        noted = work and work.cube.source and work.cube.source.pixel_note
        self.pixel_origin.setText(pixel_origin(work.record, work.cube) if work and noted else "")
        marked = work is not None and bool(work.marking.mask.any())
        unsettled = "The mask has not caught up with your marks." if work and work.marking.outdated else None
        self.survey.disable_because(busy or no_scan or unsettled or (None if marked else "Mark some damage first."))
        self.start.disable_because(busy or obstacle)
        self.survey.set_main(marked and bool(obstacle))
        self.start.set_main(not (marked and obstacle))
        if marked and obstacle and not unsettled:
            obstacle = f"{obstacle} {ONLY_SURVEY}"
        self.save.disable_because("The work is being saved." if jobs.running(Job.SAVING_WORK) else no_scan)
        self.outcome.setVisible(self.report is not None)
        self.hint.setText(BUSY if busy else obstacle or (DONE if self._filed else READY))
        self.album.refresh(self.start, self.survey)
        self.summarise("working…" if busy else "exported" if self._filed else "or save your work" if work else "")

    def _outdate(self) -> None:
        self._filed, self._edited = False, True

    def _edit(self, record: Record) -> None:
        self.work.record = record

    def _reopen(self) -> None:
        choose_work(self.session)

    def _export(self) -> None:
        work = self.work
        if (place := self._choose_place()) is None:
            return
        snapshot, self._edited = work.snapshot(), False
        fit = self.session.surveying.fit

        def write(progress: Progress) -> tuple[Path, Restoration]:
            from ....project.export.folder import REPORT, export, unused_folder

            folder = unused_folder(place, snapshot)
            return folder / REPORT, export(snapshot, folder, fit=fit, progress=progress)

        def written(outcome: tuple[Path, Restoration]) -> None:
            report, result = outcome
            if self.session.work is work:
                self._point_to(report)
                unchanged = not self._edited
                if work.restoration is snapshot.restoration is not result:  # A draft: show what was filed instead.
                    work.restoration = result
                self._filed = unchanged
            self._announce(report, late=work.record != snapshot.record)

        self.session.jobs.run(Job.EXPORTING, write, written, lasting=True)

    def _export_survey(self) -> None:
        work = self.work
        if (place := self._choose_place()) is None:
            return
        snapshot, fit = work.snapshot(), self.session.surveying.fit
        library = () if work.cube.photograph else self.session.library

        def write(progress: Progress) -> Path:
            from ....project.export.folder import REPORT, unused_folder
            from ....project.export.survey.folder import export_survey

            folder = unused_folder(place, snapshot, "survey")
            export_survey(snapshot, folder, library=library, fit=fit, progress=progress)
            return folder / REPORT

        def written(report: Path) -> None:
            if self.session.work is work:
                self._point_to(report)
            self._announce(report, late=work.record != snapshot.record)

        self.session.jobs.run(Job.EXPORTING, write, written, lasting=True)

    def _choose_place(self) -> Path | None:
        place = dialogs.choose_folder(self, "Where should the new folder go?", self._place or usual_folder(self.work))
        self._place = place or self._place
        return place

    def _point_to(self, report: Path) -> None:
        self.report = report
        self.where.setText(f"Exported to the folder “{report.parent.name}”.")

    def _announce(self, report: Path, *, late: bool) -> None:
        warning = " The record was changed meanwhile: export again to file that." * late
        self.session.say(f"Exported to {report.parent}.{warning}", problem=late)

    def _browse(self) -> None:
        assert self.report is not None
        self.show_file(self.report.parent)
