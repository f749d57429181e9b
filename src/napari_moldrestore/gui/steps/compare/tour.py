"""The Review button, which goes through the places that deserve a look."""

from collections.abc import Callable

import numpy as np

from ....evaluation.review.places import Place, review
from ....restoration.result import Restoration
from ....tiling import Window
from ...canvas.viewport import look_at
from ...jobs.names import Job
from ...step import Step
from ...widgets.controls import Text

CLOSEST = 70
"""Pixels of the scan across a picture, at the least."""
AROUND = 1.7
"""How much wider than a place its picture is."""
NONE = "Review found no vanished line, no spot that stayed and no very uncertain place. Still look the picture over."
ALL = "That was the last place. Review can miss a fault, so look the whole picture over too."


class Tour:
    def __init__(self, step: Step, on_place: Callable[[Place | None], object]) -> None:
        """`on_place` is told of each place before the view goes there, and gets None at the end."""
        self._step, self._session, self._on_place = step, step.session, on_place
        self.button = step.button(
            "Review",
            "Go through the places that deserve a look, worst first: lines that vanished, spots that stayed, and the "
            "least certain colours (N).",
            self._advance,
            main=True,
        )
        self.sentence = Text(tone="warning")
        self._subject: Restoration | None = None
        self.places: list[Place] | None = None
        self._seen = 0
        self.finished = False

    def follow(self) -> bool:
        """Start afresh if there is another result, and tell whether there is. A retouch leaves the tour as it is."""
        result = self._session.work.restoration if self._session.work else None
        subject = result and (result.automatic or result)
        if subject is self._subject:
            return False
        self._session.jobs.cancel(Job.REVIEWING)
        self._subject, self.places, self._seen, self.finished = subject, None, 0, False
        self.sentence.setText("")
        return True

    def pause(self) -> None:
        """The next press comes back to the same place."""
        self._session.jobs.cancel(Job.REVIEWING)
        if self.sentence.text():
            self._seen -= 1
        self.sentence.setText("")

    def stray(self, pixel: tuple[int, int]) -> None:
        """A click away from the present place pauses the tour, whose sentence would seem to speak of that click."""
        if self.places and self.sentence.text() and not self.places[self._seen - 1].holds(pixel):
            self.pause()

    def refresh(self, missing: str | None) -> None:
        busy = "The result is being looked over." if self._session.jobs.running(Job.REVIEWING) else None
        self.button.disable_because(missing or busy)
        last = self._seen == len(self.places or ())
        self.button.setText("Review" if not self.sentence.text() else "Finish the review" if last else "Next place")

    def _advance(self) -> None:
        work = self._step.work
        if self.places is None:
            result, scribbles = work.restoration, work.marking.scribbles
            assert result is not None
            self._session.jobs.run(
                Job.REVIEWING, lambda progress: review(result, scribbles, progress=progress), self._start
            )
        elif self._seen < len(self.places):
            place = self.places[self._seen]
            self._seen += 1
            self.sentence.setText(f"Place {self._seen} of {len(self.places)}. {place.sentence}")
            self._on_place(place)
            self._session.jobs.gui_queue.later(lambda: self._zoom_to(place.window))  # Once both pictures are there.
        else:
            self._session.say(ALL if self.places else NONE)
            self.sentence.setText("")
            self.places, self._seen, self.finished = None, 0, True
            self._on_place(None)
            self._session.jobs.gui_queue.later(self._session.viewer.fit_to_view)

    def _start(self, places: list[Place]) -> None:
        self.places = places
        self._advance()

    def _zoom_to(self, window: Window) -> None:
        span = np.maximum([AROUND * (part.stop - part.start) for part in window], CLOSEST)
        look_at(self._session.viewer, [(part.start + part.stop - 1) / 2 for part in window], span, panes=2)
