"""Times the dock, with real mouse events.

speed.py runs it with no arguments, for every feature on the scan in the working folder. Given the size of a scan, it
makes one, and times only how soon a stroke, a correction and Restore show in a view at 100%, and the longest stall:

    xvfb-run -a -s "-screen 0 1366x768x24" python benchmarks/speed_dock.py 4800x10
"""

import json
import os
import runpy
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import napari
import numpy as np
import pytest  # noqa: F401  The tests' driver imports it, which is no part of opening the dock.
from napari.settings import get_settings
from qtpy.QtCore import QEventLoop, Qt, QTimer
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QApplication

figures, stalls, costs = {}, {}, {}
last_tick = longest = np.zeros(2)


def clocks():
    """The wall's, and the GUI thread's processor time, which other programs on the machine do not disturb."""
    return np.array([time.perf_counter(), time.thread_time()])


def tick():
    global last_tick, longest
    now = clocks()
    last_tick, longest = now, np.maximum(longest, now - last_tick)


def until(condition):
    while not condition():
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)


def settle():
    QApplication.processEvents()
    until(lambda: user.session.jobs.idle)


def on_screen(condition):
    """Whether a frame has been drawn since the condition came true."""
    frames = []
    session.canvas.frameSwapped.connect(lambda: frames or not condition() or frames.append(True))
    return lambda: bool(frames)


def lift_brush(name, pixel, condition):
    """From lifting the brush until the condition is on the screen."""
    left, none = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton
    user.mouse("MouseButtonPress", pixel, left, left)
    settle()
    with timed(name, on_screen(condition)):
        user.mouse("MouseButtonRelease", pixel, left, none)


@contextmanager
def watched(name):
    """The longest that the window goes without answering, until all work has ended and has been drawn."""
    global last_tick, longest
    last_tick, longest = clocks(), np.zeros(2)
    yield
    settle()
    QApplication.processEvents()
    tick()
    stalls[name] = longest


@contextmanager
def timed(name, done=lambda: user.session.jobs.idle):
    with watched(name):
        start, spent = time.perf_counter(), time.process_time()
        yield
        QApplication.processEvents()
        until(done)
        figures[name], costs[name] = time.perf_counter() - start, time.process_time() - spent


def go_to(title):
    with watched(f"from {session.step} to {title}"):
        user.step(title)


def restored_at(pixel):
    layer = session.layers.get("restored")
    shown = layer is not None and layer in viewer.layers and layer.visible
    return shown and np.any(layer.get_value(pixel, world=True) != session.layers.get("colour").get_value(pixel))


def respond():
    """At 100%, in a far corner from where any work in the file's order begins."""
    marking, corner = work.marking, np.subtract(size, 400).clip(0)
    spot, paint = (np.argwhere(where[corner[0] :, corner[1] :]) + corner for where in (mask, ~mask))
    spot, paint = spot[len(spot) // 2], paint[len(paint) // 2]
    viewer.scene.camera.center, viewer.scene.camera.zoom = tuple(corner + 200.0), 1
    with timed("go to Mark"):
        user.step("Mark")
    with timed("first mask, whole"):
        marking.load_scribbles(marks)
    user.click("Clean")
    earlier = marking.prediction
    lift_brush("stroke to visible mask", paint, lambda: marking.prediction is not earlier)
    with timed("go to Restore, which learns ahead"):
        user.step("Restore")
    spot = np.argwhere(marking.mask[corner[0] :, corner[1] :] & mask[corner[0] :, corner[1] :]) + corner
    spot = tuple(spot[len(spot) // 2])
    with timed("restore to visible area", on_screen(lambda: restored_at(spot))):
        user.click("Restore")
    go_to("Mark")
    user.click("More")
    user.click("Paint the mask")
    paint = np.argwhere(~marking.mask[corner[0] :, corner[1] :]) + corner
    paint, painter = tuple(paint[len(paint) // 3]), session.comparison._painters["restored"]
    lift_brush(
        "correction to restored picture",
        paint,
        lambda: work.restoration.draft and painter.picture.cube is work.restoration.after,
    )
    go_to("Compare")
    with watched("sorting into kinds"):
        session.surveying.hurry()
    print(f"{'seconds':36}{'wall':>8}{'CPU':>8}{'stall':>8}{'its CPU':>8}")
    for name, stall in stalls.items():
        times = "".join(f"{each[name]:8.2f}" if name in each else " " * 8 for each in (figures, costs))
        print(f"{name:36}{times}{stall[0]:8.2f}{stall[1]:8.2f}")


asked = [word for word in sys.argv[1:] if word != "hasty"]
if asked:
    from speed import lay_out

    scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    lay_out(Path(scratch.name), *map(int, asked[0].split("x")), "bsq")
    os.environ |= {"MOLDRESTORE_DATA_HOME": scratch.name}
    get_settings(None)
folder = Path(scratch.name) if asked else Path.cwd()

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
        user.drop(folder / "scan.hdr")
        until(lambda: len(viewer.layers) == 2)
        user.step("Mark")
    print(json.dumps({"longest stall while libraries load": stalls["hasty"][0]}))
    viewer.close()
    sys.exit()
with watched("warming up"):
    pass

from napari_moldrestore.formats.masks.files import read_mask, read_scribbles  # noqa: E402  Not before the dock is timed.
from napari_moldrestore.gui import surveying  # noqa: E402
from napari_moldrestore.gui.widgets import dialogs  # noqa: E402

surveying.SETTLED_MS = 10**8  # Or sorting into kinds would start by itself, and be counted with whatever is timed then.
session, pictures, saved = user.session, user.session.pictures, Path("out/work.moldwork").resolve()
dialogs.choose_folder, dialogs.choose_output = lambda *arguments: saved.parent, lambda *arguments: saved
with timed("file to first colour", lambda: pictures.painter.picture and session.layers.get("colour") in viewer.layers):
    user.drop(folder / "scan.hdr")
work = session.work
size, marks = work.cube.size, read_scribbles(folder / "marks.png", work.cube.size)
mask = read_mask(folder / "mask.png", size)
if asked:
    respond()
    viewer.close()
    sys.exit()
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
lift_brush("stroke to mask", missed, lambda: work.marking.prediction is not before)
with watched("load a mask"):
    work.marking.load_mask(mask)
with timed("sorting into kinds, which prepares Restore"):
    session.surveying.hurry()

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
print("Longest stalls:", {name: round(stall[0], 2) for name, stall in stalls.items()}, file=sys.stderr)
print(json.dumps(figures | {"longest stall": max(stall[0] for stall in stalls.values())}))
viewer.close()
