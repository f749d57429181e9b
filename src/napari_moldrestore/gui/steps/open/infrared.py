"""Adding an infrared photograph to a photograph, judging its fit by a flicker, and correcting it."""

from pathlib import Path
from typing import Any

import numpy as np
from qtpy.QtCore import QTimer
from qtpy.QtWidgets import QVBoxLayout, QWidget

from ....errors import NoMatch
from ....formats.photographs.tags import SUFFIXES
from ....progress import Progress
from ...jobs.names import Job
from ...step import Step
from ...widgets import dialogs
from ...widgets.controls import column, row
from .opening import Opening
from .points import Points, grey_picture

ROLE = "flicker"
FLICKER_MS = 500
FEWEST_PAIRS = 3
WATCH = "Zoom in on a few edges. If they stand still while the pictures alternate, the fit is good."


class Infrared(QWidget):
    """Shown only for a photograph."""

    def __init__(self, step: Step, opening: Opening) -> None:
        super().__init__()
        self._step, self._session, self._opening = step, step.session, opening
        self.points = Points(step.session, step.refresh)
        self._timer = QTimer(self, interval=FLICKER_MS)
        self._timer.timeout.connect(self._alternate)

        self.add = step.button(
            "Add an infrared photograph…",
            "Most damage is fainter in the infrared, which shows the paint beneath. It may be of any size or turn.",
            self._choose,
        )
        self.flicker = step.button("Flicker", "Show the two photographs in turn, to judge their fit", self._flicker)
        self.flicker.setCheckable(True)
        self.match = step.button("Match points…", "Correct the fit: click a few places in both pictures", self._match)
        self.remove = step.button("Remove", "Go on without the infrared photograph. Your marks are kept.", self._remove)
        self._paired = row("Infrared", self.flicker, self.match, self.remove)
        self.use = step.button("Use these points", "Align the infrared photograph from them", self._use, main=True)
        self.undo = step.button("Undo", "Take back the last point", self.points.undo)
        give_up = step.button("Not now", "Leave things as they are", self.give_up)
        self.matching = column(self.use, row(self.undo, give_up))
        """For the step to show in place of its own controls, while points are being chosen."""
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.add)
        layout.addWidget(self._paired)
        step.session.changed.cube.connect(self.stop)

    @property
    def hint(self) -> str:
        points = self.points
        if points.path is None:
            return WATCH * self.flicker.isChecked()
        if points.waiting:
            return f"Now click the same place in the {'first' if True in points.waiting else 'infrared'} photograph."
        return (
            "Click a place that you recognise in one picture, and then the same place in the other. Choose at least "
            f"{FEWEST_PAIRS}, far apart. You have {len(points.pairs)}."
        )

    def refresh(self) -> None:
        photograph = self._step.work.cube.photograph
        self.setVisible(photograph is not None)
        paired = photograph is not None and photograph.is_pair
        self.add.setVisible(not paired)
        self._paired.setVisible(paired)
        options = self._opening.origin.options
        busy = "The photograph is being opened." if self._session.jobs.running(Job.OPENING) else None
        obstacle = busy or ("Go back to the whole scan first." if "detail" in options else None)
        self.add.disable_because(obstacle)
        for button in (self.match, self.remove):
            button.disable_because(obstacle or (None if "infrared" in options else "This pair has no files."))
        few = len(self.points.pairs) < FEWEST_PAIRS
        self.use.disable_because(busy or (f"Choose at least {FEWEST_PAIRS} places first." if few else None))
        self.undo.disable_because(None if self.points.pairs or self.points.waiting else "There is no point yet.")

    def stop(self) -> None:
        """End the flicker and the choosing of points."""
        self.points.stop()
        self._timer.stop()
        self.flicker.setChecked(False)
        self._session.layers.remove(ROLE)

    def give_up(self) -> None:
        self.stop()
        self._step.refresh()

    def _choose(self) -> None:
        kinds = f"Photographs ({' '.join(f'*{suffix}' for suffix in SUFFIXES)});;All files (*)"
        if path := dialogs.choose_file(self, "The infrared photograph", kinds):
            self._pair(path, None)

    def _use(self) -> None:
        assert self.points.path is not None
        self._pair(self.points.path, self.points.pairs)

    def _remove(self) -> None:
        self._opening.change(infrared=None, alignment=None, matching_points=None)

    def _pair(self, path: Path, points: Any) -> None:
        def failed(error: Exception) -> None:
            self._session.report(error)
            if isinstance(error, NoMatch) and points is None and self._step.active:
                self.points.start(path)

        self._opening.change(self._start_flicker, failed, infrared=str(path), alignment=None, matching_points=points)

    def _match(self) -> None:
        self.stop()
        source = self._step.work.cube.source
        assert source is not None
        self.points.start(source.other_files[0])

    def _flicker(self) -> None:
        if self.flicker.isChecked():
            self._start_flicker()
        else:
            self.give_up()

    def _start_flicker(self) -> None:
        if not self._step.active:
            return
        cube = self._step.work.cube

        def draw(progress: Progress) -> np.ndarray:
            assert cube.photograph is not None
            light = cube.read(bands=[-1])[..., 0]
            light[cube.photograph.estimated] = 0  # An estimate would always seem to fit.
            return grey_picture(light)

        def show(picture: np.ndarray) -> None:
            if self.flicker.isChecked():
                self._session.layers.show(ROLE, picture, name="Infrared", rgb=False, contrast_limits=(0, 255))
                self._timer.start()

        self.flicker.setChecked(True)
        self._session.jobs.run(Job.SHOWING_INFRARED, draw, show)

    def _alternate(self) -> None:
        if (layer := self._session.layers.get(ROLE)) is None:  # The user has deleted it.
            self.give_up()
        else:
            layer.visible = not layer.visible
