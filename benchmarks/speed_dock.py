"""Times the dock on the scan in the working folder, with real mouse events. Run by speed.py."""

import json
import runpy
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import napari
import numpy as np
import pytest  # noqa: F401  The tests' driver imports it, which is no part of opening the dock.
from qtpy.QtCore import QEventLoop, Qt, QTimer
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication

figures, stalls = {}, {}
last_tick = longest = 0.0


def tick():
    global last_tick, longest
    now = time.perf_counter()
    last_tick, longest = now, max(longest, now - last_tick)


def until(condition):
    while not condition():
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)


def settle():
    QApplication.processEvents()
    until(lambda: user.session.jobs.idle)


@contextmanager
def watched(name):
    """The longest that the window goes without answering, until all work has ended and has been drawn."""
    global last_tick, longest
    last_tick, longest = time.perf_counter(), 0.0
    yield
    settle()
    QApplication.processEvents()
    tick()
    stalls[name] = longest


@contextmanager
def timed(name, done=lambda: user.session.jobs.idle):
    with watched(name):
        start = time.perf_counter()
        yield
        QApplication.processEvents()
        until(done)
        figures[name] = time.perf_counter() - start


def go_to(title):
    with watched(f"from {session.step} to {title}"):
        user.step(title)


viewer = napari.Viewer()
viewer.window.resize(1366, 768)
QApplication.processEvents()
timer = QTimer(interval=5, timeout=tick)
timer.start()

start = time.perf_counter()
from napari_moldrestore.gui.session import session_for  # noqa: E402  Importing it is part of opening the dock.

driver = runpy.run_path(str(Path(__file__).parents[1] / "tests/gui/conftest.py"))
session_for(viewer, own_process=True)  # As `moldrestore` does.
user = driver["User"](viewer, SimpleNamespace(mouseClick=QTest.mouseClick, wait=lambda milliseconds: None))
user.wait = QApplication.processEvents
QApplication.processEvents()
figures["open the dock"] = time.perf_counter() - start
if "hasty" in sys.argv:  # A user who does not leave the dock its first three seconds, in which it loads libraries.
    with watched("hasty"):
        user.drop(Path("scan.hdr").resolve())
        until(lambda: len(viewer.layers) == 2)
        user.step("Mark")
    print(json.dumps({"longest stall while libraries load": stalls["hasty"]}))
    viewer.close()
    sys.exit()
with watched("warming up"):
    pass

from napari_moldrestore.formats.masks.files import read_mask, read_scribbles  # noqa: E402  Not before the dock is timed.
from napari_moldrestore.gui.widgets import dialogs  # noqa: E402

session, pictures, saved = user.session, user.session.pictures, Path("out/work.moldwork").resolve()
dialogs.choose_folder, dialogs.choose_output = lambda *arguments: saved.parent, lambda *arguments: saved
with timed("file to first colour", lambda: pictures.painter.picture and session.layers.get("colour") in viewer.layers):
    user.drop(Path("scan.hdr").resolve())
work = session.work
size, marks = work.cube.size, read_scribbles("marks.png", work.cube.size)
mask = read_mask("mask.png", size)
missed = np.argwhere(mask & (marks == 0))[mask.sum() // 2]
clean = np.argwhere(~mask)[(~mask).sum() // 2 + size[1] // 2]

with timed("another view", lambda: pictures.painter.picture.look == "infrared"):
    user.panel.view_bar.view.setCurrentIndex(1)
for view in (3, 0):
    with watched(f"view {view}"):
        user.panel.view_bar.view.setCurrentIndex(view)

with timed("go to Mark"):
    user.step("Mark")
with timed("first mask"):
    work.marking.load_scribbles(marks)
before = work.marking.prediction
left, none, shown = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton, []
session.canvas.frameSwapped.connect(lambda: shown.append(work.marking.prediction is not before))
user.mouse("MouseButtonPress", missed, left, left)
settle()
with timed("stroke to mask", lambda: any(shown)):  # From lifting the brush until the new mask is on the screen.
    user.mouse("MouseButtonRelease", missed, left, none)
with watched("load a mask"):
    work.marking.load_mask(mask)

with timed("spectra"):
    user.step("Spectra")
with timed("hover, frames a second"):
    for step in range(30):
        user.hover(size[0] / 2, size[1] * step / 30)
        settle()
figures["hover, frames a second"] = 30 / figures["hover, frames a second"]
with timed("pin a point"):
    user.stroke(missed)

with timed("go to Restore, which learns the mold ahead"):
    user.step("Restore")
with timed("restore, until its picture is drawn"):
    start = time.perf_counter()
    user.click("Restore")
    until(lambda: work.restoration is not None)
    figures["restore"] = time.perf_counter() - start
with timed("check on this painting"):
    user.click("Check on this painting")
with timed("go to Compare"):
    user.step("Compare")
line, drawn = session.comparison.curtain.column, set()
session.canvas.frameSwapped.connect(lambda: drawn.add(session.comparison.curtain.column))
with timed("curtain, frames a second"):
    user.stroke(*((size[0] / 2, line + step * size[1] / 100) for step in range(31)))
figures["curtain, frames a second"] = len(drawn - {line}) / figures["curtain, frames a second"]
with timed("evidence for a pixel"):
    user.stroke(missed)
for button in ("Side by side", "Colour difference", "Uncertainty"):
    with timed(button.lower()):
        user.click(button)

go_to("Export")
with timed("export"):
    user.click("Export…")
with timed("save work"):
    user.click("Save work…")

go_to("Mark")
with timed("correction to restored picture", lambda: work.restoration.draft):
    user.click("More")
    user.click("Paint the mask")
    user.stroke(clean)

go_to("Restore")
work.method = "autoencoder"
with timed("autoencoder, first run"):
    user.click("Restore")
with timed("open saved work"):
    user.drop(saved)

assert not session.is_problem, session.message
print("Longest stalls:", {name: round(seconds, 2) for name, seconds in stalls.items()}, file=sys.stderr)
print(json.dumps(figures | {"longest stall": max(stalls.values())}))
viewer.close()
