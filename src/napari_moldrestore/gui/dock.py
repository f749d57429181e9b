"""The dock "Mold restoration": the views, the steps in working order, and the progress of the job in hand."""

from importlib.resources import files
from pathlib import Path
from typing import Any, cast

from napari import Viewer
from napari.utils.theme import get_theme, template
from qtpy.QtCore import QSize, Qt
from qtpy.QtWidgets import QScrollArea, QSizePolicy, QVBoxLayout, QWidget

from .canvas.workarounds import assign
from .jobs.warm_up import warm_up
from .panel.drops import Drops
from .panel.headings import Heading, heading_grid
from .panel.input import CanvasInput
from .panel.recovery import RecoveryBanner
from .panel.status import Status
from .panel.strip import Strip
from .panel.view_bar import ViewBar
from .session import Session, StepName, session_for
from .step import Step
from .steps.compare.step import CompareStep
from .steps.export.step import ExportStep
from .steps.mark.step import MarkStep
from .steps.open.step import OpenStep
from .steps.restore.step import RestoreStep
from .steps.spectra.step import SpectraStep
from .widgets.controls import column

STEPS: tuple[type[Step], ...] = (
    OpenStep,
    MarkStep,
    SpectraStep,
    RestoreStep,
    CompareStep,
    ExportStep,
)
NARROWEST, WIDEST = 370, 420

_panels: dict[Session, Panel] = {}
"""Each lasts as long as its session, so that a reopened dock is as it was left."""


class Dock(QWidget):
    """napari makes a new one each time the dock is opened, so it only frames the session's lasting panel."""

    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__()
        session = session_for(napari_viewer)
        if session not in _panels:
            _panels[session] = Panel(session)
        self.panel = _panels[session]
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.panel)
        self.panel.frame = self  # A frame that was closed and collected would take the panel with it.
        self.setMinimumWidth(NARROWEST)
        self.setMaximumWidth(WIDEST)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)

    def sizeHint(self) -> QSize:
        return QSize(400, 600)


class Panel(QWidget):
    """The view bar and the steps' headings, over the one step that is open and the progress bar."""

    frame: Dock

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.steps = {kind.title: kind(session) for kind in STEPS}
        self.headings = {title: Heading(number, step) for number, (title, step) in enumerate(self.steps.items(), 1)}
        self.view_bar, self.status = ViewBar(session), Status(session)
        self.recovery = RecoveryBanner(session)
        self.strip = Strip(session)
        self._drops = Drops(session, self.open_path)
        self._input = CanvasInput(session)
        stack = column(*self.steps.values())
        stack.layout().addStretch(1)
        self.scroller = QScrollArea()
        self.scroller.setWidgetResizable(True)
        self.scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.scroller.setWidget(stack)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(4, 2, 4, 2)
        for part in (self.recovery, self.view_bar, heading_grid(self.headings.values()), self.scroller, self.status):
            layout.addWidget(part)

        session.leaving.connect(self._leave)
        session.opened.connect(self._open)
        session.closed.connect(self._close)
        session.changed.anything.connect(self._refresh)
        session.stepped.connect(self._unfold)
        session.jobs.changed.connect(self._refresh)
        session.comparison.changed.connect(self._refresh)
        session.comparison.changed.connect(self._clear_view)
        session.layers.deleted.connect(self._layer_deleted)
        session.viewer.events.theme.connect(self._dress)
        self._dress()
        session.opened.emit(session.work) if session.work else self._unfold()  # A script may have opened a scan.
        warm_up(session.jobs, session.comparison.captions.rehearse, own_process=session.own_process)

    def open_path(self, path: Path) -> None:
        """A scan of any kind, or saved work."""
        self._opener.open_path(path)

    def open_sample(self) -> None:
        self._opener.opening.open_sample()

    def showEvent(self, event: Any) -> None:
        self.session.set_dock_shown(True)

    def hideEvent(self, event: Any) -> None:
        if not event.spontaneous():  # Which is only the window being minimised.
            self.session.set_dock_shown(False)

    @property
    def _opener(self) -> OpenStep:
        return cast(OpenStep, self.steps[StepName.OPEN])

    def _close(self) -> None:
        del _panels[self.session]

    def _leave(self) -> None:
        self._input.hand_to(None)

    def _open(self) -> None:
        for step in self.steps.values():
            step.opened()
        self._unfold()

    def _unfold(self) -> None:
        for title, step in self.steps.items():
            step.body.setVisible(step.ready)
            step.setVisible(title == self.session.step)
            self.headings[title].setChecked(title == self.session.step)
        self.scroller.verticalScrollBar().setValue(0)
        self._input.hand_to(next((step for step in self.steps.values() if step.active), None))
        self.session.pictures.bring_back()
        self._clear_view()
        self._refresh()

    def _layer_deleted(self, role: str) -> None:
        if role == self.session.pictures.role:
            self.session.say("Nothing was lost with that layer. It comes back with the next step or view.")

    def _clear_view(self) -> None:
        """The mask shows what will be restored, but would hide what has been."""
        if (mask := self.session.layers.get("mask")) is not None:
            needed = self.session.step in (StepName.MARK, StepName.SPECTRA)
            comparison = self.session.comparison
            assign(mask, visible=needed or not (comparison.paired or comparison.previewing))

    def _refresh(self) -> None:
        for step in self.steps.values():
            if step.ready:
                step.refresh()

    def _dress(self, event: Any = None) -> None:
        sheet = files(__package__).joinpath("dock.qss").read_text(encoding="utf-8")
        for part in (self, self.strip):
            part.setStyleSheet(template(sheet, **get_theme(self.session.viewer.theme).to_rgb_dict()))
