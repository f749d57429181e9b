"""What a step of the dock is."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, ClassVar

from qtpy.QtCore import QUrl, Signal
from qtpy.QtGui import QDesktopServices
from qtpy.QtWidgets import QVBoxLayout, QWidget

from ..project.work import Work
from .session import Session, StepName
from .widgets.controls import Button, Text, column


class Page(QWidget):
    """A hint line above a column of controls. Subclasses fill it in `__init__`, and override the hooks they need."""

    title: ClassVar[str]
    purpose: ClassVar[str]
    """The tooltip of its heading."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.hint = Text("Open a scan first.", "hint")
        self.body = column()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(4, 4, 4, 2)
        layout.addWidget(self.hint)
        layout.addWidget(self.body)

    @property
    def work(self) -> Work:
        assert self.session.work is not None
        return self.session.work

    def add(self, *widgets: QWidget) -> None:
        for widget in widgets:
            self.body.layout().addWidget(widget)

    def button(self, text: str, tooltip: str, on_click: Callable[[], object], *, main: bool = False) -> Button:
        """A button whose failures go to the message line. A page shows one `main` button at a time."""

        def click() -> None:
            self.session.say("")
            with self.session.reporting():
                on_click()

        return Button(text, tooltip, click, main=main)

    def show_file(self, path: Path | None) -> None:
        """In the program that the system has for it."""
        if path and not QDesktopServices.openUrl(QUrl.fromLocalFile(str(path))):
            self.session.say(f"No program was found to open {path}.", problem=True)

    def opened(self) -> None:
        """Another scan has become the work. The old scan's layers and jobs are gone."""

    def refresh(self) -> None:
        """Update the hint and the buttons. Follows any change of work or step, and each start and end of a job."""


class Step(Page):
    """A page with a heading in the dock, which has the mouse and the keys while it is unfolded.

    A step is made once for a viewer. Unless `needs_scan` is false, its hooks are called only while a scan is open.
    To act on one part of the work, it connects to that part's signal in `session.changed`.
    """

    title: ClassVar[StepName]
    needs_scan: ClassVar[bool] = True
    summarised = Signal(str)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.keys: dict[str, Callable[[], Any]] = {}
        """Shortcuts that hold while the step is active. A generator runs on from its yield when the key is released."""

    @property
    def ready(self) -> bool:
        return self.session.work is not None or not self.needs_scan

    @property
    def active(self) -> bool:
        return self.session.step == self.title and self.ready

    def onward(self, step: StepName, text: str) -> Button:
        """A button that leads to another step. Show it once this step's work is done."""
        return self.button(f"Next: {text}", f"Go on to the step {step}.", lambda: self.session.go_to(step), main=True)

    def summarise(self, text: str) -> None:
        """A few words on the step's heading, which show while another step is open too."""
        self.summarised.emit(text)

    def activated(self) -> None:
        """The step was unfolded, or a scan was opened while it is: show its layers, and take up its tool."""

    def deactivated(self) -> None:
        """The step was folded: remove the layers that only it needs. The brushes are down already."""

    def hovered(self, row: int, column: int) -> None:
        """The mouse moved to this pixel of the scan."""

    def clicked(self, row: int, column: int) -> None:
        """The left button was pressed and released on this pixel, without a drag."""

    def dragged(self, event: Any) -> Iterator[None] | None:
        """The left button went down. A step that takes the drag returns a napari mouse generator."""
        return None
