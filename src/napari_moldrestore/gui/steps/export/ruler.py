"""Measuring the pixel size with two clicks on a ruler in the picture."""

from dataclasses import replace

import numpy as np

from ....survey.ruler import pixel_mm_between, span_of
from ...step import Step
from ...widgets.controls import row
from .record import millimetre_field, millimetres

CROSS = 9
"""The reach of a mark's arms, in screen pixels."""


class Ruler:
    """`button` starts and stops it. `question` shows once both marks are set."""

    def __init__(self, step: Step) -> None:
        self._step, self._session = step, step.session
        self.marks: list[tuple[int, int]] = []
        self.button = step.button("Ruler…", "Measure it with two clicks on a ruler in the picture.", self._switch)
        self.button.setCheckable(True)
        self.distance = millimetre_field("How far apart the two marks really are.")
        use = step.button("Use", "Work out the pixel size from this distance.", self._use)
        self.distance.returnPressed.connect(use.click)
        self.question = row("The marks are", self.distance, "mm apart", use)
        self.question.hide()

    def clicked(self, pixel: tuple[int, int]) -> None:
        """A third click starts again."""
        if not self.button.isChecked():
            return
        if len(self.marks) == 1:
            span = span_of(self.marks[0], pixel)
            self._set([*self.marks, pixel])
            self.distance.setFocus()
            self._session.say(f"That is {span:,.0f} pixels. Type the real distance, or click to start again.")
        else:
            self._set([pixel])
            self._session.say("Now click a second mark, as far along the ruler as you can.")

    def hovered(self, pixel: tuple[int, int]) -> None:
        if len(self.marks) == 1:
            self._draw([*self.marks, pixel])

    def stop(self) -> None:
        self.button.setChecked(False)
        self._set([])

    def _switch(self) -> None:
        self._set([])
        if self.button.isChecked():
            self._session.say("Click a mark on the ruler in the picture. The mouse wheel zooms in.")

    def _use(self) -> None:
        work, (first, second) = self._step.work, self.marks
        pixel_mm = pixel_mm_between(first, second, millimetres(self.distance.text()))
        work.record = replace(work.record, pixel_mm=pixel_mm)
        self.stop()
        rows, columns = np.multiply(work.cube.size, pixel_mm)
        self._session.say(
            f"A pixel is {pixel_mm:g} mm, so the picture is {rows:.4g} mm high and {columns:.4g} mm wide."
        )

    def _set(self, marks: list[tuple[int, int]]) -> None:
        if marks or self.marks:
            self._draw(marks)
        self.marks = marks
        self.question.setVisible(len(marks) == 2)

    def _draw(self, marks: list[tuple[int, int]]) -> None:
        arms = np.array([[(-1, -1), (1, 1)], [(-1, 1), (1, -1)]]) * CROSS / self._session.viewer.scene.camera.zoom
        crosses = [arm + mark for mark in marks for arm in arms]
        self._session.outlines.draw([*crosses, np.array(marks)] if marks else ())
