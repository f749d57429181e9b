"""Run by test_guest.py: in a napari of the user's own, either save a layer, or open the dock and a scan."""

import gc
import json
import sys

import napari
import numpy as np
import pint
from qtpy.QtCore import QThreadPool
from qtpy.QtOpenGLWidgets import QOpenGLWidget
from qtpy.QtTest import QTest

from napari_moldrestore.cube import Cube
from napari_moldrestore.gui.app import open_dock
from napari_moldrestore.gui.session import StepName, existing_session


def settle():
    while not session.jobs.idle:
        QTest.qWait(20)


def process():
    threads = QThreadPool.globalInstance().maxThreadCount()
    return {"frozen": gc.get_freeze_count(), "threads": threads, "tuned": [*intervals, *registries]}


def canvas():
    widget = viewer.window.main_menu.window().findChild(QOpenGLWidget)
    overlays = {name: overlay.box for name, overlay in viewer.canvas.overlays.items() if hasattr(overlay, "box")}
    return {"patched": widget.property("patched"), "overlays": overlays, "session": bool(existing_session(viewer))}


def spy(module, name):
    """A list that grows with each call."""
    calls, real = [], getattr(module, name)
    setattr(module, name, lambda value: (calls.append(repr(value)), real(value)))
    return calls


viewer = napari.Viewer()
intervals, registries = spy(sys, "setswitchinterval"), spy(pint, "set_application_registry")
found = {"before": process()}
if sys.argv[1] == "save":
    layer = viewer.add_labels(np.eye(8, dtype="u1"))
    found["before"] |= canvas()
    layer.save(sys.argv[2], plugin="napari-moldrestore")
    found["after"] = process() | canvas()
else:
    session = open_dock(viewer).session
    settle()  # With no layer so far, pint's table of units is still to be loaded.
    session.open(Cube.from_array(np.full((8, 8, 4), 0.5, "f4"), [450, 550, 650, 850]))
    session.go_to(StepName.MARK)
    settle()
    assert session.layers.get("marks") in viewer.layers, session.message
    found["after"] = process()
viewer.close()
print(json.dumps(found))
