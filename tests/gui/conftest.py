"""A real viewer with the dock open, and a user to work it."""

import gc
import os
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from qtpy.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from qtpy.QtGui import QDragEnterEvent, QDropEvent, QMouseEvent
from qtpy.QtWidgets import QAbstractButton, QApplication

from napari_moldrestore.cube import Cube
from napari_moldrestore.gui import surveying
from napari_moldrestore.gui.app import open_dock
from napari_moldrestore.gui.canvas.layers import role_of
from napari_moldrestore.gui.widgets import dialogs
from napari_moldrestore.restoration.run import restore

PATIENCE_MS = 120_000
"""Only what hangs waits this long, however busy the machine is."""


class User:
    """Clicks, strokes and answers, by way of real Qt events."""

    def __init__(self, viewer, qtbot):
        self.viewer, self.qtbot = viewer, qtbot
        self.panel = open_dock(viewer)
        self.session = self.panel.session
        self.canvas = viewer.window._qt_viewer.canvas
        self.answers = []

    def open(self, cube):
        self.session.open(cube)
        self.wait()
        return self.session.work

    def step(self, title):
        """Unfold a step, and return it."""
        if self.session.step != title:
            self.click(self.panel.headings[title])
        return self.panel.steps[title]

    def button(self, text):
        found = [
            b for b in self.panel.findChildren(QAbstractButton) if b.isVisible() and b.text().lstrip("▸▾◂ ") == text
        ]
        assert len(found) == 1, f"{len(found)} buttons named {text!r} can be seen"
        return found[0]

    def click(self, button, *, wait=True):
        """Click a button, or the visible one with this text, and wait for the jobs that it starts."""
        button = self.button(button) if isinstance(button, str) else button
        assert button.isEnabled(), button.toolTip()
        QApplication.processEvents()
        self.qtbot.mouseClick(button, Qt.MouseButton.LeftButton, pos=QPoint(8, button.height() // 2))
        if wait:
            self.wait()

    def answer(self, *answers):
        """What the next dialogs return: paths, a button's text, or None for Cancel."""
        self.answers += answers

    def wait(self):
        QApplication.processEvents()
        self.qtbot.waitUntil(lambda: self.session.jobs.idle)

    def drop(self, *paths):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        how = (Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
        for event in (QDragEnterEvent(QPoint(50, 50), *how), QDropEvent(QPointF(50, 50), *how)):
            QApplication.sendEvent(self.canvas.native, event)
        self.wait()

    def reopen_dock(self):
        """Close the dock with its cross, and open it again from the menu."""
        self.viewer.window.remove_dock_widget(self.panel.frame)
        QApplication.processEvents()
        return open_dock(self.viewer)

    def hover(self, row, column):
        self.mouse("MouseMove", (row, column), Qt.MouseButton.NoButton, Qt.MouseButton.NoButton)

    def stroke(self, *pixels, wait=True):
        """Press on the first (row, column) of the scan, drag through the others, and release. One pixel is a click."""
        left, none = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton
        self.mouse("MouseButtonPress", pixels[0], left, left)
        for pixel in pixels[1:]:
            self.mouse("MouseMove", pixel, none, left)
        self.mouse("MouseButtonRelease", pixels[-1], left, none)
        if wait:
            self.wait()

    def mouse(self, kind, pixel, button, held):
        QApplication.processEvents()
        camera, native = self.viewer.scene.camera, self.canvas.native
        down, across = (np.subtract(pixel, camera.center[-2:])) * camera.zoom
        at = QPointF(native.width() / 2 + across, native.height() / 2 + down)
        event = QMouseEvent(
            getattr(QMouseEvent.Type, kind), at, native.mapToGlobal(at), button, held, Qt.KeyboardModifier.NoModifier
        )
        QApplication.sendEvent(native, event)
        if kind == "MouseMove":
            self.qtbot.wait(25)  # napari drops moves that come faster than frames.


@pytest.fixture
def qtbot(qtbot):
    qtbot.waitUntil = partial(qtbot.waitUntil, timeout=PATIENCE_MS)
    return qtbot


@pytest.fixture(scope="session")
def viewer(qapp):
    """One window for all tests, since making one takes a second. Each test gets a new session in it."""
    import napari
    from napari.settings import get_settings

    get_settings(None)  # Held in memory, so that the user's own settings are neither read nor written.
    viewer = napari.Viewer()
    viewer.window.resize(1366, 768)
    yield viewer
    viewer.close()


@pytest.fixture
def user(viewer, qtbot, monkeypatch, tmp_path):
    monkeypatch.setattr(surveying, "SETTLED_MS", 10**8)  # A test that wants kinds says so, and none depends on timing.
    gc.collect()
    gc.freeze()  # napari collects garbage for each layer that is removed, and would walk all that is loaded.
    window = viewer.window._qt_window
    window.setUpdatesEnabled(False)  # Drawing is slow in software, and nobody looks while the dock comes and goes.
    user = User(viewer, qtbot)
    window.setUpdatesEnabled(True)

    def answer(*arguments, **options):
        assert user.answers, f"Nobody expected the dialog {arguments[1:]}"
        return user.answers.pop(0)

    for name in ("choose_file", "choose_folder", "choose_output", "ask"):
        monkeypatch.setattr(dialogs, name, answer)
    yield user
    window.setUpdatesEnabled(False)
    user.session.layers.remove(*map(role_of, viewer.layers))  # Quicker while the session is open.
    qtbot.waitUntil(lambda: user.session.jobs.gui_queue.idle)
    user.session.close()
    user.wait()
    viewer.window.remove_dock_widget(user.panel.frame)
    if viewer.layers:
        viewer.layers.clear()
    assert not user.session.message.startswith("That did not work"), user.session.message


@pytest.fixture
def fresh_python(tmp_path):
    """Run Python with these arguments in a process of its own, which must end well, and return what it printed."""

    def run(*arguments):
        folders = {"NAPARI_CONFIG": str(tmp_path / "napari.yaml")}
        done = subprocess.run(
            [sys.executable, *arguments], env=os.environ | folders, capture_output=True, text=True, timeout=400
        )
        assert done.returncode == 0, done.stderr
        assert "Traceback" not in done.stderr
        return done.stdout

    return run


@pytest.fixture
def session(user):
    return user.session


@pytest.fixture
def scan():
    """48 x 64 x 31: a red and a blue paint, and two round stains that clear in the near infrared. See `stains`."""
    return _scan()


@pytest.fixture(scope="session")
def restored():
    """The default restoration of a copy of `scan`, which is its `before`."""
    return restore(_scan(), _stains())


def _scan():
    nm = np.linspace(400, 1000, 31)
    red, blue = 0.1 + 0.7 / (1 + np.exp((600 - nm) / 20)), 0.15 + 0.35 * np.exp(-(((nm - 460) / 50) ** 2)) + nm / 5000
    paint = np.where(np.arange(64)[:, None] < 32, red, blue) * np.ones((48, 1, 1))
    stained = np.where(_stains()[..., None], paint * np.interp(nm, [400, 780], [0.35, 1]), paint)
    noise = np.random.default_rng(0).normal(0, 0.003, paint.shape)
    return Cube.from_array((stained + noise).astype(np.float32), nm, name="Two paints")


@pytest.fixture
def stains():
    """The mask of `scan`: discs of radius 6 around (14, 16) and (32, 48)."""
    return _stains()


def _stains():
    rows, columns = np.mgrid[:48, :64]
    return (np.hypot(rows - 14, columns - 16) <= 6) | (np.hypot(rows - 32, columns - 48) <= 6)
