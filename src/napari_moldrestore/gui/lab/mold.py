"""Which mold the methods are compared on: that which was marked, or some that is grown for the purpose."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from qtpy.QtCore import Signal

from ...cube import Cube
from ...evaluation.simulate import MoldSettings, Simulation, grow_mold
from ...progress import Progress
from ..jobs.names import Job
from ..session import Session
from ..step import Page
from ..widgets import dialogs
from ..widgets.controls import Choice, Segments, column, row
from ..widgets.forms import Form
from .brush import Brush

MARKED, SIMULATED = "Marked mold", "Simulated mold"
ANYWHERE, WITHIN, FILLING = "Scattered over clean paint", "Scattered inside my shapes", "Filling my shapes"
SHEET = "Shapes for mold"


@dataclass(frozen=True, eq=False)
class Scene:
    cube: Cube
    mask: np.ndarray
    truth: Cube | None
    title: str
    avoid: np.ndarray | None = None


class MoldPage(Page):
    title = "Mold"
    purpose = "Compare on the mold that you marked, or on simulated mold, under which the true paint is known."
    edited = Signal()
    previewed = Signal(object)

    def __init__(self, session: Session, brush: Brush) -> None:
        super().__init__(session)
        self._brush = brush
        self.source = Segments(
            {
                MARKED: "The mask of step 2.",
                SIMULATED: "Grow mold on clean paint of this scan. The scan and your mask are not changed.",
            },
            lambda _: self._switch(),
        )
        self.form = Form(MoldSettings, lambda name, value: self.edited.emit())
        self.where = Choice("Where the mold grows. It never grows on the mold that you marked.")
        self.where.addItems([ANYWHERE, WITHIN, FILLING])
        self.where.currentIndexChanged.connect(self._switch)
        self.pens = Segments({"Draw": "Paint shapes on the picture.", "Erase": "Rub parts of them out."}, self._draw)
        self.preview = self.button("Show the mold", "Grow it, and look at it before you compare.", self._preview)
        self.save = self.button("Save it…", "Save the moldy scan as ENVI, with its mask.", self._save)
        self._growing = column(self.form, row("Where", self.where), self.pens, row(self.preview, self.save))
        self.add(self.source, self._growing)

    @property
    def shapes(self) -> np.ndarray:
        return np.zeros(self.work.cube.size, np.uint8) if self.work.shapes is None else self.work.shapes

    def opened(self) -> None:
        self.source.choose(MARKED if self.work.truth or self.work.marking.mask.any() else SIMULATED)
        self.where.setCurrentText(WITHIN if self.shapes.any() else ANYWHERE)

    @property
    def obstacle(self) -> str | None:
        if self.source.chosen == MARKED:
            marked = self.work.truth or self.work.marking.mask.any()
            return None if marked else "Nothing is marked as mold. Mark some in step 2, or choose simulated mold."
        if self.where.currentText() != ANYWHERE and not self.shapes.any():
            return "There are no shapes yet. Press Draw, and paint some on the picture."
        return None

    def refresh(self) -> None:
        simulated, where = self.source.chosen == SIMULATED, self.where.currentText()
        self._growing.setVisible(simulated)
        self.pens.setVisible(where != ANYWHERE)
        self.pens.choose(None if self._brush.sheet != SHEET else "Draw" if self._brush.label else "Erase")
        self.form.controls["coverage"].enabled = where != FILLING
        self.form.controls["spot_px"].enabled = where != FILLING and self.form.values["kind"] != "tide"
        for button in (self.preview, self.save):
            button.disable_because(self.obstacle)
        if simulated or self.work.truth:
            about = "The paint under this mold is known, so each method's true error can be measured."
        else:
            about = "The paint under real mold is unknown, so methods can only be set against the surroundings."
        self.hint.setText(self.obstacle or about)

    def scene(self) -> Callable[[Progress], Scene]:
        """Reads the controls now, and leaves the work to a job."""
        work = self.work
        if self.source.chosen == MARKED:
            mask, title = work.marking.mask, "the marked mold"
            if work.truth and not mask.any():
                mask, title = work.truth.mask, "the sample's own mold"
            scene = Scene(work.cube, mask, work.truth.clean if work.truth else None, title)
            return lambda progress: scene
        grow, real = self._growth(), self._real_mold()
        title = "simulated mold ({kind}, {colour} colour, seed {seed})".format(**self.form.values)

        def grown(progress: Progress) -> Scene:
            simulation = grow(progress=progress)
            return Scene(simulation.moldy, simulation.mask, simulation.clean, title, real)

        return grown

    def _real_mold(self) -> np.ndarray:
        return np.zeros(self.work.cube.size, bool) if self.work.truth else self.work.marking.mask

    def _growth(self) -> Callable[..., Simulation]:
        clean, where = self.work.truth.clean if self.work.truth else self.work.cube, self.where.currentText()
        avoid = self._real_mold() | (where == WITHIN) & (self.shapes == 0)
        return partial(
            grow_mold, clean, shapes=self.shapes if where == FILLING else None, avoid=avoid, **self.form.values
        )

    def _switch(self) -> None:
        self._brush.put_down()
        self.edited.emit()

    def _draw(self, pen: str) -> None:
        self._brush.take_up(SHEET, self.shapes, int(pen == "Draw"), self._keep)

    def _keep(self, shapes: np.ndarray) -> None:
        self.work.shapes = shapes

    def _preview(self) -> None:
        grow = self._growth()
        self._brush.put_down()

        def pictures(progress: Progress) -> dict[str, np.ndarray]:
            from ...evaluation.comparison.run import small_picture  # Slow to import.

            simulation = grow(progress=progress)
            return {"Clean": small_picture(simulation.clean), "With simulated mold": small_picture(simulation.moldy)}

        self.session.jobs.run(Job.GROWING_MOLD, pictures, self.previewed.emit)

    def _save(self) -> None:
        grow, name = self._growth(), f"{self.work.file_name} with simulated mold.hdr"
        if (path := dialogs.choose_named(self, "Save the moldy scan", "ENVI", [".hdr"], name)) is None:
            return

        def save(progress: Progress) -> str:
            from ...evaluation.simulation_files import save_simulation

            header, mask = save_simulation(grow(progress=progress.part(0, 0.5)), path, progress=progress.part(0.5, 1))
            return f"Saved {header}, and its mask as {mask.name}."

        self.session.jobs.run(Job.SAVING_SIMULATION, save, self.session.say, lasting=True)
