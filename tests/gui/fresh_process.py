"""Run by test_end_to_end.py: launch on a scan, train the autoencoder twice, and close the window during a third run."""

import gc
import json
import sys
import threading
from pathlib import Path

import napari
import numpy as np
from qtpy.QtCore import QTimer
from qtpy.QtWidgets import QApplication

from napari_moldrestore.gui.app import launch, open_dock
from napari_moldrestore.gui.jobs.names import Job
from napari_moldrestore.gui.session import StepName, session_for


def script():
    """Each yield waits until no job runs."""
    panel = open_dock(napari.current_viewer())
    session = panel.session
    yield
    found["keras on opening"] = sorted({"keras", "tensorflow"} & sys.modules.keys())
    found["tuned"] = gc.get_freeze_count() > 0
    work, step = session.work, panel.steps[StepName.RESTORE]
    work.marking.load_mask(np.load(sys.argv[2]))
    work.method, work.settings = "autoencoder", {"autoencoder": {"steps": 20}}
    session.go_to(StepName.RESTORE)
    for _ in range(2):
        earlier = work.restoration
        step.start.click()
        yield
        found["runs"].append([work.restoration is not earlier, bool(step.losses.points), session.message])
    work.settings = {"autoencoder": {"steps": 100_000}}
    step.start.click()
    found["running at close"] = session.jobs.running(Job.RESTORING)
    session.jobs.run(Job.SAVING_WORK, save, lasting=True)
    app.aboutToQuit.connect(quitting.set)
    session.window.close()


def save(progress):
    """Still under way when the window closes. `quitting` is set by the last of those who hear that Qt quits."""
    found["saved before quitting"] = not quitting.wait(1)


def advance():
    viewer = napari.current_viewer()
    if viewer is not None and session_for(viewer).jobs.idle:
        next(steps, None)


found, steps, quitting = {"runs": []}, script(), threading.Event()
sys.excepthook = lambda kind, error, trace: sys.exit(repr(error))
app = QApplication([])
timer = QTimer(interval=50, timeout=advance)
timer.start()
launch(Path(sys.argv[1]))
print(json.dumps(found))
