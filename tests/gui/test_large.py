"""What is done differently on a large scan, on a small one that is taken for large."""

import threading

import numpy as np
import pytest

from napari_moldrestore.colour import render
from napari_moldrestore.detection.labels import ADDED
from napari_moldrestore.gui.canvas import viewport
from napari_moldrestore.gui.steps.mark import detection
from napari_moldrestore.gui.steps.restore import background


@pytest.fixture
def work(user, scan, stains, monkeypatch):
    monkeypatch.setattr(viewport, "LARGE", 0)
    monkeypatch.setattr(detection, "PAUSE_SECONDS", 0)
    for name, value in {"PAUSE_SECONDS": 0, "PREVIEW_MS": 5, "NEAR": 8}.items():
        monkeypatch.setattr(background, name, value)
    work = user.open(scan)
    work.marking.load_mask(stains)
    work.method = "telea"
    return work


@pytest.mark.parametrize("cancelled", [False, True])
def test_restore_shows_the_part_in_view_first(user, session, work, monkeypatch, cancelled):
    fill, go_on = background.fill, threading.Event()

    def held(blank, mask, progress, *, first, on_filled):
        def filled(window, after):
            on_filled(window, after)
            go_on.wait(60)

        monkeypatch.setattr(type(blank.filler), "tile", 32)
        return fill(blank, mask, progress, first=first, on_filled=filled)

    monkeypatch.setattr(background, "fill", held)
    monkeypatch.setattr("napari_moldrestore.restoration.run.LAST", 1)
    viewport.look_at(user.viewer, (32, 48), 16)
    user.click(user.step("Restore").start, wait=False)
    user.qtbot.waitUntil(lambda: session.layers.get("restored") is not None, timeout=60_000)
    changed = (session.layers.get("restored").data != session.layers.get("colour").data).any(axis=2)
    caption = session.comparison.captions.right
    assert (changed[32, 48], changed[14, 16], caption.text) == (True, False, "Restored (a prediction), in part")
    if cancelled:
        user.click(user.panel.status.cancel, wait=False)
    go_on.set()
    user.wait()
    if cancelled:
        assert (work.restoration, session.layers.get("restored"), caption.text) == (None, None, "")
    else:
        changed = (session.layers.get("restored").data != session.layers.get("colour").data).any(axis=2)
        assert (changed[14, 16], caption.text) == (True, "Restored (a prediction)")


def test_a_draft_is_made_around_the_mouse_first(user, session, work):
    user.click(user.step("Restore").start)
    user.hover(4, 56)
    drafts = []
    session.changed.restoration.connect(lambda: drafts.append(work.restoration.mask[[4, 44], [56, 4]].tolist()))
    work.marking.correct(([4, 44], [56, 4]), ADDED)
    user.wait()
    assert drafts == [[True, False], [True, True]]
    assert work.stale is None


def test_the_zoom_is_shown_and_the_curtain_is_cut_to_the_view(user, session, work):
    user.click(user.step("Restore").start)
    user.step("Compare")
    zoom = user.panel.view_bar.zoom
    next(action for action in zoom.choices.actions() if action.text() == "400%").trigger()
    assert (zoom.text(), user.viewer.scene.camera.zoom * zoom.devicePixelRatioF()) == ("400%", 4)
    viewport.look_at(user.viewer, (32, 48), 10)
    layer = session.layers.get("restored")
    assert layer.data.shape[0] < 20 and layer.translate[1] == session.comparison.curtain.column
    assert np.array_equal(layer.get_value((32, 50), world=True), render(work.restoration.after)[32, 50])


def test_a_mask_of_clean_paint_is_said_to_hold_no_damage(user, session, scan):
    marking = user.open(scan).marking
    marking.correct(np.s_[34:42, 6:16], ADDED)
    step = user.step("Mark")
    session.surveying.hurry()
    user.wait()
    assert "holds no damage" in step.sorting.text() and step.kinds.isHidden()
