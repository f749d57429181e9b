"""In the user's own napari, the plugin leaves alone what is not its own."""

import json
import threading
from pathlib import Path

import numpy as np
import pytest
from qtpy.QtCore import Qt, QThreadPool

from napari_moldrestore import read_mask
from napari_moldrestore.gui.jobs.names import Job

SCRIPT = Path(__file__).with_name("guest_process.py")


def test_opening_the_dock_and_a_scan_tunes_nothing_in_the_process(fresh_python):
    found = json.loads(fresh_python(SCRIPT, "dock").splitlines()[-1])
    assert found["after"] == found["before"]


def test_the_writer_saves_a_layer_and_leaves_the_canvas_as_it_was(fresh_python, tmp_path):
    found = json.loads(fresh_python(SCRIPT, "save", tmp_path / "mask.hdr").splitlines()[-1])
    assert found["after"] == found["before"]
    assert np.array_equal(read_mask(tmp_path / "mask.hdr", (8, 8)), np.eye(8))


def test_our_jobs_take_no_thread_of_napari_s_pool(user, qtbot):
    started, gate = threading.Event(), threading.Event()
    user.session.jobs.run(Job.RESTORING, lambda progress: (started.set(), gate.wait()))
    try:
        qtbot.waitUntil(started.is_set)
        qtbot.waitUntil(lambda: QThreadPool.globalInstance().activeThreadCount() == 0)
    finally:
        gate.set()


@pytest.fixture
def presses(user):
    """The user has bound G, which Mark needs too. Each press that reaches their binding adds to this list."""
    presses = []
    user.viewer.bind_key("G", lambda viewer: presses.append("first"))
    yield presses
    user.viewer.bind_key("G", None)


def press(user, key=Qt.Key.Key_G):
    user.qtbot.keyClick(user.canvas.native, key)
    user.wait()


@pytest.mark.parametrize("leave", ["the step", "the dock", "the session"])
def test_a_step_gives_back_the_keys_that_it_borrowed(user, scan, presses, leave):
    user.open(scan)
    step = user.step("Mark")
    press(user)
    assert not presses and step.work.marking.settings.grow == 1
    if leave == "the step":
        user.step("Spectra")
    elif leave == "the dock":
        user.panel.frame.parentWidget().hide()
    else:
        user.session.close()
    press(user)
    assert presses == ["first"] and step.work.marking.settings.grow == 1


def test_a_reopened_dock_borrows_its_keys_again(user, scan, presses):
    user.open(scan)
    step = user.step("Mark")
    user.reopen_dock()
    user.wait()
    press(user)
    assert not presses and step.work.marking.settings.grow == 1


def test_a_key_that_the_user_binds_while_it_is_borrowed_stays_theirs(user, scan, presses):
    user.open(scan)
    user.step("Mark")
    user.viewer.bind_key("G", lambda viewer: presses.append("second"), overwrite=True)
    user.step("Spectra")
    press(user)
    assert presses == ["second"]


def test_a_session_that_never_had_a_scan_leaves_no_key_and_no_mouse_callback(user):
    viewer = user.viewer
    assert user.panel.steps["Open"].keys and viewer.keymap
    callbacks = len(viewer.mouse_move_callbacks), len(viewer.mouse_drag_callbacks)
    user.session.close()
    assert not viewer.keymap
    assert (len(viewer.mouse_move_callbacks) + 1, len(viewer.mouse_drag_callbacks) + 1) == callbacks
