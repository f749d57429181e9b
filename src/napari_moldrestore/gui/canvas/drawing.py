"""Turning a cube into a picture off the GUI thread: coarsely at once, then sharply."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from napari import Viewer

from ... import colour
from ...cube import Cube
from ...progress import Progress
from ...tiling import Window, outwards, tiles
from ..jobs.names import Job
from ..jobs.runner import Runner
from .viewport import middle_of_view

Look = str | int
"""The name of a colour view, or the index of one band."""

AT_ONCE = 2**26
"""A cube of up to this many numbers is drawn sharply straight away."""
COARSE = 2**24
"""About how many of a larger cube's numbers make its first picture."""
REDRAW_SECONDS = 0.3


def draw(cube: Cube, look: Look, window: Window) -> np.ndarray:
    """uint8 colours, or one band's reflectance."""
    if isinstance(look, str):
        return colour.render(cube, window, view=look)
    return np.nan_to_num(cube.read(window, slice(look, look + 1))[:, :, 0], copy=False)


@dataclass(frozen=True, eq=False)
class Picture:
    cube: Cube
    look: Look
    pixels: np.ndarray
    """Always of the cube's size, however coarse."""
    unfinished: tuple[Window, ...] = ()


class Painter:
    """Keeps one picture up to date, and hands each stage of it to `on_drawn`."""

    def __init__(self, name: str, viewer: Viewer, jobs: Runner, on_drawn: Callable[[], object]) -> None:
        self.picture: Picture | None = None
        self._latest: Picture | None = None
        """What the newest sharpening started from, or has come to."""
        self._name, self._viewer, self._jobs, self._on_drawn = name, viewer, jobs, on_drawn

    def paint(self, cube: Cube, look: Look) -> None:
        self._jobs.cancel(Job.SHARPENING, about=self._name)
        # Not interrupting lets pictures through while a slider is still moving.
        sketch = partial(_sketch, cube, look)
        self._jobs.run(Job.SKETCHING, sketch, self._sketched, about=self._name, quiet=True, interrupt=False)

    def retouch(self, earlier: Picture, cube: Cube, windows: list[Window]) -> None:
        """Start from the picture of a cube that differs from this one only in these windows."""
        self._jobs.cancel(Job.SKETCHING, about=self._name)
        self._sharpen(Picture(cube, earlier.look, earlier.pixels, (*windows, *earlier.unfinished)))

    def add(self, cube: Cube, windows: list[Window]) -> None:
        """Go on from the last `retouch`, with these windows too."""
        assert self._latest is not None
        self._sharpen(Picture(cube, self._latest.look, self._latest.pixels, (*self._latest.unfinished, *windows)))

    def clear(self) -> None:
        self._jobs.cancel(Job.SKETCHING, Job.SHARPENING, about=self._name)
        self.picture = self._latest = None

    def _sketched(self, picture: Picture) -> None:
        self._drawn(picture)
        if picture.unfinished and not self._jobs.running(Job.SKETCHING, about=self._name):
            self._sharpen(picture)

    def _sharpen(self, picture: Picture) -> None:
        self._latest = picture = replace(
            picture, unfinished=tuple(outwards(picture.unfinished, middle_of_view(self._viewer)))
        )
        self._jobs.run(Job.SHARPENING, partial(_sharpened, picture), self._drawn, about=self._name, quiet=True)

    def _drawn(self, picture: Picture) -> None:
        self.picture = self._latest = picture
        self._on_drawn()


def _sketch(cube: Cube, look: Look, progress: Progress) -> Picture:
    numbers = math.prod(cube.shape)
    step = 1 if numbers <= AT_ONCE else math.ceil(math.sqrt(numbers / COARSE))
    pixels = draw(cube, look, (slice(None, None, step), slice(None, None, step)))
    if step == 1:
        return Picture(cube, look, pixels)
    rows, columns = cube.size
    pixels = pixels.repeat(step, 1)[:, :columns].repeat(step, 0)[:rows]
    return Picture(cube, look, pixels, tuple(tiles(cube.size, 64)))


def _sharpened(picture: Picture, progress: Progress) -> Iterator[Picture]:
    pixels, shown = picture.pixels.copy(), time.monotonic()
    for done, window in enumerate(picture.unfinished, 1):
        progress.check()
        pixels[window] = draw(picture.cube, picture.look, window)
        if time.monotonic() - shown > REDRAW_SECONDS:
            yield Picture(picture.cube, picture.look, pixels.copy(), picture.unfinished[done:])
            shown = time.monotonic()
    yield Picture(picture.cube, picture.look, pixels)
