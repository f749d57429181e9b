"""What a restored pixel was drawn from, and its spectra."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ....cube import Cube
from ....progress import Progress
from ....restoration.by_hand.applying import done_by_hand
from ....restoration.by_hand.retouch import COPIED, FILLED, LEFT, REJECTED
from ....restoration.registry import METHODS
from ....restoration.result import Restoration
from ....spectra.curves import CLEAN_COLOUR, DAMAGE_COLOUR, Curve, for_cube
from ...canvas.captions import name_of
from ...jobs.names import Job
from ...session import Session
from ...widgets.controls import Text, column, reveal
from ...widgets.plots import Plot

MOST_DONORS = 30
BY_HAND = {
    REJECTED: "Its restoration was rejected by hand.",
    FILLED: "It was filled by hand from its surroundings.",
    COPIED: "Its paint was taken by hand from another place.",
    LEFT: "Its kind is unticked in Mark, so it is as measured.",
}
CROSS = "#ff40ff"
DOT = 11
"""The heaviest donor's dot, in screen pixels."""


@dataclass(frozen=True, eq=False)
class Evidence:
    pixel: tuple[int, int]
    curves: list[Curve]
    sentence: str
    donors: np.ndarray
    """(donors, 2) rows and columns, heaviest first."""
    weights: np.ndarray


def find_evidence(result: Restoration, truth: Cube | None, pixel: tuple[int, int], progress: Progress) -> Evidence:
    cubes = [(name_of(result.before), DAMAGE_COLOUR, result.before), ("Restored", DAMAGE_COLOUR, result.after)]
    if truth:  # Under the dashes, which it would hide.
        cubes.insert(1, ("Clean truth", CLEAN_COLOUR, truth))
    curves = []
    for name, colour, cube in cubes:
        spectrum = np.where(cube.good, cube.pixels([pixel[0]], [pixel[1]])[0], np.nan)
        curves.append(for_cube(Curve(name, colour, cube.wavelengths, spectrum, dashed=cube is result.after), cube))
    donors, weights = np.empty((0, 2), int), np.empty(0)
    if by_hand := done_by_hand(result)[pixel]:
        sentence = BY_HAND[by_hand]
    elif result.filler is None:
        sentence = "Restore again to see which clean pixels it was drawn from."
    elif (named := result.filler.evidence(*pixel, result.mask)) is None:
        sentence = f"{METHODS[result.method].title} does not name the pixels that it draws on."
    else:
        rows, columns, weights = named
        heaviest = np.argsort(-weights)[:MOST_DONORS]
        donors, weights = np.column_stack([rows, columns])[heaviest], np.maximum(weights[heaviest], 0)
        sentence = "The white dots are the clean pixels that it was drawn from. Larger ones weigh more."
        if not len(donors) or (result.unmatched is not None and result.unmatched[pixel]):
            sentence = "Its paint was guessed, so trust it little."
    return Evidence(pixel, curves, f"Row {pixel[0]}, column {pixel[1]}. {sentence}", donors, weights)


class EvidenceView:
    """The dots on the canvas, and the plot and the sentence in `widget`."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.found: Evidence | None = None
        self.sentence = Text(tone="muted")
        self.plot = Plot(session.viewer, session.jobs, x_label="Wavelength (nm)", y_label="Reflectance")
        self.widget = column(self.sentence, self.plot)
        self.widget.setVisible(False)

    def inspect(self, row: int, column: int) -> None:
        work = self._session.work
        if work is None or work.restoration is None:
            return
        if not work.restoration.mask[row, column]:
            self.clear()
            self._session.say("That pixel is as it was measured. Click inside a restored spot.")
            return
        self._session.say("")
        truth = work.truth.clean if work.truth else None
        search = partial(find_evidence, work.restoration, truth, (row, column))
        self._session.jobs.run(Job.FINDING_EVIDENCE, search, self._show, quiet=True)

    def clear(self) -> None:
        self.found = None
        self._session.jobs.cancel(Job.FINDING_EVIDENCE)
        self._session.layers.remove("evidence")
        self.widget.setVisible(False)

    def _show(self, found: Evidence) -> None:
        self.found = found
        self.sentence.setText(found.sentence)
        self.plot.y_label.setText("Linear light" if found.curves[0].channels else "Reflectance")
        self.plot.show_curves(found.curves)
        self.widget.setVisible(True)
        reveal(self.widget)
        if self._session.comparison.layout == "side by side":  # There, the dots would get a picture of their own.
            return
        count = len(found.donors)
        sizes = DOT * np.sqrt(found.weights / found.weights.max(initial=1e-12)).clip(0.55)
        self._session.layers.remove("evidence")
        dots = self._session.layers.show(
            "evidence",
            np.vstack([found.donors, found.pixel]),
            "points",
            name="Evidence",
            symbol=["disc"] * count + ["cross"],
            size=np.append(sizes, 1.5 * DOT) / self._session.viewer.scene.camera.zoom,
            face_color=["white"] * count + [CROSS],
            border_color="black",
            border_width=0.05,
            canvas_size_limits=(5, 2 * DOT),
            visible=False,  # Their first drawing is slow enough to need a turn of its own.
        )
        self._session.jobs.gui_queue.later(lambda: setattr(dots, "visible", True))
