"""Doing as the dock opens, and mostly in the background, what would otherwise slow down the user's first clicks."""

import gc
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module

import pint
from vispy.visuals.line.dash_atlas import DashAtlas

from ...progress import Progress
from .names import Job
from .runner import Runner

SLOW_IMPORTS = (
    "skimage.draw",
    "skimage.util",
    "pandas",
    "...detection.adaptive",
    "..widgets.plot_view",
    "skimage.color",
)
"""In the order in which they are needed. napari would import skimage and pandas on the GUI thread for its layers."""
_ONE_AT_A_TIME = threading.Lock()
"""Or a second viewer would take the first one's switch interval for the usual one."""


def warm_up(jobs: Runner, rehearse: Callable[[], object]) -> None:
    """`rehearse` is for what can only be done on the GUI thread."""
    # napari collects garbage whenever a layer is removed, and walking all the loaded libraries stalls the window.
    gc.freeze()

    def load(progress: Progress) -> None:
        with _ONE_AT_A_TIME, _giving_way():
            DashAtlas()  # Worked out once, or else for the first layer of marks.
            for name in SLOW_IMPORTS:
                while not (jobs.gui_queue.idle or progress.cancelled.is_set()):
                    time.sleep(0.05)
                import_module(name, __package__)
                progress.check()  # Nothing would thaw what was frozen after the window had closed.
                gc.freeze()

    # A failure here will be met again by the click that needs it, and reported then.
    run = partial(jobs.run, on_error=lambda error: None, quiet=True, lasting=True)
    run(Job.GETTING_READY, _for_the_first_layer, _install_units)
    run(Job.WARMING_UP, load, lambda _: rehearse())


@contextmanager
def _giving_way() -> Iterator[None]:
    """An import holds Python's lock, and the GUI thread waits for it anew after each of its calls into Qt or OpenGL."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(0.001)
    try:
        yield
    finally:
        sys.setswitchinterval(usual)


def _for_the_first_layer(progress: Progress) -> pint.UnitRegistry | None:
    import_module("scipy.ndimage")
    return pint.UnitRegistry(on_redefinition="raise") if _lacks_units() else None


def _lacks_units() -> bool:
    """napari's first layer loads pint's table of units. That one is not safe to load on another thread, but ours is."""
    return type(pint.get_application_registry().get()) is pint.LazyRegistry


def _install_units(units: pint.UnitRegistry | None) -> None:
    if units is not None and _lacks_units():  # Otherwise some layer has units from the other table by now.
        pint.set_application_registry(units)
