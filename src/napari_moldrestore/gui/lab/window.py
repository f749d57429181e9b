"""The window in which methods are compared: what to run on the left, and the results on the right."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from qtpy.QtCore import QRect, Qt
from qtpy.QtWidgets import QHBoxLayout, QScrollArea, QTabWidget, QWidget

from ...formats.writing.atomic import unused_name
from ...progress import Progress
from ..jobs.names import Job
from ..panel.status import Status
from ..session import Session
from ..widgets import dialogs
from ..widgets.controls import Text, column, row
from ..widgets.plots import LossPlot
from .brush import Brush
from .methods import MethodsPage
from .mold import MoldPage
from .pigments import PigmentsPage
from .results import Results

if TYPE_CHECKING:
    from ...evaluation.comparison.run import Comparison

CONTROLS_WIDTH = 350


class Lab(QWidget):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)  # The parent's style sheet holds here too.
        self.setWindowTitle("Compare methods")
        self.session = session
        self.brush = Brush(session)
        self.mold, self.methods = MoldPage(session, self.brush), MethodsPage(session)
        self.pigments = PigmentsPage(session, self.brush)
        self.pages = QTabWidget()
        for page in (self.mold, self.methods, self.pigments):
            page.layout().addStretch()
            scroller = QScrollArea(widgetResizable=True)
            scroller.setWidget(page)
            self.pages.setTabToolTip(self.pages.addTab(scroller, page.title), page.purpose)
        button = self.mold.button
        self.start = button("Compare", "Run the ticked methods, and measure each.", self._compare, main=True)
        self.done = button("Done painting", "Put the brush down, and show the results again.", self.brush.put_down)
        self.use = button("Use this result", "Make the selected row the restoration of step 4.", self._use)
        self.export = button("Export…", "Save every table, picture and curve in a new folder.", self._export)
        self.losses, self.results, self.notice = (
            LossPlot(session.viewer, session.jobs),
            Results(session),
            Text(tone="warning"),
        )
        self.plan = Text(tone="muted")
        controls = column(self.pages, self.losses, self.done, self.plan, self.start, Status(session))
        controls.layout().setStretch(0, 1)
        controls.setFixedWidth(CONTROLS_WIDTH)
        self._right = column(self.notice, self.results, row(self.use, self.export))
        layout = QHBoxLayout(self)
        layout.addWidget(controls)
        layout.addWidget(self._right, 1)
        self.resize(min(1400, self.screen().availableGeometry().width() - 40), 660)
        self._wide: QRect | None = None
        self._inputs: tuple[Any, ...] = ()

        for signal in (self.mold.edited, self.methods.edited, self.results.picked, session.jobs.changed):
            signal.connect(self.refresh)
        self.pages.currentChanged.connect(self.brush.put_down)
        self.mold.previewed.connect(self.results.show_preview)
        self.brush.changed.connect(self._make_room)
        session.changed.anything.connect(self.refresh)
        session.opened.connect(self._reset)
        session.leaving.connect(self._leave)
        self._reset()

    def refresh(self) -> None:
        if (work := self.session.work) is None or not self.isVisible():
            return
        for page in (self.mold, self.methods, self.pigments):
            page.refresh()
        busy, comparison, entry = (
            self.session.jobs.running(Job.COMPARING_METHODS),
            self.results.comparison,
            self.results.entry,
        )
        nothing = None if self.methods.trials else "Tick some methods first."
        self.start.disable_because("A comparison is under way." if busy else self.mold.obstacle or nothing)
        self.plan.setText("" if busy else self.methods.plan)
        self.export.disable_because(None if comparison else "Compare first.")
        if entry is None or entry.restoration is None:
            self.use.disable_because("Select a method's row in the table. A whole-image form cannot be used.")
        elif entry.restoration.before is not work.cube or (entry.restoration.mask != work.marking.mask).any():
            self.use.disable_because("This result is not for the mold that is marked on the scan.")
        else:
            self.use.disable_because(None)
        stale = comparison and any(old is not new for old, new in zip(self._inputs, self._present(), strict=True))
        self.notice.setText("The mask, the pigments or the settings have changed since this comparison." * bool(stale))
        self.done.setVisible(self.brush.sheet is not None)
        if not busy:
            self.losses.clear()

    def showEvent(self, event: Any) -> None:
        self.refresh()

    def closeEvent(self, event: Any) -> None:
        self.brush.put_down()  # A comparison runs on, under the dock's progress bar.

    def _present(self) -> tuple[Any, ...]:
        work = self.mold.work
        return work.cube, work.marking.mask, work.marking.protected, work.pigments, work.settings, work.split_nm

    def _leave(self) -> None:
        self.brush.put_down()
        self.hide()

    def _reset(self) -> None:
        self._inputs = ()
        self.results.show_comparison(None)
        self.results.heading.setText("Press Compare. Each method's row appears here as it finishes.")
        self.mold.opened()

    def _make_room(self) -> None:
        """While the user paints, the window shrinks to its controls and moves off the picture."""
        painting = self.brush.sheet is not None
        self._right.setVisible(not painting)
        self.refresh()
        self.layout().activate()
        if painting and self._wide is None:
            self._wide, narrow = self.geometry(), self.minimumSizeHint().width()
            self.setGeometry(self.session.window.geometry().right() - narrow, self._wide.y(), narrow, self.height())
        elif not painting and self._wide is not None:
            self.setGeometry(self._wide)
            self._wide = None

    def _compare(self) -> None:
        self.brush.put_down()
        make_scene, trials, inputs = self.mold.scene(), self.methods.trials, self._present()
        painted, split_nm = self.mold.work.pigments, self.mold.work.split_nm

        protected = self.mold.work.marking.protected

        def run(progress: Progress) -> Iterator[tuple[str, Comparison]]:
            from ...evaluation.comparison.run import comparing  # Slow to import.
            from ...evaluation.pigments import PigmentSplit

            scene = make_scene(progress.part(0, 0.02))
            pigments = (
                PigmentSplit.of(scene.cube, painted.labels, painted.names) if painted and painted.labels.any() else None
            )
            for comparison in comparing(
                scene.cube, scene.mask, trials, truth=scene.truth, avoid=scene.avoid, pigments=pigments,
                protected=protected, split_nm=split_nm, progress=progress.part(0.02, 1),
            ):  # fmt: skip
                done = len(comparison.entries) - 1
                yield f"Compared on {scene.title}, below {split_nm:g} nm: {done} of {len(trials)} methods.", comparison

        def show(found: tuple[str, Comparison]) -> None:
            self._inputs = inputs
            self.losses.clear()
            self.results.heading.setText(found[0])
            self.results.show_comparison(found[1])
            self.refresh()

        self.session.jobs.run(Job.COMPARING_METHODS, run, show, on_loss=self.losses.add)

    def _use(self) -> None:
        entry, work = self.results.entry, self.mold.work
        assert entry is not None and entry.restoration is not None
        settings = dict(vars(entry.restoration.settings))
        work.method, work.split_nm = entry.restoration.method, settings.pop("split_nm")
        defaults = vars(type(entry.restoration.settings)())
        changed = {name: value for name, value in settings.items() if value != defaults[name]}
        if changed != work.settings.get(work.method, {}):
            work.settings = {**work.settings, work.method: changed}
        work.restoration = entry.restoration
        self.session.say(f"{entry.label} is now the restoration. Look at it in step 5, or export it in step 6.")

    def _export(self) -> None:
        comparison, spot, name = self.results.comparison, self.results.spot, f"{self.mold.work.file_name} methods"
        if (
            comparison is None
            or (parent := dialogs.choose_folder(self, "Where to put the comparison's folder")) is None
        ):
            return

        def write(progress: Progress) -> str:
            from ...evaluation.comparison.export import export_comparison  # Slow to import.

            export_comparison(comparison, folder := unused_name(parent, name), spot=spot, progress=progress)
            return f"The comparison is in {folder}."

        self.session.jobs.run(Job.EXPORTING_COMPARISON, write, self.session.say, lasting=True)
