"""Overruling the method on a spot: choosing it, the three things to do with it, and their undo."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import cv2
import numpy as np

from ....errors import MoldRestoreError
from ....restoration.by_hand.applying import retouched
from ....restoration.by_hand.retouch import (
    Action,
    Pixel,
    Retouch,
    Runs,
    bounds,
    pixels_in,
    retouch_area,
    runs_of,
    spot_runs,
)
from ...canvas.outlines import enclosed
from ...jobs.names import Job
from ...step import Step
from ...widgets.controls import row

DONE = {
    "reject": "Rejected: it is as measured again.",
    "fill": "Filled from its surroundings.",
    "copy": "Its paint was taken from there.",
}


@dataclass(frozen=True, eq=False)
class Chosen:
    runs: Runs
    pixel: Pixel
    """Takes the paint of the very pixel that the user points to."""
    outlines: list[np.ndarray]

    @classmethod
    def of(cls, runs: Runs, pixel: Pixel) -> Chosen:
        window = bounds(runs)
        found, _ = cv2.findContours(pixels_in(runs, window).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        corner = np.array([window[0].start, window[1].start])
        slack = max(0.8, sum(map(len, found)) / 5000)  # The lacy edge of a large stain would be slow to draw.
        return cls(runs, pixel, [cv2.approxPolyDP(each, slack, True)[:, 0, ::-1] + corner for each in found])


class Retouching:
    """`actions` shows while restored pixels are chosen, and `history` once there is something to undo or redo."""

    def __init__(self, step: Step) -> None:
        self._step, self._session = step, step.session
        self.chosen: Chosen | None = None
        self._undone: list[Retouch] = []
        button = step.button
        self.reject = button("Reject", "Leave the outlined pixels as they were measured.", partial(self._do, "reject"))
        self.fill = button("Fill in", "Fill them smoothly from the paint around them.", partial(self._do, "fill"))
        self.copy = button("Take from…", "Then click the clean place whose paint they are to take.", self._ask_source)
        self.part = button("Only a part…", "Then go around the part that you mean.", self._ask_part)
        for each in (self.copy, self.part):
            each.setCheckable(True)
        self.undo = button("Undo", "Take back the last retouch (Ctrl-Z).", self._undo)
        self.redo = button("Redo", "Make it again (Ctrl-Shift-Z).", self._redo)
        self.actions, self.history = row(self.reject, self.fill, self.copy, self.part), row(self.undo, self.redo)
        for signal in (
            self._session.changed.retouches,
            self._session.changed.restoration,
            self._session.changed.marking,
        ):
            signal.connect(self._follow)

    def opened(self) -> None:
        self._undone.clear()
        self._follow()

    def refresh(self) -> None:
        work, chosen = self._step.work, self.chosen
        restored = False
        if chosen and work.restoration:
            window = bounds(chosen.runs)
            restored = bool(work.restoration.mask[window][pixels_in(chosen.runs, window)].any())
        self.actions.setVisible(restored)
        self.history.setVisible(bool(work.retouches or self._undone))
        self.undo.disable_because(None if work.retouches else "There is no retouch to take back.")
        self.redo.disable_because(None if self._undone else "There is nothing to redo.")

    def choose(self, chosen: Chosen | None) -> None:
        self._session.jobs.cancel(Job.OUTLINING)
        self.chosen = chosen
        self.copy.setChecked(False)
        self.part.setChecked(False)
        self._session.outlines.draw(chosen.outlines if chosen else ())
        if self._session.work is not None:
            self._step.refresh()

    def clicked(self, pixel: Pixel) -> bool:
        """Choose the spot there, or take paint from there. Tell whether the click is used up."""
        if self.copy.isChecked():
            self._do("copy", pixel)
            return True
        self.choose(None)
        result = self._step.work.restoration
        if result is not None and result.mask[pixel]:
            mask = result.mask
            self._session.jobs.run(
                Job.OUTLINING, lambda progress: Chosen.of(spot_runs(mask, pixel), pixel), self.choose, quiet=True
            )
        return False

    def dragged(self, event: Any) -> Iterator[None] | None:
        return self._session.outlines.lasso(event, self._encircled) if self.part.isChecked() else None

    def _ask_source(self) -> None:
        self.part.setChecked(False)
        if self.copy.isChecked():
            self._session.say("Click the clean place whose paint it is to take.")

    def _ask_part(self) -> None:
        self.copy.setChecked(False)
        if self.part.isChecked():
            self._session.say("Hold the button down, and go around the part that you mean.")

    def _encircled(self, corners: np.ndarray) -> None:
        result = self._step.work.restoration
        if result is None or not self.part.isChecked():  # The step or the scan was left during the drag.
            return
        self._session.say("")
        with self._session.reporting():
            where = enclosed(corners, result.mask.shape)
            if not (where & result.mask).any():
                raise MoldRestoreError("Nothing was restored there. Go around some restored pixels.")
            runs = runs_of(where)
            down, across = ((part.start + part.stop) // 2 for part in bounds(runs))
            self.choose(Chosen.of(runs, (down, across)))

    def _do(self, action: Action, source: Pixel | None = None) -> None:
        work, chosen = self._step.work, self.chosen
        assert chosen is not None and work.restoration is not None
        unusable = work.restoration.mask | work.marking.protected.view(bool)
        made = retouch_area(unusable, chosen.runs, action, chosen.pixel, source)
        self.choose(chosen)
        self._undone.clear()
        if work.retouches[-1:] != (made,):
            work.retouches = (*work.retouches, made)
        self._session.say(f"{DONE[action]} The record will show that as done by hand.")

    def _undo(self) -> None:
        work = self._step.work
        self._undone.append(work.retouches[-1])
        work.retouches = work.retouches[:-1]
        self._session.say(f"The retouch at {_where(self._undone[-1])} was taken back.")

    def _redo(self) -> None:
        work = self._step.work
        work.retouches = (*work.retouches, self._undone.pop())
        self._session.say(f"The retouch at {_where(work.retouches[-1])} was made again.")

    def _follow(self) -> None:
        """Bring the result up to date with the retouches, in whichever step and however it was made."""
        work, jobs = self._session.work, self._session.jobs
        if work is None or (result := work.restoration) is None or result.retouches == work.all_retouches:
            jobs.cancel(Job.RETOUCHING)
            return
        retouches = work.all_retouches
        jobs.run(
            Job.RETOUCHING,
            lambda progress: retouched(result, retouches, progress=progress),
            partial(setattr, work, "restoration"),
            quiet=True,
        )


def _where(retouch: Retouch) -> str:
    return "row {}, column {}".format(*((part.start + part.stop) // 2 for part in retouch.window))
