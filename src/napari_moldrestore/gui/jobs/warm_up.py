"""Doing as the dock opens, and mostly in the background, what would otherwise slow down the user's first clicks."""

import threading
import time
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from importlib import import_module

from vispy.visuals.line.dash_atlas import DashAtlas

from ...progress import Progress
from ...restoration import see_through
from . import tuning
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
_loaded = threading.Event()
"""Set once a dock of this process has done it all."""


def warm_up(jobs: Runner, rehearse: Callable[[], object], *, own_process: bool) -> None:
    """`rehearse` is for what can only be done on the GUI thread. Only our `own_process` is tuned."""
    freeze = tuning.freeze if own_process else lambda: None
    giving_way = tuning.giving_way() if own_process else nullcontext()

    def for_the_first_layer(progress: Progress) -> object:
        import_module("scipy.ndimage")
        return tuning.load_units() if own_process else None

    def load(progress: Progress) -> None:
        if _loaded.is_set():
            return
        with giving_way:
            DashAtlas()  # Worked out once, or else for the first layer of marks.
            for name in SLOW_IMPORTS:
                while not (jobs.gui_queue.idle or progress.cancelled.is_set()):
                    time.sleep(0.05)
                import_module(name, __package__)
                progress.check()
                freeze()
            see_through.warm_up(progress)
        _loaded.set()

    freeze()
    # A failure here will be met again by the click that needs it, and reported then.
    run = partial(jobs.run, on_error=lambda error: None, quiet=True, lasting=True)
    run(Job.GETTING_READY, for_the_first_layer, tuning.install_units)
    run(Job.WARMING_UP, load, lambda _: rehearse())
